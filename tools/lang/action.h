/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a program leaves to user space. A record is a row of actions. Each is its
 * number, the words of its arguments, and then their captured fields.
 */
#ifndef KTRACE_LANG_ACTION_H
#define KTRACE_LANG_ACTION_H

#include "lang/format.h"

enum ktrace_action_kind {
	KTRACE_DO_PRINTF,
	KTRACE_DO_PRINT,
	KTRACE_DO_TIME,
	KTRACE_DO_CAT,
	KTRACE_DO_JOIN, /* tagged fields follow, then a zero and whether there were more */
	KTRACE_DO_EXIT,
	KTRACE_DO_PRINT_MAP,
	KTRACE_DO_CLEAR,
	KTRACE_DO_ZERO,
	KTRACE_DO_FOLD,	      /* a key and a value, for a map that the runtime keeps */
	KTRACE_DO_USER_STACK, /* its serial number; a tagged field follows */
};

#define KTRACE_MAX_ARGUMENTS 64
#define KTRACE_JOINED_STRINGS 100
#define KTRACE_JOINED_BYTES 512

enum ktrace_carriage {
	KTRACE_AS_WORDS,
	KTRACE_AS_FRAMES, /* a kernel stack itself, in place of its id */
	KTRACE_AS_FIELD,
	/* These two are not in the record at all. */
	KTRACE_AS_CONSTANT,
	KTRACE_AS_TASK, /* at @offset in the name of the task, which the ring has told */
};

struct ktrace_argument {
	const struct ktrace_datatype *type;
	enum ktrace_carriage carriage;
	uint32_t words;
	const void *constant;
	size_t offset;
};

struct ktrace_action {
	enum ktrace_action_kind kind;
	uint32_t number;
	struct ktrace_argument *arguments;
	size_t count;
	uint32_t words, fields; /* of all arguments */

	const struct ktrace_directive *format;
	const char *text; /* a time's format, or what joins strings */
	struct ktrace_script_map *map;
};

#endif
