// SPDX-License-Identifier: GPL-2.0-only
/* Maps in each notation. The text and the JSON are bpftrace's. */
#include <inttypes.h>
#include <sys/param.h>

#include "lang/contents.h"

#define LABEL_COLUMNS 16
#define BAR_COLUMNS 52

struct span {
	size_t first, end;
	uint64_t highest;
};

/* From the first bucket that was hit to the last. */
static struct span span_of(const struct ktrace_rows *rows, const struct ktrace_map_row *row)
{
	struct span span = {};

	for (size_t i = 0; i < ktrace_bucket_count(rows->map); i++) {
		if (!row->buckets[i])
			continue;
		span.first = span.highest ? span.first : i;
		span.end = i + 1;
		span.highest = MAX(span.highest, row->buckets[i]);
	}
	return span;
}

static void put_bound(struct ktrace_text *out, uint64_t bound, bool is_signed)
{
	bool is_negative = is_signed && (int64_t)bound < 0;
	const char *unit = " KMGTPE";

	for (bound = is_negative ? -bound : bound; bound && !(bound % 1024); bound /= 1024)
		unit++;
	ktrace_text_printf(out, "%s%" PRIu64 "%.*s", is_negative ? "-" : "", bound, *unit != ' ',
			   unit);
}

static void put_range(struct ktrace_text *out, const struct ktrace_script_map *map, size_t bucket)
{
	struct ktrace_bucket_range range = ktrace_bucket_range(map, bucket);
	bool is_linear = map->fold == KTRACE_FOLD_LHIST;

	ktrace_text_string(out, range.has_low ? "[" : "(...");
	if (range.has_low)
		put_bound(out, range.low, is_linear);
	if (bucket && !is_linear && range.low == range.last) {
		ktrace_text_literal(out, "]");
		return;
	}
	ktrace_text_string(out, range.has_high ? ", " : ", ...");
	if (range.has_high)
		put_bound(out, (uint64_t)range.last + 1, is_linear);
	ktrace_text_literal(out, ")");
}

static void put_bars(struct ktrace_text *out, const struct ktrace_rows *rows,
		     const struct ktrace_map_row *row)
{
	struct span span = span_of(rows, row);

	ktrace_text_literal(out, "\n");
	for (size_t i = span.first; i < span.end; i++) {
		size_t start = ktrace_text_length(out);
		char bar[BAR_COLUMNS + 1] = {};

		put_range(out, rows->map, i);
		memset(bar, '@', (unsigned __int128)row->buckets[i] * BAR_COLUMNS / span.highest);
		ktrace_text_printf(
			out, "%*s%8" PRIu64 " |%-*s|\n",
			(int)(LABEL_COLUMNS - MIN(ktrace_text_length(out) - start, LABEL_COLUMNS)),
			"", row->buckets[i] / rows->divisor, BAR_COLUMNS, bar);
	}
}

static void put_buckets(struct ktrace_text *out, const struct ktrace_rows *rows,
			const struct ktrace_map_row *row)
{
	struct span span = span_of(rows, row);

	ktrace_text_literal(out, "[");
	for (size_t i = span.first; i < span.end; i++) {
		struct ktrace_bucket_range range = ktrace_bucket_range(rows->map, i);

		ktrace_text_string(out, i == span.first ? "{" : ", {");
		if (range.has_low)
			ktrace_text_printf(out, "\"min\": %" PRId64 ", ", range.low);
		if (range.has_high)
			ktrace_text_printf(out, "\"max\": %" PRId64 ", ", range.last);
		ktrace_text_printf(out, "\"count\": %" PRIu64 "}", row->buckets[i] / rows->divisor);
	}
	ktrace_text_literal(out, "]");
}

static void put_number(const struct ktrace_renderer *to, const struct ktrace_rows *rows,
		       uint64_t number)
{
	ktrace_render(to, ktrace_integer(KTRACE_WORD, rows->map->value->is_signed), &number);
}

static void put_value(const struct ktrace_renderer *to, const struct ktrace_rows *rows,
		      const struct ktrace_map_row *row)
{
	bool is_json = to->how == KTRACE_RENDER_JSON;

	if (rows->map->fold >= KTRACE_FOLD_HIST) {
		(is_json ? put_buckets : put_bars)(to->out, rows, row);
	} else if (rows->map->fold == KTRACE_FOLD_STATS) {
		ktrace_text_printf(to->out,
				   is_json ? "{\"count\": %" PRIu64 ", \"average\": "
					   : "count %" PRIu64 ", average ",
				   row->totals[0]);
		put_number(to, rows, ktrace_row_number(rows, row));
		ktrace_text_string(to->out, is_json ? ", \"total\": " : ", total ");
		put_number(to, rows, row->totals[1]);
		ktrace_text_string(to->out, is_json ? "}" : "");
	} else if (ktrace_rows_are_numbers(rows)) {
		put_number(to, rows, ktrace_row_number(rows, row));
	} else {
		ktrace_render(to, rows->map->value,
			      ktrace_holds_totals(rows->map) ? &row->totals[1] : row->value);
	}
}

static bool is_statistic(const struct ktrace_script_map *map)
{
	return map->fold == KTRACE_FOLD_AVG || map->fold == KTRACE_FOLD_STATS;
}

static void print_text(const struct ktrace_rows *rows, struct ktrace_runtime *runtime)
{
	struct ktrace_renderer to = { runtime, &runtime->out, KTRACE_RENDER_TERMINAL };

	ktrace_array_for_each(row, &rows->rows) {
		ktrace_text_string(to.out, rows->map->name);
		if (rows->map->key->count)
			ktrace_text_printf(to.out, "[%s]", row->label);
		ktrace_text_literal(to.out, ": ");
		put_value(&to, rows, row);
		ktrace_text_literal(to.out, "\n");
	}
	if (is_statistic(rows->map) || (!rows->rows.count && rows->map->fold < KTRACE_FOLD_HIST))
		ktrace_text_literal(to.out, "\n");
}

static void print_json(const struct ktrace_rows *rows, struct ktrace_runtime *runtime)
{
	struct ktrace_renderer to = { runtime, &runtime->out, KTRACE_RENDER_JSON, true };
	const struct ktrace_script_map *map = rows->map;

	if (!rows->rows.count)
		return;
	ktrace_text_printf(to.out, "{\"type\": \"%s\", \"data\": {\"%s\": %s",
			   map->fold >= KTRACE_FOLD_HIST ? "hist"
			   : is_statistic(map)		 ? "stats"
							 : "map",
			   map->name, map->key->count ? "{" : "");
	ktrace_array_for_each(row, &rows->rows) {
		if (map->key->count) {
			ktrace_text_string(to.out, row == rows->rows.items ? "" : ", ");
			ktrace_text_string(to.out, row->label);
			ktrace_render_quote(&to, ktrace_text_length(to.out) - strlen(row->label));
			ktrace_text_literal(to.out, ": ");
		}
		put_value(&to, rows, row);
	}
	ktrace_text_string(to.out, map->key->count ? "}}}\n" : "}}\n");
}

/* A histogram stands as the number of its values. */
static void print_folded(const struct ktrace_rows *rows, struct ktrace_runtime *runtime)
{
	struct ktrace_renderer to = { runtime, &runtime->out, KTRACE_RENDER_FOLDED };

	ktrace_array_for_each(row, &rows->rows) {
		ktrace_text_printf(to.out, "%s ", *row->label ? row->label : rows->map->name);
		if (ktrace_rows_are_numbers(rows))
			put_number(&to, rows, ktrace_row_number(rows, row));
		else
			put_value(&to, rows, row);
		ktrace_text_literal(to.out, "\n");
	}
}

void ktrace_rows_print(const struct ktrace_rows *rows, struct ktrace_runtime *runtime)
{
	if (runtime->notation == KTRACE_NOTATION_JSON)
		print_json(rows, runtime);
	else if (runtime->notation == KTRACE_NOTATION_FOLDED)
		print_folded(rows, runtime);
	else
		print_text(rows, runtime);
}
