// SPDX-License-Identifier: GPL-2.0-only
#include "kmod/engine/engine.h"
#include "kmod/engine/opcodes.h"

enum operand { R_NONE, R_ONE, R_TWO, R_COUNT, R_BYTES, R_KEY, R_VALUE, R_TARGET };
enum immediate { I_ZERO, I_ANY, I_COUNT, I_BYTES, I_ARG, I_AGGREGATE, I_TALLY, I_STORE, I_SHARED };

struct rule {
	u8 dst, a, b, imm;
	u8 modes;
	u16 cost;
};

#define RULE(name, handler, next, dst, a, b, imm, modes, cost) \
	[KTRACE_OP_##name] = { R_##dst, R_##a, R_##b, I_##imm, modes, cost },

static const struct rule rules[KTRACE_OPS] = { KTRACE_OPCODES(RULE) };

struct check {
	const struct ktrace_insn *insn;
	const struct ktrace_map *map;
	u32 cost;
};

static bool is_fitting(const struct ktrace_map *map, enum immediate wanted)
{
	if (wanted == I_TALLY)
		return map->storage == KTRACE_STORAGE_PER_CPU && map->key_words == 2;
	if (wanted == I_AGGREGATE)
		return ktrace_map_is_aggregate(map);
	return map->storage == KTRACE_STORAGE_SHARED ||
	       (map->storage == KTRACE_STORAGE_TASK && wanted == I_STORE);
}

static const char *check_map(struct check *check, enum immediate wanted,
			     struct ktrace_map *const *maps, u32 map_count)
{
	u64 id = check->insn->imm;

	if (id >= map_count)
		return "no such map";
	check->map = maps[array_index_nospec(id, map_count)];
	return is_fitting(check->map, wanted) ? NULL : "the wrong kind of map";
}

static const char *check_immediate(struct check *check, enum immediate wanted,
				   struct ktrace_map *const *maps, u32 map_count)
{
	u64 imm = check->insn->imm;

	switch (wanted) {
	case I_ANY:
		return NULL;
	case I_ZERO:
		return imm ? "an unused field is not zero" : NULL;
	case I_COUNT:
		return imm && imm <= KTRACE_REGISTERS ? NULL : "a count is out of range";
	case I_BYTES:
		return imm && imm <= KTRACE_REGISTERS * sizeof(u64) ? NULL : "a size is out of range";
	case I_ARG:
		return imm < KTRACE_MAX_ARGS ? NULL : "an argument is out of range";
	default:
		return check_map(check, wanted, maps, map_count);
	}
}

static u32 run_length(const struct check *check, enum operand operand)
{
	if (check->map && (operand == R_KEY || operand == R_VALUE))
		return operand == R_KEY ? check->map->key_words : check->map->value_words;
	if (operand == R_COUNT)
		return check->insn->imm;
	if (operand == R_BYTES)
		return DIV_ROUND_UP(check->insn->imm, sizeof(u64));
	return operand == R_TWO ? 2 : 1;
}

static const char *check_registers(struct check *check, enum operand operand, u32 first)
{
	u32 length = run_length(check, operand);

	if (operand == R_NONE)
		return first ? "an unused field is not zero" : NULL;
	if (first >= KTRACE_REGISTERS || length > KTRACE_REGISTERS - first)
		return "a register is out of range";
	check->cost += length / 2;
	return NULL;
}

static const char *check_destination(struct check *check, enum operand operand, u32 at, u32 count)
{
	const struct ktrace_insn *insn = check->insn;

	if (operand != R_TARGET)
		return operand != R_NONE && !insn->dst ? "r0 cannot be written" :
							 check_registers(check, operand, insn->dst);
	if (insn->dst >= count)
		return "the jump leaves the program";
	if (insn->op == KTRACE_OP_JUMP_MISSING && insn->dst <= at)
		return "this jump can only go forward";
	return NULL;
}

static bool falls_through(const struct ktrace_insn *insn)
{
	if (insn->op == KTRACE_OP_JUMP)
		return (insn->mode & KTRACE_ALWAYS) != KTRACE_ALWAYS;
	return insn->op > KTRACE_OP_DROP;
}

static const char *check_insn(struct check *check, u32 at, u32 count,
			      struct ktrace_map *const *maps, u32 map_count)
{
	const struct ktrace_insn *insn = check->insn;
	const struct rule *rule;

	if (insn->op >= KTRACE_OPS)
		return "unknown operation";
	rule = &rules[array_index_nospec(insn->op, KTRACE_OPS)];
	if (insn->mode & ~rule->modes ||
	    (insn->op == KTRACE_OP_CONTEXT && insn->mode >= KTRACE_CONTEXTS))
		return "unknown mode";
	if (at == count - 1 && falls_through(insn))
		return "the program runs off its end";
	check->cost = rule->cost;
	return check_immediate(check, rule->imm, maps, map_count) ?:
	       check_destination(check, rule->dst, at, count) ?:
	       check_registers(check, rule->a, insn->a) ?:
	       check_registers(check, rule->b, insn->b);
}

const char *ktrace_verify(struct ktrace_program *program, struct ktrace_map *const *maps,
			  u32 map_count, u32 *rejected)
{
	program->cost_before[0] = 0;
	program->reads_args = false;
	program->may_record = false;
	for (u32 at = 0; at < program->count; at++) {
		struct check check = { .insn = &program->insns[at] };
		const char *reason = check_insn(&check, at, program->count, maps, map_count);

		program->cost_before[at + 1] = program->cost_before[at] + check.cost;
		if (!reason && program->cost_before[at + 1] > program->budget)
			reason = "the program costs more than its budget";
		if (reason) {
			*rejected = at;
			return reason;
		}
		program->reads_args |= check.insn->op == KTRACE_OP_ARG;
		program->may_record |= check.insn->op == KTRACE_OP_RECORD;
	}
	return NULL;
}
