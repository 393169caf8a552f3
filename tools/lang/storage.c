// SPDX-License-Identifier: GPL-2.0-only
/* Chooses for each map the cheapest kind that does all that the script asks of it. */
#include <sys/param.h>

#include "lang/script.h"

/* An interrupt can make a second entry for a key that is being added. */
#define SPARE_ENTRIES 8
#define NARROW_KEY_WORDS 8
#define MOST_NAMED_SITES 16384

struct ktrace_script_map *ktrace_map_add(struct ktrace_script *script, struct ktrace_excerpt span)
{
	struct ktrace_script_map *map = ktrace_arena_get(&script->arena, sizeof(*map));

	if (script->condition_probe)
		ktrace_script_fail(script, span, "this is not supported in a condition");
	map->span = span;
	map->index = script->maps.count;
	*ktrace_array_add(&script->maps) = map;
	return map;
}

struct ktrace_script_map *ktrace_map_helper(struct ktrace_script *script, enum ktrace_helper which,
					    struct ktrace_excerpt span)
{
	const struct ktrace_map_create shapes[KTRACE_HELPERS] = {
		[KTRACE_HELPER_STACKS] = { .key_words = KTRACE_SHALLOW_FRAMES,
					   .entries = 4 * script->settings.map_keys },
		[KTRACE_HELPER_DEEP_STACKS] = { .key_words = KTRACE_MAX_FRAMES,
						.entries = script->settings.map_keys / 2 + 1 },
		[KTRACE_HELPER_STACK_SERIAL] = { .entries = 1 },
		[KTRACE_HELPER_FUNCTIONS] = { .key_words = 1, .entries = MOST_NAMED_SITES },
		[KTRACE_HELPER_PROBES] = { .key_words = 1, .entries = MOST_NAMED_SITES },
	};
	struct ktrace_script_map *map = script->helpers[which];

	if (map)
		return map;
	map = script->helpers[which] = ktrace_map_add(script, span);
	map->value = which >= KTRACE_HELPER_FUNCTIONS ? &ktrace_site_name : KTRACE_UINT64;
	map->shape = shapes[which];
	map->shape.kind = KTRACE_MAP_SHARED;
	map->shape.value_words = ktrace_words(map->value);
	map->shape.entries = MIN(map->shape.entries, KTRACE_MAX_MAP_ENTRIES);
	map->shape.map = script->kernel_maps++;
	return map;
}

static uint64_t buckets_of(const struct ktrace_script_map *map)
{
	if (map->fold == KTRACE_FOLD_LHIST)
		return ktrace_buckets_inside(&map->buckets) + 2;
	return map->fold == KTRACE_FOLD_HIST ? 65 << map->buckets.bits : 1;
}

/* Each bucket that a key has hit is an entry, and most keys hit few. */
static uint32_t entries_of(const struct ktrace_script *script, const struct ktrace_script_map *map)
{
	uint64_t entries = map->declared_keys ?: script->settings.map_keys;

	if (!map->key->count)
		return buckets_of(map) + SPARE_ENTRIES;
	if (map->fold >= KTRACE_FOLD_HIST)
		entries *= ktrace_words(map->key) <= NARROW_KEY_WORDS ? 4 : 2;
	if (!map->declared_keys && ktrace_datatype_holds(map->key, KTRACE_DATA_KERNEL_STACK))
		entries *= 4;
	return MIN(entries, KTRACE_MAX_MAP_ENTRIES);
}

/* A task's words go when it exits, so they serve only what is never shown after that. */
static bool fits_in_tasks(const struct ktrace_script_map *map, uint32_t free_words)
{
	const struct ktrace_uses *uses = &map->uses;

	return !map->avoids_tasks && !uses->foreign_key && !uses->printed && !uses->counted &&
	       !uses->emptied && (uses->deleted_on_return || uses->cleared_at_end) &&
	       ktrace_words(map->value) <= free_words;
}

static struct ktrace_map_create shape_of(const struct ktrace_script *script,
					 const struct ktrace_script_map *map, uint32_t free_words)
{
	const struct ktrace_uses *uses = &map->uses;
	bool is_looked_up = uses->read || uses->deleted || uses->counted;
	struct ktrace_map_create shape = {
		.kind = KTRACE_MAP_SUM,
		.flags = is_looked_up ? KTRACE_MAP_COMMON : 0,
		.key_words = ktrace_words(map->key) + (map->fold >= KTRACE_FOLD_HIST),
		.value_words = KTRACE_AGGREGATE_WORDS,
		.entries = entries_of(script, map),
	};

	if (map->fold == KTRACE_FOLD_MIN || map->fold == KTRACE_FOLD_MAX) {
		shape.kind = map->fold == KTRACE_FOLD_MIN ? KTRACE_MAP_MIN : KTRACE_MAP_MAX;
		shape.flags |= map->value->is_signed ? KTRACE_SIGNED : 0;
	}
	if (ktrace_datatype_holds(map->key, KTRACE_DATA_USER_STACK))
		shape.kind = 0;
	if (map->fold || (!uses->set && !is_looked_up))
		return shape;
	if (fits_in_tasks(map, free_words))
		return (struct ktrace_map_create){ KTRACE_MAP_TASK,
						   .value_words = ktrace_words(map->value) };
	return (struct ktrace_map_create){ KTRACE_MAP_SHARED, .key_words = shape.key_words,
					   .value_words = ktrace_words(map->value),
					   .entries = shape.entries };
}

void ktrace_choose_storage(struct ktrace_script *script)
{
	uint32_t free_words = KTRACE_MAX_TASK_WORDS;

	script->kernel_maps = 0;
	ktrace_array_for_each(each, &script->maps) {
		struct ktrace_script_map *map = *each;

		if (map->name && map->key && map->value)
			map->shape = shape_of(script, map, free_words);
		if (map->shape.kind == KTRACE_MAP_TASK)
			free_words -= map->shape.value_words;
		if (map->shape.key_words > KTRACE_MAX_KEY_WORDS ||
		    map->shape.value_words > KTRACE_MAX_VALUE_WORDS)
			ktrace_script_fail(script, map->span,
					   "a map's key and its value have at most %d bytes each",
					   KTRACE_MAX_KEY_WORDS * KTRACE_WORD);
		if (map->shape.kind)
			map->shape.map = script->kernel_maps++;
	}
}
