/* SPDX-License-Identifier: GPL-2.0-only */
/* One trace from start to end: plan, attach, launch, read and report. */
#ifndef KTRACE_SESSION_TRACE_H
#define KTRACE_SESSION_TRACE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct ktrace_trace_options {
	char **probes;
	size_t probe_count;
	bool plain;
	bool require_complete;

	/* With none of these three, the target is the whole system. */
	char **command;
	pid_t pid;
	const char *cgroup;
	bool all; /* the whole system even so; the command or process only sets the end */
	const char *user;

	const char *output; /* NULL for standard output */
	bool json;
	bool count_only;
	bool no_wait;
	uint32_t ring_bytes;
};

/* Returns the status to exit with, or a negative errno. */
int ktrace_trace(const struct ktrace_trace_options *options);

#endif
