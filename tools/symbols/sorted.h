/* SPDX-License-Identifier: GPL-2.0-only */
/* Arrays whose items start with a 64-bit address, and are sorted by it. */
#ifndef KTRACE_SYMBOLS_SORTED_H
#define KTRACE_SYMBOLS_SORTED_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

static inline int ktrace_address_compare(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

static inline size_t ktrace_address_rank(const void *items, size_t count, size_t size,
					 uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (*(const uint64_t *)((const char *)items + middle * size) < address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

#define ktrace_array_sort(array, compare)                                                        \
	do {                                                                                     \
		if ((array)->count)                                                              \
			qsort((array)->items, (array)->count, sizeof(*(array)->items), compare); \
	} while (0)

/* The number of items below @address. */
#define ktrace_array_rank(array, address) \
	ktrace_address_rank((array)->items, (array)->count, sizeof(*(array)->items), address)

/* Visits the items at exactly @where. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ktrace_array_for_each_at(item, array, where)                   \
	for (__typeof__((array)->items + 0) item =                     \
		     (array)->items + ktrace_array_rank(array, where); \
	     item < (array)->items + (array)->count && item->address == (where); item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
