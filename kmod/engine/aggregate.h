/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Aggregates: an open hash table for each CPU, so that an update shares no
 * cache line and needs no lock.
 *
 * Only an interrupt can come between an update's steps. A slot is claimed with
 * a CPU-local cmpxchg and gets its tag once its key is whole; a nested update
 * that passes a claimed slot may add the same key again, which the reader
 * combines as it does the entries of different CPUs. Nothing is deleted. To
 * clear, the reader switches programs to a second table and empties the first.
 */
#ifndef KTRACE_ENGINE_AGGREGATE_H
#define KTRACE_ENGINE_AGGREGATE_H

#include "kmod/engine/map.h"

enum { KTRACE_TAG_FREE, KTRACE_TAG_CLAIMED, KTRACE_TAG_BIT };

struct ktrace_slot {
	local_t tag;
	u64 key[]; /* and then a struct ktrace_totals */
};

struct ktrace_table {
	local_t used;
	u64 slots[];
};

/* Returns false if the table is full. */
bool ktrace_aggregate_search(struct ktrace_map *map, struct ktrace_table *table, const u64 *key,
			     u64 value);

static __always_inline struct ktrace_slot *ktrace_slot_at(const struct ktrace_map *map,
							  struct ktrace_table *table, u64 index,
							  u32 words)
{
	return (struct ktrace_slot *)&table->slots[(index & map->mask) *
						   (1 + words + KTRACE_AGGREGATE_WORDS)];
}

static __always_inline bool ktrace_slot_update(const struct ktrace_map *map,
					       struct ktrace_slot *slot, long tag, const u64 *key,
					       u32 words, u64 value)
{
	if (local_read(&slot->tag) != tag || !ktrace_words_equal(slot->key, key, words))
		return false;
	ktrace_totals_fold(map, (struct ktrace_totals *)&slot->key[words], value);
	return true;
}

static __always_inline bool ktrace_aggregate_try(const struct ktrace_map *map,
						 struct ktrace_table *table, const u64 *key,
						 const u32 words, u64 value)
{
	u64 hash = ktrace_map_hash(map, key, words);

	return ktrace_slot_update(map, ktrace_slot_at(map, table, hash, words),
				  hash | KTRACE_TAG_BIT, key, words, value);
}

/* The tables of all CPUs, or NULL if the map is not per CPU. */
static __always_inline struct ktrace_table **ktrace_aggregate_tables(struct ktrace_map *map)
{
	/* Pairs with the release in ktrace_map_retire(). */
	return smp_load_acquire(&map->live);
}

/* A short key in its first slot takes no call and no loop. */
static __always_inline bool ktrace_aggregate_update(struct ktrace_map *map,
						    struct ktrace_table *table, const u64 *key,
						    u64 value)
{
	u32 words = map->key_words;

	if (likely(words == 2 ? ktrace_aggregate_try(map, table, key, 2, value) :
		   words == 1 ? ktrace_aggregate_try(map, table, key, 1, value) :
		   words == 0 && ktrace_aggregate_try(map, table, key, 0, value)))
		return true;
	return ktrace_aggregate_search(map, table, key, value);
}

#endif
