/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the names that a misspelt one may have meant. */
#ifndef KTRACE_BASE_NEAREST_H
#define KTRACE_BASE_NEAREST_H

#define KTRACE_NEAREST_NAMES 3

/* Start with only @wanted set. Names are borrowed. */
struct ktrace_nearest {
	const char *wanted;
	const char *names[KTRACE_NEAREST_NAMES];
	unsigned int distances[KTRACE_NEAREST_NAMES];
	char hint[256];
};

void ktrace_nearest_offer(struct ktrace_nearest *nearest, const char *name);

/* "; did you mean a, b or c?", or "" if nothing came close. */
const char *ktrace_nearest_hint(struct ktrace_nearest *nearest);

#endif
