// SPDX-License-Identifier: GPL-2.0-only
#include "kmod/engine/engine.h"
#include "kmod/guard.h"
#include "kmod/hit.h"
#include "kmod/machine.h"
#include "kmod/pieces.h"
#include "kmod/probe.h"
#include "kmod/programs.h"
#include "kmod/wait.h"

#define DEFAULT_WORDS (2 + KTRACE_MAX_ARGS)
#define DELIVERED     KTRACE_LOSSES

DEFINE_PER_CPU(unsigned int, ktrace_context_mark);

/* A return's record has no arguments, though its program can read them. */
static unsigned int recorded_args(const struct ktrace_site *site)
{
	return ktrace_kind_is_return(site->kind) ? 0 : site->arg_count;
}

void ktrace_hit_prepare(struct ktrace_site *site)
{
	unsigned int words = recorded_args(site) + (ktrace_kind_awaits(site->kind) ? 2 : 0);
	bool has_plain_args = !recorded_args(site) ||
			      (!site->args && site->arg_count <= KTRACE_INLINE_ARGS);
	enum ktrace_action action = KTRACE_ACTION_INTERPRET;
	enum ktrace_op first = site->program->insns[0].op;

	if (first == KTRACE_OP_END)
		action = KTRACE_ACTION_COUNT;
	else if (first == KTRACE_OP_RECORD && has_plain_args)
		action = site->pieces ? KTRACE_ACTION_GATHER : KTRACE_ACTION_RECORD;
	/* The module's own two programs need no machine, and a session may have none. */
	if (first != KTRACE_OP_END &&
	    (first != KTRACE_OP_RECORD || site->pieces || ktrace_site_has_record(site)))
		site->stations = site->probe->session->stations;
	if (ktrace_guard_exempts(site->program))
		site->unguarded = site->stations;
	if ((ktrace_kind_is_return(site->kind) && !site->program->reads_args) ||
	    (ktrace_site_has_record(site) && first == KTRACE_OP_END))
		site->arg_count = 0;
	site->at_entry = ktrace_kind_awaits(site->kind) ? KTRACE_ACTION_NONE : action;
	site->at_return = ktrace_kind_awaits(site->kind) ? action : KTRACE_ACTION_NONE;
	site->record_size = sizeof(struct ktrace_record) + words * sizeof(u64);
	ktrace_fetches_prepare(site);
}

static u16 draft_default_record(const struct ktrace_hit *hit, struct ktrace_draft *draft)
{
	u16 flags = 0;

	if (ktrace_kind_awaits(hit->site->kind)) {
		if (!ktrace_host_context(hit, KTRACE_CONTEXT_VALUE, &draft->words[draft->used++]))
			flags |= KTRACE_RECORD_NO_VALUE;
		if (!ktrace_fetch_duration(hit, &draft->words[draft->used++]))
			flags |= KTRACE_RECORD_NO_DURATION;
	}
	for (unsigned int i = 0; i < recorded_args(hit->site); i++)
		if (!ktrace_host_arg(hit, i, &draft->words[draft->used++]))
			flags |= KTRACE_RECORD_NO_ARG(i);
	return flags;
}

static bool write_to_ring(const struct ktrace_hit *hit, const struct ktrace_message *message,
			  bool may_crowd)
{
	struct ktrace_ring *ring = raw_cpu_ptr(hit->session->rings.percpu);

	if (ring->named != hit->task->name_id) {
		struct ktrace_task_name name;
		u64 name_id = ktrace_task_describe(hit->task, hit->session->pid_namespace, &name);

		if (!ktrace_ring_announce(ring, &name, may_crowd))
			return false;
		WRITE_ONCE(ring->named, name_id);
		barrier();
		/* That has undone the request of a nested writer whose loss is not yet marked. */
		if (unlikely(READ_ONCE(ring->state->lost) != ring->lost_told))
			WRITE_ONCE(ring->named, KTRACE_NAME_NONE);
	}
	return ktrace_ring_write(ring, message, may_crowd);
}

/* Returns DELIVERED, or an enum ktrace_loss. */
static unsigned int deliver(const struct ktrace_hit *hit, const struct ktrace_draft *draft,
			    u16 flags, bool waits)
{
	struct ktrace_message message = {
		.body = draft->words,
		.size = draft->used * sizeof(u64),
		.site = hit->site->id,
		.flags = flags,
	};
	bool is_whole = !draft->first_reference;
	struct ktrace_spill *spill;

	if (!waits && hit->site->kind == KTRACE_PROBE_TASK && ktrace_session_waits(hit->session) &&
	    ((!ktrace_session_is_behind(hit->session) && write_to_ring(hit, &message, false)) ||
	     ktrace_strays_add(hit, &message)))
		return DELIVERED;
	if (!waits)
		return write_to_ring(hit, &message, true) ? DELIVERED : KTRACE_LOST_RING;
	if (is_whole && !test_bit(hit->session->slot, &hit->task->behind) &&
	    write_to_ring(hit, &message, false))
		return DELIVERED;

	/* A task has no spill only if there was no memory for one. */
	spill = ktrace_spill_find(hit->session);
	if (spill ? ktrace_spill_add(spill, hit->site, hit->task, draft, flags) :
		    is_whole && write_to_ring(hit, &message, true))
		return DELIVERED;
	return KTRACE_LOST_WAITING;
}

static noinline void lose(const struct ktrace_site *site, enum ktrace_loss cause)
{
	this_cpu_inc(site->tally->lost[cause]);
	ktrace_ring_lose(raw_cpu_ptr(site->ring));
}

noinline void ktrace_hit_deliver(const struct ktrace_hit *hit, const struct ktrace_draft *draft,
				 u16 flags, bool waits)
{
	unsigned int fate = deliver(hit, draft, flags, waits);

	this_cpu_inc(hit->site->tally->hits);
	if (unlikely(fate != DELIVERED))
		lose(hit->site, fate);
}

static bool can_wait(const struct ktrace_site *site, const struct ktrace_task *task)
{
	return ktrace_task_may_wait(task) & site->session_bit;
}

static void record_by_default(const struct ktrace_hit *hit, bool waits)
{
	u64 words[DEFAULT_WORDS];
	struct ktrace_draft draft = { .words = words };

	ktrace_hit_deliver(hit, &draft, draft_default_record(hit, &draft), waits);
}

static noinline void run_plainly(const struct ktrace_site *site, struct ktrace_task *task,
				 struct pt_regs *regs, const u64 *slots, u64 entered, bool may_wait)
{
	struct ktrace_hit hit = { site, task, regs, slots, entered, site->probe->session };

	if (site->stations)
		this_cpu_inc(site->tally->missed[KTRACE_MISSED_RECURSION]);
	else if (site->program->insns[0].op == KTRACE_OP_END)
		this_cpu_inc(site->tally->hits);
	else
		record_by_default(&hit, may_wait && can_wait(site, task));
}

/* Puts the default record before what the program has put. Returns its flags, or an error. */
static int prepend_default(const struct ktrace_hit *hit, struct ktrace_draft *draft)
{
	const struct ktrace_site *site = hit->site;
	struct ktrace_draft head = { .words = draft->words };

	if (ktrace_site_has_record(site))
		head.room = 1 + DIV_ROUND_UP(hit->slots[1], sizeof(u64));
	else
		head.room = (site->record_size - sizeof(struct ktrace_record)) / sizeof(u64);
	if (head.room > draft->room - draft->used || draft->first_reference)
		return -ENOSPC;
	if (draft->used)
		memmove(draft->words + head.room, draft->words, draft->used * sizeof(u64));
	draft->used += head.room;
	if (!ktrace_site_has_record(site))
		return draft_default_record(hit, &head);
	ktrace_draft_capture(&head, hit->slots[0], hit->slots[1], 0);
	return head.used == head.room ? 0 : -EFAULT;
}

static noinline void conclude(struct ktrace_station *station, enum ktrace_outcome outcome)
{
	struct ktrace_draft *draft = &station->machine.draft;
	const struct ktrace_site *site = station->hit.site;
	int flags = outcome == KTRACE_OUTCOME_RECORD ? prepend_default(&station->hit, draft) : 0;

	switch (flags < 0 ? KTRACE_OUTCOME_ABORT : outcome) {
	case KTRACE_OUTCOME_RECORD:
	case KTRACE_OUTCOME_END:
		if (site->pieces)
			ktrace_pieces_draft(&station->hit, draft);
		ktrace_hit_deliver(&station->hit, draft, flags, draft->may_defer);
		break;
	case KTRACE_OUTCOME_DROP:
		this_cpu_inc(site->tally->filtered);
		break;
	case KTRACE_OUTCOME_ABORT:
		this_cpu_inc(site->tally->hits);
		lose(site, KTRACE_LOST_PROGRAM);
		break;
	}
	ktrace_station_give_back(site->stations, station);
}

static __always_inline void run(struct ktrace_station *__percpu *stations,
				const struct ktrace_site *site, struct ktrace_task *task,
				struct pt_regs *regs, const u64 *slots, u64 entered, bool may_wait)
{
	struct ktrace_station *station = stations ? ktrace_station_take(stations) : NULL;
	enum ktrace_outcome outcome;

	if (unlikely(!station))
		return run_plainly(site, task, regs, slots, entered, may_wait);
	station->hit.site = site;
	station->hit.task = task;
	station->hit.regs = regs;
	station->hit.slots = slots;
	station->hit.entered = entered;
	ktrace_draft_reset(&station->machine.draft, may_wait && can_wait(site, task));

	outcome = ktrace_interpret(&station->machine, site->program);
	if (unlikely(outcome != KTRACE_OUTCOME_END || station->machine.draft.used))
		return conclude(station, outcome);
	site = station->hit.site;
	this_cpu_inc(site->tally->hits);
	ktrace_station_give_back(site->stations, station);
}

static noinline void run_timed(const struct ktrace_site *site, struct ktrace_task *task,
			       struct pt_regs *regs, const u64 *slots, u64 entered, bool may_wait)
{
	unsigned long outer;
	bool is_timed = ktrace_guard_enter(site, &outer);

	/* The rest of a long chain must not hold the CPU up any further. */
	if (!READ_ONCE(site->probe->session->has_starved))
		run(site->stations, site, task, regs, slots, entered, may_wait);
	if (is_timed)
		ktrace_guard_leave(site, outer);
}

static noinline void run_guarded(const struct ktrace_site *site, struct ktrace_task *task,
				 struct pt_regs *regs, const u64 *slots, u64 entered, bool may_wait)
{
	if (unlikely(ktrace_guard_is_due()))
		return run_timed(site, task, regs, slots, entered, may_wait);
	run(site->stations, site, task, regs, slots, entered, may_wait);
}

void ktrace_hit_run(const struct ktrace_site *site, struct ktrace_task *task, struct pt_regs *regs,
		    const u64 *slots, u64 entered, bool may_wait)
{
	if (!site->unguarded)
		return run_guarded(site, task, regs, slots, entered, may_wait);
	run(site->unguarded, site, task, regs, slots, entered, may_wait);
}

bool ktrace_hit_passes(const struct ktrace_site *site, struct ktrace_task *task,
		       struct pt_regs *regs)
{
	struct ktrace_station *station = ktrace_station_take(site->stations);
	bool passes, is_timed;
	unsigned long outer;

	if (unlikely(!station)) {
		this_cpu_inc(site->tally->missed[KTRACE_MISSED_RECURSION]);
		return false;
	}
	station->hit = (struct ktrace_hit){ site, task, regs, ktrace_arch_arg_words(regs), 0,
					    site->probe->session };
	ktrace_draft_reset(&station->machine.draft, false);
	is_timed = !site->unguarded && ktrace_guard_is_due() && ktrace_guard_enter(site, &outer);
	passes = ktrace_interpret(&station->machine, site->program) != KTRACE_OUTCOME_DROP;
	if (is_timed)
		ktrace_guard_leave(site, outer);
	ktrace_station_give_back(site->stations, station);
	if (!passes)
		this_cpu_inc(site->tally->filtered);
	return passes;
}

int ktrace_hit_run_once(struct ktrace_session *session, const struct ktrace_program *program)
{
	static const struct ktrace_provider no_provider;
	static const struct ktrace_site no_site = { .id = KTRACE_NOTICE_RUN, .provider = &no_provider };
	struct ktrace_station *station;
	struct ktrace_draft *draft;
	int error = 0;

	preempt_disable();
	ktrace_context_set(KTRACE_TASK_CONTEXT);
	/* Nothing on this CPU is below us, so a machine is free. */
	station = ktrace_station_take(session->stations);
	station->hit = (struct ktrace_hit){ &no_site, ktrace_task_current(), .session = session };
	draft = &station->machine.draft;
	ktrace_draft_reset(draft, false);
	if (ktrace_interpret(&station->machine, program) == KTRACE_OUTCOME_END && draft->used &&
	    deliver(&station->hit, draft, 0, false) != DELIVERED)
		error = -ENOSPC;
	ktrace_station_give_back(session->stations, station);
	ktrace_context_set(0);
	preempt_enable();
	return error;
}
