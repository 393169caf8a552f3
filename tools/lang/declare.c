// SPDX-License-Identifier: GPL-2.0-only
/* The script's own types, laid out as GCC does. */
#include <sys/param.h>

#include "lang/check.h"
#include "lang/settings.h"
#include "lang/types.h"

#define LARGEST_TYPE (1 << 30)

static uint32_t alignment_of(struct ktrace_script *script, const struct ktrace_datatype *type,
			     struct ktrace_excerpt span)
{
	while (type->kind == KTRACE_DATA_ARRAY || type->kind == KTRACE_DATA_STRING)
		type = type->target;
	type = ktrace_types_complete(script, type, span);
	return type->kind == KTRACE_DATA_RECORD ? type->alignment : type->size;
}

static const struct ktrace_datatype *sized_type(struct ktrace_script *script,
						const struct ktrace_syntax *node)
{
	const struct ktrace_datatype *type = ktrace_type_of_syntax(script, node);

	if (type->kind == KTRACE_DATA_VOID)
		ktrace_script_fail(script, node->span, "this type has no size");
	return ktrace_types_complete(script, type, node->span);
}

/* Returns the bit after the member, which may start at @bit. */
static uint64_t place_member(struct ktrace_script *script, struct ktrace_datatype *record,
			     const struct ktrace_syntax *member, uint64_t bit, bool is_packed)
{
	struct ktrace_datafield field = { member->text ?: "", sized_type(script, member->a) };
	uint64_t width = 8ULL * field.type->size, bits = member->b ? member->b->number : 0;
	uint64_t alignment = is_packed ? 1 : alignment_of(script, field.type, member->span);

	if (member->b && (field.type->kind != KTRACE_DATA_INTEGER || bits > width))
		ktrace_script_fail(script, member->span, "these bits do not fit the field's type");
	if (!bits || (!is_packed && bit % width + bits > width))
		bit = roundup(bit, 8 * alignment);
	if (member->text || !member->b) {
		ktrace_datafield_place(&field, bit, bits);
		record->fields[record->count++] = field;
		record->alignment = MAX(record->alignment, alignment);
	}
	return bit + (member->b ? bits : width);
}

static const struct ktrace_datatype *define_record(struct ktrace_script *script,
						   const struct ktrace_syntax *node)
{
	struct ktrace_datatype *record = ktrace_datatype_make(
		&script->arena, (struct ktrace_datatype){ KTRACE_DATA_RECORD, .alignment = 1 });
	uint64_t end = 0;

	record->name = node->text ?: "struct {...}";
	record->fields = ktrace_arena_get(&script->arena,
					  ktrace_syntax_count(node->a) * sizeof(*record->fields));
	ktrace_list_for_each(member, node->a) {
		uint64_t after =
			place_member(script, record, member, node->op ? 0 : end, node->number);

		end = MAX(end, after);
		if (end / 8 > LARGEST_TYPE)
			ktrace_script_fail(script, member->span, "a type has at most 1 GiB");
		record->depth =
			MAX(record->depth,
			    record->count ? record->fields[record->count - 1].type->depth + 1 : 0);
	}
	record->size = roundup(howmany(end, 8), record->alignment);
	record->is_complete = true;
	if (node->text)
		ktrace_types_declare(script, (struct ktrace_meaning){ node->text, record });
	return record;
}

static const struct ktrace_datatype *define_enum(struct ktrace_script *script,
						 const struct ktrace_syntax *node)
{
	uint64_t value = 0;

	ktrace_list_for_each(enumerator, node->a) {
		if (enumerator->a)
			value = ktrace_check_constant(script, enumerator->a);
		ktrace_types_declare(script,
				     (struct ktrace_meaning){ enumerator->text, NULL, value++ });
	}
	return ktrace_integer(4, true);
}

static const struct ktrace_datatype *define_array(struct ktrace_script *script,
						  const struct ktrace_syntax *node)
{
	const struct ktrace_datatype *element = sized_type(script, node->a);
	uint64_t count = node->b ? ktrace_check_constant(script, node->b) : 0;

	if (count > LARGEST_TYPE / MAX(element->size, 1))
		ktrace_script_fail(script, node->span, "a type has at most 1 GiB");
	return ktrace_array_of(&script->arena, element, count);
}

static const struct ktrace_datatype *find_named(struct ktrace_script *script,
						const struct ktrace_syntax *node)
{
	const struct ktrace_datatype *type = ktrace_types_find(script, node->text);
	struct ktrace_nearest nearest = { .wanted = node->text };

	if (type)
		return type;
	ktrace_types_offer(script, &nearest, true);
	ktrace_script_fail(script, node->span, "there is no type '%s'%s", node->text,
			   ktrace_nearest_hint(&nearest));
}

static const struct ktrace_datatype *define(struct ktrace_script *script,
					    const struct ktrace_syntax *node)
{
	switch (node->kind) {
	case SYNTAX_POINTER:
		return ktrace_pointer_to(&script->arena, ktrace_type_of_syntax(script, node->a));
	case SYNTAX_ARRAY:
		return define_array(script, node);
	case SYNTAX_RECORD:
		return define_record(script, node);
	case SYNTAX_ENUM:
		return define_enum(script, node);
	default:
		return find_named(script, node);
	}
}

/* The members of "struct { ... } a, b" share a node, so it is laid out once. */
const struct ktrace_datatype *ktrace_type_of_syntax(struct ktrace_script *script,
						    const struct ktrace_syntax *node)
{
	const struct ktrace_datatype *type = node->type ?: define(script, node);

	if (type->depth > KTRACE_MAX_NESTING)
		ktrace_script_fail(script, node->span, "nesting is at most %d deep",
				   KTRACE_MAX_NESTING);
	return ((struct ktrace_syntax *)node)->type = type;
}

void ktrace_declare(struct ktrace_script *script)
{
	ktrace_settings_start(script);
	ktrace_list_for_each(item, script->items) {
		if (ktrace_syntax_is_type(item))
			ktrace_type_of_syntax(script, item);
		else if (item->kind == SYNTAX_TYPEDEF && item->a->text)
			ktrace_types_declare(
				script,
				(struct ktrace_meaning){
					item->a->text, ktrace_type_of_syntax(script, item->a->a) });
		else if (item->kind == SYNTAX_CONFIG)
			ktrace_settings_take(script, item->a);
		else if (item->kind == SYNTAX_SETTING)
			ktrace_declare_map(script, item);
	}
}
