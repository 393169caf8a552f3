// SPDX-License-Identifier: GPL-2.0-only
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
#include "kmod/engine/map.h"

enum { TAG_FREE, TAG_CLAIMED, TAG_BIT };

struct slot {
	local_t tag;
	u64 key[]; /* and then a struct totals */
};

struct totals {
	local_t count;
	local_t result;
};

struct ktrace_table {
	local_t used;
	u64 slots[];
};

int ktrace_aggregate_init(struct ktrace_map *map)
{
	size_t slots = roundup_pow_of_two(max_t(size_t, 2 * map->entries, KTRACE_MAP_PART));
	size_t bytes = slots * map->stride * sizeof(u64);
	unsigned int cpu;

	if (2 * bytes > KTRACE_MAX_MAP_BYTES)
		return -E2BIG;
	if (2 * bytes * num_possible_cpus() / PAGE_SIZE > totalram_pages() / 2)
		return -ENOMEM;
	map->mask = slots - 1;
	map->tables = ktrace_engine_alloc(2 * nr_cpu_ids * sizeof(struct ktrace_table *));
	if (!map->tables)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		for (unsigned int i = 2 * cpu; i < 2 * cpu + 2; i++) {
			map->tables[i] = ktrace_engine_alloc(sizeof(struct ktrace_table) + bytes);
			if (!map->tables[i])
				return -ENOMEM;
		}
	}
	return 0;
}

static __always_inline struct slot *slot_at(const struct ktrace_map *map,
					    struct ktrace_table *table, u64 index)
{
	return (struct slot *)&table->slots[(index & map->mask) * map->stride];
}

static __always_inline struct totals *totals_of(const struct ktrace_map *map, struct slot *slot)
{
	return (struct totals *)&slot->key[map->key_words];
}

static void fold(const struct ktrace_map *map, struct totals *totals, u64 value)
{
	local_inc(&totals->count);
	if (map->kind == KTRACE_MAP_SUM) {
		local_add(value, &totals->result);
		return;
	}
	for (u64 best = local_read(&totals->result); (value ^ map->flip) > (best ^ map->flip);
	     best = local_read(&totals->result))
		local_cmpxchg(&totals->result, best, value);
}

/* Returns false if the table is full. */
bool ktrace_aggregate_update(struct ktrace_map *map, unsigned int cpu, const u64 *key, u64 value)
{
	/* Pairs with the release in ktrace_map_retire(). */
	struct ktrace_table *table = map->tables[2 * cpu + smp_load_acquire(&map->generation)];
	u64 index = ktrace_map_hash(map, key);
	long tag = index | TAG_BIT;

	/* Growing steps visit every slot, and keep runs short. */
	for (unsigned int step = 1; step <= KTRACE_MAP_PART; index += step++) {
		struct slot *slot = slot_at(map, table, index);
		struct totals *totals = totals_of(map, slot);
		long found = local_read(&slot->tag);

		if (likely(found == tag && ktrace_words_equal(slot->key, key, map->key_words))) {
			fold(map, totals, value);
			return true;
		}
		if (found != TAG_FREE)
			continue;
		if (local_read(&table->used) >= map->entries)
			break;
		if (local_cmpxchg(&slot->tag, TAG_FREE, TAG_CLAIMED) != TAG_FREE)
			continue;
		local_inc(&table->used);
		ktrace_words_copy(slot->key, key, map->key_words);
		local_set(&totals->count, 1);
		local_set(&totals->result, value);
		/* Pairs with the barrier in ktrace_aggregate_collect(). */
		smp_wmb();
		local_set(&slot->tag, tag);
		return true;
	}
	return false;
}

int ktrace_aggregate_collect(struct ktrace_map *map, size_t part, bool clear, u64 *to)
{
	size_t first = part * KTRACE_MAP_PART, which = first / ((size_t)map->mask + 1);
	struct ktrace_table *table = map->tables[which];
	int count = 0;

	if (!table || !local_read(&table->used) || (clear && which % 2 == map->generation))
		return 0;
	for (size_t index = first; index < first + KTRACE_MAP_PART; index++) {
		struct slot *slot = slot_at(map, table, index);

		if (!(local_read(&slot->tag) & TAG_BIT))
			continue;
		/* Pairs with the barrier in ktrace_aggregate_update(). */
		smp_rmb();
		ktrace_words_copy(to + count++ * ktrace_map_entry_words(map), slot->key,
				  ktrace_map_entry_words(map));
		if (clear) {
			local_set(&slot->tag, TAG_FREE);
			local_dec(&table->used);
		}
	}
	return count;
}
