/* SPDX-License-Identifier: GPL-2.0-only */
/* One trace in strace's manner. */
#ifndef KTRACE_SESSION_STRACE_H
#define KTRACE_SESSION_STRACE_H

#include "output/strace.h"
#include "session/trace.h"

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

#endif
