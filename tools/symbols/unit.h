/* SPDX-License-Identifier: GPL-2.0-only */
/* A compilation unit: its line table, and where its functions lie in the source. */
#ifndef KTRACE_SYMBOLS_UNIT_H
#define KTRACE_SYMBOLS_UNIT_H

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "base/memory.h"

/* A line and a column in one number, which sorts as the source does. */
typedef uint64_t ktrace_position;

#define KTRACE_POSITION(line, column) ((ktrace_position)(line) << 32 | (uint32_t)(column))
#define KTRACE_LINE(position) ((unsigned int)((position) >> 32))
#define KTRACE_COLUMN(position) ((uint32_t)(position))
#define KTRACE_POSITION_MAX UINT64_MAX

/* File names are interned, so equal ones are the same pointer. */
struct ktrace_location {
	const char *file;
	ktrace_position position;
};

struct ktrace_unit {
	Dwarf_Die die;
	const char *folder;
	Dwarf_Lines *lines;
	size_t line_count;
	KTRACE_ARRAY(struct ktrace_location) definitions;
	bool gcc;
	bool optimized;
	bool markers; /* each statement has a row of its own, and no other row is a statement */
	const char *last_raw, *last_file;
};

/* Loads the unit of @die, unless it is the one that @unit holds. Start with zeroes. */
/* Where it was compiled, or "". */
const char *ktrace_unit_folder(Dwarf_Die *unit);
void ktrace_unit_load(struct ktrace_unit *unit, Dwarf_Die *die);
void ktrace_unit_free(struct ktrace_unit *unit);

/* The interned form of a name from the unit's line table. */
const char *ktrace_unit_file(struct ktrace_unit *unit, const char *raw);

struct ktrace_location ktrace_unit_declared(struct ktrace_unit *unit, Dwarf_Die *die);
struct ktrace_location ktrace_unit_called(struct ktrace_unit *unit, Dwarf_Die *die);

/* Where the next function in the same file starts. */
ktrace_position ktrace_unit_next_definition(const struct ktrace_unit *unit,
					    const struct ktrace_location *after);

/* The least column, but for the margin, at which a statement of @file starts. */
uint32_t ktrace_unit_indentation(struct ktrace_unit *unit, const char *file);

/* The first row at or above @address. */
size_t ktrace_unit_row_at(const struct ktrace_unit *unit, uint64_t address);

/* An attribute of @die or of its origin, or zero. */
uint64_t ktrace_die_number(Dwarf_Die *die, unsigned int attribute);
bool ktrace_die_flag(Dwarf_Die *die, unsigned int attribute);

/* The entry that an inlined copy or a clone was made from, or else @die. */
Dwarf_Die ktrace_die_origin(Dwarf_Die *die);

/* The address of a function's first instruction, or zero. */
uint64_t ktrace_die_entry(Dwarf_Die *die);
bool ktrace_die_is_assembly(Dwarf_Die *die);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ktrace_die_for_each_child(child, parent)                                           \
	for (Dwarf_Die child, *child##_more = dwarf_child(parent, &child) ? NULL : &child; \
	     child##_more; child##_more = dwarf_siblingof(&child, &child) ? NULL : &child)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
