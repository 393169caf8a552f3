// SPDX-License-Identifier: GPL-2.0-only
#include "output/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

#define PERIOD_NS 250000000
#define WIPE "\r\033[K"

void ktrace_progress_begin(struct ktrace_progress *progress)
{
	if (isatty(STDERR_FILENO))
		progress->due = ktrace_clock_read(CLOCK_MONOTONIC) + PERIOD_NS;
}

void ktrace_progress_show(struct ktrace_progress *progress, const char *format, ...)
{
	uint64_t now = progress->due ? ktrace_clock_read(CLOCK_MONOTONIC) : 0;
	char text[80];
	va_list args;

	if (now <= progress->due)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fprintf(stderr, WIPE "ktrace: %s", text);
	progress->due = now + PERIOD_NS;
	progress->is_shown = true;
}

void ktrace_progress_clear(struct ktrace_progress *progress)
{
	if (progress->is_shown)
		fputs(WIPE, stderr);
	progress->is_shown = false;
}
