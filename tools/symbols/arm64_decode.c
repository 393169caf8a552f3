// SPDX-License-Identifier: GPL-2.0-only
/*
 * An arm64 instruction's class and registers are in fixed bits. Capstone 4 knows
 * neither the atomics nor the signed pointers that fill a kernel, so it only spells.
 */
#include "symbols/arm64.h"

#define MOV_X9_LR 0xaa1e03e9
#define ADD_X9_LR 0x910003c9
#define FIRST_LR_HINT 24 /* from PACIAZ to PACIBSP; the four that check a signature follow */

static uint32_t general(unsigned int index)
{
	return index == A64_SP ? 0 : 1U << index;
}

uint64_t ktrace_arm64_target(uint32_t word, uint64_t address)
{
	if ((word & 0x7c000000) == 0x14000000) /* B, BL */
		return address + a64_signed(word, 0, 26) * A64_BYTES;
	if (a64_is_b_cond(word) || (word & 0x7e000000) == 0x34000000) /* CBZ, CBNZ */
		return address + a64_signed(word, 5, 19) * A64_BYTES;
	if ((word & 0x7e000000) == 0x36000000) /* TBZ, TBNZ */
		return address + a64_signed(word, 5, 14) * A64_BYTES;
	return 0;
}

static void decode_with_number(uint32_t word, struct ktrace_code_insn *insn)
{
	unsigned int form = a64_bits(word, 23, 3);
	int64_t offset = a64_signed(word, 5, 19) * 4 + a64_bits(word, 29, 2);
	/* Sums and masks that leave the flags alone can go to the stack pointer. */
	bool may_be_sp = form == 4 ? a64_bits(word, 29, 2) != 3
				   : (form == 2 || form == 3) && !a64_bits(word, 29, 1);

	insn->writes = may_be_sp ? 1U << A64_RD(word) : general(A64_RD(word));
	if (a64_is_adr(word))
		insn->data = insn->address + offset;
	else if (a64_is_adrp(word))
		insn->data = (insn->address & ~0xfffULL) + offset * 0x1000;
	if (form < 2)
		insn->opcode = word >> 24 & 0x9f;
	else
		insn->opcode = word >> 23;
}

static void decode_hint(unsigned int number, struct ktrace_code_insn *insn)
{
	insn->opcode = 0x8000 | number;
	if (number == 7 || number / 8 == FIRST_LR_HINT / 8)
		insn->writes = 1U << A64_LR;
	else if (number / 8 == 1)
		insn->writes = 1U << 17;
	/* NOP, BTI, and the signing that opens a function. */
	if (!number || number / 8 == 4 || number / 4 == FIRST_LR_HINT / 4)
		insn->op = KTRACE_INSN_NOP;
}

static void decode_control(uint32_t word, struct ktrace_code_insn *insn)
{
	static const uint8_t by_register[8] = {
		KTRACE_INSN_JUMP,   KTRACE_INSN_CALL,	KTRACE_INSN_RETURN,  KTRACE_INSN_UNKNOWN,
		KTRACE_INSN_RETURN, KTRACE_INSN_RETURN, KTRACE_INSN_UNKNOWN, KTRACE_INSN_UNKNOWN,
	};

	insn->target = ktrace_arm64_target(word, insn->address);
	if ((word & 0x7c000000) == 0x14000000) {
		insn->op = a64_is_b(word) ? KTRACE_INSN_JUMP : KTRACE_INSN_CALL;
		insn->opcode = word >> 26 << 5;
	} else if (insn->target) {
		insn->op = KTRACE_INSN_BRANCH;
		insn->opcode = word >> 24 << 3;
	} else if (a64_bits(word, 25, 7) == 0x6b) {
		insn->op = by_register[a64_bits(word, 21, 3)];
	} else if (a64_is_hint(word)) {
		decode_hint(a64_bits(word, 5, 7), insn);
	} else if (word >> 24 == 0xd5) { /* a system register, or a barrier */
		insn->writes = a64_bits(word, 21, 1) ? general(A64_RD(word)) : 0;
	} else if (word >> 21 == 0x6a0) { /* SVC, HVC, SMC */
		insn->is_syscall = true;
		insn->writes = KTRACE_ALL_REGISTERS;
	} else {
		insn->op = word >> 24 == 0xd4 ? KTRACE_INSN_TRAP : KTRACE_INSN_UNKNOWN;
	}
	if (insn->op == KTRACE_INSN_CALL)
		insn->writes = KTRACE_ALL_REGISTERS;
}

struct access {
	uint32_t results;
	bool stores, moves_base;
};

static struct access decode_ordered(uint32_t word)
{
	bool is_plain = a64_bits(word, 23, 1), is_pair = a64_bits(word, 21, 1);
	uint32_t status = general(A64_RM(word));

	/* CAS and CASP return what they found in place of what they expected. */
	if (is_pair && (is_plain || !a64_bits(word, 31, 1)))
		return (struct access){ is_plain ? status : status | status << 1, true };
	if (!a64_bits(word, 22, 1))
		return (struct access){ is_plain ? 0 : status, true };
	return (struct access){ general(A64_RD(word)) |
				(is_pair ? general(a64_bits(word, 10, 5)) : 0) };
}

static struct access decode_single(uint32_t word, struct ktrace_code_insn *insn)
{
	unsigned int size = a64_bits(word, 30, 2), kind = a64_bits(word, 22, 2);
	bool loads = insn->vector ? kind & 1 : kind, is_prefetch = size == 3 && kind == 2;
	struct access access = { loads && !is_prefetch ? general(A64_RD(word)) : 0, !loads };

	if (a64_bits(word, 24, 1)) {
		insn->displacement = a64_bits(word, 10, 12)
				     << (insn->vector && kind > 1 ? 4 : size);
	} else if (!a64_bits(word, 21, 1)) {
		insn->displacement = a64_signed(word, 12, 9);
		access.moves_base = a64_bits(word, 10, 1);
	} else if (a64_bits(word, 10, 1)) { /* through a signed pointer */
		access = (struct access){ general(A64_RD(word)), false, a64_bits(word, 11, 1) };
	} else if (!a64_bits(word, 11, 1)) { /* an atomic operation, or else LDAPR */
		access = (struct access){ general(A64_RD(word)), a64_bits(word, 12, 4) != 12 };
	}
	return access;
}

static void decode_access(uint32_t word, struct ktrace_code_insn *insn)
{
	unsigned int form = a64_bits(word, 28, 2), base = A64_RN(word);
	bool loads = a64_bits(word, 22, 1);
	struct access access = { .stores = !loads, .moves_base = a64_bits(word, 23, 1) };

	insn->vector = a64_bits(word, 26, 1);
	insn->opcode = word >> 22;
	if (a64_is_literal(word)) {
		insn->data = insn->address + a64_signed(word, 5, 19) * A64_BYTES;
		insn->opcode = word >> 24 << 2;
		access = (struct access){ word >> 30 == 3 ? 0 : general(A64_RD(word)) };
	} else if (a64_is_ordered(word)) {
		access = decode_ordered(word);
	} else if (form == 1) { /* tags, unscaled acquire and release, memcpy and memset */
		insn->writes = general(A64_RD(word)) | general(A64_RM(word)) | 1U << base;
		access = (struct access){ .stores = !loads || insn->vector };
	} else if (form == 2) { /* a pair */
		insn->displacement = a64_signed(word, 15, 7) * (4 << (word >> (31 - insn->vector)));
		access.results = loads ? general(A64_RD(word)) | general(a64_bits(word, 10, 5)) : 0;
	} else if (form == 3) {
		access = decode_single(word, insn);
	}
	insn->writes |= (insn->vector ? 0 : access.results) | (access.moves_base ? 1U << base : 0);
	if (access.stores && base != A64_SP && base != A64_FP)
		insn->op = KTRACE_INSN_STORE;
}

static void decode_with_registers(uint32_t word, struct ktrace_code_insn *insn)
{
	bool is_extended_sum = (word & 0x3f200000) == 0x0b200000;
	bool is_comparison = a64_bits(word, 21, 8) == 0xd2;

	if (!is_comparison)
		insn->writes = is_extended_sum ? 1U << A64_RD(word) : general(A64_RD(word));
}

static void decode_vector(uint32_t word, struct ktrace_code_insn *insn)
{
	bool converts = (word & 0x5f000000) == 0x1e000000 &&
			(!a64_bits(word, 21, 1) || !a64_bits(word, 10, 6));
	bool extracts = (word & 0xbfe0ec00) == 0x0e002c00; /* SMOV, UMOV */

	insn->vector = true;
	if (converts || extracts)
		insn->writes = general(A64_RD(word));
}

static void decode_word(uint32_t word, struct ktrace_code_insn *insn)
{
	unsigned int group = a64_bits(word, 25, 4);

	if (group >> 1 == 4) {
		decode_with_number(word, insn);
	} else if (group >> 1 == 5) {
		decode_control(word, insn);
	} else if ((group & 5) == 4) {
		decode_access(word, insn);
	} else if ((group & 7) == 5) {
		decode_with_registers(word, insn);
	} else if ((group & 7) == 7) {
		decode_vector(word, insn);
	} else if (group == 2 || (!group && word >> 31)) { /* SVE and SME */
		insn->vector = true;
		insn->writes = 1U << A64_RD(word);
		insn->op = word >> 29 == 7 ? KTRACE_INSN_STORE : KTRACE_INSN_PLAIN;
	} else {
		insn->op = word >> 16 ? KTRACE_INSN_UNKNOWN : KTRACE_INSN_TRAP;
	}
}

void ktrace_arm64_decode(const struct ktrace_image *image, const uint8_t *bytes, size_t size,
			 uint64_t address, struct ktrace_code_insn *insn)
{
	const struct ktrace_reloc *reloc;
	uint32_t word;

	*insn = (struct ktrace_code_insn){ address, .size = 1, .op = KTRACE_INSN_UNKNOWN };
	if (size < A64_BYTES || address % A64_BYTES)
		return;
	word = a64_word(bytes);
	*insn = (struct ktrace_code_insn){ address, .size = A64_BYTES, .opcode = word >> 21 };
	decode_word(word, insn);
	/* A running kernel has this in place of the first nop of ftrace's hook. */
	if (image->kernel && (word == MOV_X9_LR || word == ADD_X9_LR))
		insn->op = KTRACE_INSN_NOP;

	reloc = image->relocatable ? ktrace_image_reloc_in(image, address, 1) : NULL;
	if (reloc) {
		insn->import = reloc->import;
		*(ktrace_insn_transfers(insn) ? &insn->target : &insn->data) =
			reloc->import ? 0 : reloc->value;
	}
}
