// SPDX-License-Identifier: GPL-2.0-only
#include "kmod/engine/map.h"

static int refuse(const char **reason, int error, const char *text)
{
	*reason = text;
	return error;
}

static int check_shape(const struct ktrace_map_create *shape, const char **reason)
{
	bool is_ordered = shape->kind == KTRACE_MAP_MIN || shape->kind == KTRACE_MAP_MAX;
	bool is_aggregate = shape->kind <= KTRACE_MAP_MAX;

	if (shape->kind < KTRACE_MAP_SUM || shape->kind > KTRACE_MAP_TASK)
		return refuse(reason, -EINVAL, "unknown kind of map");
	if (shape->flags & ~((is_ordered ? KTRACE_SIGNED : 0) | (is_aggregate ? KTRACE_MAP_COMMON : 0)))
		return refuse(reason, -EINVAL, "unknown flags for this kind of map");
	if (shape->key_words > KTRACE_MAX_KEY_WORDS || shape->value_words > KTRACE_MAX_VALUE_WORDS)
		return refuse(reason, -E2BIG, "a key or value is at most 128 words");
	if (shape->entries > KTRACE_MAX_MAP_ENTRIES)
		return refuse(reason, -E2BIG, "a map has at most 16,777,216 entries");
	if (!shape->value_words)
		return refuse(reason, -EINVAL, "a map needs a value");
	if (is_aggregate && shape->value_words != KTRACE_AGGREGATE_WORDS)
		return refuse(reason, -EINVAL, "an aggregate's value is two words");
	if (shape->kind == KTRACE_MAP_TASK && (shape->key_words || shape->entries))
		return refuse(reason, -EINVAL, "a task map has no key and no entries");
	if (shape->kind != KTRACE_MAP_TASK && !shape->entries)
		return refuse(reason, -EINVAL, "a map needs room for an entry");
	return 0;
}

/* @map starts out zeroed. If this fails, there is nothing to destroy. */
int ktrace_map_init(struct ktrace_map *map, const struct ktrace_map_create *shape, u64 seed,
		    const char **reason)
{
	int error = check_shape(shape, reason);

	if (error)
		return error;
	map->kind = shape->kind;
	map->key_words = shape->key_words;
	map->value_words = shape->value_words;
	map->entries = shape->entries;
	map->stride = 1 + ktrace_map_entry_words(map);
	map->seed = seed;
	map->flip = (shape->flags & KTRACE_SIGNED ? 1ULL << 63 : 0) ^
		    (shape->kind == KTRACE_MAP_MIN ? ~0ULL : 0);
	if (map->kind == KTRACE_MAP_TASK) {
		map->storage = KTRACE_STORAGE_TASK;
		map->is_task_word = map->value_words == 1;
	} else if (map->kind == KTRACE_MAP_SHARED || shape->flags & KTRACE_MAP_COMMON) {
		map->storage = KTRACE_STORAGE_SHARED;
		error = ktrace_shared_init(map);
	} else {
		map->storage = KTRACE_STORAGE_PER_CPU;
		error = ktrace_aggregate_init(map);
	}
	if (!error)
		return 0;
	ktrace_map_destroy(map);
	return refuse(reason, error,
		      error == -E2BIG ? "a map is at most 1 GiB, on each CPU for an aggregate" :
					"the map needs more memory than can be spared");
}

void ktrace_map_destroy(struct ktrace_map *map)
{
	for (size_t i = 0; map->tables && i < 2 * nr_cpu_ids; i++)
		kvfree(map->tables[i]);
	kvfree(map->tables);
	kvfree(map->buckets);
	kvfree(map->nodes);
}

bool ktrace_map_retire(struct ktrace_map *map)
{
	if (map->storage != KTRACE_STORAGE_PER_CPU)
		return false;
	/* Pairs with the acquire in ktrace_aggregate_tables(): the new one is seen empty. */
	smp_store_release(&map->live, map->tables + (map->live == map->tables ? nr_cpu_ids : 0));
	return true;
}

size_t ktrace_map_parts(const struct ktrace_map *map)
{
	size_t count = (size_t)map->mask + 1;

	if (map->storage == KTRACE_STORAGE_PER_CPU)
		return 2 * nr_cpu_ids * (count / KTRACE_MAP_PART);
	return count;
}

int ktrace_map_collect(struct ktrace_map *map, size_t part, bool clear, u64 *to)
{
	if (map->storage == KTRACE_STORAGE_PER_CPU)
		return ktrace_aggregate_collect(map, part, clear, to);
	return ktrace_shared_collect(map, part, clear, to);
}
