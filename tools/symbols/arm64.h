/* SPDX-License-Identifier: GPL-2.0-only */
/* What arm64.c, arm64_decode.c and arm64_tables.c share. Encodings are the Arm ARM's, chapter C4. */
#ifndef KTRACE_SYMBOLS_ARM64_H
#define KTRACE_SYMBOLS_ARM64_H

#include <string.h>

#include "symbols/isa.h"

#define A64_BYTES 4
#define A64_FP 29
#define A64_LR 30
#define A64_SP 31 /* or the zero register */

static inline uint32_t a64_bits(uint32_t word, unsigned int low, unsigned int count)
{
	return word >> low & ((1U << count) - 1);
}

static inline int64_t a64_signed(uint32_t word, unsigned int low, unsigned int count)
{
	return (int32_t)(word << (32 - low - count)) >> (32 - count);
}

/* The registers in bits 0, 5 and 16: mostly the result, and the two sources. */
#define A64_RD(word) a64_bits(word, 0, 5)
#define A64_RN(word) a64_bits(word, 5, 5)
#define A64_RM(word) a64_bits(word, 16, 5)

#define A64_FORM(name, mask, value)                     \
	static inline bool a64_is_##name(uint32_t word) \
	{                                               \
		return (word & (mask)) == (value);      \
	}

/* clang-format off */
A64_FORM(adr,		0x9f000000, 0x10000000)
A64_FORM(adrp,		0x9f000000, 0x90000000)
A64_FORM(add_number,	0xffc00000, 0x91000000) /* of 64 bits, with no shift */
A64_FORM(b,		0xfc000000, 0x14000000)
A64_FORM(b_cond,	0xff000000, 0x54000000)
A64_FORM(hint,		0xfffff01f, 0xd503201f)
A64_FORM(bti,		0xffffff3f, 0xd503241f)
A64_FORM(literal,	0x3b000000, 0x18000000)
A64_FORM(load_pointer,	0xffc00000, 0xf9400000) /* at an unsigned offset */
A64_FORM(ordered,	0x3f000000, 0x08000000) /* exclusive, acquire, release and CAS */
/* clang-format on */

static inline uint32_t a64_word(const uint8_t *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* Zero, which is no instruction, if the image has none there. */
static inline uint32_t a64_word_at(struct ktrace_image *image, uint64_t address)
{
	const uint8_t *bytes = ktrace_image_bytes(image, address, A64_BYTES);

	return bytes ? a64_word(bytes) : 0;
}

/* Of a direct call, branch or jump at @address; else zero. */
uint64_t ktrace_arm64_target(uint32_t word, uint64_t address);
void ktrace_arm64_decode(const struct ktrace_image *image, const uint8_t *bytes, size_t size,
			 uint64_t address, struct ktrace_code_insn *insn);
bool ktrace_arm64_follow_table(struct ktrace_flow *flow, int from);

#endif
