/* SPDX-License-Identifier: GPL-2.0-only */
/* One step of unwinding: from a frame's registers to those of its caller. */
#ifndef KTRACE_SYMBOLS_CFI_H
#define KTRACE_SYMBOLS_CFI_H

#include "symbols/image.h"
#include "uapi/ktrace.h"

#define KTRACE_CURSOR_SP (ktrace_arches[KTRACE_HOST].sp[0])
#define KTRACE_CURSOR_IP (KTRACE_USER_REGISTERS - 1)

/* A copy of a stack, with its registers as they are in the frame that has been reached. */
struct ktrace_cursor {
	uint64_t registers[KTRACE_USER_REGISTERS];
	const uint8_t *runs, *end;
	bool is_after_call; /* the frame's address is one that a call will return to */
};

/* How to leave the frame of one instruction. */
struct ktrace_rule {
	Dwarf_Frame *frame; /* NULL if the code has no unwind table */
	uint64_t saved;	    /* a bit for each register that the caller has elsewhere */
	int link;	/* the register that has the return address, or -1 in the outermost frame */
	bool is_signal; /* the caller was interrupted, and made no call */
};

enum ktrace_step {
	KTRACE_STEP_TAKEN,
	KTRACE_STEP_OUTERMOST,
	KTRACE_STEP_FAILED,
};

/* The caller frees its @frame. */
struct ktrace_rule ktrace_rule_at(const struct ktrace_image *image, uint64_t address);

enum ktrace_step ktrace_cursor_step(struct ktrace_cursor *cursor, const struct ktrace_rule *rule);

#endif
