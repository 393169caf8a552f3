/* SPDX-License-Identifier: GPL-2.0-only */
/* What is in a map: reading it, emptying it, and putting it in rows to be printed. */
#ifndef KTRACE_LANG_CONTENTS_H
#define KTRACE_LANG_CONTENTS_H

#include "lang/render.h"

/* contents.c */

static inline size_t ktrace_key_words(const struct ktrace_script_map *map)
{
	return map->shape.kind == KTRACE_MAP_TASK ? 1 : map->shape.key_words;
}

static inline size_t ktrace_entry_words(const struct ktrace_script_map *map)
{
	return ktrace_key_words(map) + map->shape.value_words;
}

static inline bool ktrace_holds_totals(const struct ktrace_script_map *map)
{
	return map->shape.kind <= KTRACE_MAP_MAX;
}

/* Replaces @out by a string that only these words have, for a table of names. */
void ktrace_words_spell(struct ktrace_text *out, const uint64_t *words, size_t count);

/* Folds one count and result into another. */
void ktrace_totals_add(const struct ktrace_script_map *map, uint64_t *totals, const uint64_t *more);

/* Adds the map's entries to @entries. The caller frees their words. */
int ktrace_contents_read(struct ktrace_runtime *runtime, const struct ktrace_script_map *map,
			 struct ktrace_entries *entries);

/* Empties the kernel's map now. Until it is cleared, reading it gives what was there. */
int ktrace_contents_take(struct ktrace_runtime *runtime, const struct ktrace_script_map *map);
int ktrace_contents_clear(struct ktrace_runtime *runtime, const struct ktrace_script_map *map,
			  bool keeps_keys);

/* For a map that is kept here. The value follows the key. */
void ktrace_contents_fold(struct ktrace_runtime *runtime, const struct ktrace_script_map *map,
			  const uint64_t *key);
void ktrace_contents_free(struct ktrace_map_state *state);

/* rows.c */

struct ktrace_map_row {
	const uint64_t *key;
	const char *label; /* the key as text, which in JSON is not yet escaped */
	const uint64_t *value;
	uint64_t totals[KTRACE_AGGREGATE_WORDS];
	uint64_t *buckets; /* the first is for what lies below all others */
};

struct ktrace_rows {
	const struct ktrace_script_map *map;
	KTRACE_ARRAY(struct ktrace_map_row) rows; /* in the order of printing */
	uint64_t divisor;
	bool merges_frames; /* stacks that differ only in their offsets are one */
	struct ktrace_entries entries;
	struct ktrace_arena arena;
};

/* Keeps the @top rows, or with zero all. Keys that read the same make one row. */
int ktrace_rows_read(struct ktrace_rows *rows, struct ktrace_runtime *runtime, uint64_t top);
void ktrace_rows_free(struct ktrace_rows *rows);

/* Whether a row's value is one number; and that number, divided. */
bool ktrace_rows_are_numbers(const struct ktrace_rows *rows);
uint64_t ktrace_row_number(const struct ktrace_rows *rows, const struct ktrace_map_row *row);

struct ktrace_bucket_range {
	bool has_low, has_high;
	int64_t low, last;
};

size_t ktrace_bucket_count(const struct ktrace_script_map *map);
struct ktrace_bucket_range ktrace_bucket_range(const struct ktrace_script_map *map, size_t bucket);

/* tables.c: adds the rows to the runtime's output, in its notation. */
void ktrace_rows_print(const struct ktrace_rows *rows, struct ktrace_runtime *runtime);

#endif
