// SPDX-License-Identifier: GPL-2.0-only
#include "session/strace_stacks.h"

#include <sys/param.h>

#include "program/builder.h"

int ktrace_strace_stacks_attach(struct ktrace_syscall_probes *probes,
				struct ktrace_session *session)
{
	KTRACE_ARRAY(struct ktrace_place) places = {};
	struct ktrace_builder builder = {};
	int result;

	ktrace_array_for_each(site, &probes->sites)
		if (site->step == KTRACE_STEP_ENTRY || site->step == KTRACE_STEP_WHOLE)
			ktrace_array_add(&places)->where = site->syscall->index;
	if (!places.count)
		return 0;
	KTRACE_EMIT(&builder, USER_STACK);
	result = ktrace_builder_load(&builder, session);
	if (result >= 0)
		result = ktrace_attach(session, KTRACE_PROBE_SYSCALL_ENTRY, result, places.items,
				       places.count);
	/* Its losses are told with theirs. */
	probes->probe_count += result >= 0;
	free(places.items);
	return MIN(result, 0);
}

bool ktrace_strace_stacks_take(struct ktrace_trace *trace,
			       const struct ktrace_syscall_probes *probes,
			       struct ktrace_strace *strace, const struct ktrace_event *event)
{
	struct ktrace_user_stack stack;

	if (!trace->live.unwinder || event->site < probes->sites.count)
		return false;
	stack = ktrace_unwinder_unwind(trace->live.unwinder, event->task->pid,
				       (const void *)(event->words + 1));
	ktrace_strace_take_stack(strace, event->task, &stack);
	return true;
}
