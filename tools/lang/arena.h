/* SPDX-License-Identifier: GPL-2.0-only */
/* Memory that is freed all at once, so that a pass can give up anywhere. */
#ifndef KTRACE_LANG_ARENA_H
#define KTRACE_LANG_ARENA_H

#include "base/memory.h"

/* Starts out zeroed. */
struct ktrace_arena {
	KTRACE_ARRAY(void *) blocks;
};

/* The memory is zeroed. */
void *ktrace_arena_get(struct ktrace_arena *arena, size_t size) __attribute__((returns_nonnull));

/* Takes over what malloc() gave. */
void *ktrace_arena_adopt(struct ktrace_arena *arena, void *block) __attribute__((returns_nonnull));

/* Adds a NUL. */
char *ktrace_arena_copy(struct ktrace_arena *arena, const char *bytes, size_t size)
	__attribute__((returns_nonnull));

/* Leaves it empty, and ready for use. */
void ktrace_arena_free(struct ktrace_arena *arena);

#define ktrace_arena_format(arena, ...) \
	((char *)ktrace_arena_adopt(arena, ktrace_format(__VA_ARGS__)))

#endif
