// SPDX-License-Identifier: GPL-2.0-only
#include "kmod/engine/aggregate.h"

int ktrace_aggregate_init(struct ktrace_map *map)
{
	size_t slots = roundup_pow_of_two(max_t(size_t, 2 * map->entries, KTRACE_MAP_PART));
	size_t bytes = slots * map->stride * sizeof(u64);
	unsigned int cpu;

	if (2 * bytes > KTRACE_MAX_MAP_BYTES)
		return -E2BIG;
	if (2 * bytes * num_possible_cpus() / PAGE_SIZE > (size_t)si_mem_available() / 2)
		return -ENOMEM;
	map->mask = slots - 1;
	map->tables = ktrace_engine_alloc(2 * nr_cpu_ids * sizeof(struct ktrace_table *));
	if (!map->tables)
		return -ENOMEM;
	map->live = map->tables;
	for_each_possible_cpu(cpu) {
		for (unsigned int i = cpu; i < 2 * nr_cpu_ids; i += nr_cpu_ids) {
			map->tables[i] = ktrace_engine_alloc(sizeof(struct ktrace_table) + bytes);
			if (!map->tables[i])
				return -ENOMEM;
		}
	}
	return 0;
}

bool ktrace_aggregate_search(struct ktrace_map *map, struct ktrace_table *table, const u64 *key,
			     u64 value)
{
	u32 words = map->key_words;
	u64 index = ktrace_map_hash(map, key, words), tag = index | KTRACE_TAG_BIT;

	/* Growing steps visit every slot, and keep runs short. */
	for (unsigned int step = 1; step <= KTRACE_MAP_PART; index += step++) {
		struct ktrace_slot *slot = ktrace_slot_at(map, table, index, words);
		struct ktrace_totals *totals = (struct ktrace_totals *)&slot->key[words];

		if (likely(ktrace_slot_update(map, slot, tag, key, words, value)))
			return true;
		if (local_read(&slot->tag) != KTRACE_TAG_FREE)
			continue;
		if (local_read(&table->used) >= map->entries)
			break;
		if (local_cmpxchg(&slot->tag, KTRACE_TAG_FREE, KTRACE_TAG_CLAIMED) != KTRACE_TAG_FREE)
			continue;
		local_inc(&table->used);
		ktrace_words_copy(slot->key, key, words);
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

	if (!table || !local_read(&table->used) || (clear && table == map->live[which % nr_cpu_ids]))
		return 0;
	for (size_t index = first; index < first + KTRACE_MAP_PART; index++) {
		struct ktrace_slot *slot = ktrace_slot_at(map, table, index, map->key_words);

		if (!(local_read(&slot->tag) & KTRACE_TAG_BIT))
			continue;
		/* Pairs with the barrier in ktrace_aggregate_search(). */
		smp_rmb();
		ktrace_words_copy(to + count++ * ktrace_map_entry_words(map), slot->key,
				  ktrace_map_entry_words(map));
		if (clear) {
			local_set(&slot->tag, KTRACE_TAG_FREE);
			local_dec(&table->used);
		}
	}
	return count;
}
