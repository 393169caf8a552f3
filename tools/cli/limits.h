/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that limit a call graph, for `probe`, `record` and `report`. */
#ifndef KTRACE_CLI_LIMITS_H
#define KTRACE_CLI_LIMITS_H

#include <getopt.h>

#include "events/event.h"

enum {
	KTRACE_OPTION_DEPTH = 500,
	KTRACE_OPTION_MIN_DURATION,
	KTRACE_OPTION_ERRORS,
};

/* clang-format off */
#define KTRACE_LIMIT_OPTIONS \
	{ "depth", required_argument, NULL, KTRACE_OPTION_DEPTH }, \
	{ "min-duration", required_argument, NULL, KTRACE_OPTION_MIN_DURATION }, \
	{ "errors", no_argument, NULL, KTRACE_OPTION_ERRORS }

#define KTRACE_LIMITS_HELP \
	"      --depth N       only N levels of calls; the outermost is the first\n" \
	"      --min-duration TIME  only calls that took so long, such as 50us or 2ms\n" \
	"      --errors        only calls that failed, and which first returned the errno\n"
/* clang-format on */

/* Takes any option that the caller does not know. Returns the status to exit with, or -1. */
int ktrace_limit_take(struct ktrace_graph_limits *limits, int option, char **argv);

/* A decimal number with s, ms, us or ns after it. Without one, it is in seconds if @may_be_bare. */
bool ktrace_parse_time(const char *text, bool may_be_bare, uint64_t *nanoseconds);

#endif
