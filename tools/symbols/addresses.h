/* SPDX-License-Identifier: GPL-2.0-only */
/* All of the running kernel's symbols, data too, by name and by address. */
#ifndef KTRACE_SYMBOLS_ADDRESSES_H
#define KTRACE_SYMBOLS_ADDRESSES_H

#include "symbols/kallsyms.h"

/* Starts out zeroed, and is read on first use. A symbol's name lasts as long as it does. */
struct ktrace_addresses {
	struct ktrace_kallsyms kallsyms;
	bool is_sorted;
	char *modules; /* that were loaded when it was read; NULL before that */
	uint64_t checked_at;
	KTRACE_ARRAY(char *) old_texts;
};

const struct ktrace_symbol *ktrace_addresses_find(struct ktrace_addresses *addresses,
						  const char *name);

/* The symbol that @address lies in, or NULL. It holds until the next call. */
const struct ktrace_symbol *ktrace_addresses_name(struct ktrace_addresses *addresses,
						  uint64_t address);
void ktrace_addresses_free(struct ktrace_addresses *addresses);

#endif
