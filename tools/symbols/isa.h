/* SPDX-License-Identifier: GPL-2.0-only */
/* What differs between instruction sets. x86.c and arm64.c each fill in one of these. */
#ifndef KTRACE_SYMBOLS_ISA_H
#define KTRACE_SYMBOLS_ISA_H

#include <capstone/capstone.h>

#include "symbols/flow.h"

typedef void ktrace_suspect_t(void *context, uint64_t address);

struct ktrace_isa {
	void (*decode)(const struct ktrace_image *image, const uint8_t *bytes, size_t size,
		       uint64_t address, struct ktrace_code_insn *insn);
	/* NULL, or adds what only their neighbours tell of @count new nodes in a row. */
	void (*relate)(struct ktrace_image *image, struct ktrace_node *nodes, size_t count);
	/* For a listing. The result lasts until the next call, and is NULL for unknown bytes. */
	const cs_insn *(*spell)(const uint8_t *bytes, size_t size, uint64_t address);

	/* Draws the edges of a computed jump, if it goes by a table. */
	bool (*follow_table)(struct ktrace_flow *flow, int from);
	/* The address of the word that the stub of the PLT at @address jumps through, or zero. */
	uint64_t (*stub_slot)(struct ktrace_image *image, uint64_t address);
	uint64_t (*pointer)(struct ktrace_image *image, const struct ktrace_code_insn *insn);
	/* Where a function that is little more than a jump goes, or zero. */
	uint64_t (*wrapped_by)(struct ktrace_image *image,
			       const struct ktrace_image_symbol *symbol);
	/* Reports each place in @bytes, which lie at @start, that may call or jump to @target. */
	void (*find_transfers)(const uint8_t *bytes, uint64_t start, uint64_t size, uint64_t target,
			       ktrace_suspect_t *suspect, void *context);

	/* For user probes: see breakpoint.h. An idle instruction changes only the flags. */
	bool (*takes_probe)(struct ktrace_image *image, const struct ktrace_code_insn *insn);
	bool (*is_emulated)(const uint8_t *code, const struct ktrace_code_insn *insn);
	bool (*is_idle)(const uint8_t *code, const struct ktrace_code_insn *insn);
	/* NULL if that cannot be told; or whether some of @code may switch to another stack. */
	bool (*may_switch_stacks)(const uint8_t *code, size_t size);

	/* NULL, or adds the kernel's notes that only this architecture has. */
	void (*read_notes)(struct ktrace_image *image);
	const char *ftrace_section; /* of a module */
	/* Where ftrace's call is, given an entry of its table. NULL if that says so itself. */
	uint64_t (*ftrace_call)(struct ktrace_image *image, uint64_t entry);

	struct ktrace_bytes {
		const char *bytes;
		uint8_t size;
	} nop, bug;	    /* as USDT and BUG() have them */
	uint8_t call_size;  /* of a direct call, such as ftrace's */
	uint8_t hook_reach; /* ftrace's call is at most this far into a function */
	uint8_t reloc_bias; /* what a direct call's relocation falls short of its target */
};

extern const struct ktrace_isa ktrace_x86_isa, ktrace_arm64_isa;

static inline const struct ktrace_isa *ktrace_isa_of(const struct ktrace_image *image)
{
	return image->arch == KTRACE_ARM64 ? &ktrace_arm64_isa : &ktrace_x86_isa;
}

bool ktrace_image_has(struct ktrace_image *image, uint64_t address, struct ktrace_bytes bytes);

/* Each table of jumps ends where the next one starts. */
bool ktrace_flow_names(const struct ktrace_flow *flow, uint64_t address);
/* Returns false if the flow has no instruction at @address. */
bool ktrace_flow_add_edge(struct ktrace_flow *flow, int from, uint64_t address, bool falls);
/* Follows a table of pointers, or of offsets from its start. */
bool ktrace_flow_follow_table(struct ktrace_flow *flow, int from, uint64_t table);

#endif
