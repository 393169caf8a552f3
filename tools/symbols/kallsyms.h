/* SPDX-License-Identifier: GPL-2.0-only */
/* The running kernel's text symbols. */
#ifndef KTRACE_SYMBOLS_KALLSYMS_H
#define KTRACE_SYMBOLS_KALLSYMS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

struct ktrace_symbol {
	uint64_t address; /* zero if the kernel hides addresses from this user */
	const char *name;
	const char *module; /* NULL in the kernel proper */
};

/* In the kernel's order, without the padding symbols (__pfx_, __cfi_). */
struct ktrace_kallsyms {
	KTRACE_ARRAY(struct ktrace_symbol) symbols;
	uint64_t init_start, init_end; /* text that the kernel freed after booting */
	char *text;
	size_t mapped; /* the size of @text, if it is a mapping */
};

#define KTRACE_KALLSYMS "/proc/kallsyms"

int ktrace_kallsyms_read(struct ktrace_kallsyms *kallsyms, const char *path);
/* The running kernel's, with its data too. */
int ktrace_kallsyms_read_all(struct ktrace_kallsyms *kallsyms);
/* Its text symbols, from a cache where that is current. */
int ktrace_kallsyms_get(struct ktrace_kallsyms *kallsyms);
void ktrace_kallsyms_free(struct ktrace_kallsyms *kallsyms);

static inline bool ktrace_kallsyms_is_freed(const struct ktrace_kallsyms *kallsyms,
					    const struct ktrace_symbol *symbol)
{
	return symbol->address >= kallsyms->init_start && symbol->address < kallsyms->init_end;
}

#endif
