/* SPDX-License-Identifier: GPL-2.0-only */
/* Functions that the compiler or the linker found to be identical, and gave one body. */
#ifndef KTRACE_SYMBOLS_FOLDING_H
#define KTRACE_SYMBOLS_FOLDING_H

#include "symbols/index.h"
#include "symbols/transfers.h"

/* A function that is only a jump to @address. */
struct ktrace_wrapper {
	uint64_t address;
	const struct ktrace_image_symbol *symbol;
};

struct ktrace_foldings {
	struct ktrace_image *image;
	const struct ktrace_index *names;
	KTRACE_ARRAY(struct ktrace_wrapper) wrappers;
};

void ktrace_foldings_find(struct ktrace_foldings *foldings, struct ktrace_image *image,
			  const struct ktrace_index *names);

/* A function other than @name that has its symbol at @address, or NULL. */
const char *ktrace_folding_shared(const struct ktrace_foldings *foldings, uint64_t address,
				  const char *name);

/* A function that was replaced by a jump to @address, or NULL. */
const char *ktrace_folding_wrapper(const struct ktrace_foldings *foldings, uint64_t address);

#endif
