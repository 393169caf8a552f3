/* SPDX-License-Identifier: GPL-2.0-only */
/* Hooks on tracepoints that the kernel does not export. */
#ifndef KTRACE_TRACEPOINT_H
#define KTRACE_TRACEPOINT_H

#include <linux/tracepoint.h>

struct ktrace_tracepoint {
	const char *name;
	void *handler;
	struct tracepoint *tracepoint;
};

/* A handler is registered as a bare pointer, so its prototype is checked here. */
#define KTRACE_TRACEPOINT(event, function)                                                   \
	{                                                                                    \
		.name = #event,                                                              \
		.handler = (void *)(function) +                                              \
			   0 * sizeof(typeof(check_trace_callback_type_##event(function)) *) \
	}

struct tracepoint *ktrace_tracepoint_find(const char *name);
int ktrace_tracepoints_register(struct ktrace_tracepoint *hooks, size_t count);
void ktrace_tracepoints_unregister(struct ktrace_tracepoint *hooks, size_t count);

#endif
