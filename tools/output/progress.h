/* SPDX-License-Identifier: GPL-2.0-only */
/* A line on standard error that is rewritten while long work goes on, if that is a terminal. */
#ifndef KTRACE_OUTPUT_PROGRESS_H
#define KTRACE_OUTPUT_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* Starts out zeroed, and shows nothing unless it is begun. */
struct ktrace_progress {
	uint64_t due;
	bool is_shown;
};

void ktrace_progress_begin(struct ktrace_progress *progress);
void ktrace_progress_show(struct ktrace_progress *progress, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Wipes the line, so that another can take its place. */
void ktrace_progress_clear(struct ktrace_progress *progress);

#endif
