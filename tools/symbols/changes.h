/* SPDX-License-Identifier: GPL-2.0-only */
/* Each fork, exec, exit and new mapping of code in the system, as perf events tell of them. */
#ifndef KTRACE_SYMBOLS_CHANGES_H
#define KTRACE_SYMBOLS_CHANGES_H

#include <poll.h>

#include "symbols/buildid.h"
#include "symbols/mappings.h"

enum ktrace_change_kind {
	KTRACE_CHANGE_FORK,
	KTRACE_CHANGE_EXEC,
	KTRACE_CHANGE_EXIT,
	KTRACE_CHANGE_MAP,
};

struct ktrace_change {
	uint64_t time; /* CLOCK_MONOTONIC, in nanoseconds */
	enum ktrace_change_kind kind;
	pid_t pid, parent;
	struct ktrace_mapping mapping;
	struct ktrace_build_id id; /* a mapping has either this or an inode */
};

struct ktrace_changes {
	KTRACE_ARRAY(struct pollfd) fds; /* one for each CPU, readable when there is news */
	KTRACE_ARRAY(struct perf_event_mmap_page *) rings;
	KTRACE_ARRAY(struct ktrace_change) pending;
};

int ktrace_changes_open(struct ktrace_changes *changes);
void ktrace_changes_close(struct ktrace_changes *changes);

/* Passes each new change to @take, oldest first. Returns the time up to which that is all. */
uint64_t ktrace_changes_read(struct ktrace_changes *changes,
			     void (*take)(void *context, const struct ktrace_change *change),
			     void *context);

#endif
