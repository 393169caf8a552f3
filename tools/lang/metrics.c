// SPDX-License-Identifier: GPL-2.0-only
#include "lang/metrics.h"

#include <inttypes.h>
#include <sys/param.h>

#include "lang/contents.h"
#include "output/escape.h"

enum family {
	TOTALS,
	VALUES,
	TEXTS,
	STATISTICS,
	HISTOGRAMS,
	FAMILIES
};

static const struct {
	const char *name, *type, *help;
} families[FAMILIES] = {
	{ "ktrace_map_total", "counter",
	  "A count, or a sum of unsigned values, that is never cleared." },
	{ "ktrace_map_value", "gauge", "Any other number in a map." },
	{ "ktrace_map_info", "gauge", "An entry of a map whose value is no number." },
	{ "ktrace_map_stats", "summary", "A map of stats()." },
	{ "ktrace_map_distribution", "histogram", "A map of hist() or lhist()." },
};

/* What is already valid UTF-8 and has no control character but a stack's line breaks. */
static void put_label(struct ktrace_text *out, const char *name, const char *value, const char *end)
{
	ktrace_text_printf(out, "%s%s=\"", out->at[-1] == '{' ? "" : ",", name);
	for (; value < end; value++) {
		ktrace_text_string(out,
				   *value == '\\' || *value == '"' || *value == '\n' ? "\\" : "");
		ktrace_text_add(out, *value == '\n' ? "n" : value, 1);
	}
	ktrace_text_literal(out, "\"");
}

void ktrace_metric_label(struct ktrace_metrics *metrics, const char *name, const char *value)
{
	char *escaped = ktrace_escaped(value, KTRACE_ESCAPE_TEXT);

	put_label(&metrics->out, name, escaped, strchr(escaped, '\0'));
	free(escaped);
}

void ktrace_metric_begin(struct ktrace_metrics *metrics, const char *family, const char *suffix,
			 const char *type, const char *help)
{
	if (metrics->family != family)
		ktrace_text_printf(&metrics->out, "# HELP %s %s\n# TYPE %s %s\n", family, help,
				   family, type);
	metrics->family = family;
	ktrace_text_printf(&metrics->out, "%s%s{", family, suffix);
	ktrace_metric_label(metrics, "script", metrics->script);
}

void ktrace_metric_end(struct ktrace_metrics *metrics, uint64_t value, bool is_signed)
{
	ktrace_text_printf(&metrics->out, is_signed ? "} %" PRId64 "\n" : "} %" PRIu64 "\n", value);
}

static enum family family_of(const struct ktrace_script_map *map)
{
	bool only_grows = map->fold == KTRACE_FOLD_COUNT ||
			  (map->fold == KTRACE_FOLD_SUM && !map->value->is_signed);

	if (map->fold >= KTRACE_FOLD_STATS)
		return map->fold == KTRACE_FOLD_STATS ? STATISTICS : HISTOGRAMS;
	if (map->value->kind != KTRACE_DATA_INTEGER)
		return TEXTS;
	return only_grows && !map->uses.emptied && !map->uses.deleted ? TOTALS : VALUES;
}

struct series {
	struct ktrace_metrics *metrics;
	struct ktrace_runtime *runtime;
	const struct ktrace_rows *rows;
	const struct ktrace_map_row *row;
};

static void label_value(const struct series *series, const char *name,
			const struct ktrace_datatype *type, const void *value)
{
	struct ktrace_text text = {};

	ktrace_render(&(struct ktrace_renderer){ series->runtime, &text, KTRACE_RENDER_FOLDED },
		      type, value);
	put_label(&series->metrics->out, name, text.start, text.at);
	ktrace_text_free(&text);
}

static void begin_line(const struct series *series, const char *suffix)
{
	const struct ktrace_script_map *map = series->rows->map;
	enum family family = family_of(map);

	ktrace_metric_begin(series->metrics, families[family].name, suffix, families[family].type,
			    families[family].help);
	ktrace_metric_label(series->metrics, "map", map->name);
	for (uint32_t i = 0; i < map->key->count; i++) {
		char name[16];

		snprintf(name, sizeof(name), "key%u", i);
		label_value(series, name, map->key->fields[i].type,
			    (const char *)series->row->key + map->key->fields[i].offset);
	}
}

/* All rows get the same buckets, so that they can be added up. */
static size_t count_buckets(const struct ktrace_rows *rows)
{
	size_t all = ktrace_bucket_count(rows->map), used = 0;

	if (rows->map->fold == KTRACE_FOLD_LHIST)
		return all - 1;
	ktrace_array_for_each(row, &rows->rows)
		for (size_t i = used; i < all; i++)
			used = row->buckets[i] ? i + 1 : used;
	return used;
}

static void add_buckets(const struct series *series, size_t count)
{
	uint64_t below = 0;

	for (size_t i = 0; i <= count; i++) {
		char bound[KTRACE_NUMBER_BYTES + 1] = "+Inf";

		if (i < count) {
			*ktrace_put_signed(bound, ktrace_bucket_range(series->rows->map, i).last) =
				'\0';
			below += series->row->buckets[i];
		}
		begin_line(series, "_bucket");
		ktrace_metric_label(series->metrics, "le", bound);
		ktrace_metric_end(series->metrics, i < count ? below : series->row->totals[0],
				  false);
	}
}

static void add_row(const struct series *series, size_t buckets)
{
	const struct ktrace_script_map *map = series->rows->map;
	enum family family = family_of(map);

	if (family == HISTOGRAMS)
		add_buckets(series, buckets);
	begin_line(series, family >= STATISTICS ? "_sum" : "");
	if (family == TEXTS) {
		label_value(series, "value", map->value,
			    ktrace_holds_totals(map) ? &series->row->totals[1]
						     : series->row->value);
		ktrace_metric_end(series->metrics, 1, false);
	} else if (family < STATISTICS) {
		ktrace_metric_end(series->metrics, ktrace_row_number(series->rows, series->row),
				  map->value->is_signed);
	} else {
		ktrace_metric_end(series->metrics, series->row->totals[1],
				  family == HISTOGRAMS || map->value->is_signed);
		begin_line(series, "_count");
		ktrace_metric_end(series->metrics, series->row->totals[0], false);
	}
}

static int add_map(struct ktrace_metrics *metrics, struct ktrace_runtime *runtime,
		   const struct ktrace_script_map *map)
{
	struct ktrace_rows rows = { map, .divisor = 1, .merges_frames = true };
	int error = ktrace_rows_read(&rows, runtime, 0);
	size_t buckets = family_of(map) == HISTOGRAMS ? count_buckets(&rows) : 0;

	if (!rows.rows.count && !map->key->count && family_of(map) == TOTALS)
		(void)ktrace_array_add(&rows.rows);
	ktrace_array_for_each(row, &rows.rows)
		add_row(&(struct series){ metrics, runtime, &rows, row }, buckets);
	ktrace_rows_free(&rows);
	return error;
}

/* A map that the script clears at its end holds only work in progress. */
int ktrace_metrics_add_maps(struct ktrace_metrics *metrics, struct ktrace_runtime *runtime)
{
	int error = 0;

	for (enum family family = 0; family < FAMILIES; family++) {
		ktrace_array_for_each(each, &runtime->script->maps) {
			const struct ktrace_script_map *map = *each;

			if (map->name && map->key && map->value && family_of(map) == family &&
			    (map->fold || !map->uses.read ||
			     !(map->uses.cleared_at_end || map->uses.deleted_on_return)))
				error = error ?: add_map(metrics, runtime, map);
		}
	}
	return error;
}
