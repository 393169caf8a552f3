/* SPDX-License-Identifier: GPL-2.0-only */
/* One run of a script, from its text to its last map. */
#ifndef KTRACE_SESSION_SCRIPT_H
#define KTRACE_SESSION_SCRIPT_H

#include "lang/runtime.h"
#include "session/trace.h"

/* As bpftrace's, for a script that is wrong or was stopped. */
#define KTRACE_EXIT_SCRIPT 1

enum ktrace_script_purpose {
	KTRACE_TO_RUN,
	KTRACE_TO_CHECK,
	KTRACE_TO_DUMP,
	KTRACE_TO_LIST
};

struct ktrace_script_options {
	struct ktrace_trace_options trace;
	enum ktrace_script_purpose purpose;
	const char *name, *text;
	size_t size;
	char *const *parameters;
	size_t parameter_count;
	enum ktrace_notation notation;
	bool is_quiet;
	const char *metrics; /* the file for Prometheus, if any */
	unsigned int metrics_seconds;
};

/* Tells of any failure itself, and returns the status to exit with. */
int ktrace_trace_script(const struct ktrace_script_options *options);

#endif
