// SPDX-License-Identifier: GPL-2.0-only
/*
 * A module cannot allocate executable memory, and an indirect branch is costly
 * under retpolines. So dispatch is a switch, which the kernel's flags turn into
 * a tree of compares, and the instructions are coarse.
 */
#include "kmod/engine/engine.h"
#include "kmod/engine/opcodes.h"

#define GO_ON (-1)

/* Each handler returns GO_ON, or an enum ktrace_outcome. */
struct run {
	struct ktrace_machine *machine;
	const struct ktrace_program *program;
	const struct ktrace_insn *insn, *next;
	u32 spent; /* on loops */
	bool missing;
};

static __always_inline u64 *dst(const struct run *run)
{
	return &run->machine->registers[run->insn->dst];
}

static __always_inline u64 *a(const struct run *run)
{
	return &run->machine->registers[run->insn->a];
}

static __always_inline u64 *b(const struct run *run)
{
	return &run->machine->registers[run->insn->b];
}

static __always_inline u64 b_value(const struct run *run)
{
	return *b(run) + run->insn->imm;
}

static __always_inline int yield_value(const struct run *run, u64 value)
{
	*dst(run) = value;
	return GO_ON;
}

static noinline void count_fault(const struct ktrace_program *program,
				 const struct ktrace_insn *insn)
{
	local_inc(raw_cpu_ptr(program->faults) + (insn - program->insns));
}

static __always_inline int fault(const struct run *run, int outcome)
{
	count_fault(run->program, run->insn);
	return outcome;
}

static __always_inline int fetched(struct run *run, bool found)
{
	run->missing = !found;
	return GO_ON;
}

static __always_inline int was_read(struct run *run, bool found)
{
	fetched(run, found);
	return likely(found) ? GO_ON : fault(run, GO_ON);
}

static __always_inline bool holds(const struct run *run)
{
	u64 bias = run->insn->mode & KTRACE_SIGNED ? 1ULL << 63 : 0;
	u64 left = *a(run) ^ bias, right = b_value(run) ^ bias;

	return run->insn->mode &
	       (left < right ? KTRACE_LESS : left == right ? KTRACE_EQUAL : KTRACE_GREATER);
}

static __always_inline u64 extend(u64 value, unsigned int mode)
{
	unsigned int spare = 64 - (8 << (mode & KTRACE_SIZE_MASK));

	value <<= spare;
	return mode & KTRACE_SIGNED ? (u64)((s64)value >> spare) : value >> spare;
}

#define HANDLER(name) static __always_inline int op_##name(struct run *run)

HANDLER(end)
{
	return KTRACE_OUTCOME_END;
}

HANDLER(record)
{
	return KTRACE_OUTCOME_RECORD;
}

HANDLER(drop)
{
	return KTRACE_OUTCOME_DROP;
}

HANDLER(stop)
{
	ktrace_host_stop(run->machine->hit);
	return GO_ON;
}

HANDLER(jump)
{
	const struct ktrace_program *program = run->program;
	const u32 *cost_before = program->cost_before;

	if (!holds(run))
		return GO_ON;
	run->next = &program->insns[run->insn->dst];
	if (run->next > run->insn)
		return GO_ON;
	run->spent += cost_before[run->insn - program->insns + 1] - cost_before[run->insn->dst];
	if (run->spent > program->budget - cost_before[program->count])
		return fault(run, KTRACE_OUTCOME_ABORT);
	return GO_ON;
}

HANDLER(jump_missing)
{
	if (run->missing)
		run->next = &run->program->insns[run->insn->dst];
	return GO_ON;
}

HANDLER(compare)
{
	return yield_value(run, holds(run));
}

HANDLER(add)
{
	return yield_value(run, *a(run) + b_value(run));
}

HANDLER(sub)
{
	return yield_value(run, *a(run) - b_value(run));
}

HANDLER(mul)
{
	return yield_value(run, *a(run) * b_value(run));
}

/* By magnitudes, since the CPU traps on the most negative number over -1. */
HANDLER(divide)
{
	bool is_signed = run->insn->mode & KTRACE_SIGNED;
	u64 left = *a(run), right = b_value(run), result;
	bool left_negative = is_signed && (s64)left < 0;
	bool right_negative = is_signed && (s64)right < 0;

	if (!right)
		return fault(run, yield_value(run, 0));
	left = left_negative ? -left : left;
	right = right_negative ? -right : right;
	if (run->insn->op == KTRACE_OP_MOD) {
		result = left % right;
		return yield_value(run, left_negative ? -result : result);
	}
	result = left / right;
	return yield_value(run, left_negative != right_negative ? -result : result);
}

HANDLER(shr)
{
	unsigned int bits = b_value(run) & 63;

	return yield_value(run, run->insn->mode ? (u64)((s64)*a(run) >> bits) : *a(run) >> bits);
}

HANDLER(shl)
{
	return yield_value(run, *a(run) << (b_value(run) & 63));
}

HANDLER(and)
{
	return yield_value(run, *a(run) & b_value(run));
}

HANDLER(or)
{
	return yield_value(run, *a(run) | b_value(run));
}

HANDLER(xor)
{
	return yield_value(run, *a(run) ^ b_value(run));
}

HANDLER(extend)
{
	return yield_value(run, extend(*a(run), run->insn->mode));
}

HANDLER(log2)
{
	return yield_value(run, fls64(*a(run)));
}

HANDLER(copy)
{
	memmove(dst(run), a(run), run->insn->imm * sizeof(u64));
	return GO_ON;
}

HANDLER(arg)
{
	return fetched(run, ktrace_host_arg(run->machine->hit, run->insn->imm, dst(run)));
}

HANDLER(context)
{
	return fetched(run, ktrace_host_context(run->machine->hit, run->insn->mode, dst(run)));
}

HANDLER(register)
{
	return fetched(run, ktrace_host_register(run->machine->hit, run->insn->imm, dst(run)));
}

HANDLER(comm)
{
	ktrace_host_comm(run->machine->hit, dst(run));
	return fetched(run, true);
}

HANDLER(stack)
{
	unsigned int count = ktrace_host_stack(run->machine->hit, dst(run), run->insn->imm);

	memset(dst(run) + count, 0, (run->insn->imm - count) * sizeof(u64));
	return fetched(run, count);
}

HANDLER(load)
{
	unsigned int mode = run->insn->mode;
	u64 value = 0;
	bool found = ktrace_host_read(&value, b_value(run), 1 << (mode & KTRACE_SIZE_MASK), mode);

	*dst(run) = found ? extend(value, mode) : 0;
	return was_read(run, found);
}

HANDLER(read)
{
	u32 size = run->insn->imm;
	struct ktrace_field field = ktrace_fetch(dst(run), *a(run), size, run->insn->mode);
	bool found = !(field.flags & KTRACE_FIELD_MISSING);
	u32 kept = found ? field.size : 0;

	memset((char *)dst(run) + kept, 0, round_up(size, sizeof(u64)) - kept);
	return was_read(run, found);
}

HANDLER(differ)
{
	return yield_value(run, strncmp((char *)a(run), (char *)b(run), run->insn->imm) != 0);
}

HANDLER(put)
{
	struct ktrace_draft *draft = &run->machine->draft;
	u32 count = run->insn->imm;

	if (unlikely(count > draft->room - draft->used))
		return fault(run, KTRACE_OUTCOME_ABORT);
	ktrace_words_copy(draft->words + draft->used, a(run), count);
	draft->used += count;
	return GO_ON;
}

HANDLER(capture)
{
	const struct ktrace_field *field;

	if (run->insn->mode & KTRACE_TAGGED) {
		field = ktrace_draft_capture_tagged(&run->machine->draft, *a(run), b_value(run),
						    run->insn->mode);
		return fetched(run, field && !(field->flags & KTRACE_FIELD_MISSING));
	}
	field = ktrace_draft_capture(&run->machine->draft, *a(run), b_value(run), run->insn->mode);
	if (unlikely(!field))
		return fault(run, KTRACE_OUTCOME_ABORT);
	return was_read(run, !(field->flags & KTRACE_FIELD_MISSING));
}

HANDLER(file)
{
	const struct ktrace_file *file;

	file = ktrace_draft_describe(&run->machine->draft, run->machine->hit, *a(run),
				     run->insn->mode);
	*dst(run) = file ? file->family : 0;
	return fetched(run, file);
}

HANDLER(aggregate)
{
	struct ktrace_machine *machine = run->machine;

	if (ktrace_aggregate_update(machine->maps[run->insn->imm], machine->cpu, a(run), *b(run)))
		return GO_ON;
	return fault(run, GO_ON);
}

static noinline int apply_to_map(struct ktrace_machine *machine, const struct ktrace_insn *insn)
{
	struct ktrace_map *map = machine->maps[insn->imm];
	u64 *in = &machine->registers[insn->b], *out = &machine->registers[insn->dst];
	int error = 0;

	if (map->kind == KTRACE_MAP_SHARED) {
		error = ktrace_shared_apply(map, insn->op, &machine->registers[insn->a], in, out);
	} else {
		u64 *words = ktrace_host_task_words(machine->hit);

		if (words)
			ktrace_value_apply(map, insn->op, words + map->first_word, in, out);
		else
			error = -ENOSPC;
	}
	if (error && insn->dst)
		memset(out, 0, (insn->op == KTRACE_OP_GET ? map->value_words : 1) * sizeof(u64));
	return error;
}

HANDLER(map)
{
	int error = apply_to_map(run->machine, run->insn);

	if (run->insn->op == KTRACE_OP_GET)
		fetched(run, !error);
	return error && error != -ENOENT ? fault(run, GO_ON) : GO_ON;
}

#define DISPATCH(name, handler, ...) case KTRACE_OP_##name: { return op_##handler(run); }

static __always_inline int step(struct run *run)
{
	run->insn = run->next++;
	switch (run->insn->op) {
		KTRACE_OPCODES(DISPATCH);
	}
	return KTRACE_OUTCOME_ABORT;
}

enum ktrace_outcome ktrace_interpret(struct ktrace_machine *machine,
				     const struct ktrace_program *program)
{
	struct run run = { .machine = machine, .program = program, .next = program->insns };
	int outcome;

	do {
		outcome = step(&run);
	} while (outcome == GO_ON);
	return outcome;
}
