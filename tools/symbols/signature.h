/* SPDX-License-Identifier: GPL-2.0-only */
/* The prototypes of a user program's functions, from DWARF. */
#ifndef KTRACE_SYMBOLS_SIGNATURE_H
#define KTRACE_SYMBOLS_SIGNATURE_H

#include "symbols/atlas.h"
#include "symbols/prototype.h"

/*
 * Describes the function whose code is at @address or, unless it is NULL, the one
 * named @inlined that has a copy in there. Returns NULL if the debug info does not.
 * The result lasts as long as @prototypes.
 */
const struct ktrace_prototype *ktrace_signature_find(struct ktrace_prototypes *prototypes,
						     const struct ktrace_atlas *atlas,
						     uint64_t address, const char *inlined);

#endif
