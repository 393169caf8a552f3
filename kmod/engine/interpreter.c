// SPDX-License-Identifier: GPL-2.0-only
/*
 * A module cannot allocate executable memory, and an indirect branch is costly
 * under retpolines. So dispatch is a switch, which the kernel's flags turn into
 * a tree of compares. Each instruction first tries the one that most often
 * follows it, and what is frequent is inline.
 */
#include "kmod/engine/aggregate.h"
#include "kmod/engine/engine.h"
#include "kmod/engine/opcodes.h"

#define GO_ON (-1)

/* Each handler returns GO_ON, or an enum ktrace_outcome. */
struct run {
	struct ktrace_machine *machine;
	const struct ktrace_program *program;
	const struct ktrace_insn *insn;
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

static noinline void count_fault(const struct ktrace_machine *machine,
				 const struct ktrace_program *program,
				 const struct ktrace_insn *insn)
{
	local_inc(ktrace_program_faults_on(program, machine->cpu) + (insn - program->insns));
}

static __always_inline int fault(const struct run *run, int outcome)
{
	count_fault(run->machine, run->program, run->insn);
	return outcome;
}

static __always_inline int fetched(struct run *run, bool found)
{
	run->machine->missing = !found;
	return GO_ON;
}

static __always_inline int was_read(struct run *run, bool found)
{
	fetched(run, found);
	return likely(found) ? GO_ON : fault(run, GO_ON);
}

static __always_inline bool holds(const struct run *run)
{
	u64 left = *a(run), right = b_value(run);
	unsigned int mode = run->insn->mode;

	if (left == right)
		return mode & KTRACE_EQUAL;
	if (mode & KTRACE_SIGNED ? (s64)left < (s64)right : left < right)
		return mode & KTRACE_LESS;
	return mode & KTRACE_GREATER;
}

/* The dispatch moves on by one afterwards. */
static __always_inline int go_to_target(struct run *run)
{
	run->insn = run->program->insns + run->insn->dst - 1;
	return GO_ON;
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
	const struct ktrace_insn *insn = run->insn;
	const u32 *cost_before;

	if (!holds(run))
		return GO_ON;
	if (likely(program->insns + insn->dst > insn))
		return go_to_target(run);
	cost_before = program->cost_before;
	run->machine->spent += cost_before[insn - program->insns + 1] - cost_before[insn->dst];
	if (run->machine->spent <= program->budget - cost_before[program->count])
		return go_to_target(run);
	if (!(insn->mode & KTRACE_FATAL))
		return fault(run, KTRACE_OUTCOME_ABORT);
	ktrace_host_stop(run->machine->hit);
	return fault(run, KTRACE_OUTCOME_END);
}

HANDLER(jump_missing)
{
	return run->machine->missing ? go_to_target(run) : GO_ON;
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

HANDLER(swap)
{
	return yield_value(run, swab64(*a(run)) >> (64 - (8 << run->insn->mode)));
}

HANDLER(log2)
{
	if (unlikely((s64)*a(run) < 0) && run->insn->mode)
		return yield_value(run, -1);
	return yield_value(run, fls64(*a(run)));
}

HANDLER(copy)
{
	if (dst(run) < a(run) || dst(run) >= a(run) + run->insn->imm)
		ktrace_words_copy(dst(run), a(run), run->insn->imm);
	else
		memmove(dst(run), a(run), run->insn->imm * sizeof(u64));
	return GO_ON;
}

HANDLER(arg)
{
	return was_read(run, ktrace_host_arg(run->machine->hit, run->insn->imm, dst(run)));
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

static noinline bool load_slowly(u64 address, unsigned int mode, u64 *to)
{
	u64 value = 0;
	bool found = ktrace_host_read(&value, address, 1 << (mode & KTRACE_SIZE_MASK), mode);

	*to = found ? extend(value, mode) : 0;
	return found;
}

HANDLER(load)
{
	u64 address = b_value(run);

	return was_read(run, likely(ktrace_host_peek(address, run->insn->mode, dst(run))) ||
			     load_slowly(address, run->insn->mode, dst(run)));
}

/* All ones in the bytes of @word before its first NUL. */
static __always_inline u64 before_nul(u64 word)
{
	u64 nuls = (word - 0x0101010101010101) & ~word & 0x8080808080808080;

	return nuls ? ((nuls - 1) & ~nuls) >> 7 : ~0ULL;
}

/* Returns how many words it filled, or zero if only ktrace_fetch() can tell. */
static __always_inline u32 peek_words(u64 *to, u64 address, u32 size, unsigned int mode)
{
	u32 count = 0;

	for (u32 done = 0; done < size; done += sizeof(u64)) {
		u64 word, mask;

		if (!ktrace_host_peek(address + done, KTRACE_SIZE_MASK | (mode & KTRACE_USER), &word))
			return 0;
		mask = mode & KTRACE_STRING ? before_nul(word) : ~0ULL;
		if (size - done < sizeof(u64))
			mask &= (1ULL << 8 * (size - done)) - 1;
		to[count++] = word & mask;
		if (~mask)
			break;
	}
	return count;
}

static noinline bool read_bytes(u64 *to, u32 words, u64 address, u32 size, unsigned int mode)
{
	u32 kept = peek_words(to, address, size, mode);
	struct ktrace_field field = {};

	if (!kept && size) {
		field = ktrace_fetch(to, address, size, mode);
		if (field.flags & KTRACE_FIELD_MISSING)
			field.size = 0;
		memset((char *)to + field.size, 0, -field.size % sizeof(u64));
		kept = DIV_ROUND_UP(field.size, sizeof(u64));
	}
	ktrace_words_clear(to + kept, words - kept);
	return !(field.flags & KTRACE_FIELD_MISSING);
}

HANDLER(read)
{
	u64 room = run->insn->imm, mode = run->insn->mode;

	return was_read(run, read_bytes(dst(run), DIV_ROUND_UP(room, sizeof(u64)), *a(run),
					mode & KTRACE_BOUNDED ? min(*b(run), room) : room, mode));
}

HANDLER(path)
{
	u32 size = run->insn->imm;
	long length = ktrace_host_path(*a(run), (char *)dst(run), size);
	u32 kept = length < 0 ? 0 : length;

	memset((char *)dst(run) + kept, 0, round_up(size, sizeof(u64)) - kept);
	return was_read(run, length >= 0);
}

static noinline bool strings_differ(const u64 *one, const u64 *other, u32 size)
{
	for (; size >= sizeof(u64) && *one == *other; size -= sizeof(u64), one++, other++)
		if (~before_nul(*one))
			return false;
	if (!size)
		return false;
	/* The first NUL is compared too. */
	return (*one ^ *other) & (before_nul(*one) << 8 | 0xff) &
	       (size < sizeof(u64) ? (1ULL << 8 * size) - 1 : ~0ULL);
}

HANDLER(differ)
{
	return yield_value(run, strings_differ(a(run), b(run), run->insn->imm));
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

HANDLER(user_stack)
{
	struct ktrace_draft *draft = &run->machine->draft;
	struct ktrace_field *field = (struct ktrace_field *)&draft->words[draft->used + 1];

	if (draft->room - draft->used < 2)
		return fetched(run, false);
	draft->words[draft->used] = 0;
	*field = ktrace_host_user_stack(field + 1, (draft->room - draft->used - 2) * sizeof(u64));
	field->flags |= KTRACE_FIELD_STACK;
	draft->used += 2 + field->size / sizeof(u64);
	return fetched(run, true);
}

static __always_inline struct ktrace_map *map_of(const struct run *run)
{
	return run->machine->maps[run->insn->imm];
}

/* Returns whether the key was there, or is now. */
static noinline bool apply_to_map(struct ktrace_machine *machine,
				  const struct ktrace_program *program,
				  const struct ktrace_insn *insn)
{
	struct ktrace_map *map = machine->maps[insn->imm];
	u64 *in = &machine->registers[insn->b], *out = &machine->registers[insn->dst];
	int error = 0;

	if (map->storage == KTRACE_STORAGE_SHARED) {
		error = ktrace_shared_apply(map, insn->op, &machine->registers[insn->a], in, out);
	} else {
		u64 *words = ktrace_host_task_words(machine->hit);

		if (words)
			ktrace_value_apply(insn->op, words + map->first_word, map->value_words, in, out);
		else
			error = -ENOSPC;
	}
	if (error && insn->dst)
		ktrace_words_clear(out, insn->op == KTRACE_OP_GET ? map->value_words : 1);
	if (error && error != -ENOENT)
		count_fault(machine, program, insn);
	return !error;
}

/* One word in the task, such as the time at which something began, takes no call. */
static __always_inline bool use_map(struct run *run, const enum ktrace_op op)
{
	const struct ktrace_map *map = map_of(run);
	u64 *words;

	if (map->is_task_word) {
		words = ktrace_host_task_words(run->machine->hit);
		if (likely(words)) {
			ktrace_value_apply(op, words + map->first_word, 1, b(run), dst(run));
			return true;
		}
	}
	return apply_to_map(run->machine, run->program, run->insn);
}

HANDLER(tally)
{
	if (likely(ktrace_host_tally(run->machine->hit, map_of(run), run->insn->mode)))
		return GO_ON;
	return fault(run, GO_ON);
}

HANDLER(aggregate)
{
	struct ktrace_map *map = map_of(run);
	struct ktrace_table **tables = ktrace_aggregate_tables(map);

	if (unlikely(!tables))
		apply_to_map(run->machine, run->program, run->insn);
	else if (unlikely(!ktrace_aggregate_update(map, tables[run->machine->cpu], a(run), *b(run))))
		return fault(run, GO_ON);
	return GO_ON;
}

HANDLER(get)
{
	return fetched(run, use_map(run, KTRACE_OP_GET));
}

HANDLER(set)
{
	use_map(run, KTRACE_OP_SET);
	return GO_ON;
}

HANDLER(increase)
{
	use_map(run, KTRACE_OP_INCREASE);
	return GO_ON;
}

HANDLER(delete)
{
	use_map(run, KTRACE_OP_DELETE);
	return GO_ON;
}

HANDLER(intern)
{
	apply_to_map(run->machine, run->program, run->insn);
	return GO_ON;
}

HANDLER(length)
{
	return yield_value(run, atomic64_read(&map_of(run)->length));
}

/* Second guesses, for the clause that ends a measurement of time. */
#define IS_PAIR(last, first, second) \
	((last) == KTRACE_OP_##first && run.insn->op == KTRACE_OP_##second)

#define STEP(name, handler, next, ...)                            \
	case KTRACE_OP_##name: {                                  \
do_##name: __maybe_unused;                                        \
		outcome = op_##handler(&run);                     \
		if (outcome != GO_ON)                             \
			return outcome;                           \
		if ((++run.insn)->op == KTRACE_OP_##next)         \
			goto do_##next;                           \
		if (IS_PAIR(KTRACE_OP_##name, CONTEXT, SUB))      \
			goto do_SUB;                              \
		if (IS_PAIR(KTRACE_OP_##name, AGGREGATE, DELETE)) \
			goto do_DELETE;                           \
		break;                                            \
	}

enum ktrace_outcome ktrace_interpret(struct ktrace_machine *machine,
				     const struct ktrace_program *program)
{
	struct run run = { .machine = machine, .program = program, .insn = program->insns };
	int outcome;

	machine->spent = 0;
	machine->missing = false;
	/* Most programs open with one of these. */
	if (run.insn->op == KTRACE_OP_COMM)
		goto do_COMM;
	if (run.insn->op == KTRACE_OP_CONTEXT)
		goto do_CONTEXT;
	if (run.insn->op == KTRACE_OP_GET)
		goto do_GET;
	for (;;) {
		switch (run.insn->op) {
			KTRACE_OPCODES(STEP);
		default:
			return KTRACE_OUTCOME_ABORT;
		}
	}
}
