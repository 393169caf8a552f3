/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What code each process has had mapped, and since when.
 *
 * An event is read some time after it happened. By then its process may have run
 * another program or be gone, and the file with it. So a thread follows the
 * changes as they come, and opens each new file while it still can.
 */
#ifndef KTRACE_SYMBOLS_HISTORY_H
#define KTRACE_SYMBOLS_HISTORY_H

#include <sys/types.h>

#include "symbols/image.h"

/* One build of one file. It lasts as long as the history. */
struct ktrace_code_file {
	char *path;
	struct ktrace_image *image; /* with symbols alone; NULL if that build is not to be had */
};

struct ktrace_history;

/* Follows the @count processes in @roots and their descendants, or with none, all. */
int ktrace_history_open(struct ktrace_history **made, const pid_t *roots, size_t count);
void ktrace_history_close(struct ktrace_history *history);

/* The file that a process had at @address at @time, and the *@offset in it; or NULL. */
const struct ktrace_code_file *ktrace_history_find(struct ktrace_history *history, pid_t pid,
						   uint64_t time, uint64_t address,
						   uint64_t *offset);

#endif
