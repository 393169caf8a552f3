/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's symbols by the stem of their name, for a trace that names many. */
#ifndef KTRACE_SYMBOLS_STEMS_H
#define KTRACE_SYMBOLS_STEMS_H

#include "base/table.h"
#include "symbols/kallsyms.h"

/* It starts out zeroed. A symbol goes by its index plus one, and a chain is in their order. */
struct ktrace_stems {
	struct ktrace_name_table firsts;
	uint32_t *next;
	unsigned int searches;
};

/* False for the first few searches, for which a look at every symbol is quicker. */
bool ktrace_stems_are_ready(struct ktrace_stems *stems, const struct ktrace_kallsyms *kallsyms);
uint32_t ktrace_stems_first(const struct ktrace_stems *stems, const char *name);
void ktrace_stems_free(struct ktrace_stems *stems);

#endif
