/* SPDX-License-Identifier: GPL-2.0-only */
/* Who calls or jumps to an address, found in the code alone. */
#ifndef KTRACE_SYMBOLS_TRANSFERS_H
#define KTRACE_SYMBOLS_TRANSFERS_H

#include "symbols/insn.h"

struct ktrace_transfer {
	struct ktrace_code_insn insn;
	const struct ktrace_image_symbol *host; /* which may have other symbols inside it */
};

struct ktrace_transfers {
	struct ktrace_transfer *items;
	size_t count, room;
};

/* Adds the direct calls of @target, and the jumps to it. Returns false if no code can be read. */
bool ktrace_transfers_find(struct ktrace_image *image, uint64_t target,
			   struct ktrace_transfers *transfers);

#endif
