/* SPDX-License-Identifier: GPL-2.0-only */
/* One trace that goes to a recording. */
#ifndef KTRACE_SESSION_RECORD_H
#define KTRACE_SESSION_RECORD_H

#include "session/trace.h"

struct ktrace_syscall_wishes;

/* With --strace: what to capture, and the options that a report is to print it by. */
struct ktrace_record_syscalls {
	const struct ktrace_syscall_wishes *wishes;
	char **words;
	size_t word_count;
};

/* @syscalls may be NULL. Returns the status to exit with, or a negative errno. */
int ktrace_record(const struct ktrace_trace_options *options,
		  const struct ktrace_record_syscalls *syscalls);

#endif
