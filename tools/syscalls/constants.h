/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of constants, generated from the system's headers by the files in constants/. */
#ifndef KTRACE_SYSCALLS_CONSTANTS_H
#define KTRACE_SYSCALLS_CONSTANTS_H

struct ktrace_constant {
	long long value;
	unsigned char length;
	char name[55]; /* in place, so that starting up relocates nothing */
};

struct ktrace_names {
	const struct ktrace_constant *list; /* ends with one that has no name */
	const char *unknown;		    /* the comment on a value that has none, if any */
};

#include "generated/constants.h"

/* Constants are compared by their low halves, since some are negative ints. */
static inline const struct ktrace_constant *ktrace_names_find(const struct ktrace_names *names,
							      unsigned long long value)
{
	if (value >> 32 && (long long)value != (int)value)
		return NULL;
	for (const struct ktrace_constant *constant = names->list; constant->length; constant++)
		if ((unsigned int)constant->value == (unsigned int)value)
			return constant;
	return NULL;
}

#endif
