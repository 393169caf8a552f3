// SPDX-License-Identifier: GPL-2.0-only
/* libdw reads the tables, and gives each rule as an expression, which is worked out here. */
#include "symbols/cfi.h"

#include <dwarf.h>
#include <string.h>

#define DEEPEST 16
#define FRAME_POINTER (ktrace_arches[KTRACE_HOST].fp)
#define ADDRESS_MASK (ktrace_arches[KTRACE_HOST].address_mask)
#define ARM64_SIGNAL_REGISTERS 312 /* where they are in its struct rt_sigframe */
#define WORD sizeof(uint64_t)

struct machine {
	const struct ktrace_cursor *cursor;
	uint64_t cfa;
	uint64_t stack[DEEPEST];
	size_t depth;
};

static bool read_word(const struct ktrace_cursor *cursor, uint64_t address, uint64_t *word)
{
	struct ktrace_stack_run run;

	for (const uint8_t *at = cursor->runs; (size_t)(cursor->end - at) >= sizeof(run);
	     at += run.size) {
		memcpy(&run, at, sizeof(run));
		at += sizeof(run);
		if (run.size > (size_t)(cursor->end - at))
			break;
		if (run.size >= WORD && address - run.address <= run.size - WORD) {
			memcpy(word, at + (address - run.address), WORD);
			return true;
		}
	}
	return false;
}

static bool push(struct machine *machine, uint64_t value)
{
	if (machine->depth == DEEPEST)
		return false;
	machine->stack[machine->depth++] = value;
	return true;
}

static bool push_register(struct machine *machine, uint64_t index, uint64_t offset)
{
	return index < KTRACE_USER_REGISTERS &&
	       push(machine, machine->cursor->registers[index] + offset);
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

/* These are all that compilers, linkers and the usual assembly put in an unwind table. */
static bool execute(struct machine *machine, const Dwarf_Op *op)
{
	uint64_t *top;

	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return push(machine, machine->cfa);
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(machine, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(machine, op->number, op->number2);
	case DW_OP_regx:
		return push_register(machine, op->number, 0);
	default:
		break;
	}
	if (!machine->depth)
		return false;
	top = &machine->stack[machine->depth - 1];
	if (op->atom == DW_OP_deref)
		return read_word(machine->cursor, *top, top);
	if (op->atom == DW_OP_plus_uconst)
		return combine(DW_OP_plus, top, op->number);
	return op->atom == DW_OP_stack_value ||
	       (--machine->depth && combine(op->atom, top - 1, *top));
}

static bool evaluate(struct machine *machine, const Dwarf_Op *ops, size_t count, uint64_t *value)
{
	machine->depth = 0;
	for (size_t i = 0; i < count; i++)
		if (!execute(machine, &ops[i]))
			return false;
	if (machine->depth)
		*value = machine->stack[machine->depth - 1];
	return machine->depth;
}

static bool restore(struct machine *machine, Dwarf_Frame *frame, int index, uint64_t *value)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, index, room, &ops, &count) ||
	    !evaluate(machine, ops, count, value))
		return false;
	return ops[count - 1].atom == DW_OP_stack_value || ops[count - 1].atom == DW_OP_regx ||
	       read_word(machine->cursor, *value, value);
}

struct ktrace_rule ktrace_rule_at(const struct ktrace_image *image, uint64_t address)
{
	struct ktrace_rule rule = { ktrace_image_frame_at(image, address) };
	Dwarf_Op room[3], *ops;
	size_t count;

	if (!rule.frame)
		return rule;
	rule.link = dwarf_frame_info(rule.frame, NULL, NULL, &rule.is_signal);
	/* With no operations, a register is either undefined or, if there is no list, unchanged. */
	if (rule.link >= KTRACE_USER_REGISTERS ||
	    dwarf_frame_register(rule.frame, rule.link, room, &ops, &count) || (!count && ops))
		rule.link = -1;
	for (int i = 0; i < KTRACE_USER_REGISTERS; i++)
		if (!dwarf_frame_register(rule.frame, i, room, &ops, &count) && count)
			rule.saved |= 1ULL << i;
	return rule;
}

/*
 * The code that an arm64 signal handler returns to has no table. The kernel has
 * saved all registers above it, and two of them again as the frame's record.
 */
static bool leave_arm64_signal(struct ktrace_cursor *cursor)
{
	uint64_t saved[KTRACE_USER_REGISTERS], frame = cursor->registers[FRAME_POINTER], record[2];
	uint64_t context = cursor->registers[KTRACE_CURSOR_SP] + ARM64_SIGNAL_REGISTERS;

	for (size_t i = 0; i < ARRAY_SIZE(saved); i++)
		if (!read_word(cursor, context + i * WORD, &saved[i]))
			return false;
	if (frame < context + sizeof(saved) || saved[KTRACE_CURSOR_SP] < frame ||
	    !read_word(cursor, frame, &record[0]) || !read_word(cursor, frame + WORD, &record[1]) ||
	    memcmp(record, &saved[FRAME_POINTER], sizeof(record)) != 0)
		return false;
	memcpy(cursor->registers, saved, sizeof(saved));
	cursor->is_after_call = false;
	return true;
}

/* Code with no table is mostly made at run time, and such code keeps a frame pointer. */
static enum ktrace_step follow_frame_pointer(struct ktrace_cursor *cursor)
{
	uint64_t *registers = cursor->registers, frame = registers[FRAME_POINTER];

	if (frame < registers[KTRACE_CURSOR_SP] ||
	    !read_word(cursor, frame + WORD, &registers[KTRACE_CURSOR_IP]) ||
	    !read_word(cursor, frame, &registers[FRAME_POINTER]))
		return KTRACE_STEP_FAILED;
	registers[KTRACE_CURSOR_IP] &= ADDRESS_MASK;
	registers[KTRACE_CURSOR_SP] = frame + 2 * WORD;
	return KTRACE_STEP_TAKEN;
}

enum ktrace_step ktrace_cursor_step(struct ktrace_cursor *cursor, const struct ktrace_rule *rule)
{
	uint64_t callers[KTRACE_USER_REGISTERS];
	struct machine machine;
	Dwarf_Op *ops;
	size_t count;

	cursor->is_after_call = !rule->is_signal;
	if (!rule->frame && KTRACE_HOST == KTRACE_ARM64 && leave_arm64_signal(cursor))
		return KTRACE_STEP_TAKEN;
	if (!rule->frame)
		return follow_frame_pointer(cursor);
	if (rule->link < 0)
		return KTRACE_STEP_OUTERMOST;
	machine.cursor = cursor;
	machine.cfa = 0;
	if (dwarf_frame_cfa(rule->frame, &ops, &count) ||
	    !evaluate(&machine, ops, count, &machine.cfa))
		return KTRACE_STEP_FAILED;

	memcpy(callers, cursor->registers, sizeof(callers));
	callers[KTRACE_CURSOR_SP] = machine.cfa;
	for (uint64_t left = rule->saved; left; left &= left - 1)
		if (!restore(&machine, rule->frame, __builtin_ctzll(left),
			     &callers[__builtin_ctzll(left)]))
			return KTRACE_STEP_FAILED;
	callers[KTRACE_CURSOR_IP] = callers[rule->link] & ADDRESS_MASK;
	memcpy(cursor->registers, callers, sizeof(callers));
	return callers[KTRACE_CURSOR_IP] ? KTRACE_STEP_TAKEN : KTRACE_STEP_OUTERMOST;
}
