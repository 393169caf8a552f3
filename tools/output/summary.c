// SPDX-License-Identifier: GPL-2.0-only
#include "output/summary.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#define CELL_BYTES 40

static const struct {
	const char *title;
	int width;
	const char *names; /* each between spaces, with a hyphen for an underscore too */
} columns[KTRACE_COLUMNS] = {
	[KTRACE_COLUMN_NONE] = { "", 0, " none nothing " },
	[KTRACE_COLUMN_PERCENT] = { "% time", 6, " time-percent " },
	[KTRACE_COLUMN_TIME] = { "seconds", 11, " time total-time time-total " },
	[KTRACE_COLUMN_SHORTEST] = { "shortest", 8, " min-time time-min shortest " },
	[KTRACE_COLUMN_LONGEST] = { "longest", 8, " max-time time-max longest " },
	[KTRACE_COLUMN_AVERAGE] = { "usecs/call", 11, " avg-time time-avg " },
	[KTRACE_COLUMN_CALLS] = { "calls", 9, " calls count " },
	[KTRACE_COLUMN_ERRORS] = { "errors", 9, " errors error " },
	[KTRACE_COLUMN_NAME] = { "syscall", 16, " name syscall syscall-name " },
};

struct row {
	char name[CELL_BYTES];
	unsigned int index;
	struct ktrace_syscall_tally tally;
};

struct table {
	const struct ktrace_summary_style *style;
	KTRACE_ARRAY(struct row) rows;
	struct row total;
	int widths[KTRACE_COLUMNS];
};

int ktrace_column_parse(const char *name)
{
	char *word = ktrace_format(" %s ", name);
	int column = KTRACE_COLUMNS - 1;

	for (char *at = word; (at = strchr(at, '_'));)
		*at = '-';
	while (column >= 0 && (strchr(name, ' ') || !strstr(columns[column].names, word)))
		column--;
	free(word);
	return column < 0 ? ktrace_fail(-EINVAL, "'%s' is not a column of the summary", name)
			  : column;
}

static uint64_t figure_of(const struct row *row, enum ktrace_column column)
{
	const struct ktrace_syscall_tally *tally = &row->tally;
	const uint64_t figures[KTRACE_COLUMNS] = {
		[KTRACE_COLUMN_PERCENT] = tally->time,
		[KTRACE_COLUMN_TIME] = tally->time,
		[KTRACE_COLUMN_SHORTEST] = tally->shortest,
		[KTRACE_COLUMN_LONGEST] = tally->longest,
		[KTRACE_COLUMN_AVERAGE] = tally->time / MAX(tally->calls, 1),
		[KTRACE_COLUMN_CALLS] = tally->calls,
		[KTRACE_COLUMN_ERRORS] = tally->errors,
	};

	return figures[column];
}

static int compare_rows(const void *one, const void *other, void *order)
{
	enum ktrace_column column = *(enum ktrace_column *)order;
	const struct row *left = one, *right = other;
	uint64_t a = figure_of(left, column), b = figure_of(right, column);

	if (column == KTRACE_COLUMN_NAME)
		return strcmp(left->name, right->name);
	return a != b ? (a < b) - (a > b) : (int)left->index - (int)right->index;
}

static int spell(char *cell, const struct table *table, const struct row *row,
		 enum ktrace_column column)
{
	uint64_t figure = figure_of(row, column), whole = table->total.tally.time;

	switch (column) {
	case KTRACE_COLUMN_NAME:
		return snprintf(cell, CELL_BYTES, "%s", row->name);
	case KTRACE_COLUMN_PERCENT:
		return snprintf(cell, CELL_BYTES, "%.2f",
				row == &table->total ? 100 : 100.0 * figure / MAX(whole, 1));
	case KTRACE_COLUMN_AVERAGE:
		return snprintf(cell, CELL_BYTES, "%" PRIu64, figure / 1000);
	case KTRACE_COLUMN_CALLS:
	case KTRACE_COLUMN_ERRORS:
		return snprintf(cell, CELL_BYTES, "%.0" PRIu64, figure);
	default:
		return snprintf(cell, CELL_BYTES, "%.6f", figure / 1e9);
	}
}

/* Without a @row, it prints the titles or, with @is_rule, dashes. */
static void print_row(struct ktrace_writer *writer, const struct table *table,
		      const struct row *row, bool is_rule)
{
	for (const enum ktrace_column *column = table->style->columns; *column; column++) {
		int width = table->widths[*column];
		char cell[CELL_BYTES] = "";

		if (row)
			spell(cell, table, row, *column);
		else if (is_rule)
			memset(cell, '-', width);
		if (*column == KTRACE_COLUMN_NAME)
			width = column[1] ? -width : 0;
		ktrace_writer_printf(writer, "%*s%c", width,
				     row || is_rule ? cell : columns[*column].title,
				     column[1] ? ' ' : '\n');
	}
}

static void add_row(struct table *table, const struct ktrace_syscall *syscall,
		    struct ktrace_syscall_tally tally)
{
	struct ktrace_syscall_tally *total = &table->total.tally;
	uint64_t overhead = table->style->overhead;
	struct row *row = NULL;

	tally.time -= MIN(tally.time, tally.calls * overhead);
	tally.shortest -= MIN(tally.shortest, overhead);
	tally.longest -= MIN(tally.longest, overhead);
	ktrace_syscall_tally_merge(total, &tally);

	/* i386 has some calls both by themselves and through another. */
	ktrace_array_for_each(other, &table->rows)
		if (syscall->name && !strcmp(other->name, syscall->name))
			row = other;
	row = row ?: ktrace_array_add(&table->rows);
	if (syscall->name)
		snprintf(row->name, sizeof(row->name), "%s", syscall->name);
	else
		snprintf(row->name, sizeof(row->name), "syscall_%#x", syscall->number);
	row->index = syscall->index;
	ktrace_syscall_tally_merge(&row->tally, &tally);
}

static void print_table(struct ktrace_writer *writer, struct table *table)
{
	char cell[CELL_BYTES];

	for (int column = 1; column < KTRACE_COLUMNS; column++) {
		int *width = &table->widths[column],
		    length = spell(cell, table, &table->total, column);

		*width = MAX(columns[column].width, length);
		ktrace_array_for_each(row, &table->rows) {
			length = spell(cell, table, row, column) + (column == KTRACE_COLUMN_NAME);
			*width = MAX(*width, length);
		}
	}
	print_row(writer, table, NULL, false);
	print_row(writer, table, NULL, true);
	ktrace_array_for_each(row, &table->rows)
		print_row(writer, table, row, false);
	print_row(writer, table, NULL, true);
	print_row(writer, table, &table->total, false);
}

static void print_objects(struct ktrace_writer *writer, const struct table *table, const char *abi)
{
	ktrace_array_for_each(row, &table->rows)
		ktrace_writer_printf(
			writer,
			"{\"type\":\"count\",\"abi\":\"%s\",\"name\":\"%s\",\"calls\":%" PRIu64
			",\"errors\":%" PRIu64 ",\"time\":%" PRIu64 "}\n",
			abi, row->name, row->tally.calls, row->tally.errors, row->tally.time);
}

void ktrace_summary_print(struct ktrace_writer *writer, const struct ktrace_summary_style *style,
			  const struct ktrace_syscall_tally tallies[KTRACE_SYSCALLS], bool is_json)
{
	for (int is_compat = 0; is_compat < KTRACE_SYSCALL_ABIS; is_compat++) {
		struct table table = { .style = style, .total.name = "total" };
		enum ktrace_column order = style->order;

		for (unsigned int i = 0; i < KTRACE_SYSCALLS; i++)
			if (tallies[i].calls && !!ktrace_syscall_at(i)->model == is_compat)
				add_row(&table, ktrace_syscall_at(i), tallies[i]);
		if (!table.rows.count)
			continue;
		qsort_r(table.rows.items, table.rows.count, sizeof(struct row), compare_rows,
			&order);
		if (is_compat && !is_json)
			ktrace_writer_printf(writer,
					     "System call usage summary for 32 bit mode:\n");
		if (is_json)
			print_objects(writer, &table, ktrace_abi_name(is_compat));
		else
			print_table(writer, &table);
		free(table.rows.items);
	}
}
