// SPDX-License-Identifier: GPL-2.0-only
/* What each kind of probe gives its handler: argN, args, retval and duration. */
#include <string.h>

#include "base/pattern.h"
#include "lang/check.h"
#include "lang/types.h"

static bool is_kernel_function(const struct ktrace_probe_name *name)
{
	return name->kind == KTRACE_PROBE_ENTRY || name->kind == KTRACE_PROBE_RETURN;
}

static bool is_syscall(const struct ktrace_probe_name *name)
{
	return name->kind == KTRACE_PROBE_SYSCALL_ENTRY || name->kind == KTRACE_PROBE_SYSCALL;
}

static struct ktrace_term *fetch(struct ktrace_checker *checker, uint64_t index)
{
	return KTRACE_TERM(checker, FETCH, KTRACE_UINT64, .op = KTRACE_OP_ARG, .number = index);
}

struct ktrace_term *ktrace_check_argument(struct ktrace_checker *checker, uint64_t index)
{
	const struct ktrace_probe_name *name = &checker->handler->name;

	if (name->kind == KTRACE_PROBE_TRACEPOINT)
		ktrace_reject(checker, checker,
			      "a tracepoint's arguments have names, as in args.pid");
	if (!name->kind || name->period || name->kind == KTRACE_PROBE_USER_RETURN)
		ktrace_reject(checker, checker, "%s has no arguments", name->typed);
	if (index >= KTRACE_MAX_ARGS)
		ktrace_reject(checker, checker, "arguments past arg%d are not supported",
			      KTRACE_MAX_ARGS - 1);
	if (index >= KTRACE_UNTYPED_ARGS)
		checker->handler->wants_prototypes = true;
	return ktrace_term_retype(checker, fetch(checker, index),
				  ktrace_integer(KTRACE_WORD, name->is_usdt));
}

static struct ktrace_term *as_type(struct ktrace_checker *checker, struct ktrace_term *word,
				   const struct ktrace_datatype *type)
{
	if (ktrace_is_number(type))
		return ktrace_term_cast(checker, word, type);
	if (!type->size || type->size > KTRACE_WORD)
		ktrace_reject(checker, checker, "%s that is passed by value is not supported",
			      ktrace_describe(checker, type));
	return ktrace_term_part(checker, word, type, 0);
}

/* Tracepoints */

static const struct ktrace_datatype *type_of_member(struct ktrace_checker *checker,
						    const struct ktrace_tracepoint_member *member)
{
	bool is_in_record = member->source == KTRACE_MEMBER_RECORD;
	bool is_scalar = member->shape == KTRACE_MEMBER_SCALAR;
	uint32_t size = is_scalar ? member->size : member->count ? member->size / member->count : 0;
	const struct ktrace_datatype *type = NULL;

	/* A record states its integers' sizes, and a syscall gives each as a whole register. */
	if (!is_in_record || !is_scalar || strchr(member->type, '*'))
		type = ktrace_types_parse(checker->script, member->type);
	if (type && ktrace_is_number(type))
		return type;
	if (size && size <= KTRACE_WORD && !(size & (size - 1)))
		return ktrace_integer(size, member->is_signed);
	return ktrace_array_of(&checker->script->arena, ktrace_integer(1, false), size);
}

static struct ktrace_term *dynamic_member(struct ktrace_checker *checker,
					  const struct ktrace_tracepoint_member *member,
					  const struct ktrace_datatype *element)
{
	struct ktrace_datatype string = { KTRACE_DATA_STRING,
					  checker->script->settings.stored_bytes,
					  .may_be_cut = true };
	struct ktrace_term *record = ktrace_term_hold(checker, fetch(checker, 0));
	struct ktrace_term *offset = ktrace_term_memory(
		checker, ktrace_integer(2, false),
		ktrace_term_apply(checker, KTRACE_OP_ADD, record, member->offset));
	struct ktrace_term *address = ktrace_term_release(
		checker, record,
		ktrace_term_binary(checker, KTRACE_OP_ADD, KTRACE_UINT64, record, offset));

	if (member->shape == KTRACE_MEMBER_RELATIVE)
		address = ktrace_term_apply(checker, KTRACE_OP_ADD, address,
					    member->offset + member->size);
	if (!element->is_char)
		return ktrace_term_retype(checker, address,
					  ktrace_pointer_to(&checker->script->arena, element));
	return ktrace_term_memory(checker, ktrace_datatype_make(&checker->script->arena, string),
				  address);
}

static struct ktrace_term *check_member(struct ktrace_checker *checker,
					const struct ktrace_tracepoint_member *member)
{
	const struct ktrace_datatype *type = type_of_member(checker, member);
	struct ktrace_term **items;

	if (member->shape >= KTRACE_MEMBER_DYNAMIC)
		return dynamic_member(checker, member, type);
	if (member->shape == KTRACE_MEMBER_ARRAY)
		type = ktrace_array_of(&checker->script->arena, type, member->count);
	if (member->source == KTRACE_MEMBER_RECORD)
		return ktrace_term_memory(checker, type,
					  ktrace_term_apply(checker, KTRACE_OP_ADD,
							    fetch(checker, 0), member->offset));
	if (member->source == KTRACE_MEMBER_VALUE)
		return ktrace_term_context(checker, KTRACE_CONTEXT_VALUE, KTRACE_INT64);
	if (member->shape == KTRACE_MEMBER_SCALAR)
		return as_type(checker, fetch(checker, member->offset), type);
	items = ktrace_term_list(checker, member->count);
	for (unsigned int i = 0; i < member->count; i++)
		items[i] = fetch(checker, member->offset + i);
	return KTRACE_TERM(checker, PACK, type, .items = items, .count = member->count);
}

/* A syscall's probe takes the names from its tracepoint. */
static const struct ktrace_tracepoint *tracepoint_of(struct ktrace_checker *checker)
{
	struct ktrace_handler *handler = checker->handler;
	struct ktrace_tracepoints *all = &checker->script->tracepoints;
	struct ktrace_probe_name name = handler->name;
	size_t before = all->all.count;

	if (is_syscall(&name)) {
		name.kind = KTRACE_PROBE_TRACEPOINT;
		name.module = "syscalls";
		name.pattern =
			ktrace_arena_format(&checker->script->terms, "sys_enter_%s", name.pattern);
	}
	if (!handler->tracepoint) {
		if (ktrace_is_glob(name.pattern))
			ktrace_reject(checker, checker,
				      "args needs a probe that is not a glob here");
		if (ktrace_tracepoints_match(&name, all))
			ktrace_reject(checker, checker, "%s", ktrace_error());
		handler->tracepoint = all->all.items[before];
	}
	if (ktrace_tracepoint_describe(handler->tracepoint))
		ktrace_reject(checker, checker, "%s", ktrace_error());
	return handler->tracepoint;
}

/* Functions */

static const struct ktrace_datatype *function_of(struct ktrace_checker *checker)
{
	const struct ktrace_probe_name *name = &checker->handler->name;
	const char *function = name->pattern;

	if (name->kind == KTRACE_PROBE_RAW_TRACEPOINT)
		function = ktrace_arena_format(&checker->script->arena, "__traceiter_%s", function);
	if (name->line || name->offset || ktrace_is_glob(function))
		return NULL;
	return ktrace_btf_function(checker->script, name->module, function);
}

/* Both kinds of probe as one list. */
struct parameters {
	bool has_members;
	const struct ktrace_tracepoint_member *members;
	const struct ktrace_datafield *fields;
	size_t count;
};

static struct parameters parameters_of(struct ktrace_checker *checker)
{
	const struct ktrace_probe_name *name = &checker->handler->name;
	bool is_raw = name->kind == KTRACE_PROBE_RAW_TRACEPOINT;
	const struct ktrace_tracepoint *tracepoint;
	const struct ktrace_datatype *function;

	if (name->kind == KTRACE_PROBE_TRACEPOINT || is_syscall(name)) {
		tracepoint = tracepoint_of(checker);
		return (struct parameters){ true, tracepoint->members.items, NULL,
					    tracepoint->members.count };
	}
	if (name->kind == KTRACE_PROBE_USER)
		ktrace_reject(checker, checker, "args is not supported in a user probe; use arg0");
	if (!is_kernel_function(name) && !is_raw)
		ktrace_reject(checker, checker, "%s has no arguments", name->typed);
	function = function_of(checker);
	if (!function || function->count < is_raw)
		ktrace_reject(checker, checker, "BTF does not name the arguments of %s; use arg0",
			      name->typed);
	checker->handler->wants_prototypes = true;
	return (struct parameters){ false, NULL, function->fields + is_raw,
				    function->count - is_raw };
}

static const char *name_at(const struct parameters *list, size_t i)
{
	return list->has_members ? list->members[i].name : list->fields[i].name;
}

static struct ktrace_term *value_at(struct ktrace_checker *checker, const struct parameters *list,
				    size_t i)
{
	if (list->has_members)
		return check_member(checker, &list->members[i]);
	return as_type(checker, ktrace_check_argument(checker, i), list->fields[i].type);
}

struct ktrace_term *ktrace_check_named_argument(struct ktrace_checker *checker, const char *name)
{
	struct parameters list = parameters_of(checker);
	struct ktrace_nearest nearest = { .wanted = name };
	const char *all = "";

	for (size_t i = 0; i < list.count; i++)
		if (!strcmp(name_at(&list, i), name))
			return value_at(checker, &list, i);
	for (size_t i = 0; i < list.count; i++) {
		ktrace_nearest_offer(&nearest, name_at(&list, i));
		all = ktrace_arena_format(&checker->script->terms, "%s%s%s", all,
					  i ? ", " : "; it has ", name_at(&list, i));
	}
	ktrace_reject(checker, checker, "%s has no argument '%s'%s", checker->handler->name.typed,
		      name, nearest.names[0] ? ktrace_nearest_hint(&nearest) : all);
}

/* As a record, laid out like a tuple. */
struct ktrace_term *ktrace_check_all_arguments(struct ktrace_checker *checker)
{
	struct ktrace_arena *arena = &checker->script->arena;
	struct parameters list = parameters_of(checker);
	struct ktrace_datafield *fields = ktrace_arena_get(arena, list.count * sizeof(*fields));
	struct ktrace_term **items = ktrace_term_list(checker, list.count);
	struct ktrace_datatype *record;

	for (size_t i = 0; i < list.count; i++) {
		items[i] = value_at(checker, &list, i);
		fields[i] = (struct ktrace_datafield){ name_at(&list, i), items[i]->type };
	}
	record = ktrace_datatype_make(arena, *ktrace_tuple_of(arena, fields, list.count));
	record->kind = KTRACE_DATA_RECORD;
	record->name = ktrace_arena_format(arena, "record of %s", checker->handler->name.pattern);
	record->is_complete = true;
	return KTRACE_TERM(checker, PACK, record, .items = items, .count = list.count);
}

bool ktrace_handler_returns(const struct ktrace_handler *handler)
{
	const struct ktrace_probe_name *name = &handler->name;

	return name->kind == KTRACE_PROBE_RETURN || name->kind == KTRACE_PROBE_USER_RETURN ||
	       name->kind == KTRACE_PROBE_SYSCALL ||
	       (name->kind == KTRACE_PROBE_TRACEPOINT && !strncmp(name->pattern, "sys_exit", 8));
}

static void require_return(struct ktrace_checker *checker, const char *builtin)
{
	if (!ktrace_handler_returns(checker->handler))
		ktrace_reject(checker, checker,
			      "%s is known only in a return probe, and %s is none", builtin,
			      checker->handler->name.typed);
}

/* The bits above a narrow result are rubbish, so BTF says how many there are. */
struct ktrace_term *ktrace_check_retval(struct ktrace_checker *checker)
{
	const struct ktrace_probe_name *name = &checker->handler->name;
	struct ktrace_term *value =
		ktrace_term_context(checker, KTRACE_CONTEXT_VALUE, KTRACE_INT64);
	const struct ktrace_datatype *function;

	require_return(checker, "retval");
	function = is_kernel_function(name) ? function_of(checker) : NULL;
	if (!function || !ktrace_is_number(function->target))
		return value;
	/* A kretprobe's result is an integer, which steps by bytes. */
	if (function->target->kind == KTRACE_DATA_POINTER && !strcmp(name->provider, "kretprobe"))
		return ktrace_term_cast(checker, value, KTRACE_UINT64);
	return ktrace_term_cast(checker, value, function->target);
}

struct ktrace_term *ktrace_check_duration(struct ktrace_checker *checker)
{
	require_return(checker, "duration");
	return ktrace_term_context(checker, KTRACE_CONTEXT_DURATION, KTRACE_UINT64);
}
