// SPDX-License-Identifier: GPL-2.0-only
/* $variables. Each has one type in its clause, and reads as zero where it was not set. */
#include <string.h>

#include "lang/check.h"
#include "lang/types.h"

static struct ktrace_local *find(struct ktrace_checker *checker, const char *name)
{
	struct ktrace_local **link = &checker->handler->locals;

	for (unsigned int count = 0; *link; link = &(*link)->next) {
		if (!strcmp((*link)->name, name))
			return *link;
		if (++count == KTRACE_REGISTERS)
			ktrace_reject(checker, checker, "a clause has too many variables");
	}
	*link = ktrace_arena_get(&checker->script->arena, sizeof(**link));
	(*link)->name = name;
	return *link;
}

struct ktrace_term *ktrace_check_local(struct ktrace_checker *checker,
				       const struct ktrace_syntax *node)
{
	struct ktrace_local *local = find(checker, node->text);
	struct ktrace_nearest nearest = { .wanted = node->text };

	if (local->scope && local->type) {
		local->needs_zero |= local->scope->is_closed;
		if (local->is_address)
			return ktrace_term_memory(
				checker, local->type,
				KTRACE_TERM(checker, LOCAL, KTRACE_UINT64, .local = local));
		return KTRACE_TERM(checker, LOCAL, local->type, .local = local);
	}
	if (!strcmp(node->text, "$target") &&
	    (checker->script->target || checker->script->is_only_checked))
		return ktrace_term_number(checker, checker->script->target);
	ktrace_list_for_each(other, checker->handler->locals)
		if (other->scope && !checker->script->is_guessing)
			ktrace_nearest_offer(&nearest, other->name);
	ktrace_reject(checker, node, "%s is used before it is set%s", node->text,
		      ktrace_nearest_hint(&nearest));
}

static bool is_aggregate_in_memory(const struct ktrace_term *value)
{
	return value->kind == TERM_MEMORY &&
	       (value->type->kind == KTRACE_DATA_RECORD || value->type->kind == KTRACE_DATA_ARRAY);
}

struct ktrace_term *ktrace_assign_local(struct ktrace_checker *checker, const char *name,
					struct ktrace_term *value)
{
	struct ktrace_local *local = find(checker, name);
	const struct ktrace_datatype *type = value->type;

	if (!local->scope || local->scope->is_closed)
		local->scope = checker->scope;
	if (!local->type)
		local->is_address = is_aggregate_in_memory(value);
	else if (local->is_declared && ktrace_is_number(local->type) && ktrace_is_number(type))
		value = ktrace_term_cast(checker, value, type = local->type);
	else
		type = ktrace_datatype_unite(&checker->script->arena, local->type, type);
	if (!type || (!type->size && !local->is_address))
		ktrace_reject(checker, value, "expected %s for %s, not %s",
			      local->type ? ktrace_describe(checker, local->type) : "a value", name,
			      ktrace_describe(checker, value->type));
	checker->has_learnt |= type != local->type;
	local->type = type;
	value = local->is_address ? ktrace_check_address(checker, value)
				  : ktrace_term_widen(checker, value, type);
	return KTRACE_TERM(checker, ASSIGN, .local = local, .a = value);
}

struct ktrace_term *ktrace_declare_local(struct ktrace_checker *checker,
					 const struct ktrace_syntax *let)
{
	struct ktrace_local *local;

	if (let->a->kind != SYNTAX_VARIABLE)
		ktrace_reject(checker, let->a, "a map is declared before the first probe");
	local = find(checker, let->a->text);
	if (let->b && !local->type &&
	    (let->b->kind != SYNTAX_TYPE || strcmp(let->b->text, "string") != 0)) {
		local->type = ktrace_types_complete(
			checker->script, ktrace_type_of_syntax(checker->script, let->b), let->span);
		local->is_declared = true;
	}
	if (let->c)
		return ktrace_assign_local(checker, local->name,
					   ktrace_check_term(checker, let->c));
	local->scope = checker->scope;
	if (!local->type || local->is_address) {
		local->needs_zero = true;
		return KTRACE_TERM(checker, SEQUENCE);
	}
	return KTRACE_TERM(checker, ASSIGN, .local = local,
			   .a = KTRACE_TERM(checker, PAD, local->type));
}

struct ktrace_term *ktrace_update_local(struct ktrace_checker *checker,
					const struct ktrace_syntax *node, bool is_used)
{
	struct ktrace_term *old = ktrace_check_number(checker, node->a), *result, *assignment;
	bool gives_old = is_used && node->number;

	result = gives_old
			 ? ktrace_term_hold(checker, KTRACE_TERM(checker, PAD, old->type, .a = old))
			 : old;
	assignment =
		ktrace_assign_local(checker, node->a->text,
				    ktrace_check_arithmetic(checker, node->op, old,
							    ktrace_check_number(checker, node->b)));
	if (!is_used)
		return assignment;
	assignment = ktrace_term_pair(checker, TERM_SEQUENCE, result->type, assignment, result);
	return gives_old ? ktrace_term_release(checker, result, assignment) : assignment;
}
