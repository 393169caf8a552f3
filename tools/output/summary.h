/* SPDX-License-Identifier: GPL-2.0-only */
/* The table of strace -c. */
#ifndef KTRACE_OUTPUT_SUMMARY_H
#define KTRACE_OUTPUT_SUMMARY_H

#include "output/writer.h"
#include "syscalls/probes.h"

enum ktrace_column {
	KTRACE_COLUMN_NONE,
	KTRACE_COLUMN_PERCENT,
	KTRACE_COLUMN_TIME,
	KTRACE_COLUMN_SHORTEST,
	KTRACE_COLUMN_LONGEST,
	KTRACE_COLUMN_AVERAGE,
	KTRACE_COLUMN_CALLS,
	KTRACE_COLUMN_ERRORS,
	KTRACE_COLUMN_NAME,
	KTRACE_COLUMNS
};

struct ktrace_summary_style {
	enum ktrace_column columns[KTRACE_COLUMNS]; /* end with none */
	enum ktrace_column order;
	uint64_t overhead; /* nanoseconds to take off each call */
};

/* Returns the column that goes by a name, or a negative errno. */
int ktrace_column_parse(const char *name);

void ktrace_summary_print(struct ktrace_writer *writer, const struct ktrace_summary_style *style,
			  const struct ktrace_syscall_tally tallies[KTRACE_SYSCALLS], bool is_json);

#endif
