// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/unit.h"

#include <dwarf.h>
#include <limits.h>
#include <string.h>

#include "base/intern.h"

/* Damaged debug info can make a chain of origins endless. */
#define MAX_ORIGINS 8

uint64_t ktrace_die_number(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute value;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &value), &number) ? 0 : number;
}

bool ktrace_die_flag(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute value;
	bool flag;

	return !dwarf_formflag(dwarf_attr_integrate(die, attribute, &value), &flag) && flag;
}

Dwarf_Die ktrace_die_origin(Dwarf_Die *die)
{
	Dwarf_Die origin = *die, next;
	Dwarf_Attribute value;

	for (int i = 0; i < MAX_ORIGINS; i++) {
		if (!dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &value), &next))
			break;
		origin = next;
	}
	return origin;
}

bool ktrace_die_is_assembly(Dwarf_Die *die)
{
	Dwarf_Die unit;

	return dwarf_diecu(die, &unit, NULL, NULL) &&
	       dwarf_srclang(&unit) == DW_LANG_Mips_Assembler;
}

uint64_t ktrace_die_entry(Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	if (!dwarf_entrypc(die, &start))
		return start;
	/* A function in several pieces lists the one with its entry first. */
	return dwarf_ranges(die, 0, &base, &start, &end) > 0 ? start : 0;
}

const char *ktrace_unit_folder(Dwarf_Die *unit)
{
	Dwarf_Attribute value;

	return dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &value)) ?: "";
}

/* Compilers spell one file in several ways: make it relative to the unit's folder. */
static const char *intern_file(const char *folder, const char *raw)
{
	size_t length = strlen(folder);

	if (!raw)
		return ktrace_intern("");
	while (length && !strncmp(raw, folder, length) && raw[length] == '/')
		raw += length + 1;
	while (!strncmp(raw, "./", 2))
		raw += 2;
	return ktrace_intern(raw);
}

const char *ktrace_unit_file(struct ktrace_unit *unit, const char *raw)
{
	if (raw != unit->last_raw || !unit->last_file) {
		unit->last_raw = raw;
		unit->last_file = intern_file(unit->folder, raw);
	}
	return unit->last_file;
}

/* dwarf_decl_file() takes file 0 for none, but Clang uses it as DWARF 5 allows. */
static const char *file_of(struct ktrace_unit *unit, Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute value;
	Dwarf_Files *files;
	Dwarf_Word index;
	const char *raw;
	Dwarf_Die owner;

	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &value), &index) ||
	    !dwarf_cu_die(value.cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&owner, &files, NULL))
		return ktrace_intern("");
	raw = dwarf_filesrc(files, index, NULL, NULL);
	return value.cu == unit->die.cu ? ktrace_unit_file(unit, raw)
					: intern_file(ktrace_unit_folder(&owner), raw);
}

struct ktrace_location ktrace_unit_declared(struct ktrace_unit *unit, Dwarf_Die *die)
{
	return (struct ktrace_location){ file_of(unit, die, DW_AT_decl_file),
					 KTRACE_POSITION(
						 ktrace_die_number(die, DW_AT_decl_line),
						 ktrace_die_number(die, DW_AT_decl_column)) };
}

struct ktrace_location ktrace_unit_called(struct ktrace_unit *unit, Dwarf_Die *die)
{
	return (struct ktrace_location){ file_of(unit, die, DW_AT_call_file),
					 KTRACE_POSITION(
						 ktrace_die_number(die, DW_AT_call_line),
						 ktrace_die_number(die, DW_AT_call_column)) };
}

static void read_producer(struct ktrace_unit *unit)
{
	Dwarf_Attribute value;
	const char *producer = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_producer, &value));
	const char *level = NULL;
	bool statement;

	unit->gcc = producer && !strncmp(producer, "GNU ", 4);
	for (const char *at = producer; unit->gcc && (at = strstr(at, " -O")); at += 3)
		level = at + 3;
	/* GCC lists its options, unless it was told not to. */
	unit->optimized = !unit->gcc || (level ? *level != '0' : !strstr(producer, " -"));
	if (!unit->gcc || !unit->optimized)
		return;
	for (size_t i = 0; i < unit->line_count && !unit->markers; i++)
		unit->markers =
			!dwarf_linebeginstatement(dwarf_onesrcline(unit->lines, i), &statement) &&
			!statement;
	unit->optimized &= strncmp(producer, "GNU AS", 6) != 0;
}

void ktrace_unit_load(struct ktrace_unit *unit, Dwarf_Die *die)
{
	if (unit->die.cu == die->cu)
		return;
	ktrace_unit_free(unit);
	dwarf_diecu(die, &unit->die, NULL, NULL);
	unit->folder = ktrace_unit_folder(&unit->die);
	if (dwarf_getsrclines(&unit->die, &unit->lines, &unit->line_count))
		unit->line_count = 0;
	read_producer(unit);
	if (!unit->markers)
		return;
	ktrace_die_for_each_child(child, &unit->die)
		if (dwarf_tag(&child) == DW_TAG_subprogram &&
		    !dwarf_hasattr(&child, DW_AT_declaration))
			*ktrace_array_add(&unit->definitions) = ktrace_unit_declared(unit, &child);
}

void ktrace_unit_free(struct ktrace_unit *unit)
{
	free(unit->definitions.items);
	*unit = (struct ktrace_unit){};
}

ktrace_position ktrace_unit_next_definition(const struct ktrace_unit *unit,
					    const struct ktrace_location *after)
{
	ktrace_position next = KTRACE_POSITION_MAX;

	ktrace_array_for_each(definition, &unit->definitions)
		if (definition->file == after->file && definition->position > after->position &&
		    definition->position < next)
			next = definition->position;
	return next;
}

uint32_t ktrace_unit_indentation(struct ktrace_unit *unit, const char *file)
{
	int least = INT_MAX, column;
	bool statement;

	for (size_t i = 0; i < unit->line_count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(unit->lines, i);

		if (!dwarf_linecol(row, &column) && column > 1 && column < least &&
		    !dwarf_linebeginstatement(row, &statement) && statement &&
		    ktrace_unit_file(unit, dwarf_linesrc(row, NULL, NULL)) == file)
			least = column;
	}
	return least;
}

size_t ktrace_unit_row_at(const struct ktrace_unit *unit, uint64_t address)
{
	size_t low = 0, high = unit->line_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		Dwarf_Addr found = 0;

		dwarf_lineaddr(dwarf_onesrcline(unit->lines, middle), &found);
		if (found < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
