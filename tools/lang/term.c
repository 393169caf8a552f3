// SPDX-License-Identifier: GPL-2.0-only
/* Makes terms, and folds what is known before the script runs. */
#include <string.h>
#include <sys/param.h>

#include "lang/check.h"

#define MOST_TERMS (1 << 21)

struct ktrace_term *ktrace_term_make(struct ktrace_checker *checker, struct ktrace_term term)
{
	if (++checker->terms > MOST_TERMS)
		ktrace_reject(checker, checker,
			      "the script is too large, counted once for each probe");
	term.type = term.type ?: &ktrace_void;
	term.span = term.span.end ? term.span : checker->span;
	return memcpy(ktrace_arena_get(&checker->script->terms, sizeof(term)), &term, sizeof(term));
}

struct ktrace_term **ktrace_term_list(struct ktrace_checker *checker, size_t count)
{
	return ktrace_arena_get(&checker->script->terms, count * sizeof(struct ktrace_term *));
}

static struct ktrace_term *typed_number(struct ktrace_checker *checker,
					const struct ktrace_datatype *type, uint64_t value)
{
	return KTRACE_TERM(checker, NUMBER, type, .number = value);
}

struct ktrace_term *ktrace_term_number(struct ktrace_checker *checker, uint64_t value)
{
	return typed_number(checker, value > INT64_MAX ? KTRACE_UINT64 : &ktrace_literal, value);
}

struct ktrace_term *ktrace_term_string(struct ktrace_checker *checker, const char *text)
{
	struct ktrace_datatype type = { KTRACE_DATA_STRING, strlen(text) + 1, .is_literal = true };

	return KTRACE_TERM(checker, BYTES, ktrace_datatype_make(&checker->script->arena, type),
			   .bytes = text);
}

struct ktrace_term *ktrace_term_context(struct ktrace_checker *checker, enum ktrace_context which,
					const struct ktrace_datatype *type)
{
	return KTRACE_TERM(checker, FETCH, type, .op = KTRACE_OP_CONTEXT, .mode = which);
}

/* As the machine would. */
static uint64_t calculate(enum ktrace_op op, bool is_signed, uint64_t a, uint64_t b)
{
	switch (op) {
	case KTRACE_OP_ADD:
		return a + b;
	case KTRACE_OP_SUB:
		return a - b;
	case KTRACE_OP_MUL:
		return a * b;
	case KTRACE_OP_DIV:
		return !is_signed	 ? a / b
		       : b == UINT64_MAX ? -a
					 : (uint64_t)((int64_t)a / (int64_t)b);
	case KTRACE_OP_MOD:
		return !is_signed	 ? a % b
		       : b == UINT64_MAX ? 0
					 : (uint64_t)((int64_t)a % (int64_t)b);
	case KTRACE_OP_SHR:
		return is_signed ? (uint64_t)((int64_t)a >> b % 64) : a >> b % 64;
	case KTRACE_OP_SHL:
		return a << b % 64;
	case KTRACE_OP_AND:
		return a & b;
	case KTRACE_OP_OR:
		return a | b;
	default:
		return a ^ b;
	}
}

static bool is_commutative(enum ktrace_op op)
{
	return op == KTRACE_OP_ADD || op == KTRACE_OP_MUL || op == KTRACE_OP_AND ||
	       op == KTRACE_OP_OR || op == KTRACE_OP_XOR;
}

/* Returns something cheaper than a op @b, or NULL. */
static struct ktrace_term *simplify(struct ktrace_checker *checker, enum ktrace_op op,
				    const struct ktrace_datatype *type, struct ktrace_term *a,
				    uint64_t b)
{
	bool divides = op == KTRACE_OP_DIV || op == KTRACE_OP_MOD;
	uint64_t neutral = op == KTRACE_OP_MUL || op == KTRACE_OP_DIV ? 1
			   : op == KTRACE_OP_AND		      ? UINT64_MAX
								      : 0;

	if (divides && !b)
		return NULL;
	if (a->kind == TERM_NUMBER) {
		uint64_t value = calculate(op, type->is_signed, a->number, b);

		return typed_number(checker,
				    type->is_literal && value > INT64_MAX ? KTRACE_INT64 : type,
				    value);
	}
	if (b == neutral)
		return ktrace_term_retype(checker, a, type);
	if (op == KTRACE_OP_SUB)
		return ktrace_term_binary(checker, KTRACE_OP_ADD, type, a,
					  ktrace_term_number(checker, -b));
	if (op == KTRACE_OP_ADD && a->kind == TERM_BINARY && a->op == op &&
	    a->b->kind == TERM_NUMBER)
		return ktrace_term_binary(checker, op, type, a->a,
					  ktrace_term_number(checker, a->b->number + b));
	if (divides && !type->is_signed && !(b & (b - 1)))
		return ktrace_term_binary(
			checker, op == KTRACE_OP_DIV ? KTRACE_OP_SHR : KTRACE_OP_AND, type, a,
			ktrace_term_number(checker, op == KTRACE_OP_DIV
							    ? (uint64_t)__builtin_ctzll(b)
							    : b - 1));
	return NULL;
}

struct ktrace_term *ktrace_term_binary(struct ktrace_checker *checker, enum ktrace_op op,
				       const struct ktrace_datatype *type, struct ktrace_term *a,
				       struct ktrace_term *b)
{
	bool takes_sign = op == KTRACE_OP_DIV || op == KTRACE_OP_MOD || op == KTRACE_OP_SHR;
	struct ktrace_term *simpler = NULL;

	if (a->kind == TERM_NUMBER && b->kind != TERM_NUMBER && is_commutative(op))
		return ktrace_term_binary(checker, op, type, b, a);
	if (b->kind == TERM_NUMBER)
		simpler = simplify(checker, op, type, a, b->number);
	return simpler
		       ?: KTRACE_TERM(checker, BINARY, type, .op = op,
				      .mode = takes_sign && type->is_signed ? KTRACE_SIGNED : 0,
				      .a = a, .b = b);
}

struct ktrace_term *ktrace_term_apply(struct ktrace_checker *checker, enum ktrace_op op,
				      struct ktrace_term *a, uint64_t b)
{
	return ktrace_term_binary(checker, op, a->type, a, ktrace_term_number(checker, b));
}

struct ktrace_term *ktrace_term_compare(struct ktrace_checker *checker, unsigned int mode,
					struct ktrace_term *a, struct ktrace_term *b)
{
	uint64_t bias = mode & KTRACE_SIGNED ? 1ULL << 63 : 0;
	uint64_t left = a->number ^ bias, right = b->number ^ bias;

	if (a->kind != TERM_NUMBER || b->kind != TERM_NUMBER)
		return KTRACE_TERM(checker, COMPARE, &ktrace_literal, .mode = mode, .a = a, .b = b);
	return ktrace_term_number(checker, !!(mode & (left < right    ? KTRACE_LESS
						      : left == right ? KTRACE_EQUAL
								      : KTRACE_GREATER)));
}

struct ktrace_term *ktrace_term_choose(struct ktrace_checker *checker, struct ktrace_term *test,
				       struct ktrace_term *yes, struct ktrace_term *no)
{
	if (test->kind == TERM_NUMBER)
		return test->number ? yes : no ?: KTRACE_TERM(checker, SEQUENCE);
	return KTRACE_TERM(checker, CHOOSE, yes->type, .a = test, .b = yes, .c = no);
}

struct ktrace_term *ktrace_term_memory(struct ktrace_checker *checker,
				       const struct ktrace_datatype *type,
				       struct ktrace_term *address)
{
	return KTRACE_TERM(checker, MEMORY, type, .mode = ktrace_mode_of(type), .a = address);
}

struct ktrace_term *ktrace_term_part(struct ktrace_checker *checker, struct ktrace_term *whole,
				     const struct ktrace_datatype *type, uint64_t offset)
{
	uint64_t value = 0;

	if (whole->kind == TERM_BYTES && ktrace_is_number(type)) {
		if (offset < whole->type->size)
			memcpy(&value, whole->bytes + offset,
			       MIN(type->size, whole->type->size - offset));
		return typed_number(checker, type,
				    ktrace_extend(value, 8 * type->size, type->is_signed));
	}
	return KTRACE_TERM(checker, SLICE, type, .mode = ktrace_mode_of(type), .number = offset,
			   .a = whole);
}

struct ktrace_term *ktrace_term_pair(struct ktrace_checker *checker, enum ktrace_term_kind kind,
				     const struct ktrace_datatype *type, struct ktrace_term *first,
				     struct ktrace_term *second)
{
	struct ktrace_term **items = ktrace_term_list(checker, 2);

	items[0] = first;
	items[1] = second;
	return ktrace_term_make(checker,
				(struct ktrace_term){ kind, type, .items = items, .count = 2 });
}

struct ktrace_term *ktrace_term_retype(struct ktrace_checker *checker, struct ktrace_term *term,
				       const struct ktrace_datatype *type)
{
	struct ktrace_term *copy = ktrace_term_make(checker, *term);

	copy->type = type;
	return copy;
}

struct ktrace_term *ktrace_term_cast(struct ktrace_checker *checker, struct ktrace_term *term,
				     const struct ktrace_datatype *type)
{
	const struct ktrace_datatype *from = term->type;
	struct ktrace_term *narrow;

	if (type->size == KTRACE_WORD ||
	    (from->is_signed == type->is_signed ? from->size <= type->size
						: type->is_signed && from->size < type->size))
		return ktrace_term_retype(checker, term, type);
	if (term->kind == TERM_NUMBER)
		return typed_number(checker, type,
				    ktrace_extend(term->number, 8 * type->size, type->is_signed));
	if (term->kind != TERM_MEMORY || type->size > 1U << (term->mode & KTRACE_SIZE_MASK))
		return KTRACE_TERM(checker, UNARY, type, .op = KTRACE_OP_EXTEND,
				   .mode = ktrace_mode_of(type), .a = term);
	narrow = ktrace_term_retype(checker, term, type);
	narrow->mode = ktrace_mode_of(type);
	return narrow;
}

struct ktrace_term *ktrace_term_hold(struct ktrace_checker *checker, struct ktrace_term *value)
{
	struct ktrace_local *local;

	if (value->kind == TERM_NUMBER || value->kind == TERM_BYTES)
		return value;
	local = ktrace_arena_get(&checker->script->terms, sizeof(*local));
	return KTRACE_TERM(checker, LOCAL, value->type, .local = local, .a = value);
}

struct ktrace_term *ktrace_term_release(struct ktrace_checker *checker, struct ktrace_term *held,
					struct ktrace_term *body)
{
	if (held->kind != TERM_LOCAL)
		return body;
	return KTRACE_TERM(checker, LET, body->type, .local = held->local, .a = held->a, .b = body);
}

static struct ktrace_term *widen_tuple(struct ktrace_checker *checker, struct ktrace_term *term,
				       const struct ktrace_datatype *type)
{
	struct ktrace_term *held = term->kind == TERM_PACK ? term : ktrace_term_hold(checker, term);
	struct ktrace_term **items = ktrace_term_list(checker, type->count);

	for (uint32_t i = 0; i < type->count; i++) {
		const struct ktrace_datafield *field = &term->type->fields[i];

		items[i] = term->kind == TERM_PACK
				   ? term->items[i]
				   : ktrace_term_part(checker, held, field->type, field->offset);
		items[i] = ktrace_term_widen(checker, items[i], type->fields[i].type);
	}
	return ktrace_term_release(
		checker, held,
		KTRACE_TERM(checker, PACK, type, .items = items, .count = type->count));
}

struct ktrace_term *ktrace_term_widen(struct ktrace_checker *checker, struct ktrace_term *term,
				      const struct ktrace_datatype *type)
{
	if (term->type == type)
		return term;
	if (type->kind == KTRACE_DATA_TUPLE)
		return widen_tuple(checker, term, type);
	if (ktrace_is_site(term->type) && type->kind == KTRACE_DATA_STRING) {
		struct ktrace_script_map *names = ktrace_map_helper(
			checker->script,
			term->type->kind == KTRACE_DATA_PROBE ? KTRACE_HELPER_PROBES
							      : KTRACE_HELPER_FUNCTIONS,
			checker->span);

		term = KTRACE_TERM(checker, MAP, names->value, .op = KTRACE_OP_GET, .map = names,
				   .a = term);
	}
	if (ktrace_is_number(type))
		return ktrace_term_retype(checker, term, type);
	return KTRACE_TERM(checker, PAD, type, .a = term);
}
