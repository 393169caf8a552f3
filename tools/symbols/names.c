// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/names.h"

#include <dwarf.h>
#include <errno.h>
#include <string.h>

#include "libktrace/libktrace.h"
#include "symbols/cache.h"
#include "symbols/sorted.h"
#include "symbols/symbol_name.h"
#include "symbols/unit.h"

#define MAX_DEPTH 256

/* A smaller file is scanned faster than anyone would notice. */
#define CACHE_FROM_BYTES (1 << 20)

struct copy {
	const char *name;
	Dwarf_Off host;
};

struct scan {
	KTRACE_ARRAY(struct copy) copies;
};

const char *ktrace_names_linkage(Dwarf_Die *function)
{
	Dwarf_Attribute value;

	return dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &value));
}

bool ktrace_names_next(struct ktrace_index_cursor *list, Dwarf *dwarf, Dwarf_Die *function)
{
	return list->at < list->end && dwarf_offdie(dwarf, ktrace_index_number(list), function);
}

struct ktrace_index_cursor ktrace_names_find(const struct ktrace_index *names, const char *symbol)
{
	char *name = ktrace_name_stem(symbol);
	struct ktrace_index_cursor list = ktrace_index_find(names, name);

	free(name);
	return list;
}

bool ktrace_names_function_at(const struct ktrace_index *names, const struct ktrace_image *image,
			      uint64_t address, Dwarf_Die *function)
{
	const struct ktrace_image_symbol *holder = ktrace_image_symbol_at(image, address);

	if (!holder || !names->header)
		return false;
	ktrace_array_for_each_at(symbol, &image->symbols, holder->address) {
		struct ktrace_index_cursor list = ktrace_names_find(names, symbol->name);

		while (ktrace_names_next(&list, image->dwarf, function))
			if (dwarf_haspc(function, address) > 0)
				return true;
	}
	return false;
}

static void add_copy(struct scan *scan, Dwarf_Die *die, Dwarf_Off host)
{
	const char *names[] = { dwarf_diename(die), ktrace_names_linkage(die) };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i])
			*ktrace_array_add(&scan->copies) = (struct copy){ names[i], host };
}

static bool is_definition(Dwarf_Die *die)
{
	if (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges))
		return true;
	return !dwarf_hasattr(die, DW_AT_declaration) && !dwarf_hasattr(die, DW_AT_inline) &&
	       !dwarf_hasattr(die, DW_AT_abstract_origin);
}

/* C++ can define a function inside a type. The kernel has a million types, all of them C. */
static void scan_children(struct scan *scan, Dwarf_Die *parent, Dwarf_Off host, bool in_types,
			  int depth)
{
	if (depth == MAX_DEPTH)
		return;
	ktrace_die_for_each_child(die, parent)
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			if (!is_definition(&die))
				break;
			add_copy(scan, &die, dwarf_dieoffset(&die));
			scan_children(scan, &die, dwarf_dieoffset(&die), in_types, depth + 1);
			break;
		case DW_TAG_inlined_subroutine:
			add_copy(scan, &die, host);
			/* fall through */
		case DW_TAG_lexical_block:
		case DW_TAG_namespace:
			scan_children(scan, &die, host, in_types, depth + 1);
			break;
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
			if (in_types)
				scan_children(scan, &die, host, in_types, depth + 1);
			break;
		}
}

static int compare_copies(const void *a, const void *b)
{
	const struct copy *left = a, *right = b;

	return (left->name == right->name ? 0 : strcmp(left->name, right->name))
		       ?: ktrace_address_compare(&left->host, &right->host);
}

static int scan_units(struct scan *scan, const struct ktrace_image *image)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	uint8_t type;
	int end;

	while (!(end = dwarf_get_units(image->dwarf, unit, &unit, NULL, &type, &die, NULL))) {
		int language = type == DW_UT_compile ? dwarf_srclang(&die) : -1;

		if (type == DW_UT_compile)
			scan_children(scan, &die, 0,
				      language != DW_LANG_C11 && language != DW_LANG_C99 &&
					      language != DW_LANG_C89,
				      0);
	}
	if (end < 0)
		return ktrace_fail(-ENOEXEC, "%s has damaged debug info: %s", image->path,
				   dwarf_errmsg(-1));
	return 0;
}

static int build(struct ktrace_index *names, const struct ktrace_image *image, uint64_t stamp)
{
	struct ktrace_index_builder builder = {};
	struct scan scan = {};
	int error = scan_units(&scan, image);

	ktrace_array_sort(&scan.copies, compare_copies);
	ktrace_array_for_each(copy, &scan.copies) {
		bool first = copy == scan.copies.items || strcmp(copy[-1].name, copy->name) != 0;

		if (first)
			ktrace_index_add_name(&builder, copy->name);
		if (first || copy[-1].host != copy->host)
			ktrace_index_add_number(&builder, copy->host);
	}
	ktrace_index_build(names, &builder, KTRACE_INDEX_NAMES, &image->build_id, stamp);
	free(scan.copies.items);
	return error;
}

int ktrace_names_load(struct ktrace_index *names, const struct ktrace_image *image)
{
	const struct ktrace_build_id *id = &image->build_id;
	size_t size = 0;
	int error;

	/* Tools such as dwz rearrange the debug info and keep the build ID, but not the size. */
	elf_rawfile(dwarf_getelf(image->dwarf), &size);
	if (size < CACHE_FROM_BYTES || !id->text[0])
		return build(names, image, size);
	if (ktrace_cache_read(names, id->text, KTRACE_INDEX_NAMES, id, size))
		return 0;
	error = build(names, image, size);
	if (!error)
		ktrace_cache_write(names, id->text);
	return error;
}
