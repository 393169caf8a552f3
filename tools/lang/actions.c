// SPDX-License-Identifier: GPL-2.0-only
/* The functions that user space carries out. */
#include <string.h>
#include <sys/param.h>

#include "lang/check.h"

static bool is_bytes(const struct ktrace_datatype *type)
{
	return type->kind == KTRACE_DATA_STRING || type->kind == KTRACE_DATA_BUFFER;
}

/* Returns where the ring's name for a task has the term's value, or -1. */
static ptrdiff_t find_in_task(const struct ktrace_term *term)
{
	bool is_id = term->op == KTRACE_OP_CONTEXT && term->type->size == sizeof(uint32_t);

	if (term->kind != TERM_FETCH)
		return -1;
	if (is_id && term->mode == KTRACE_CONTEXT_PID)
		return offsetof(struct ktrace_task_name, pid);
	if (is_id && term->mode == KTRACE_CONTEXT_TID)
		return offsetof(struct ktrace_task_name, tid);
	return term->op == KTRACE_OP_COMM ? (ptrdiff_t)offsetof(struct ktrace_task_name, comm) : -1;
}

/* What goes straight to the output need not fit in registers, so less of it is cut. */
static struct ktrace_argument describe_argument(struct ktrace_checker *checker,
						struct ktrace_term **term)
{
	struct ktrace_argument argument = { (*term)->type, .words = ktrace_words((*term)->type) };
	struct ktrace_datatype longer = *argument.type;
	enum ktrace_term_kind kind = (*term)->kind;

	if (kind == TERM_BYTES)
		return (struct ktrace_argument){ argument.type, KTRACE_AS_CONSTANT, 0,
						 (*term)->bytes };
	if (find_in_task(*term) >= 0)
		return (struct ktrace_argument){ argument.type, KTRACE_AS_TASK,
						 .offset = find_in_task(*term) };
	if (kind == TERM_KERNEL_STACK)
		return (struct ktrace_argument){ argument.type, KTRACE_AS_FRAMES,
						 argument.type->count };
	if (kind == TERM_PATH && !(*term)->number) {
		longer.size = KTRACE_PRINTED_PATH_BYTES;
		argument.words = ktrace_words(&longer);
	} else if (kind == TERM_MEMORY && is_bytes(&longer)) {
		argument = (struct ktrace_argument){ .carriage = KTRACE_AS_FIELD };
		if (longer.may_be_cut)
			longer.size = checker->script->settings.printed_bytes +
				      (longer.kind == KTRACE_DATA_BUFFER ? KTRACE_WORD : 0);
	} else {
		return argument;
	}
	argument.type = ktrace_datatype_make(&checker->script->terms, longer);
	*term = ktrace_term_retype(checker, *term, argument.type);
	return argument;
}

struct ktrace_term *ktrace_term_action(struct ktrace_checker *checker, struct ktrace_action action,
				       struct ktrace_term **arguments, size_t count)
{
	struct ktrace_script *script = checker->script;
	struct ktrace_action *kept = ktrace_arena_get(&script->terms, sizeof(action));
	struct ktrace_term **items = ktrace_term_list(checker, count);

	if (script->condition_probe)
		ktrace_reject(checker, checker, "this is not supported in a condition");
	action.number = script->actions.count;
	action.count = count;
	action.arguments = ktrace_arena_get(&script->terms, count * sizeof(*action.arguments));
	for (size_t i = 0; i < count; i++) {
		items[i] = arguments[i];
		action.arguments[i] = describe_argument(checker, &items[i]);
		action.words += action.arguments[i].words;
		action.fields += action.arguments[i].carriage == KTRACE_AS_FIELD;
	}
	*kept = action;
	*ktrace_array_add(&script->actions) = kept;
	return KTRACE_TERM(checker, ACTION, .items = items, .count = count, .action = kept);
}

static struct ktrace_term *check_printed(struct ktrace_checker *checker,
					 const struct ktrace_syntax *node)
{
	struct ktrace_term *term = ktrace_check_term(checker, node);

	if (term->kind == TERM_MEMORY && is_bytes(term->type) && term->type->size)
		return term;
	return ktrace_check_keeping(checker, term, node);
}

static void match_conversion(struct ktrace_checker *checker,
			     const struct ktrace_directive *directive,
			     const struct ktrace_datatype *type, const struct ktrace_syntax *node)
{
	bool takes_number = directive->conversion != 's' && directive->conversion != 'r';

	if (takes_number != ktrace_is_number(type) ||
	    (directive->conversion == 'r' && type->kind != KTRACE_DATA_BUFFER))
		ktrace_reject(checker, node, "%%%c expects %s, not %s%s", directive->conversion,
			      takes_number		     ? "an integer"
			      : directive->conversion == 'r' ? "a buffer"
							     : "a string",
			      ktrace_describe(checker, type),
			      directive->conversion == 's'
				      ? "; str() reads the string at an address"
				      : "");
}

static struct ktrace_term *check_formatted(struct ktrace_checker *checker,
					   const struct ktrace_syntax *call)
{
	struct ktrace_action action = { *call->text == 'c' ? KTRACE_DO_CAT : KTRACE_DO_PRINTF };
	struct ktrace_term *arguments[KTRACE_MAX_ARGUMENTS];
	size_t count = 0, wanted = 0;

	action.format = ktrace_directives_parse(&checker->script->terms,
						ktrace_check_text(checker, call->a));
	if (!action.format)
		ktrace_reject(checker, call->a, "%s", ktrace_error());
	while (action.format[wanted].conversion)
		wanted++;
	if (wanted != ktrace_syntax_count(call->a->next))
		ktrace_reject(checker, call, "the format takes %zu argument%s, not %zu", wanted,
			      wanted == 1 ? "" : "s", ktrace_syntax_count(call->a->next));
	ktrace_list_for_each(node, call->a->next) {
		arguments[count] = check_printed(checker, node);
		match_conversion(checker, &action.format[count], arguments[count]->type, node);
		count++;
	}
	return ktrace_term_action(checker, action, arguments, count);
}

static struct ktrace_term *check_print(struct ktrace_checker *checker,
				       const struct ktrace_syntax *call)
{
	struct ktrace_action action = { KTRACE_DO_PRINT_MAP };
	struct ktrace_term *arguments[2];
	size_t count = 0;

	if (call->a->kind != SYNTAX_MAP || call->a->a) {
		ktrace_check_arity(checker, call, 1, 1);
		arguments[0] = check_printed(checker, call->a);
		return ktrace_term_action(checker, (struct ktrace_action){ KTRACE_DO_PRINT },
					  arguments, 1);
	}
	action.map = ktrace_check_whole_map(checker, call->a);
	action.map->uses.printed = true;
	ktrace_list_for_each(node, call->a->next)
		arguments[count++] = ktrace_check_number(checker, node);
	return ktrace_term_action(checker, action, arguments, count);
}

static struct ktrace_term *check_emptying(struct ktrace_checker *checker,
					  const struct ktrace_syntax *call)
{
	struct ktrace_action action = { *call->text == 'c' ? KTRACE_DO_CLEAR : KTRACE_DO_ZERO };
	const struct ktrace_handler *handler = checker->handler;

	action.map = ktrace_check_whole_map(checker, call->a);
	if (action.kind == KTRACE_DO_CLEAR && handler->moment == KTRACE_AT_END &&
	    !handler->predicate && checker->scope && !checker->scope->outer)
		action.map->uses.cleared_at_end = true;
	else
		action.map->uses.emptied = true;
	return ktrace_term_action(checker, action, NULL, 0);
}

static struct ktrace_term *check_time(struct ktrace_checker *checker,
				      const struct ktrace_syntax *call)
{
	const char *format = call->a ? ktrace_check_text(checker, call->a) : "%H:%M:%S\n";

	return ktrace_term_action(checker, (struct ktrace_action){ KTRACE_DO_TIME, .text = format },
				  NULL, 0);
}

static struct ktrace_term *check_join(struct ktrace_checker *checker,
				      const struct ktrace_syntax *call)
{
	struct ktrace_term *list =
		ktrace_check_address(checker, ktrace_check_term(checker, call->a));
	const char *separator = call->a->next ? ktrace_check_text(checker, call->a->next) : " ";
	struct ktrace_term *term = ktrace_term_action(
		checker, (struct ktrace_action){ KTRACE_DO_JOIN, .text = separator }, NULL, 0);

	term->a = list;
	return term;
}

static struct ktrace_term *check_exit(struct ktrace_checker *checker,
				      const struct ktrace_syntax *call)
{
	struct ktrace_term *status = call->a ? ktrace_check_number(checker, call->a) : NULL;

	if (!status)
		return KTRACE_TERM(checker, STOP);
	return ktrace_term_pair(
		checker, TERM_SEQUENCE, &ktrace_void,
		ktrace_term_action(checker, (struct ktrace_action){ KTRACE_DO_EXIT }, &status, 1),
		KTRACE_TERM(checker, STOP));
}

const struct ktrace_function ktrace_action_functions[] = {
	{ "printf", 1, 1 + KTRACE_MAX_ARGUMENTS, check_formatted },
	{ "cat", 1, 1 + KTRACE_MAX_ARGUMENTS, check_formatted },
	{ "print", 1, 3, check_print },
	{ "clear", 1, 1, check_emptying },
	{ "zero", 1, 1, check_emptying },
	{ "time", 0, 1, check_time },
	{ "join", 1, 2, check_join },
	{ "exit", 0, 1, check_exit },
	{},
};
