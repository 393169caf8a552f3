// SPDX-License-Identifier: GPL-2.0-only
#include "lang/contents.h"

static uint64_t *add_entry(const struct ktrace_script_map *map, struct ktrace_entries *entries,
			   const uint64_t *entry)
{
	size_t words = ktrace_entry_words(map);

	entries->words =
		ktrace_grow(entries->words, entries->count, &entries->room, words * sizeof(*entry));
	return memcpy(entries->words + entries->count++ * words, entry, words * sizeof(*entry));
}

static void add_all(const struct ktrace_script_map *map, struct ktrace_entries *entries,
		    struct ktrace_entries more)
{
	for (size_t i = 0; i < more.count; i++)
		add_entry(map, entries, more.words + i * ktrace_entry_words(map));
}

static int read_kernel(struct ktrace_runtime *runtime, const struct ktrace_script_map *map,
		       uint32_t flags, struct ktrace_entries *entries)
{
	uint64_t *words = NULL;
	long count = map->shape.kind
			     ? runtime->host->read_map(runtime, map->shape.map, flags, &words)
			     : 0;

	if (count > 0)
		add_all(map, entries, (struct ktrace_entries){ words, count });
	free(words);
	return count < 0 ? count : 0;
}

int ktrace_contents_read(struct ktrace_runtime *runtime, const struct ktrace_script_map *map,
			 struct ktrace_entries *entries)
{
	const struct ktrace_map_state *state = &runtime->maps[map->index];

	add_all(map, entries, state->kept);
	add_all(map, entries, state->taken);
	return state->is_taken ? 0 : read_kernel(runtime, map, 0, entries);
}

int ktrace_contents_take(struct ktrace_runtime *runtime, const struct ktrace_script_map *map)
{
	struct ktrace_map_state *state = &runtime->maps[map->index];
	bool was_taken = state->is_taken;

	state->is_taken = true;
	return was_taken ? 0 : read_kernel(runtime, map, KTRACE_MAP_CLEAR, &state->taken);
}

/* Returns the kept entry with this one's key, which is at first all zero. */
static uint64_t *keep_key(struct ktrace_runtime *runtime, const struct ktrace_script_map *map,
			  const uint64_t *key)
{
	struct ktrace_map_state *state = &runtime->maps[map->index];
	uint64_t entry[KTRACE_MAX_KEY_WORDS + KTRACE_MAX_VALUE_WORDS] = {};
	uint32_t number;

	ktrace_words_spell(&runtime->scratch, key, ktrace_key_words(map));
	number = ktrace_table_get(&state->index, runtime->scratch.start);
	if (number)
		return state->kept.words + (number - 1) * ktrace_entry_words(map);
	*ktrace_table_at(&state->index,
			 ktrace_arena_format(&state->keys, "%s", runtime->scratch.start)) =
		state->kept.count + 1;
	return add_entry(map, &state->kept,
			 memcpy(entry, key, ktrace_key_words(map) * sizeof(*key)));
}

int ktrace_contents_clear(struct ktrace_runtime *runtime, const struct ktrace_script_map *map,
			  bool keeps_keys)
{
	struct ktrace_map_state *state = &runtime->maps[map->index];
	struct ktrace_entries old = {};
	/* One in the tasks is cleared only at the end, when no program will look again. */
	int error = map->shape.kind == KTRACE_MAP_TASK ? 0 : ktrace_contents_take(runtime, map);

	if (!error && keeps_keys)
		error = ktrace_contents_read(runtime, map, &old);
	ktrace_contents_free(state);
	*state = (struct ktrace_map_state){ .is_taken = map->shape.kind == KTRACE_MAP_TASK,
					    .was_cleared = true };
	for (size_t i = 0; i < old.count; i++)
		keep_key(runtime, map, old.words + i * ktrace_entry_words(map));
	free(old.words);
	return error;
}

void ktrace_totals_add(const struct ktrace_script_map *map, uint64_t *totals, const uint64_t *more)
{
	bool is_less =
		map->value->is_signed ? (int64_t)more[1] < (int64_t)totals[1] : more[1] < totals[1];

	if (map->fold != KTRACE_FOLD_MIN && map->fold != KTRACE_FOLD_MAX)
		totals[1] += more[1];
	else if (more[0] && (!totals[0] || is_less == (map->fold == KTRACE_FOLD_MIN)))
		totals[1] = more[1];
	totals[0] += more[0];
}

static void unify_stacks(const struct ktrace_runtime *runtime, const struct ktrace_datatype *type,
			 uint64_t *value)
{
	if (type->kind == KTRACE_DATA_USER_STACK)
		*value = ktrace_first_serial(runtime, *value);
	for (uint32_t i = 0; type->kind == KTRACE_DATA_TUPLE && i < type->count; i++)
		unify_stacks(runtime, type->fields[i].type,
			     value + type->fields[i].offset / KTRACE_WORD);
}

void ktrace_contents_fold(struct ktrace_runtime *runtime, const struct ktrace_script_map *map,
			  const uint64_t *key)
{
	size_t words = ktrace_key_words(map);
	uint64_t own[KTRACE_MAX_KEY_WORDS];

	unify_stacks(runtime, map->key, memcpy(own, key, words * sizeof(*key)));
	ktrace_totals_add(map, keep_key(runtime, map, own) + words, (uint64_t[]){ 1, key[words] });
}

void ktrace_words_spell(struct ktrace_text *out, const uint64_t *words, size_t count)
{
	ktrace_text_cut(out, 0);
	for (size_t i = 0; i < count; i++) {
		ktrace_text_hex(out, words[i]);
		ktrace_text_literal(out, " ");
	}
	ktrace_text_add(out, "", 1);
}

void ktrace_contents_free(struct ktrace_map_state *state)
{
	free(state->kept.words);
	free(state->taken.words);
	ktrace_table_free(&state->index);
	ktrace_arena_free(&state->keys);
}
