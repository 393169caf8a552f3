/* SPDX-License-Identifier: GPL-2.0-only */
/* A hash table from names to numbers. It starts out zeroed, and borrows the names. */
#ifndef KTRACE_BASE_TABLE_H
#define KTRACE_BASE_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct ktrace_table_slot {
	const char *name;
	uint32_t hash;
	uint32_t value;
};

struct ktrace_name_table {
	struct ktrace_table_slot *slots;
	size_t count, room;
};

/* Zero for a name that is not there. */
uint32_t ktrace_table_get(const struct ktrace_name_table *table, const char *name);

/* The name's number, added as zero if need be. It stays in place until the next call. */
uint32_t *ktrace_table_at(struct ktrace_name_table *table, const char *name);

void ktrace_table_free(struct ktrace_name_table *table);

#endif
