// SPDX-License-Identifier: GPL-2.0-only
#include "lang/arena.h"

#include <string.h>

void *ktrace_arena_adopt(struct ktrace_arena *arena, void *block)
{
	*ktrace_array_add(&arena->blocks) = block;
	return block;
}

void *ktrace_arena_get(struct ktrace_arena *arena, size_t size)
{
	return ktrace_arena_adopt(arena, ktrace_calloc(size, 1));
}

char *ktrace_arena_copy(struct ktrace_arena *arena, const char *bytes, size_t size)
{
	return memcpy(ktrace_arena_get(arena, size + 1), bytes, size);
}

void ktrace_arena_free(struct ktrace_arena *arena)
{
	ktrace_array_for_each(block, &arena->blocks)
		free(*block);
	free(arena->blocks.items);
	*arena = (struct ktrace_arena){};
}
