// SPDX-License-Identifier: GPL-2.0-only
#include <linux/string.h>

#include "kmod/tracepoint.h"

static void match(struct tracepoint *tracepoint, void *data)
{
	struct ktrace_tracepoint *hook = data;

	if (!strcmp(tracepoint->name, hook->name))
		hook->tracepoint = tracepoint;
}

struct tracepoint *ktrace_tracepoint_find(const char *name)
{
	struct ktrace_tracepoint hook = { name };

	for_each_kernel_tracepoint(match, &hook);
	return hook.tracepoint;
}

int ktrace_tracepoints_register(struct ktrace_tracepoint *hooks, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct ktrace_tracepoint *hook = &hooks[i];
		int error = -EOPNOTSUPP;

		if (!hook->tracepoint)
			hook->tracepoint = ktrace_tracepoint_find(hook->name);
		if (hook->tracepoint)
			error = tracepoint_probe_register(hook->tracepoint, hook->handler, NULL);
		if (error) {
			ktrace_tracepoints_unregister(hooks, i);
			return error;
		}
	}
	return 0;
}

/*
 * Handlers may still be running, or even yet to begin, where tracepoints are
 * preemptible. They find data only with preemption off, so what is unpublished
 * is safe after an RCU grace period. Module exit waits for the code itself.
 */
void ktrace_tracepoints_unregister(struct ktrace_tracepoint *hooks, size_t count)
{
	while (count--)
		tracepoint_probe_unregister(hooks[count].tracepoint, hooks[count].handler, NULL);
}
