// SPDX-License-Identifier: GPL-2.0-only
/* Fields, elements and what pointers point to. In memory, these only add to an address. */
#include <string.h>

#include "lang/check.h"
#include "lang/types.h"

#define MOST_SEARCHED_FIELDS 100000

struct search {
	struct ktrace_checker *checker;
	struct ktrace_nearest nearest;
	size_t left;
};

static bool search_record(struct search *search, const struct ktrace_datatype *record,
			  struct ktrace_datafield *found)
{
	struct ktrace_script *script = search->checker->script;

	record = ktrace_types_complete(script, record, search->checker->span);
	for (uint32_t i = 0; i < record->count && search->left;
	     i++, search->left -= !!search->left) {
		const struct ktrace_datafield *field = &record->fields[i];

		if (!strcmp(field->name, search->nearest.wanted)) {
			*found = *field;
			return true;
		}
		if (!*field->name && field->type->kind == KTRACE_DATA_RECORD &&
		    search_record(search, field->type, found)) {
			found->offset += field->offset;
			return true;
		}
		if (*field->name && !script->is_guessing)
			ktrace_nearest_offer(&search->nearest, field->name);
	}
	return false;
}

static struct ktrace_datafield find_field(struct ktrace_checker *checker,
					  const struct ktrace_datatype *type,
					  const struct ktrace_syntax *name)
{
	struct search search = { checker, { .wanted = name->text }, MOST_SEARCHED_FIELDS };
	struct ktrace_datafield field;

	if (type->kind != KTRACE_DATA_RECORD)
		ktrace_reject(checker, name, "expected a struct before this, not %s%s",
			      ktrace_describe(checker, type),
			      type->kind <= KTRACE_DATA_POINTER
				      ? "; cast it, as in ((struct file *)arg0)"
				      : "");
	if (!search_record(&search, type, &field))
		ktrace_reject(checker, name, "%s has no field '%s'%s", type->name, name->text,
			      ktrace_nearest_hint(&search.nearest));
	return field;
}

static struct ktrace_term *part_of(struct ktrace_checker *checker, struct ktrace_term *whole,
				   const struct ktrace_datatype *type, uint64_t offset)
{
	struct ktrace_datatype *ragged;

	if (whole->kind == TERM_MEMORY)
		return ktrace_term_memory(
			checker, type, ktrace_term_apply(checker, KTRACE_OP_ADD, whole->a, offset));
	if (!type->size || offset + type->size > whole->type->size)
		ktrace_reject(checker, checker, "this lies outside the copy that was made");
	if (type->kind == KTRACE_DATA_STRING) {
		ragged = ktrace_datatype_make(&checker->script->arena, *type);
		ragged->is_ragged = true;
		type = ragged;
	}
	return ktrace_term_part(checker, whole, type, offset);
}

static struct ktrace_term *take_bits(struct ktrace_checker *checker, struct ktrace_term *unit,
				     const struct ktrace_datafield *field)
{
	if (field->type->is_signed) {
		unit = ktrace_term_apply(checker, KTRACE_OP_SHL, unit,
					 64 - field->first_bit - field->bits);
		return ktrace_term_apply(checker, KTRACE_OP_SHR, unit, 64 - field->bits);
	}
	unit = ktrace_term_apply(checker, KTRACE_OP_SHR, unit, field->first_bit);
	return ktrace_term_apply(checker, KTRACE_OP_AND, unit,
				 ktrace_extend(UINT64_MAX, field->bits, false));
}

static struct ktrace_term *check_tuple_field(struct ktrace_checker *checker,
					     struct ktrace_term *tuple, uint64_t index)
{
	const struct ktrace_datatype *type = tuple->type;

	if (tuple->kind == TERM_NUMBER)
		ktrace_reject(checker, checker, "numbers with a fraction are not supported");
	if (type->kind != KTRACE_DATA_TUPLE)
		ktrace_reject(checker, checker, "expected a tuple, not %s",
			      ktrace_describe(checker, type));
	if (index >= type->count)
		ktrace_reject(checker, checker, "this tuple's fields are 0 to %u", type->count - 1);
	return ktrace_term_part(checker, tuple, type->fields[index].type,
				type->fields[index].offset);
}

static bool is_args(const struct ktrace_syntax *node)
{
	if (node->kind == SYNTAX_UNARY && node->op == '*')
		node = node->a;
	return node->kind == SYNTAX_NAME && !strcmp(node->text, "args");
}

/* A dot and an arrow are one, as in today's bpftrace. */
struct ktrace_term *ktrace_check_field(struct ktrace_checker *checker,
				       const struct ktrace_syntax *node)
{
	struct ktrace_datafield field;
	struct ktrace_term *whole, *part;

	if (node->text && is_args(node->a))
		return ktrace_check_named_argument(checker, node->text);
	whole = ktrace_check_term(checker, node->a);
	if (!node->text)
		return check_tuple_field(checker, whole, node->number);
	if (whole->type->kind == KTRACE_DATA_POINTER &&
	    whole->type->target->kind == KTRACE_DATA_RECORD)
		whole = ktrace_check_target(checker, whole);
	field = find_field(checker, whole->type, node);
	part = part_of(checker, whole, field.type, field.offset);
	return field.bits ? take_bits(checker, part, &field) : part;
}

struct ktrace_term *ktrace_check_offsetof(struct ktrace_checker *checker,
					  const struct ktrace_syntax *node)
{
	struct ktrace_datafield field = {
		.type = ktrace_syntax_is_type(node->a)
				? ktrace_type_of_syntax(checker->script, node->a)
				: ktrace_check_term(checker, node->a)->type
	};
	uint64_t offset = 0;

	ktrace_list_for_each(name, node->b) {
		field = find_field(checker, field.type, name);
		offset += field.offset;
	}
	return ktrace_term_number(checker, offset);
}

struct ktrace_term *ktrace_check_address(struct ktrace_checker *checker, struct ktrace_term *term)
{
	if (ktrace_is_number(term->type))
		return term;
	if (term->kind != TERM_MEMORY)
		ktrace_reject(checker, term, "expected an address, not %s",
			      ktrace_describe(checker, term->type));
	return term->a;
}

/* What an integer points to is taken for another. */
struct ktrace_term *ktrace_check_target(struct ktrace_checker *checker, struct ktrace_term *pointer)
{
	const struct ktrace_datatype *type = pointer->type->target;

	if (!type || type->kind == KTRACE_DATA_VOID)
		type = pointer->type->kind == KTRACE_DATA_STRING ? &ktrace_char : KTRACE_UINT64;
	return ktrace_term_memory(checker,
				  ktrace_types_complete(checker->script, type, checker->span),
				  ktrace_check_address(checker, pointer));
}

/* A copy has no address, so its element is picked by a chain of tests. */
static struct ktrace_term *pick_element(struct ktrace_checker *checker, struct ktrace_term *array,
					const struct ktrace_datatype *type,
					struct ktrace_term *index)
{
	struct ktrace_term *picked = KTRACE_TERM(checker, NUMBER, type);

	if (!ktrace_is_number(type) || array->type->size / type->size > KTRACE_MAX_NESTING)
		ktrace_reject(checker, index, "expected a constant, since the array is a copy");
	array = ktrace_term_hold(checker, array);
	index = ktrace_term_hold(checker, index);
	for (uint32_t i = array->type->size / type->size; i--;)
		picked = ktrace_term_choose(
			checker,
			ktrace_term_compare(checker, KTRACE_EQUAL, index,
					    ktrace_term_number(checker, i)),
			ktrace_term_part(checker, array, type, (uint64_t)i * type->size), picked);
	return ktrace_term_release(checker, array, ktrace_term_release(checker, index, picked));
}

struct ktrace_term *ktrace_check_index(struct ktrace_checker *checker,
				       const struct ktrace_syntax *node)
{
	struct ktrace_term *array = ktrace_check_term(checker, node->a);
	struct ktrace_term *index = ktrace_check_number(checker, node->b);
	const struct ktrace_datatype *whole = array->type;
	const struct ktrace_datatype *type =
		whole->kind == KTRACE_DATA_STRING ? &ktrace_char : whole->target;

	if (whole->kind == KTRACE_DATA_TUPLE && index->kind == TERM_NUMBER)
		return check_tuple_field(checker, array, index->number);
	if (!type || type->kind == KTRACE_DATA_VOID || whole->kind == KTRACE_DATA_RECORD)
		ktrace_reject(checker, node->a, "expected an array or a pointer to a type, not %s",
			      ktrace_describe(checker, whole));
	type = ktrace_types_complete(checker->script, type, node->span);
	if (whole->kind != KTRACE_DATA_POINTER && whole->size && type->size &&
	    index->kind == TERM_NUMBER && index->number >= whole->size / type->size)
		ktrace_reject(checker, node->b, "this array's elements are 0 to %u",
			      whole->size / type->size - 1);
	if (whole->kind != KTRACE_DATA_POINTER && array->kind != TERM_MEMORY)
		return index->kind == TERM_NUMBER
			       ? part_of(checker, array, type, index->number * type->size)
			       : pick_element(checker, array, type, index);
	return ktrace_term_memory(
		checker, type,
		ktrace_term_binary(checker, KTRACE_OP_ADD, KTRACE_UINT64,
				   ktrace_check_address(checker, array),
				   ktrace_term_binary(checker, KTRACE_OP_MUL, KTRACE_INT64, index,
						      ktrace_term_number(checker, type->size))));
}
