// SPDX-License-Identifier: GPL-2.0-only
/* Random programs and maps. Few would pass by chance, so instructions follow the table of opcodes. */
#include <string.h>

#include "kmod/engine/opcodes.h"
#include "stress/fuzz/fuzz.h"

#define LONGEST 12
#define FEW_REGISTERS 6 /* so that one instruction often uses what another made */

#define FORM(name, handler, next, dst, a, b, imm, modes, cost) \
	[KTRACE_OP_##name] = { #dst, #a, #b, #imm, modes },

static const struct form {
	const char *dst, *a, *b, *imm;
	unsigned int modes;
} forms[KTRACE_OPS] = { KTRACE_OPCODES(FORM) };

static uint16_t choose_operand(const char *form, uint32_t count)
{
	if (!strcmp(form, "NONE"))
		return 0;
	if (!strcmp(form, "TARGET"))
		return below(count);
	return one_in(16) ? KTRACE_REGISTERS - below(20) : 1 + below(FEW_REGISTERS);
}

static int64_t choose_immediate(const char *form, uint32_t maps)
{
	if (!strcmp(form, "ZERO"))
		return 0;
	if (!strcmp(form, "ANY"))
		return ONE_OF(0, 0, 1, 8, 16, -1, 200, 5000, 100000, INT64_MIN, chance_word());
	if (!strcmp(form, "COUNT") || !strcmp(form, "BYTES"))
		return ONE_OF(1, 2, 7, 8, 9, 64, 300);
	return below(!strcmp(form, "ARG") ? KTRACE_MAX_ARGS : maps ?: 1);
}

static struct ktrace_insn choose_insn(uint8_t op, uint32_t count, uint32_t maps)
{
	const struct form *form = &forms[op];

	return (struct ktrace_insn){
		.op = op,
		.mode = op == KTRACE_OP_CONTEXT ? below(KTRACE_CONTEXTS)
						: chance_word() & form->modes,
		.dst = choose_operand(form->dst, count),
		.a = choose_operand(form->a, count),
		.b = choose_operand(form->b, count),
		.imm = choose_immediate(form->imm, maps),
	};
}

static uint8_t choose_op(uint32_t maps)
{
	uint8_t op =
		KTRACE_OP_JUMP + below((maps ? KTRACE_OPS : KTRACE_OP_AGGREGATE) - KTRACE_OP_JUMP);

	/* Arithmetic has a fuzzer of its own, in user space. Only the kernel has the fetches. */
	if (op < KTRACE_OP_ARG && one_in(2))
		return ONE_OF(KTRACE_OP_ARG, KTRACE_OP_CONTEXT, KTRACE_OP_CAPTURE, KTRACE_OP_PUT);
	return one_in(200) ? KTRACE_OP_STOP : op;
}

void choose_program(struct subject *subject, struct ktrace_load *load)
{
	uint32_t count = 1 + below(LONGEST), maps = subject->maps;
	struct ktrace_insn *insns = scratch(count * sizeof(*insns));

	for (uint32_t i = 0; i < count - 1; i++)
		insns[i] = choose_insn(i ? choose_op(maps) : KTRACE_OP_ARG, count, maps);
	insns[count - 1].op =
		ONE_OF(KTRACE_OP_END, KTRACE_OP_END, KTRACE_OP_RECORD, KTRACE_OP_DROP);
	*load = (struct ktrace_load){ (uintptr_t)insns, count, ONE_OF(300, 1500, 6000) };
}

void choose_map(struct ktrace_map_create *create)
{
	create->kind = KTRACE_MAP_SUM + below(KTRACE_MAP_TASK);
	create->value_words =
		create->kind <= KTRACE_MAP_MAX ? KTRACE_AGGREGATE_WORDS : 1 + below(4);
	if (create->kind == KTRACE_MAP_TASK)
		return;
	create->key_words = ONE_OF(0, 1, 2, 3, KTRACE_MAX_KEY_WORDS);
	create->entries = ONE_OF(1, 2, 30, 200);
	if (create->kind <= KTRACE_MAP_MAX && one_in(2))
		create->flags = KTRACE_MAP_COMMON;
}
