// SPDX-License-Identifier: GPL-2.0-only
/*
 * An alias is a second name for one function of the source. Folded functions
 * are two, so each has a definition of its own in the debug info; the one that
 * lost its code has no address there, or the other's. Its symbol is left on the
 * other's code, or on a jump to it if the two addresses must differ.
 */
#include "symbols/folding.h"

#include "symbols/body.h"
#include "symbols/isa.h"
#include "symbols/names.h"
#include "symbols/sorted.h"

/* The definition that @symbol's name has, if it has no code or @symbol's; else zero. */
static Dwarf_Off definition_of(struct ktrace_image *image, const struct ktrace_index *names,
			       const struct ktrace_image_symbol *symbol, bool *has_code)
{
	struct ktrace_index_cursor list = ktrace_names_find(names, symbol->name);
	Dwarf_Off found = 0;
	Dwarf_Die die;

	*has_code = false;
	while (ktrace_names_next(&list, image->dwarf, &die)) {
		uint64_t entry = ktrace_die_entry(&die);

		/* An assembler describes each name of a function as if it were one. */
		if (ktrace_die_is_assembly(&die))
			continue;
		/* On arm64, GCC starts a function's range after the room that it leaves for ftrace. */
		*has_code = entry == symbol->address || entry - symbol->address < symbol->size;
		if (*has_code)
			return dwarf_dieoffset(&die);
		if (!entry || entry == UINT64_MAX)
			found = dwarf_dieoffset(&die);
	}
	return found;
}

void ktrace_foldings_find(struct ktrace_foldings *foldings, struct ktrace_image *image,
			  const struct ktrace_index *names)
{
	*foldings = (struct ktrace_foldings){ image, names };
	ktrace_array_for_each(symbol, &image->symbols) {
		uint64_t target =
			names->header ? ktrace_isa_of(image)->wrapped_by(image, symbol) : 0;

		if (target)
			*ktrace_array_add(&foldings->wrappers) =
				(struct ktrace_wrapper){ target, symbol };
	}
	ktrace_array_sort(&foldings->wrappers, ktrace_address_compare);
}

const char *ktrace_folding_shared(const struct ktrace_foldings *foldings, uint64_t address,
				  const char *name)
{
	const char *other = NULL;
	Dwarf_Off previous = 0;
	bool distinct = false, has_code;

	ktrace_array_for_each_at(symbol, &foldings->image->symbols, address) {
		Dwarf_Off definition =
			definition_of(foldings->image, foldings->names, symbol, &has_code);

		if (!definition)
			continue;
		distinct |= previous && definition != previous;
		previous = definition;
		if (!ktrace_name_derives(symbol->name, name))
			other = symbol->name;
	}
	return distinct ? other : NULL;
}

const char *ktrace_folding_wrapper(const struct ktrace_foldings *foldings, uint64_t address)
{
	bool has_code;

	ktrace_array_for_each_at(wrapper, &foldings->wrappers, address)
		if (definition_of(foldings->image, foldings->names, wrapper->symbol, &has_code) &&
		    !has_code)
			return wrapper->symbol->name;
	return NULL;
}
