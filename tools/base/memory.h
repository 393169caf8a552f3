/* SPDX-License-Identifier: GPL-2.0-only */
/* Allocation that ends the process when memory runs out, and growing arrays. */
#ifndef KTRACE_BASE_MEMORY_H
#define KTRACE_BASE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif

void *ktrace_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
char *ktrace_strdup(const char *text) __attribute__((returns_nonnull));
char *ktrace_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

void *ktrace_double(void *items, size_t *room, size_t size) __attribute__((returns_nonnull));

/* Makes room for item number @count, and zeroes it. */
static inline void *ktrace_grow(void *items, size_t count, size_t *room, size_t size)
{
	if (count == *room)
		items = ktrace_double(items, room, size);
	memset((char *)items + count * size, 0, size);
	return items;
}

#define ktrace_container_of(pointer, type, member) \
	((type *)((char *)(pointer)-offsetof(type, member)))

/* An array starts out zeroed, and ends with free(array.items). */
/* NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression) */
#define KTRACE_ARRAY(type)          \
	struct {                    \
		type *items;        \
		size_t count, room; \
	}

/* Appends a zeroed item and returns its address, which holds until the next one. */
#define ktrace_array_add(array)                                                       \
	((array)->items = ktrace_grow((array)->items, (array)->count, &(array)->room, \
				      sizeof(__typeof__((array)->items[0])[1])),      \
	 &(array)->items[(array)->count++])

/* The address of item @index, up to which the array grows with zeroed items. */
#define ktrace_array_reach(array, index)               \
	({                                             \
		while ((array)->count <= (index))      \
			(void)ktrace_array_add(array); \
		&(array)->items[index];                \
	})

#define ktrace_array_for_each(item, array)                         \
	for (__typeof__((array)->items + 0) item = (array)->items; \
	     item && item < (array)->items + (array)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression) */

#endif
