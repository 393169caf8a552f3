// SPDX-License-Identifier: GPL-2.0-only
/* Integers are worked on as 64 bits, and as signed unless one of them needs all 64. */
#include <string.h>
#include <sys/param.h>

#include "lang/check.h"
#include "lang/types.h"

#define UNEQUAL (KTRACE_LESS | KTRACE_GREATER)
/* Past this, one instruction for the whole beats one for each word. */
#define MOST_COMPARED_WORDS 4

static bool fits_signed(const struct ktrace_datatype *type)
{
	return type->is_signed || type->size < KTRACE_WORD;
}

static const struct ktrace_datatype *common_type(const struct ktrace_datatype *one,
						 const struct ktrace_datatype *other)
{
	if (one->is_literal && other->is_literal)
		return one;
	return ktrace_integer(KTRACE_WORD, fits_signed(one) && fits_signed(other));
}

static uint32_t stride_of(struct ktrace_checker *checker, const struct ktrace_term *pointer)
{
	return ktrace_types_complete(checker->script, pointer->type->target, checker->span)->size
		       ?: 1;
}

static struct ktrace_term *move_pointer(struct ktrace_checker *checker, enum ktrace_op op,
					struct ktrace_term *pointer, struct ktrace_term *other)
{
	struct ktrace_term *stride = ktrace_term_number(checker, stride_of(checker, pointer));

	if (other->type->kind != KTRACE_DATA_POINTER)
		return ktrace_term_binary(
			checker, op, pointer->type, pointer,
			ktrace_term_binary(checker, KTRACE_OP_MUL, KTRACE_INT64, other, stride));
	if (op == KTRACE_OP_ADD)
		ktrace_reject(checker, checker, "two pointers cannot be added");
	return ktrace_term_binary(checker, KTRACE_OP_DIV, KTRACE_INT64,
				  ktrace_term_binary(checker, op, KTRACE_INT64, pointer, other),
				  stride);
}

struct ktrace_term *ktrace_check_arithmetic(struct ktrace_checker *checker, int op,
					    struct ktrace_term *a, struct ktrace_term *b)
{
	static const uint8_t ops[] = {
		['+'] = KTRACE_OP_ADD,		['-'] = KTRACE_OP_SUB,
		['*'] = KTRACE_OP_MUL,		['/'] = KTRACE_OP_DIV,
		['%'] = KTRACE_OP_MOD,		['&'] = KTRACE_OP_AND,
		['|'] = KTRACE_OP_OR,		['^'] = KTRACE_OP_XOR,
		[OPERATOR_SHL] = KTRACE_OP_SHL, [OPERATOR_SHR] = KTRACE_OP_SHR,
	};
	bool shifts = op == OPERATOR_SHL || op == OPERATOR_SHR;

	if (!ktrace_is_number(a->type))
		ktrace_reject(checker, a, "expected an integer, not %s",
			      ktrace_describe(checker, a->type));
	if (a->type->kind == KTRACE_DATA_POINTER && (op == '+' || op == '-'))
		return move_pointer(checker, ops[op], a, b);
	if (b->type->kind == KTRACE_DATA_POINTER && op == '+')
		return move_pointer(checker, ops[op], b, a);
	return ktrace_term_binary(checker, ops[op],
				  common_type(a->type, shifts ? a->type : b->type), a, b);
}

static struct ktrace_term *negate(struct ktrace_checker *checker, struct ktrace_term *test)
{
	if (test->kind == TERM_COMPARE)
		return ktrace_term_compare(checker, test->mode ^ KTRACE_ALWAYS, test->a, test->b);
	return ktrace_term_compare(checker, KTRACE_EQUAL, test, ktrace_term_number(checker, 0));
}

static struct ktrace_term *connect(struct ktrace_checker *checker, enum ktrace_term_kind kind,
				   struct ktrace_term *a, struct ktrace_term *b)
{
	if (a->kind != TERM_NUMBER)
		return ktrace_term_make(
			checker, (struct ktrace_term){ kind, &ktrace_literal, .a = a, .b = b });
	if (!!a->number == (kind == TERM_OR))
		return ktrace_term_number(checker, kind == TERM_OR);
	return negate(checker, negate(checker, b));
}

static struct ktrace_term *have_equal_words(struct ktrace_checker *checker, struct ktrace_term *a,
					    struct ktrace_term *b, uint32_t words)
{
	struct ktrace_term *all = ktrace_term_number(checker, true);

	a = ktrace_term_hold(checker, a);
	b = ktrace_term_hold(checker, b);
	for (uint32_t at = 0; at < words * KTRACE_WORD; at += KTRACE_WORD)
		all = connect(checker, TERM_AND, all,
			      ktrace_term_compare(checker, KTRACE_EQUAL,
						  ktrace_term_part(checker, a, KTRACE_UINT64, at),
						  ktrace_term_part(checker, b, KTRACE_UINT64, at)));
	return ktrace_term_release(checker, a, ktrace_term_release(checker, b, all));
}

/* Reads just @bytes of a string of unknown length, and pads any that is shorter. */
static struct ktrace_term *fit_string(struct ktrace_checker *checker, struct ktrace_term *string,
				      uint32_t bytes)
{
	struct ktrace_datatype *type = ktrace_datatype_make(&checker->script->arena, *string->type);

	type->size = bytes;
	if (string->kind == TERM_MEMORY && (string->type->may_be_cut || bytes < string->type->size))
		return ktrace_term_retype(checker, string, type);
	return ktrace_words(type) > ktrace_words(string->type)
		       ? ktrace_term_widen(checker, string, type)
		       : string;
}

/* No more bytes than this can tell the two apart. */
static uint32_t telling_bytes(const struct ktrace_term *a, const struct ktrace_term *b)
{
	if (a->kind == TERM_BYTES || b->kind == TERM_BYTES)
		return (b->kind == TERM_BYTES ? b : a)->type->size;
	return MIN(a->type->size, b->type->size) + (a->type->size != b->type->size);
}

struct ktrace_term *ktrace_check_difference(struct ktrace_checker *checker, struct ktrace_term *a,
					    struct ktrace_term *b, uint64_t bytes)
{
	bytes = MIN(bytes, telling_bytes(a, b));
	if (!bytes || (a->kind == TERM_BYTES && b->kind == TERM_BYTES))
		return ktrace_term_number(checker,
					  bytes && strncmp(a->bytes, b->bytes, bytes) != 0);
	return KTRACE_TERM(checker, DIFFER, &ktrace_literal, .number = bytes,
			   .a = fit_string(checker, a, bytes), .b = fit_string(checker, b, bytes));
}

static struct ktrace_term *are_equal_strings(struct ktrace_checker *checker, struct ktrace_term *a,
					     struct ktrace_term *b)
{
	uint32_t bytes = telling_bytes(a, b), words = howmany(bytes, KTRACE_WORD);

	if (a->type->is_ragged || b->type->is_ragged || words > MOST_COMPARED_WORDS)
		return negate(checker, ktrace_check_difference(checker, a, b, bytes));
	return have_equal_words(checker, a->kind == TERM_BYTES ? a : fit_string(checker, a, bytes),
				b->kind == TERM_BYTES ? b : fit_string(checker, b, bytes), words);
}

static struct ktrace_term *are_equal(struct ktrace_checker *checker, struct ktrace_term *a,
				     struct ktrace_term *b)
{
	const struct ktrace_datatype *type;

	a = ktrace_is_site(a->type) ? ktrace_term_widen(checker, a, &ktrace_site_name) : a;
	b = ktrace_is_site(b->type) ? ktrace_term_widen(checker, b, &ktrace_site_name) : b;
	type = ktrace_datatype_unite(&checker->script->arena, a->type, b->type);
	if (!type || !a->type->size || !b->type->size || ktrace_words(type) >= KTRACE_REGISTERS ||
	    ktrace_datatype_holds(type, KTRACE_DATA_USER_STACK))
		ktrace_reject(checker, checker, "%s cannot be compared with %s",
			      ktrace_describe(checker, a->type), ktrace_describe(checker, b->type));
	if (type->kind == KTRACE_DATA_STRING)
		return are_equal_strings(checker, a, b);
	return have_equal_words(checker, ktrace_term_widen(checker, a, type),
				ktrace_term_widen(checker, b, type), ktrace_words(type));
}

static struct ktrace_term *check_comparison(struct ktrace_checker *checker,
					    const struct ktrace_syntax *node, unsigned int mode)
{
	bool is_order = mode != KTRACE_EQUAL && mode != UNEQUAL;
	struct ktrace_term *a =
		(is_order ? ktrace_check_number : ktrace_check_term)(checker, node->a);
	struct ktrace_term *b =
		(is_order ? ktrace_check_number : ktrace_check_term)(checker, node->b);
	struct ktrace_term *equal;

	if (ktrace_is_number(a->type) && ktrace_is_number(b->type))
		return ktrace_term_compare(
			checker,
			mode | (is_order && common_type(a->type, b->type)->is_signed ? KTRACE_SIGNED
										     : 0),
			a, b);
	equal = are_equal(checker, a, b);
	return mode == KTRACE_EQUAL ? equal : negate(checker, equal);
}

struct ktrace_term *ktrace_check_binary(struct ktrace_checker *checker,
					const struct ktrace_syntax *node)
{
	static const uint8_t modes[OPERATOR_OR + 1] = {
		['<'] = KTRACE_LESS,	      [OPERATOR_LE] = KTRACE_LESS | KTRACE_EQUAL,
		['>'] = KTRACE_GREATER,	      [OPERATOR_GE] = KTRACE_GREATER | KTRACE_EQUAL,
		[OPERATOR_EQ] = KTRACE_EQUAL, [OPERATOR_NE] = UNEQUAL,
	};
	struct ktrace_term *a;

	if (modes[node->op])
		return check_comparison(checker, node, modes[node->op]);
	if (node->op == OPERATOR_AND || node->op == OPERATOR_OR) {
		a = ktrace_check_test(checker, node->a);
		return connect(checker, node->op == OPERATOR_AND ? TERM_AND : TERM_OR, a,
			       ktrace_check_test(checker, node->b));
	}
	a = ktrace_check_number(checker, node->a);
	return ktrace_check_arithmetic(checker, node->op, a, ktrace_check_number(checker, node->b));
}

static struct ktrace_term *check_address_of(struct ktrace_checker *checker,
					    const struct ktrace_syntax *node)
{
	struct ktrace_term *place = ktrace_check_term(checker, node);

	if (place->kind != TERM_MEMORY)
		ktrace_reject(checker, node, "only what is in traced memory has an address");
	return ktrace_term_retype(checker, place->a,
				  ktrace_pointer_to(&checker->script->arena, place->type));
}

struct ktrace_term *ktrace_check_unary(struct ktrace_checker *checker,
				       const struct ktrace_syntax *node)
{
	struct ktrace_term *a;

	if (node->op == '!')
		return negate(checker, ktrace_check_test(checker, node->a));
	if (node->op == '&')
		return check_address_of(checker, node->a);
	if (node->op == '*')
		return ktrace_check_target(checker, ktrace_check_term(checker, node->a));
	a = ktrace_check_number(checker, node->a);
	if (node->op == '-')
		return ktrace_term_binary(checker, KTRACE_OP_SUB, KTRACE_INT64,
					  ktrace_term_number(checker, 0), a);
	if (node->op == '+')
		return a;
	return ktrace_term_apply(checker, KTRACE_OP_XOR, a,
				 ktrace_extend(UINT64_MAX, 8 * a->type->size, a->type->is_signed));
}
