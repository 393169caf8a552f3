// SPDX-License-Identifier: GPL-2.0-only
#include "base/table.h"

#include <string.h>

#include "base/memory.h"

/* FNV-1a. hsearch() looks at little more than a name's first eight bytes. */
static uint32_t hash_name(const char *name)
{
	uint32_t hash = 2166136261U;

	while (*name)
		hash = (hash ^ (unsigned char)*name++) * 16777619U;
	return hash;
}

static struct ktrace_table_slot *find(const struct ktrace_name_table *table, const char *name,
				      uint32_t hash)
{
	for (size_t at = hash;; at++) {
		struct ktrace_table_slot *slot = &table->slots[at & (table->room - 1)];

		if (!slot->name || (slot->hash == hash && !strcmp(slot->name, name)))
			return slot;
	}
}

uint32_t ktrace_table_get(const struct ktrace_name_table *table, const char *name)
{
	return table->room ? find(table, name, hash_name(name))->value : 0;
}

static void grow(struct ktrace_name_table *table)
{
	struct ktrace_name_table old = *table;

	table->room = old.room ? 4 * old.room : 64;
	table->slots = ktrace_calloc(table->room, sizeof(*table->slots));
	for (size_t i = 0; i < old.room; i++)
		if (old.slots[i].name)
			*find(table, old.slots[i].name, old.slots[i].hash) = old.slots[i];
	free(old.slots);
}

uint32_t *ktrace_table_at(struct ktrace_name_table *table, const char *name)
{
	uint32_t hash = hash_name(name);
	struct ktrace_table_slot *slot;

	if (2 * table->count >= table->room)
		grow(table);
	slot = find(table, name, hash);
	if (!slot->name) {
		*slot = (struct ktrace_table_slot){ .name = name, .hash = hash };
		table->count++;
	}
	return &slot->value;
}

void ktrace_table_free(struct ktrace_name_table *table)
{
	free(table->slots);
	*table = (struct ktrace_name_table){};
}
