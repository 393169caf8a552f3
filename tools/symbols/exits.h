/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The instructions at which the calls of a user function end.
 *
 * Those are its returns, and the returns of the functions in the same file that it
 * ends in a jump to. A jump to anywhere else is an end too, and the module then needs
 * a hardware breakpoint to see what the call returns. A return probe of the kernel's
 * is cheaper, but replaces the return address, and so is used only where nothing can
 * unwind or switch stacks.
 */
#ifndef KTRACE_SYMBOLS_EXITS_H
#define KTRACE_SYMBOLS_EXITS_H

#include "symbols/image.h"
#include "uapi/ktrace.h"

struct ktrace_exit {
	uint64_t address;
	enum ktrace_user_role role;
};

struct ktrace_exits {
	struct ktrace_exit *items;
	size_t count, room;
	uint64_t lacking; /* an instruction that may be an end and cannot be probed, or zero */
	bool are_paired;  /* they need a place at the entry too */
};

/* Without @can_pair, there are only the function's own return instructions. */
void ktrace_exits_find(struct ktrace_exits *exits, struct ktrace_image *image, uint64_t entry,
		       bool can_pair);

#endif
