/* SPDX-License-Identifier: GPL-2.0-only */
/* How much of a call is shown, and in what form. It decides what is captured too. */
#ifndef KTRACE_SYSCALLS_STYLE_H
#define KTRACE_SYSCALLS_STYLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum ktrace_hex {
	KTRACE_HEX_NEVER,
	KTRACE_HEX_BINARY, /* all of a string that has a byte outside ASCII */
	KTRACE_HEX_ALWAYS,
	KTRACE_HEX_ESCAPES, /* only in place of octal */
};

enum ktrace_naming {
	KTRACE_NAMING_NAMES,
	KTRACE_NAMING_NUMBERS,
	KTRACE_NAMING_BOTH,
};

/* What is told about a descriptor. */
enum ktrace_fd_detail {
	KTRACE_FD_PATH = 1 << 0,
	KTRACE_FD_SOCKET = 1 << 1,
	KTRACE_FD_DEVICE = 1 << 2,
};

struct ktrace_call_style {
	uint32_t string_limit; /* in bytes, and in elements for an abbreviated array */
	enum ktrace_hex hex;
	enum ktrace_naming naming;
	unsigned int fd_details;
	char **paths; /* if any, only calls on one of them are wanted */
	size_t path_count;
	bool names_pids;
	char *(*name_interface)(unsigned int index, char *name); /* NULL, or as if_indextoname() */
	uint32_t
		dumps; /* KTRACE_CALL_READS and KTRACE_CALL_WRITES, if their data is wanted whole */
};

static inline bool ktrace_style_wants_paths(const struct ktrace_call_style *style)
{
	return style->fd_details || style->path_count;
}

/* What can be chosen for each syscall. */
enum ktrace_manner {
	KTRACE_TRACED = 1 << 0,
	KTRACE_ABBREVIATED = 1 << 1,
	KTRACE_VERBOSE = 1 << 2, /* structures are followed */
	KTRACE_RAW = 1 << 3,
};

#endif
