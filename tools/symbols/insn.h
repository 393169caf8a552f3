/* SPDX-License-Identifier: GPL-2.0-only */
/* One instruction, reduced to what the code's flow depends on. */
#ifndef KTRACE_SYMBOLS_INSN_H
#define KTRACE_SYMBOLS_INSN_H

#include "symbols/image.h"

#define KTRACE_INSN_MAX_BYTES 15
#define KTRACE_INSN_TEXT_BYTES 256
#define KTRACE_ALL_REGISTERS UINT32_MAX

enum ktrace_insn_op {
	KTRACE_INSN_PLAIN,
	KTRACE_INSN_NOP,
	KTRACE_INSN_STORE, /* to memory other than the stack frame */
	KTRACE_INSN_CALL,
	KTRACE_INSN_BRANCH,
	KTRACE_INSN_JUMP,
	KTRACE_INSN_RETURN,
	KTRACE_INSN_TRAP,
	KTRACE_INSN_UNKNOWN, /* bytes that cannot be decoded */
};

struct ktrace_code_insn {
	uint64_t address;
	uint64_t target; /* of a direct call, branch or jump; zero if it is imported or computed */
	uint64_t data;	 /* a fixed address that it names */
	const char *import; /* the target's or the data's name, if the loader supplies it */
	int32_t displacement;
	uint16_t opcode;
	uint32_t writes; /* a bit for each register, by DWARF's numbers */
	uint8_t size;
	uint8_t op;
	bool vector, is_syscall, halts;
};

/* Decodes the instruction in @bytes, which lie at @address of @image. */
void ktrace_insn_decode(const struct ktrace_image *image, const uint8_t *bytes, size_t size,
			uint64_t address, struct ktrace_code_insn *insn);

/* The same, from the image itself. Returns false if it has no code there. */
bool ktrace_insn_read(struct ktrace_image *image, uint64_t address, struct ktrace_code_insn *insn);

/* The slot of the GOT that a call or jump goes through, by way of the PLT or not; or NULL. */
const struct ktrace_reloc *ktrace_insn_slot(struct ktrace_image *image,
					    const struct ktrace_code_insn *insn);

/* The function that a call or jump enters, even through the PLT, or NULL. */
const char *ktrace_insn_callee(struct ktrace_image *image, const struct ktrace_code_insn *insn);

/* The address that an instruction loads into a register, if it names one; or zero. */
uint64_t ktrace_insn_pointer(struct ktrace_image *image, const struct ktrace_code_insn *insn);

/* As objdump would print it, with the target's name. */
void ktrace_insn_text(struct ktrace_image *image, const uint8_t *bytes,
		      const struct ktrace_code_insn *insn, char text[KTRACE_INSN_TEXT_BYTES]);

static inline bool ktrace_insn_transfers(const struct ktrace_code_insn *insn)
{
	return insn->op == KTRACE_INSN_CALL || insn->op == KTRACE_INSN_BRANCH ||
	       insn->op == KTRACE_INSN_JUMP;
}

#endif
