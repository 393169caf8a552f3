/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The code that one call of a user function can run without a further call: its
 * own, its cold part, and the functions of the same file that it jumps to. In a
 * stripped file the unwind table tells where each of those starts and ends.
 */
#ifndef KTRACE_SYMBOLS_REACH_H
#define KTRACE_SYMBOLS_REACH_H

#include "symbols/flow.h"

struct ktrace_extent {
	uint64_t start, end;
};

struct ktrace_reach {
	struct ktrace_flow flow;
	KTRACE_ARRAY(struct ktrace_extent) extents; /* the function's own comes first */
};

/* The function that holds @address. It is empty if nothing tells of one. */
struct ktrace_extent ktrace_extent_at(struct ktrace_image *image, uint64_t address);

/* Takes in up to @most extents. Returns false, with nothing to free, if no function is there. */
bool ktrace_reach_find(struct ktrace_reach *reach, struct ktrace_image *image, uint64_t address,
		       size_t most);
void ktrace_reach_free(struct ktrace_reach *reach);

/* Whether code that ends with @insn goes on after it. A call or a syscall there never returns. */
bool ktrace_insn_runs_on(const struct ktrace_code_insn *insn);

/* NULL if @address is beyond the reach. */
const struct ktrace_extent *ktrace_reach_extent(const struct ktrace_reach *reach, uint64_t address);

#endif
