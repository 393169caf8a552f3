/* SPDX-License-Identifier: GPL-2.0-only */
/* What a trace with user probes needs besides: whose they are, and word of when they go defunct. */
#ifndef KTRACE_SESSION_USER_H
#define KTRACE_SESSION_USER_H

#include <sys/types.h>

#include "libktrace/libktrace.h"

struct ktrace_trace;

/* Starts out zeroed. */
struct ktrace_user_watch {
	uint32_t site; /* at which the process's execs fire, or zero */
	pid_t pid;
	bool has_started;
	const struct ktrace_user_file *program; /* that it runs, if that has probes */
};

/* Keeps the user probes of a trace of the whole system to the process that they are for. */
int ktrace_user_confine(struct ktrace_trace *trace);

/* It comes after all other probes are attached, and the command is forked. */
int ktrace_user_watch(struct ktrace_trace *trace);

/* Takes an event of the watch's site. */
void ktrace_user_tell_exec(struct ktrace_trace *trace, const struct ktrace_event *event);
void ktrace_user_tell_exit(struct ktrace_trace *trace);

#endif
