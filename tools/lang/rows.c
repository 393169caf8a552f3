// SPDX-License-Identifier: GPL-2.0-only
#include <sys/param.h>

#include "lang/contents.h"

size_t ktrace_bucket_count(const struct ktrace_script_map *map)
{
	if (map->fold == KTRACE_FOLD_LHIST)
		return ktrace_buckets_inside(&map->buckets) + 2;
	return 1 + ((64 - map->buckets.bits) << map->buckets.bits);
}

/* The reverse of what folds.c computes. */
struct ktrace_bucket_range ktrace_bucket_range(const struct ktrace_script_map *map, size_t bucket)
{
	const struct ktrace_buckets *buckets = &map->buckets;
	uint64_t number = bucket - 1, dropped = MAX(number >> buckets->bits, 1) - 1, low;

	if (!bucket)
		return (struct ktrace_bucket_range){ .has_high = true,
						     .last = (uint64_t)buckets->low - 1 };
	if (map->fold == KTRACE_FOLD_HIST) {
		low = (number - (dropped << buckets->bits)) << dropped;
		return (struct ktrace_bucket_range){ true, true, low, low + (1ULL << dropped) - 1 };
	}
	if (number == ktrace_buckets_inside(buckets))
		return (struct ktrace_bucket_range){ .has_low = true, .low = buckets->high };
	low = buckets->low + number * buckets->step;
	return (struct ktrace_bucket_range){
		true, true, low, low + MIN((uint64_t)buckets->step, buckets->high - low) - 1
	};
}

static int rank_in_folded(const struct ktrace_datatype *type)
{
	return type->kind == KTRACE_DATA_KERNEL_STACK ? 2 : type->kind == KTRACE_DATA_USER_STACK;
}

/* A flame graph's line goes from the other keys, through user space, into the kernel. */
static void spell_folded(const struct ktrace_renderer *to, const struct ktrace_datatype *type,
			 const char *key)
{
	for (int rank = 0; rank <= 2; rank++) {
		for (uint32_t i = 0; i < type->count; i++) {
			size_t start = ktrace_text_length(to->out);

			if (rank_in_folded(type->fields[i].type) != rank)
				continue;
			ktrace_text_string(to->out, start ? ";" : "");
			ktrace_render(to, type->fields[i].type, key + type->fields[i].offset);
			if (ktrace_text_length(to->out) == start + !!start)
				ktrace_text_cut(to->out, start);
		}
	}
}

static void spell_key(struct ktrace_runtime *runtime, const struct ktrace_datatype *type,
		      const void *key, struct ktrace_text *out)
{
	bool is_json = runtime->notation == KTRACE_NOTATION_JSON;
	struct ktrace_renderer to = { runtime, out,
				      is_json ? KTRACE_RENDER_RAW : KTRACE_RENDER_TERMINAL, true };

	ktrace_text_cut(out, 0);
	if (runtime->notation == KTRACE_NOTATION_FOLDED) {
		to.how = KTRACE_RENDER_FOLDED;
		spell_folded(&to, type, key);
	}
	for (uint32_t i = 0; i < type->count && to.how != KTRACE_RENDER_FOLDED; i++) {
		ktrace_text_string(out, !i ? "" : is_json ? "," : ", ");
		ktrace_render(&to, type->fields[i].type,
			      (const char *)key + type->fields[i].offset);
	}
	ktrace_text_add(out, "", 1);
}

static void add_to_row(struct ktrace_rows *rows, struct ktrace_map_row *row, const uint64_t *entry)
{
	const struct ktrace_script_map *map = rows->map;
	size_t count = map->fold >= KTRACE_FOLD_HIST ? ktrace_bucket_count(map) : 0;
	uint64_t bucket;

	row->value = entry + ktrace_key_words(map);
	if (ktrace_holds_totals(map))
		ktrace_totals_add(map, row->totals, row->value);
	if (!count)
		return;
	row->buckets =
		row->buckets ?: ktrace_arena_get(&rows->arena, count * sizeof(*row->buckets));
	bucket = row->value[-1] + (map->fold == KTRACE_FOLD_HIST);
	row->buckets[bucket < count ? bucket : 0] += row->value[0];
}

/* A text that two keys share only if each of their fields reads the same. */
static void spell_identity(const struct ktrace_rows *rows, struct ktrace_runtime *runtime,
			   const uint64_t *key, struct ktrace_text *out)
{
	const struct ktrace_datatype *type = rows->map->key;
	bool merges_frames = rows->merges_frames || runtime->notation == KTRACE_NOTATION_FOLDED;
	struct ktrace_renderer to = { runtime, out,
				      merges_frames ? KTRACE_RENDER_FOLDED : KTRACE_RENDER_RAW };

	/* Plain values cannot be added up, so their keys stay apart where they may. */
	if (!ktrace_holds_totals(rows->map) && !rows->merges_frames) {
		ktrace_words_spell(out, key, ktrace_key_words(rows->map));
		return;
	}
	ktrace_text_cut(out, 0);
	for (uint32_t i = 0; i < type->count; i++) {
		ktrace_render(&to, type->fields[i].type,
			      (const char *)key + type->fields[i].offset);
		ktrace_text_literal(out, "\1");
		ktrace_text_unsigned(out, ktrace_text_length(out));
	}
	ktrace_text_add(out, "", 1);
}

static const char *keep_text(struct ktrace_rows *rows, const struct ktrace_text *text)
{
	return ktrace_arena_copy(&rows->arena, text->start, ktrace_text_length(text));
}

static void make_rows(struct ktrace_rows *rows, struct ktrace_runtime *runtime)
{
	struct ktrace_name_table numbers = {};
	struct ktrace_text text = {};

	for (size_t i = 0; i < rows->entries.count; i++) {
		const uint64_t *entry = rows->entries.words + i * ktrace_entry_words(rows->map);
		uint32_t *number;

		spell_identity(rows, runtime, entry, &text);
		number = ktrace_table_at(&numbers, keep_text(rows, &text));
		if (!*number) {
			spell_key(runtime, rows->map->key, entry, &text);
			*ktrace_array_add(&rows->rows) =
				(struct ktrace_map_row){ entry, keep_text(rows, &text) };
			*number = rows->rows.count;
		}
		add_to_row(rows, &rows->rows.items[*number - 1], entry);
	}
	ktrace_text_free(&text);
	ktrace_table_free(&numbers);
}

bool ktrace_rows_are_numbers(const struct ktrace_rows *rows)
{
	return rows->map->value->kind == KTRACE_DATA_INTEGER;
}

static uint64_t divide(const struct ktrace_datatype *type, uint64_t value, uint64_t divisor)
{
	if (divisor <= 1)
		return value;
	return type->is_signed && (int64_t)value < 0 ? -(-value / divisor) : value / divisor;
}

uint64_t ktrace_row_number(const struct ktrace_rows *rows, const struct ktrace_map_row *row)
{
	const struct ktrace_script_map *map = rows->map;
	uint64_t number =
		row->totals[map->fold != KTRACE_FOLD_COUNT && map->fold < KTRACE_FOLD_HIST];

	if (!ktrace_holds_totals(map))
		number = *row->value;
	if (map->fold == KTRACE_FOLD_AVG || map->fold == KTRACE_FOLD_STATS)
		number = divide(map->value, number, row->totals[0]);
	return divide(map->value, number, rows->divisor);
}

static int compare_numbers(const struct ktrace_datatype *type, uint64_t one, uint64_t other)
{
	uint64_t bias = type->is_signed ? 1ULL << 63 : 0;

	return ((one ^ bias) > (other ^ bias)) - ((one ^ bias) < (other ^ bias));
}

/* By value, and then by key. */
static int compare_rows(const void *first, const void *second, void *context)
{
	const struct ktrace_map_row *one = first, *other = second;
	const struct ktrace_rows *rows = context;
	const struct ktrace_datatype *key = rows->map->key;
	int order = 0;

	if (ktrace_rows_are_numbers(rows))
		order = compare_numbers(rows->map->value, ktrace_row_number(rows, one),
					ktrace_row_number(rows, other));
	for (uint32_t i = 0; i < key->count && !order; i++) {
		const struct ktrace_datatype *type = key->fields[i].type;
		size_t at = key->fields[i].offset / KTRACE_WORD;

		if (ktrace_is_number(type))
			order = compare_numbers(type, one->key[at], other->key[at]);
		else if (type->kind == KTRACE_DATA_STRING)
			order = strncmp((const char *)&one->key[at], (const char *)&other->key[at],
					type->size);
		else
			break;
	}
	return order ?: strcmp(one->label, other->label);
}

int ktrace_rows_read(struct ktrace_rows *rows, struct ktrace_runtime *runtime, uint64_t top)
{
	int error = ktrace_contents_read(runtime, rows->map, &rows->entries);
	struct ktrace_rows undivided;

	make_rows(rows, runtime);
	undivided = *rows;
	undivided.divisor = 1;
	if (rows->rows.count)
		qsort_r(rows->rows.items, rows->rows.count, sizeof(*rows->rows.items), compare_rows,
			&undivided);
	if (top && top < rows->rows.count) {
		memmove(rows->rows.items, rows->rows.items + rows->rows.count - top,
			top * sizeof(*rows->rows.items));
		rows->rows.count = top;
	}
	return error;
}

void ktrace_rows_free(struct ktrace_rows *rows)
{
	free(rows->rows.items);
	free(rows->entries.words);
	ktrace_arena_free(&rows->arena);
}
