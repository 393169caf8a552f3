/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The index of names lists, for each function, the compiled functions that hold
 * a copy of it, as offsets in the debug info. Making it takes a pass over all
 * of that, so a large one is cached by build ID.
 */
#ifndef KTRACE_SYMBOLS_NAMES_H
#define KTRACE_SYMBOLS_NAMES_H

#include "symbols/image.h"
#include "symbols/index.h"

int ktrace_names_load(struct ktrace_index *names, const struct ktrace_image *image);

/* Gives the next function of a name's list. It lacks code if it was folded or discarded. */
bool ktrace_names_next(struct ktrace_index_cursor *list, Dwarf *dwarf, Dwarf_Die *function);

/* The list for the function that a @symbol was made from. */
struct ktrace_index_cursor ktrace_names_find(const struct ktrace_index *names, const char *symbol);

/* Finds the compiled function that holds @address. */
bool ktrace_names_function_at(const struct ktrace_index *names, const struct ktrace_image *image,
			      uint64_t address, Dwarf_Die *function);

/* Finds the function that holds a line of @file, and the @path that the debug info has for that. */
int ktrace_names_function_on(const struct ktrace_image *image, const char *file, unsigned int line,
			     const char **function, const char **path);

/* The name by which the linker knows a function, if that is another; else NULL. */
const char *ktrace_names_linkage(Dwarf_Die *function);

#endif
