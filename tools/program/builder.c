// SPDX-License-Identifier: GPL-2.0-only
#include "program/builder.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

uint16_t ktrace_builder_registers(struct ktrace_builder *builder, size_t count)
{
	size_t first = 1 + builder->registers;

	builder->registers += count;
	return first;
}

uint16_t ktrace_builder_label(struct ktrace_builder *builder)
{
	*ktrace_array_add(&builder->labels) = 0;
	return builder->labels.count - 1;
}

void ktrace_builder_place(struct ktrace_builder *builder, uint16_t label)
{
	builder->labels.items[label] = builder->insns.count + 1;
}

size_t ktrace_builder_add(struct ktrace_builder *builder, struct ktrace_insn insn)
{
	*ktrace_array_add(&builder->insns) = insn;
	return builder->insns.count - 1;
}

uint16_t ktrace_builder_constant(struct ktrace_builder *builder, int64_t value)
{
	uint16_t result = ktrace_builder_registers(builder, 1);

	KTRACE_EMIT(builder, ADD, .dst = result, .imm = value);
	return result;
}

uint16_t ktrace_builder_string(struct ktrace_builder *builder, const char *text)
{
	size_t size = strlen(text) + 1;
	uint16_t first = 1 + builder->registers;

	for (size_t at = 0; at < size; at += sizeof(int64_t)) {
		int64_t word = 0;

		memcpy(&word, text + at, MIN(size - at, sizeof(word)));
		ktrace_builder_constant(builder, word);
	}
	return first;
}

int ktrace_builder_finish(struct ktrace_builder *builder)
{
	KTRACE_EMIT(builder, END);
	if (builder->insns.count > KTRACE_MAX_INSNS || builder->labels.count > UINT16_MAX)
		return ktrace_fail(-E2BIG, "the program needs more than %d instructions",
				   KTRACE_MAX_INSNS);
	if (builder->registers >= KTRACE_REGISTERS)
		return ktrace_fail(-E2BIG, "the program needs more than %d registers",
				   KTRACE_REGISTERS - 1);

	ktrace_array_for_each(insn, &builder->insns) {
		if (insn->op != KTRACE_OP_JUMP && insn->op != KTRACE_OP_JUMP_MISSING)
			continue;
		if (insn->dst >= builder->labels.count || !builder->labels.items[insn->dst])
			return ktrace_fail(-EINVAL, "label %u was never placed", insn->dst);
		insn->dst = builder->labels.items[insn->dst] - 1;
	}
	return 0;
}

void ktrace_builder_free(struct ktrace_builder *builder)
{
	free(builder->insns.items);
	free(builder->labels.items);
	*builder = (struct ktrace_builder){};
}

int ktrace_builder_load(struct ktrace_builder *builder, struct ktrace_session *session)
{
	int result = ktrace_builder_finish(builder);

	if (!result)
		result =
			ktrace_program_load(session, builder->insns.items, builder->insns.count, 0);
	ktrace_builder_free(builder);
	return result;
}
