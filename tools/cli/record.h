/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that `record` has with --strace and without. */
#ifndef KTRACE_CLI_RECORD_H
#define KTRACE_CLI_RECORD_H

#include "cli/trace_options.h"

enum {
	KTRACE_OPTION_STRACE = KTRACE_FIRST_OWN_OPTION,
	KTRACE_OPTION_LAST,
	KTRACE_OPTION_WHEN,
};

/* clang-format off */
#define KTRACE_RECORD_OPTIONS \
	{ "strace", no_argument, NULL, KTRACE_OPTION_STRACE }, \
	{ "last", required_argument, NULL, KTRACE_OPTION_LAST }, \
	{ "when", required_argument, NULL, KTRACE_OPTION_WHEN }
/* clang-format on */

/* These return the status to exit with, or -1 to go on. */
int ktrace_record_take_option(struct ktrace_trace_options *options, int option);
int ktrace_record_check(const struct ktrace_trace_options *options);

#endif
