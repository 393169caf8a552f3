/* SPDX-License-Identifier: GPL-2.0-only */
/* The code that a process has mapped, and the files that it comes from. */
#ifndef KTRACE_SYMBOLS_MAPPINGS_H
#define KTRACE_SYMBOLS_MAPPINGS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/memory.h"

struct ktrace_mapping {
	uint64_t start, end, offset;
	dev_t device;
	uint64_t inode;	  /* zero if it has no file, or if that is not known */
	const char *path; /* as the process sees it, or a name such as "[vdso]" */
	bool is_deleted;
};

struct ktrace_mappings {
	struct ktrace_mapping *items;
	size_t count, room;
	char *text;
};

int ktrace_mappings_read(struct ktrace_mappings *mappings, pid_t pid);
void ktrace_mappings_free(struct ktrace_mappings *mappings);

/* Takes the kernel's remark off the path of a deleted file, and returns whether it had one. */
bool ktrace_mapping_trim_path(char *path);

/* Returns a descriptor of the very file, even if it is deleted or in another mount namespace. */
int ktrace_mapping_open(const struct ktrace_mapping *mapping, pid_t pid);

/* Opens @path as the process would: its links cannot lead out of its root. */
int ktrace_process_open(pid_t pid, const char *path);

/* The process's root if that is not ours, which the caller frees; else NULL. */
char *ktrace_process_root(pid_t pid);

#endif
