/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_BASE_PATTERN_H
#define KTRACE_BASE_PATTERN_H

#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

static inline bool ktrace_is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[");
}

/* Most names differ from a pattern in their first byte, which spares them fnmatch(). */
static inline bool ktrace_matches(const char *pattern, const char *name)
{
	char first = pattern[0];

	if (first != name[0] && first != '*' && first != '?' && first != '[')
		return false;
	return !fnmatch(pattern, name, FNM_NOESCAPE);
}

#endif
