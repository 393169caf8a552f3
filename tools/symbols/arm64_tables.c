// SPDX-License-Identifier: GPL-2.0-only
/*
 * The jump tables of arm64. A switch compiles to some order of
 *
 *	cmp	w1, #LAST
 *	b.hi	default
 *	adrp	x4, TABLE
 *	add	x4, x4, :lo12:TABLE
 *	ldrb	w4, [x4, w1, uxtw]
 *	adr	x0, BASE
 *	add	x4, x0, w4, sxtb #2
 *	br	x4
 *
 * Almost any byte leads to some instruction, so the comparison tells where a table
 * ends. Addresses are constants, and so the same on whichever way leads to the jump.
 */
#include "symbols/arm64.h"

#define FIRST_KEPT_BY_CALLS 19
#define MOST_COPIES 8
#define LONGEST_CHECK 64
#define LOADS (1U << 22)
#define RESULT 0x1fU

enum {
	HIGHER_OR_SAME = 2,
	LOWER,
	HIGHER = 8,
	LOWER_OR_SAME
};

/* clang-format off */
A64_FORM(mov,		0x7fe0ffe0, 0x2a0003e0)
A64_FORM(mask,		0x7f800000, 0x12000000)
A64_FORM(cmp_number,	0x7fc0001f, 0x7100001f)
A64_FORM(add_shifted,	0xffe00000, 0x8b000000)
A64_FORM(add_extended,	0xffe00000, 0x8b200000)
A64_FORM(load_indexed,	0x3f200c00, 0x38200800)
/* clang-format on */

struct table {
	uint64_t address, base;
	unsigned int count; /* or zero if it is not known */
	unsigned int entry_bytes, shift;
	bool is_signed;
};

static uint32_t word_of(const struct ktrace_flow *flow, int node)
{
	return node < 0 ? 0 : a64_word_at(flow->image, flow->nodes.items[node].insn.address);
}

/* The edge by which @node was first reached. Those lead back to the entry, and never in a circle. */
static const struct ktrace_edge *way_to(const struct ktrace_flow *flow, int node)
{
	const struct ktrace_edge *way = NULL;

	ktrace_flow_for_each_in(edge, flow, node)
		way = &flow->edges.items[edge];
	return way;
}

static bool writes(const struct ktrace_flow *flow, int node, unsigned int index)
{
	const struct ktrace_code_insn *insn = &flow->nodes.items[node].insn;

	if (insn->op == KTRACE_INSN_CALL)
		return index < FIRST_KEPT_BY_CALLS;
	return insn->writes & 1U << index;
}

/* The store to the stack that the load at @node reads back, or KTRACE_OUTSIDE. */
static int spill_of(const struct ktrace_flow *flow, int node)
{
	uint32_t wanted = word_of(flow, node) & ~LOADS & ~RESULT;

	do
		node = way_to(flow, node)->from;
	while (node >= 0 && (word_of(flow, node) & ~RESULT) != wanted);
	return node;
}

/* The instruction that gave register @index the value that @node finds, or KTRACE_OUTSIDE. */
static int writer_of(const struct ktrace_flow *flow, int node, unsigned int index)
{
	for (int copies = 0; node >= 0 && copies < MOST_COPIES; copies++) {
		uint32_t word;

		do
			node = way_to(flow, node)->from;
		while (node >= 0 && !writes(flow, node, index));
		word = word_of(flow, node);
		if (a64_is_load_pointer(word) &&
		    (A64_RN(word) == A64_SP || A64_RN(word) == A64_FP)) {
			node = spill_of(flow, node);
			index = A64_RD(word_of(flow, node));
		} else if (a64_is_mov(word)) {
			index = A64_RM(word);
		} else {
			return node;
		}
	}
	return KTRACE_OUTSIDE;
}

static uint64_t address_in(const struct ktrace_flow *flow, int node, unsigned int index)
{
	int writer = writer_of(flow, node, index), page;
	uint32_t word = word_of(flow, writer);

	if (a64_is_adr(word))
		return flow->nodes.items[writer].insn.data;
	if (!a64_is_add_number(word))
		return 0;
	page = writer_of(flow, writer, A64_RN(word));
	if (a64_is_add_number(word_of(flow, page)))
		return address_in(flow, writer, A64_RN(word)) + a64_bits(word, 10, 12);
	if (!a64_is_adrp(word_of(flow, page)))
		return 0;
	/* In a module, each half has the whole address from its relocation. */
	return flow->nodes.items[page].insn.data + a64_bits(word, 10, 12);
}

/* How many values pass the comparison that guards the @index of the @load, or zero. */
static unsigned int count_cases(const struct ktrace_flow *flow, int load, unsigned int index)
{
	unsigned int condition = 0, compared = A64_SP, count = 0;

	for (int node = load, i = 0; i < LONGEST_CHECK && compared != index; i++) {
		const struct ktrace_edge *way = way_to(flow, node);
		uint32_t word = word_of(flow, node = way->from);

		if (node < 0)
			return 0;
		if (a64_is_b_cond(word) && !count) {
			condition = a64_bits(word, 0, 4) ^ way->falls;
		} else if (a64_is_cmp_number(word) && !count &&
			   (condition == LOWER || condition == LOWER_OR_SAME)) {
			compared = A64_RN(word);
			count = a64_bits(word, 10, 12) + (condition == LOWER_OR_SAME);
		} else if (writes(flow, node, index)) {
			if (!a64_is_mov(word) && !a64_is_mask(word))
				return 0;
			index = a64_is_mov(word) ? A64_RM(word) : A64_RN(word);
		} else if (count && writes(flow, node, compared)) {
			if (!a64_is_mov(word))
				return 0;
			compared = A64_RM(word);
		}
	}
	return compared == index ? count : 0;
}

static bool read_load(const struct ktrace_flow *flow, int load, struct table *table)
{
	uint32_t word = word_of(flow, load);

	if (!a64_is_load_indexed(word) || !a64_bits(word, 22, 2))
		return false;
	table->address = address_in(flow, load, A64_RN(word));
	table->count = count_cases(flow, load, A64_RM(word));
	table->entry_bytes = 1 << a64_bits(word, 30, 2);
	table->is_signed |= a64_bits(word, 23, 1);
	return table->address;
}

static uint64_t read_entry(struct ktrace_image *image, const struct table *table, uint64_t at)
{
	const uint8_t *bytes = ktrace_image_bytes(image, at, table->entry_bytes);
	uint32_t entry = 0;

	if (!bytes)
		return 0;
	if (table->entry_bytes == sizeof(uint64_t))
		return table->base + ktrace_image_pointer_at(image, at);
	if (ktrace_image_reloc_in(image, at, 1))
		return ktrace_image_offset_at(image, at, table->base);
	memcpy(&entry, bytes, table->entry_bytes);
	return table->base +
	       (table->is_signed ? a64_signed(entry, 0, 8 * table->entry_bytes) : entry) *
		       (1 << table->shift);
}

static bool add_cases(struct ktrace_flow *flow, int from, const struct table *table)
{
	unsigned int i = 0;

	for (; !table->count || i < table->count; i++) {
		uint64_t at = table->address + (uint64_t)i * table->entry_bytes;
		uint64_t target = read_entry(flow->image, table, at);

		if (!table->count && i && ktrace_flow_names(flow, at))
			break;
		/* A case that cannot happen may lead to the function's end. */
		if (!ktrace_flow_add_edge(flow, from, target, false) && !table->count)
			break;
	}
	return flow->nodes.items[from].outs;
}

bool ktrace_arm64_follow_table(struct ktrace_flow *flow, int from)
{
	int sum = writer_of(flow, from, A64_RN(word_of(flow, from)));
	uint32_t word = word_of(flow, sum);
	struct table table = {};

	/* Pointers: to labels, or else to other functions. */
	if (read_load(flow, sum, &table))
		return table.count ? add_cases(flow, from, &table)
				   : ktrace_flow_follow_table(flow, from, table.address);
	if (!a64_is_add_shifted(word) && !a64_is_add_extended(word))
		return false;
	table = (struct table){ .base = address_in(flow, sum, A64_RN(word)),
				.shift = a64_bits(word, 10, 3),
				.is_signed = a64_is_add_extended(word) && a64_bits(word, 15, 1) };
	return table.base && read_load(flow, writer_of(flow, sum, A64_RM(word)), &table) &&
	       add_cases(flow, from, &table);
}
