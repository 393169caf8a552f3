// SPDX-License-Identifier: GPL-2.0-only
#include "program/check.h"

#include <stdio.h>

#include "kmod/engine/engine.h"
#include "kmod/engine/opcodes.h"

const char *ktrace_program_check(const struct ktrace_builder *program,
				 const struct ktrace_map_create *shapes, uint32_t map_count,
				 uint32_t *rejected)
{
	struct ktrace_map *maps = ktrace_calloc(map_count, sizeof(*maps)), *list[KTRACE_MAX_MAPS];
	struct ktrace_program checked = {
		.insns = program->insns.items,
		.count = program->insns.count,
		.budget = KTRACE_MAX_BUDGET,
		.cost_before = ktrace_calloc(program->insns.count + 1, sizeof(u32)),
	};
	const char *reason;

	for (uint32_t i = 0; i < map_count; i++) {
		list[i] = &maps[i];
		maps[i].kind = shapes[i].kind;
		if (shapes[i].kind == KTRACE_MAP_TASK)
			maps[i].storage = KTRACE_STORAGE_TASK;
		else if (shapes[i].kind == KTRACE_MAP_SHARED || shapes[i].flags & KTRACE_MAP_COMMON)
			maps[i].storage = KTRACE_STORAGE_SHARED;
		maps[i].key_words = shapes[i].key_words;
		maps[i].value_words = shapes[i].value_words;
	}
	reason = ktrace_verify(&checked, list, map_count, rejected);
	free(checked.cost_before);
	free(maps);
	return reason;
}

#define SPELLING(name, handler, next, dst, a, b, imm, ...) \
	[KTRACE_OP_##name] = { #name, #dst, #a, #b, #imm },

static const struct spelling {
	char name[16], dst[8], a[8], b[8], imm[12];
} spellings[KTRACE_OPS] = { KTRACE_OPCODES(SPELLING) };

void ktrace_insn_spell(const struct ktrace_insn *insn, char text[KTRACE_SPELT_INSN_BYTES])
{
	const struct spelling *spelling = &spellings[insn->op];
	bool is_small = insn->imm > -(1 << 20) && insn->imm < 1 << 20;

	text += sprintf(text, "%-12s", spelling->name);
	if (strcmp(spelling->dst, "NONE") != 0)
		text += sprintf(text, strcmp(spelling->dst, "TARGET") ? " r%u" : " to %u",
				insn->dst);
	if (strcmp(spelling->a, "NONE") != 0)
		text += sprintf(text, " r%u", insn->a);
	if (strcmp(spelling->b, "NONE") != 0)
		text += sprintf(text, " r%u", insn->b);
	if (strcmp(spelling->imm, "ZERO") != 0)
		text += sprintf(text, is_small ? " %lld" : " %#llx", insn->imm);
	if (insn->mode)
		sprintf(text, " mode %#x", insn->mode);
}
