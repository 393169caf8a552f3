/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line that `probe` and `record` share. */
#ifndef KTRACE_CLI_TRACE_OPTIONS_H
#define KTRACE_CLI_TRACE_OPTIONS_H

#include <getopt.h>

#include "session/trace.h"

#define KTRACE_FIRST_OWN_OPTION 1000

/* Both functions return the status to exit with, or -1 to go on. */
struct ktrace_trace_command {
	const char *help_before, *help_after; /* the shared probes and options */
	const struct option *own_options;
	int (*take_option)(struct ktrace_trace_options *options, int option);
};

int ktrace_trace_options_parse(struct ktrace_trace_options *options,
			       const struct ktrace_trace_command *command, int argc, char **argv);

#endif
