/* SPDX-License-Identifier: GPL-2.0-only */
/* The machines that a session's programs run on, and what they can see of a hit. */
#ifndef KTRACE_MACHINE_H
#define KTRACE_MACHINE_H

#include "kmod/engine/engine.h"
#include "kmod/hit.h"

/* Task, softirq, interrupt and NMI. A breakpoint can add to these, and is then missed. */
#define KTRACE_MACHINE_DEPTH 4

/* One CPU's. A session has its own, so that stale registers tell it nothing new. */
struct ktrace_workspace {
	unsigned int depth;
	struct ktrace_machine *machines[KTRACE_MACHINE_DEPTH];
};

int ktrace_machines_create(struct ktrace_session *session);
void ktrace_machines_free(struct ktrace_session *session);
bool ktrace_hit_duration(const struct ktrace_hit *hit, u64 *ticks);

static inline struct ktrace_machine *ktrace_machine_take(const struct ktrace_hit *hit,
							 bool may_defer)
{
	struct ktrace_workspace *workspace = raw_cpu_ptr(hit->session->workspace);
	unsigned int depth = workspace->depth;
	struct ktrace_machine *machine;

	if (unlikely(depth >= KTRACE_MACHINE_DEPTH))
		return NULL;
	/* Needs no atomic: a nested hit leaves the depth as it found it. */
	WRITE_ONCE(workspace->depth, depth + 1);
	barrier();
	machine = workspace->machines[depth];
	machine->hit = hit;
	ktrace_draft_reset(&machine->draft, may_defer);
	return machine;
}

static inline void ktrace_machine_give_back(struct ktrace_session *session)
{
	barrier();
	raw_cpu_dec(session->workspace->depth);
}

#endif
