/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the dynamic linker would find a library. */
#ifndef KTRACE_SYMBOLS_LIBRARIES_H
#define KTRACE_SYMBOLS_LIBRARIES_H

#include "symbols/image.h"

struct ktrace_strings {
	char **items;
	size_t count, room;
};

/* Whether the file at @path is the one that "libc", "c" or "libc.so.6" means. */
bool ktrace_library_is_named(const char *path, const char *name);

/*
 * Adds the paths at which a library may be, the likeliest first. @program is NULL
 * or the one that is to load it, and @root what stands before the system's paths.
 */
void ktrace_library_search(const char *name, const struct ktrace_image *program, const char *root,
			   struct ktrace_strings *paths);

/* Adds the strings that a program's dynamic section has under @tag, such as DT_NEEDED. */
void ktrace_library_read_dynamic(const struct ktrace_image *program, int64_t tag,
				 struct ktrace_strings *strings);

/* The function of that name in our own libc, or NULL. */
const void *ktrace_libc_find(const char *name);

void ktrace_strings_free(struct ktrace_strings *strings);

#endif
