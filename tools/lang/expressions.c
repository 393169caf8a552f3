// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "lang/check.h"
#include "lang/types.h"

/* One that was not given is zero, and one that is no number is a string. */
static struct ktrace_term *check_parameter(struct ktrace_checker *checker, uint64_t number)
{
	const struct ktrace_script *script = checker->script;
	const char *text = number <= script->parameter_count ? script->parameters[number - 1] : "0";
	bool is_negative = *text == '-';
	uint64_t value;
	char *end;

	errno = 0;
	value = strtoull(text, &end, 0);
	if (!isdigit((unsigned char)text[is_negative]) || *end || errno)
		return ktrace_term_string(checker, text);
	return is_negative ? KTRACE_TERM(checker, NUMBER, KTRACE_INT64, .number = value)
			   : ktrace_term_number(checker, value);
}

static struct ktrace_term *check_ternary(struct ktrace_checker *checker,
					 const struct ktrace_syntax *node)
{
	struct ktrace_term *test = ktrace_check_test(checker, node->a);
	struct ktrace_term *yes = ktrace_check_term(checker, node->b);
	struct ktrace_term *no = ktrace_check_term(checker, node->c);
	const struct ktrace_datatype *type =
		ktrace_datatype_unite(&checker->script->arena, yes->type, no->type);

	if (!type)
		ktrace_reject(checker, node->c, "expected %s, as before the ':', not %s",
			      ktrace_describe(checker, yes->type),
			      ktrace_describe(checker, no->type));
	return ktrace_term_choose(checker, test, ktrace_term_widen(checker, yes, type),
				  ktrace_term_widen(checker, no, type));
}

/* A number and an array of its size are the same bytes. */
static struct ktrace_term *cast_to_array(struct ktrace_checker *checker, struct ktrace_term *value,
					 const struct ktrace_datatype *type)
{
	if (!type->count && type->target->size)
		type = ktrace_array_of(&checker->script->arena, type->target,
				       value->type->size / type->target->size);
	if (!type->size || type->size > value->type->size)
		ktrace_reject(checker, checker, "the array has %u bytes, and the value %u",
			      type->size, value->type->size);
	return ktrace_term_part(checker, value, type, 0);
}

static struct ktrace_term *check_cast(struct ktrace_checker *checker,
				      const struct ktrace_syntax *node)
{
	const struct ktrace_datatype *type = ktrace_type_of_syntax(checker->script, node->a);
	struct ktrace_term *value = ktrace_check_term(checker, node->b);

	if (node->a->kind == SYNTAX_ARRAY)
		return cast_to_array(checker, value, type);
	if (!ktrace_is_number(type))
		ktrace_reject(checker, node->a, "expected an integer or a pointer type, not %s",
			      ktrace_describe(checker, type));
	if (type->kind == KTRACE_DATA_POINTER)
		value = ktrace_check_address(checker, value);
	else if (value->type->kind == KTRACE_DATA_ARRAY && value->type->size == type->size)
		return ktrace_term_part(checker, value, type, 0);
	else if (!ktrace_is_number(value->type))
		ktrace_reject(checker, node->b, "%s cannot be cast to an integer",
			      ktrace_describe(checker, value->type));
	if (node->a->text && !strcmp(node->a->text, "bool"))
		return ktrace_term_compare(checker, KTRACE_LESS | KTRACE_GREATER, value,
					   ktrace_term_number(checker, 0));
	return ktrace_term_cast(checker, value, type);
}

static struct ktrace_term *check_sizeof(struct ktrace_checker *checker,
					const struct ktrace_syntax *node)
{
	const struct ktrace_datatype *type = ktrace_syntax_is_type(node)
						     ? ktrace_type_of_syntax(checker->script, node)
						     : ktrace_check_term(checker, node)->type;

	return ktrace_term_number(checker,
				  ktrace_types_complete(checker->script, type, node->span)->size);
}

struct ktrace_term *ktrace_check_tuple(struct ktrace_checker *checker,
				       const struct ktrace_syntax *first)
{
	size_t count = ktrace_syntax_count(first), i = 0;
	struct ktrace_term **items = ktrace_term_list(checker, count);
	struct ktrace_datafield *fields =
		ktrace_arena_get(&checker->script->arena, count * sizeof(*fields));
	const struct ktrace_datatype *type;

	ktrace_list_for_each(node, first) {
		items[i] = ktrace_check_value(checker, node);
		/* Keys and tuples are compared word by word. */
		if (items[i]->type->is_ragged)
			items[i] = ktrace_term_trim(checker, items[i]);
		fields[i].type = items[i]->type;
		i++;
	}
	type = ktrace_tuple_of(&checker->script->arena, fields, count);
	if (type->depth > KTRACE_MAX_NESTING || ktrace_words(type) >= KTRACE_REGISTERS)
		ktrace_reject(checker, checker, "this tuple is too large");
	return KTRACE_TERM(checker, PACK, type, .items = items, .count = count);
}

static struct ktrace_term *check_kind(struct ktrace_checker *checker,
				      const struct ktrace_syntax *node)
{
	switch (node->kind) {
	case SYNTAX_NUMBER:
		return ktrace_term_number(checker, node->number);
	case SYNTAX_STRING:
		return ktrace_term_string(checker, node->text);
	case SYNTAX_PARAMETER:
		return check_parameter(checker, node->number);
	case SYNTAX_NAME:
		return ktrace_check_name(checker, node);
	case SYNTAX_UNARY:
		return ktrace_check_unary(checker, node);
	case SYNTAX_BINARY:
		return ktrace_check_binary(checker, node);
	case SYNTAX_TERNARY:
		return check_ternary(checker, node);
	case SYNTAX_CAST:
		return check_cast(checker, node);
	case SYNTAX_SIZEOF:
		return check_sizeof(checker, node->a);
	case SYNTAX_OFFSETOF:
		return ktrace_check_offsetof(checker, node);
	default:
		break;
	}
	if (!checker->handler)
		ktrace_reject(checker, node, "expected a constant");
	switch (node->kind) {
	case SYNTAX_VARIABLE:
		return ktrace_check_local(checker, node);
	case SYNTAX_MAP:
		return ktrace_check_entry(checker, node);
	case SYNTAX_CALL:
		return ktrace_check_call(checker, node);
	case SYNTAX_FIELD:
		return ktrace_check_field(checker, node);
	case SYNTAX_INDEX:
		return ktrace_check_index(checker, node);
	case SYNTAX_TUPLE:
		return ktrace_check_tuple(checker, node->a);
	default:
		return (node->a->kind == SYNTAX_MAP ? ktrace_update_entry
						    : ktrace_update_local)(checker, node, true);
	}
}

struct ktrace_term *ktrace_check_term(struct ktrace_checker *checker,
				      const struct ktrace_syntax *node)
{
	struct ktrace_excerpt outer = checker->span;
	struct ktrace_term *term;

	checker->span = node->span;
	term = check_kind(checker, node);
	checker->span = outer;
	return term;
}

/* Printing cannot fail, so all that it will look at is completed here. */
static void complete_within(struct ktrace_checker *checker, const struct ktrace_datatype *type,
			    const struct ktrace_syntax *node, size_t *left)
{
	if (!--*left)
		ktrace_reject(checker, node, "this has too many fields to be copied");
	if (type->kind == KTRACE_DATA_ARRAY)
		complete_within(checker, type->target, node, left);
	if (type->kind != KTRACE_DATA_RECORD)
		return;
	type = ktrace_types_complete(checker->script, type, node->span);
	for (uint32_t i = 0; i < type->count; i++)
		complete_within(checker, type->fields[i].type, node, left);
}

struct ktrace_term *ktrace_check_keeping(struct ktrace_checker *checker, struct ktrace_term *term,
					 const struct ktrace_syntax *node)
{
	if (term->type->kind == KTRACE_DATA_VOID)
		ktrace_reject(checker, node, "expected a value, and this has none");
	if (!term->type->size)
		ktrace_reject(checker, node, "this has no size; read it with str() or buf()");
	if (term->kind != TERM_BYTES && ktrace_words(term->type) > KTRACE_REGISTERS / 2)
		ktrace_reject(checker, node, "this has %u bytes, and a value has at most %d",
			      term->type->size, KTRACE_REGISTERS / 2 * KTRACE_WORD);
	complete_within(checker, term->type, node, &(size_t){ 4 * KTRACE_REGISTERS });
	return term;
}

struct ktrace_term *ktrace_check_value(struct ktrace_checker *checker,
				       const struct ktrace_syntax *node)
{
	return ktrace_check_keeping(checker, ktrace_check_term(checker, node), node);
}

struct ktrace_term *ktrace_check_number(struct ktrace_checker *checker,
					const struct ktrace_syntax *node)
{
	struct ktrace_term *term = ktrace_check_term(checker, node);

	if (node->kind == SYNTAX_PARAMETER && term->kind == TERM_BYTES)
		ktrace_reject(checker, node, "expected an integer, and this parameter is '%s'",
			      term->bytes);
	if (!ktrace_is_number(term->type))
		ktrace_reject(checker, node, "expected an integer, not %s",
			      ktrace_describe(checker, term->type));
	return term;
}

struct ktrace_term *ktrace_check_string(struct ktrace_checker *checker,
					const struct ktrace_syntax *node)
{
	static const struct ktrace_datatype shortest = { KTRACE_DATA_STRING, 1,
							 .is_literal = true };
	struct ktrace_term *term = ktrace_check_value(checker, node);
	const struct ktrace_datatype *type =
		ktrace_datatype_unite(&checker->script->arena, term->type, &shortest);

	if (!type)
		ktrace_reject(checker, node, "expected a string, not %s",
			      ktrace_describe(checker, term->type));
	return ktrace_term_widen(checker, term, type);
}

/* A string holds unless it is empty. */
struct ktrace_term *ktrace_check_test(struct ktrace_checker *checker,
				      const struct ktrace_syntax *node)
{
	struct ktrace_term *term = ktrace_check_term(checker, node);

	if (term->type->kind == KTRACE_DATA_STRING && term->type->size)
		return ktrace_term_part(checker, term, &ktrace_char, 0);
	if (!ktrace_is_number(term->type))
		ktrace_reject(checker, node, "expected a condition, not %s",
			      ktrace_describe(checker, term->type));
	return term;
}

uint64_t ktrace_check_literal(struct ktrace_checker *checker, const struct ktrace_syntax *node)
{
	struct ktrace_term *term = ktrace_check_number(checker, node);

	if (term->kind != TERM_NUMBER)
		ktrace_reject(checker, node, "expected a constant");
	return term->number;
}

const char *ktrace_check_text(struct ktrace_checker *checker, const struct ktrace_syntax *node)
{
	struct ktrace_term *term = ktrace_check_term(checker, node);

	if (term->kind != TERM_BYTES || term->type->kind != KTRACE_DATA_STRING)
		ktrace_reject(checker, node, "expected a string in quotes");
	return term->bytes;
}

uint64_t ktrace_check_constant(struct ktrace_script *script, const struct ktrace_syntax *node)
{
	return ktrace_check_literal(&(struct ktrace_checker){ .script = script }, node);
}
