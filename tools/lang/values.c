// SPDX-License-Identifier: GPL-2.0-only
/* The instructions that make values. */
#include <sys/param.h>

#include "lang/generate.h"

struct ktrace_operand ktrace_emit_operand(struct ktrace_generator *generator,
					  const struct ktrace_term *term)
{
	if (term->kind == TERM_NUMBER)
		return (struct ktrace_operand){ 0, term->number };
	if (term->kind == TERM_BINARY && term->op == KTRACE_OP_ADD && term->b->kind == TERM_NUMBER)
		return (struct ktrace_operand){ ktrace_emit_value(generator, term->a),
						term->b->number };
	return (struct ktrace_operand){ ktrace_emit_value(generator, term) };
}

/* Whether a slice is whole registers of what it is cut from, just as they are. */
static bool is_aligned(const struct ktrace_term *slice)
{
	uint32_t size = ktrace_is_number(slice->type) ? 1U << (slice->mode & KTRACE_SIZE_MASK)
						      : slice->type->size;

	return !(slice->number % KTRACE_WORD) &&
	       (!(size % KTRACE_WORD) || slice->a->type->kind == KTRACE_DATA_TUPLE);
}

uint16_t ktrace_emit_value(struct ktrace_generator *generator, const struct ktrace_term *term)
{
	uint32_t words = ktrace_words(term->type);
	uint16_t to;

	if (term->kind == TERM_NUMBER && !term->number)
		return 0;
	if (ktrace_is_known(generator, term))
		return generator->known_register;
	if (term->kind == TERM_LOCAL)
		return term->local->first_register;
	if (term->kind == TERM_PAD && term->a && ktrace_words(term->a->type) == words)
		return ktrace_emit_value(generator, term->a);
	if (term->kind == TERM_PACK && term->count == 1 &&
	    ktrace_words(term->items[0]->type) == words)
		return ktrace_emit_value(generator, term->items[0]);
	if (term->kind == TERM_SLICE && is_aligned(term))
		return ktrace_emit_value(generator, term->a) + term->number / KTRACE_WORD;
	to = ktrace_take_registers(generator, words);
	ktrace_emit_into(generator, term, to);
	return to;
}

static void emit_bytes(struct ktrace_generator *generator, const struct ktrace_term *term,
		       uint16_t to)
{
	for (uint32_t at = 0; at < term->type->size; at += KTRACE_WORD) {
		int64_t word = 0;

		memcpy(&word, term->bytes + at, MIN(term->type->size - at, KTRACE_WORD));
		KTRACE_OP(generator, ADD, .dst = to++, .imm = word);
	}
}

static void emit_binary(struct ktrace_generator *generator, const struct ktrace_term *term,
			uint8_t op, uint16_t to)
{
	uint16_t a = ktrace_emit_value(generator, term->a);
	struct ktrace_operand b = ktrace_emit_operand(generator, term->b);

	ktrace_emit(generator, (struct ktrace_insn){ op, term->mode, to, a, b.reg, b.imm });
}

static void emit_truth(struct ktrace_generator *generator, const struct ktrace_term *term,
		       uint16_t to)
{
	struct ktrace_term yes = { TERM_NUMBER, &ktrace_literal, term->span, .number = 1 };
	struct ktrace_term no = { TERM_NUMBER, &ktrace_literal, term->span }, test = *term;

	ktrace_emit_choice(generator, &(struct ktrace_term){ .a = &test, .b = &yes, .c = &no }, to);
}

void ktrace_emit_length(struct ktrace_generator *generator, const struct ktrace_term *term,
			uint16_t to, uint32_t most)
{
	uint16_t fits = ktrace_new_label(generator);

	ktrace_emit_into(generator, term, to);
	KTRACE_OP(generator, JUMP, .mode = KTRACE_LESS | KTRACE_EQUAL, .dst = fits, .a = to,
		  .imm = most);
	/* A negative one is an error that was returned, and nothing was transferred. */
	KTRACE_OP(generator, COMPARE, .mode = KTRACE_GREATER | KTRACE_SIGNED, .dst = to, .a = to);
	KTRACE_OP(generator, MUL, .dst = to, .a = to, .imm = most);
	ktrace_builder_place(generator->builder, fits);
}

static void emit_memory(struct ktrace_generator *generator, const struct ktrace_term *term,
			uint16_t to)
{
	bool is_buffer = term->type->kind == KTRACE_DATA_BUFFER;
	struct ktrace_insn read = { KTRACE_OP_READ, .dst = to + is_buffer };
	struct ktrace_operand address;

	if (ktrace_is_number(term->type)) {
		address = ktrace_emit_operand(generator, term->a);
		KTRACE_OP(generator, LOAD, .mode = term->mode, .dst = to, .b = address.reg,
			  .imm = address.imm);
		return;
	}
	read.mode = (term->type->kind == KTRACE_DATA_STRING ? KTRACE_STRING : 0) |
		    (term->b ? KTRACE_BOUNDED : 0);
	read.imm = term->type->size - (is_buffer ? KTRACE_WORD : 0);
	read.a = ktrace_emit_value(generator, term->a);
	if (term->b) {
		read.b = ktrace_take_registers(generator, 1);
		ktrace_emit_length(generator, term->b, read.b, read.imm);
	}
	ktrace_emit(generator, read);
	if (is_buffer)
		KTRACE_OP(generator, ADD, .dst = to, .a = read.b, .imm = term->b ? 0 : read.imm);
}

static void emit_slice(struct ktrace_generator *generator, const struct ktrace_term *term,
		       uint16_t to)
{
	bool is_number = ktrace_is_number(term->type);
	uint32_t size = is_number ? 1U << (term->mode & KTRACE_SIZE_MASK) : term->type->size;
	uint32_t skipped = term->number % KTRACE_WORD, tail = size % KTRACE_WORD;
	uint16_t from = ktrace_emit_value(generator, term->a) + term->number / KTRACE_WORD;
	uint16_t high = ktrace_take_registers(generator, 1), last = from;

	if (is_aligned(term)) {
		ktrace_emit_copy(generator, to, from, ktrace_words(term->type));
		return;
	}
	for (uint32_t at = 0; at < size; at += KTRACE_WORD, from++) {
		bool straddles = skipped && skipped + size - at > KTRACE_WORD;

		last = to + at / KTRACE_WORD;
		if (straddles)
			KTRACE_OP(generator, SHL, .dst = high, .a = from + 1,
				  .imm = 64 - 8 * skipped);
		KTRACE_OP(generator, SHR, .dst = last, .a = from, .imm = 8 * skipped);
		if (straddles)
			KTRACE_OP(generator, OR, .dst = last, .a = last, .b = high);
	}
	if (tail && is_number)
		KTRACE_OP(generator, EXTEND, .mode = term->mode, .dst = last, .a = last);
	else if (tail)
		KTRACE_OP(generator, AND, .dst = last, .a = last, .imm = (1ULL << 8 * tail) - 1);
}

static void emit_parts(struct ktrace_generator *generator, const struct ktrace_datatype *whole,
		       struct ktrace_term *const *parts, size_t count, uint16_t to)
{
	uint32_t done = 0;

	for (size_t i = 0; i < count; i++) {
		if (parts[i]->type->size)
			ktrace_emit_into(generator, parts[i], to + done);
		done += ktrace_words(parts[i]->type);
	}
	ktrace_emit_zeroes(generator, to + done, ktrace_words(whole) - done);
}

/* Most stacks are shallow, and their table is then a quarter of the size and the work. */
static void emit_kernel_stack(struct ktrace_generator *generator, const struct ktrace_term *term,
			      uint16_t to)
{
	uint32_t count = term->type->count;
	bool may_be_deep = count > KTRACE_SHALLOW_FRAMES;
	uint32_t room = may_be_deep ? KTRACE_MAX_FRAMES : KTRACE_SHALLOW_FRAMES;
	uint16_t frames = ktrace_take_registers(generator, room);
	uint16_t deep = ktrace_new_label(generator), end = ktrace_new_label(generator);

	KTRACE_OP(generator, STACK, .dst = frames, .imm = count);
	ktrace_emit_zeroes(generator, frames + count, room - count);
	if (may_be_deep)
		KTRACE_OP(generator, JUMP, .mode = KTRACE_GREATER, .dst = deep,
			  .a = frames + KTRACE_SHALLOW_FRAMES);
	KTRACE_OP(generator, INTERN, .dst = to, .a = frames,
		  .imm = ktrace_map_helper(generator->script, KTRACE_HELPER_STACKS, term->span)
				 ->shape.map);
	if (!may_be_deep)
		return;
	KTRACE_OP(generator, JUMP, .mode = KTRACE_ALWAYS, .dst = end);
	ktrace_builder_place(generator->builder, deep);
	KTRACE_OP(generator, INTERN, .dst = to, .a = frames,
		  .imm = ktrace_map_helper(generator->script, KTRACE_HELPER_DEEP_STACKS, term->span)
				 ->shape.map);
	KTRACE_OP(generator, OR, .dst = to, .a = to, .imm = KTRACE_DEEP_STACK);
	ktrace_builder_place(generator->builder, end);
}

/* The copy itself is made once, when the program ends. */
static void emit_stack_serial(struct ktrace_generator *generator, const struct ktrace_term *term,
			      uint16_t to)
{
	uint16_t known = ktrace_new_label(generator), serial = generator->serial;

	KTRACE_OP(generator, JUMP, .mode = KTRACE_GREATER, .dst = known, .a = serial);
	KTRACE_OP(generator, ADD, .dst = serial, .imm = 1);
	KTRACE_OP(
		generator, INCREASE, .dst = serial, .b = serial,
		.imm = ktrace_map_helper(generator->script, KTRACE_HELPER_STACK_SERIAL, term->span)
			       ->shape.map);
	ktrace_builder_place(generator->builder, known);
	ktrace_emit_copy(generator, to, serial, 1);
}

static void emit_has_key(struct ktrace_generator *generator, const struct ktrace_term *term,
			 uint16_t to)
{
	uint16_t key = ktrace_emit_value(generator, term->a), missing = ktrace_new_label(generator);

	KTRACE_OP(generator, GET,
		  .dst = ktrace_take_registers(generator, term->map->shape.value_words), .a = key,
		  .imm = term->map->shape.map);
	KTRACE_OP(generator, ADD, .dst = to);
	KTRACE_OP(generator, JUMP_MISSING, .dst = missing);
	KTRACE_OP(generator, ADD, .dst = to, .imm = 1);
	ktrace_builder_place(generator->builder, missing);
}

static void emit_difference(struct ktrace_generator *generator, const struct ktrace_term *term,
			    uint16_t to)
{
	uint16_t a = ktrace_emit_value(generator, term->a),
		 b = ktrace_emit_value(generator, term->b);

	KTRACE_OP(generator, DIFFER, .dst = to, .a = a, .b = b, .imm = term->number);
}

static void emit_kind(struct ktrace_generator *generator, const struct ktrace_term *term,
		      uint16_t to)
{
	switch (term->kind) {
	case TERM_NUMBER:
		return KTRACE_OP(generator, ADD, .dst = to, .imm = term->number);
	case TERM_BYTES:
		return emit_bytes(generator, term, to);
	case TERM_LOCAL:
		return ktrace_emit_copy(generator, to, term->local->first_register,
					ktrace_words(term->type));
	case TERM_FETCH:
		return ktrace_emit(generator, (struct ktrace_insn){ term->op, term->mode, to,
								    .imm = term->number });
	case TERM_UNARY:
		return ktrace_emit(generator,
				   (struct ktrace_insn){ term->op, term->mode, to,
							 ktrace_emit_value(generator, term->a) });
	case TERM_BINARY:
		return emit_binary(generator, term, term->op, to);
	case TERM_COMPARE:
		return emit_binary(generator, term, KTRACE_OP_COMPARE, to);
	case TERM_DIFFER:
		return emit_difference(generator, term, to);
	case TERM_AND:
	case TERM_OR:
		return emit_truth(generator, term, to);
	case TERM_CHOOSE:
		return ktrace_emit_choice(generator, term, to);
	case TERM_MEMORY:
		return emit_memory(generator, term, to);
	case TERM_SLICE:
		return emit_slice(generator, term, to);
	case TERM_PACK:
		return emit_parts(generator, term->type, term->items, term->count, to);
	case TERM_PAD:
		return emit_parts(generator, term->type, &term->a, !!term->a, to);
	case TERM_PATH:
		return KTRACE_OP(generator, PATH, .dst = to,
				 .a = ktrace_emit_value(generator, term->a),
				 .imm = term->type->size);
	case TERM_KERNEL_STACK:
		return emit_kernel_stack(generator, term, to);
	case TERM_USER_STACK:
		return emit_stack_serial(generator, term, to);
	case TERM_MAP:
		return ktrace_emit_map(generator, term, to);
	case TERM_HAS_KEY:
		return emit_has_key(generator, term, to);
	default:
		return ktrace_emit_into(generator, ktrace_emit_prelude(generator, term), to);
	}
}

void ktrace_emit_into(struct ktrace_generator *generator, const struct ktrace_term *term,
		      uint16_t to)
{
	struct ktrace_excerpt span = generator->span;
	size_t registers = generator->registers;

	generator->span = term->span;
	emit_kind(generator, term, to);
	generator->span = span;
	generator->registers = registers;
}
