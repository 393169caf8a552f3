/* SPDX-License-Identifier: GPL-2.0-only */
/* The programs and libraries that user probes go in, found by the names that people give them. */
#ifndef KTRACE_SYMBOLS_USER_FILE_H
#define KTRACE_SYMBOLS_USER_FILE_H

#include <sys/stat.h>

#include "symbols/atlas.h"
#include "symbols/usdt.h"
#include "symbols/user.h"

struct ktrace_user_file {
	int fd;
	struct stat status; /* when it was opened */
	bool is_mapped;	    /* it was found in a process, and its path may mean another here */
	bool has_read_debug_info;
	struct ktrace_atlas atlas;
	struct ktrace_usdts usdts;
	char *usdt_error; /* why those are incomplete */
};

/*
 * Adds the files that @name means to @found: a path, a program, a library such as
 * "libc", or a glob of these. NULL is the target's program, and "*" all of its
 * code. @pid, unless it is zero, stands in for the target.
 */
int ktrace_user_files_find(struct ktrace_user_space *space, const char *name, pid_t pid,
			   struct ktrace_user_files *found);

int ktrace_user_file_read_debug_info(struct ktrace_user_file *file);

/* Whether its path now leads to other code. */
bool ktrace_user_file_has_changed(const struct ktrace_user_file *file);

#endif
