// SPDX-License-Identifier: GPL-2.0-only
#include "base/nearest.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define LONGEST 128

/* Edits that turn one name into the other, a swap of neighbours being one. */
static unsigned int distance(const char *from, const char *to, unsigned int limit)
{
	int from_length = strlen(from), to_length = strlen(to);
	unsigned int rows[3][LONGEST + 1];

	if (to_length > LONGEST || (unsigned int)abs(from_length - to_length) > limit)
		return UINT_MAX;
	for (int j = 0; j <= to_length; j++)
		rows[0][j] = j;
	for (int i = 1; i <= from_length; i++) {
		unsigned int *row = rows[i % 3], *above = rows[(i - 1) % 3];
		unsigned int best = row[0] = i;

		for (int j = 1; j <= to_length; j++) {
			row[j] = MIN(MIN(row[j - 1], above[j]) + 1,
				     above[j - 1] + (from[i - 1] != to[j - 1]));
			if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
				row[j] = MIN(row[j], rows[(i - 2) % 3][j - 2] + 1);
			best = MIN(best, row[j]);
		}
		if (best > limit)
			return UINT_MAX;
	}
	return rows[from_length % 3][to_length];
}

void ktrace_nearest_offer(struct ktrace_nearest *nearest, const char *name)
{
	unsigned int limit = 1 + strlen(nearest->wanted) / 4;
	unsigned int edits = distance(nearest->wanted, name, limit);
	int at = 0;

	if (edits > limit)
		return;
	for (; at < KTRACE_NEAREST_NAMES && nearest->names[at]; at++) {
		if (!strcmp(nearest->names[at], name))
			return;
		if (edits < nearest->distances[at])
			break;
	}
	if (at == KTRACE_NEAREST_NAMES)
		return;
	for (int i = KTRACE_NEAREST_NAMES - 1; i > at; i--) {
		nearest->names[i] = nearest->names[i - 1];
		nearest->distances[i] = nearest->distances[i - 1];
	}
	nearest->names[at] = name;
	nearest->distances[at] = edits;
}

const char *ktrace_nearest_hint(struct ktrace_nearest *nearest)
{
	const char *const *names = nearest->names;

	if (!names[0])
		return "";
	snprintf(nearest->hint, sizeof(nearest->hint), "; did you mean %s%s%s%s%s?", names[0],
		 names[2]   ? ", "
		 : names[1] ? " or "
			    : "",
		 names[1] ?: "", names[2] ? " or " : "", names[2] ?: "");
	return nearest->hint;
}
