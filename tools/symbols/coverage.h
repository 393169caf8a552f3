/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_SYMBOLS_COVERAGE_H
#define KTRACE_SYMBOLS_COVERAGE_H

/* Whether a probe's sites take in every source-level call. */
enum ktrace_coverage {
	KTRACE_COVERAGE_UNKNOWN,
	KTRACE_COVERAGE_PARTIAL,
	KTRACE_COVERAGE_COMPLETE,
};

static inline const char *ktrace_coverage_name(enum ktrace_coverage coverage)
{
	static const char *const names[] = {
		[KTRACE_COVERAGE_UNKNOWN] = "unknown",
		[KTRACE_COVERAGE_PARTIAL] = "partial",
		[KTRACE_COVERAGE_COMPLETE] = "complete",
	};

	return names[coverage];
}

#endif
