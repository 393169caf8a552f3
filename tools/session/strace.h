/* SPDX-License-Identifier: GPL-2.0-only */
/* One trace in strace's manner. */
#ifndef KTRACE_SESSION_STRACE_H
#define KTRACE_SESSION_STRACE_H

#include "output/strace.h"
#include "session/run.h"

struct ktrace_strace_options {
	struct ktrace_trace_options trace; /* an output that starts with | or ! is a command */
	struct ktrace_strace_style style;
	bool append;
};

static inline bool ktrace_output_is_command(const char *output)
{
	return output && (*output == '|' || *output == '!');
}

/* Returns the status to exit with, or a negative errno. *@signal is one to die of, or zero. */
int ktrace_strace(const struct ktrace_strace_options *options, int *signal);

/* For recordings too. To the user, all the probes behind the syscalls are one. */
int ktrace_strace_size(struct ktrace_trace *trace, const struct ktrace_syscall_wishes *wishes,
		       struct ktrace_options *setup);
int ktrace_strace_count(const struct ktrace_syscall_probes *probes, struct ktrace_session *session,
			struct ktrace_summary *sum);

#endif
