/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which instruction is to take a user probe.
 *
 * After the trap, the kernel emulates a few instructions, such as jumps. It steps
 * a copy of any other, at the cost of a second trap. Some it refuses, in silence if
 * their file is mapped later, and some it takes but gets wrong.
 */
#ifndef KTRACE_SYMBOLS_BREAKPOINT_H
#define KTRACE_SYMBOLS_BREAKPOINT_H

#include "symbols/image.h"

struct ktrace_breakpoint {
	uint64_t address; /* zero if there is none */
	uint32_t changed; /* a bit for each register that is written on the way there */
	bool has_stored;  /* and whether memory may be */
};

bool ktrace_breakpoint_fits(struct ktrace_image *image, uint64_t address);

/* The first instruction from @address on that takes one, and that runs exactly as often. */
struct ktrace_breakpoint ktrace_breakpoint_find(struct ktrace_image *image, uint64_t address);

/* The same for a function's entry. It moves on to a cheaper one where nothing else differs. */
struct ktrace_breakpoint ktrace_breakpoint_find_entry(struct ktrace_image *image, uint64_t address);

bool ktrace_function_is_go(const struct ktrace_image *image, uint64_t address);

#endif
