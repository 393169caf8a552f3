/* SPDX-License-Identifier: GPL-2.0-only */
/* Feeds a recording to the outputs that a running trace has. It needs no module. */
#ifndef KTRACE_SESSION_REPORT_H
#define KTRACE_SESSION_REPORT_H

#include <sys/types.h>

#include "output/outlet.h"
#include "output/strace.h"

struct ktrace_moment {
	uint64_t nanoseconds;
	bool is_given;
	bool is_relative; /* to the start of the trace */
};

struct ktrace_report_options {
	const char *input, *output; /* NULL for the standard ones */
	bool has_form;
	enum ktrace_form form;
	struct ktrace_graph_limits limits; /* each in place of the recording's own */

	struct ktrace_moment from, to;
	KTRACE_ARRAY(uint32_t) pids; /* of processes or threads */
	KTRACE_ARRAY(const char *) probes;

	/* Reads strace's options, as they would be with this report's form and output. */
	const struct ktrace_strace_style *(*read_style)(const struct ktrace_report_options *options,
							char **words, size_t count);
};

int ktrace_report(const struct ktrace_report_options *options);

#endif
