// SPDX-License-Identifier: GPL-2.0-only
#include "lang/datatype.h"

#include <string.h>
#include <sys/param.h>

#include "lang/script.h"

const struct ktrace_datatype ktrace_void = { KTRACE_DATA_VOID };
const struct ktrace_datatype ktrace_char = { KTRACE_DATA_INTEGER, 1, true, .is_char = true };
const struct ktrace_datatype ktrace_literal = { KTRACE_DATA_INTEGER, 8, true, .is_literal = true };
const struct ktrace_datatype ktrace_site_name = { KTRACE_DATA_STRING, KTRACE_SITE_NAME_BYTES };

const struct ktrace_datatype *ktrace_integer(uint32_t size, bool is_signed)
{
	static const struct ktrace_datatype integers[] = {
		{ KTRACE_DATA_INTEGER, 1 }, { KTRACE_DATA_INTEGER, 1, true },
		{ KTRACE_DATA_INTEGER, 2 }, { KTRACE_DATA_INTEGER, 2, true },
		{ KTRACE_DATA_INTEGER, 4 }, { KTRACE_DATA_INTEGER, 4, true },
		{ KTRACE_DATA_INTEGER, 8 }, { KTRACE_DATA_INTEGER, 8, true },
	};

	return &integers[2 * __builtin_ctz(size | KTRACE_WORD) + is_signed];
}

struct ktrace_datatype *ktrace_datatype_make(struct ktrace_arena *arena,
					     struct ktrace_datatype type)
{
	return memcpy(ktrace_arena_get(arena, sizeof(type)), &type, sizeof(type));
}

const struct ktrace_datatype *ktrace_pointer_to(struct ktrace_arena *arena,
						const struct ktrace_datatype *target)
{
	return ktrace_datatype_make(
		arena,
		(struct ktrace_datatype){ KTRACE_DATA_POINTER, KTRACE_WORD, .target = target });
}

const struct ktrace_datatype *ktrace_array_of(struct ktrace_arena *arena,
					      const struct ktrace_datatype *element, uint32_t count)
{
	return ktrace_datatype_make(
		arena, (struct ktrace_datatype){
			       .kind = element->is_char ? KTRACE_DATA_STRING : KTRACE_DATA_ARRAY,
			       .size = MIN((uint64_t)element->size * count, INT32_MAX),
			       .target = element,
			       .count = count,
			       .depth = element->depth + 1,
		       });
}

const struct ktrace_datatype *ktrace_tuple_of(struct ktrace_arena *arena,
					      struct ktrace_datafield *fields, uint32_t count)
{
	uint64_t size = 0;
	uint32_t depth = 0;

	for (uint32_t i = 0; i < count; i++) {
		fields[i].offset = size;
		depth = MAX(depth, fields[i].type->depth + 1);
		size = MIN(size + (uint64_t)ktrace_words(fields[i].type) * KTRACE_WORD, INT32_MAX);
	}
	return ktrace_datatype_make(arena, (struct ktrace_datatype){ KTRACE_DATA_TUPLE, size,
								     .count = count, .depth = depth,
								     .fields = fields });
}

void ktrace_datafield_place(struct ktrace_datafield *field, uint64_t bit, unsigned int bits)
{
	uint32_t size = field->type->size;

	field->offset = bit / 8;
	if (!bits || !size)
		return;
	/* Only in a packed record does a bit field leave the integer that its type would be in. */
	if (bit % (8 * size) + bits <= 8 * size)
		field->offset -= field->offset % size;
	else
		field->type = ktrace_integer(KTRACE_WORD, field->type->is_signed);
	field->first_bit = bit - 8ULL * field->offset;
	field->bits = MIN(bits, 64U - field->first_bit);
}

static const struct ktrace_datatype *unite_integers(const struct ktrace_datatype *one,
						    const struct ktrace_datatype *other)
{
	if (one->is_literal == other->is_literal && one->size == other->size &&
	    one->is_signed == other->is_signed)
		return one;
	return ktrace_integer(KTRACE_WORD, (one->is_signed && !one->is_literal) ||
						   (other->is_signed && !other->is_literal));
}

static const struct ktrace_datatype *unite_strings(struct ktrace_arena *arena,
						   const struct ktrace_datatype *one,
						   const struct ktrace_datatype *other)
{
	struct ktrace_datatype both = { KTRACE_DATA_STRING, MAX(one->size, other->size) };

	if (ktrace_is_site(one) || ktrace_is_site(other))
		both.size = MAX(both.size, KTRACE_SITE_NAME_BYTES);
	both.is_literal = one->is_literal && other->is_literal;
	both.is_ragged = one->is_ragged || other->is_ragged;
	both.may_be_cut = (one->may_be_cut && one->size == both.size) ||
			  (other->may_be_cut && other->size == both.size);
	if (one->kind == both.kind && one->size == both.size &&
	    one->is_literal == both.is_literal && one->is_ragged == both.is_ragged &&
	    one->may_be_cut == both.may_be_cut)
		return one;
	return ktrace_datatype_make(arena, both);
}

static const struct ktrace_datatype *unite_tuples(struct ktrace_arena *arena,
						  const struct ktrace_datatype *one,
						  const struct ktrace_datatype *other)
{
	struct ktrace_datafield *fields = NULL;

	if (one->count != other->count)
		return NULL;
	for (uint32_t i = 0; i < one->count; i++) {
		const struct ktrace_datatype *type =
			ktrace_datatype_unite(arena, one->fields[i].type, other->fields[i].type);

		if (!type)
			return NULL;
		if (!fields && type != one->fields[i].type)
			fields = memcpy(ktrace_arena_get(arena, one->count * sizeof(*fields)),
					one->fields, one->count * sizeof(*fields));
		if (fields)
			fields[i].type = type;
	}
	return fields ? ktrace_tuple_of(arena, fields, one->count) : one;
}

static bool is_text(const struct ktrace_datatype *type)
{
	return type->kind == KTRACE_DATA_STRING || ktrace_is_site(type);
}

const struct ktrace_datatype *ktrace_datatype_unite(struct ktrace_arena *arena,
						    const struct ktrace_datatype *one,
						    const struct ktrace_datatype *other)
{
	if (ktrace_is_number(one) && ktrace_is_number(other) && one->kind != other->kind)
		return one->kind == KTRACE_DATA_POINTER ? one
		       : one->is_literal		? other
							: unite_integers(one, KTRACE_UINT64);
	if (one->kind != other->kind)
		return is_text(one) && is_text(other) ? unite_strings(arena, one, other) : NULL;
	switch (one->kind) {
	case KTRACE_DATA_INTEGER:
		return unite_integers(one, other);
	case KTRACE_DATA_STRING:
		return unite_strings(arena, one, other);
	case KTRACE_DATA_TUPLE:
		return unite_tuples(arena, one, other);
	case KTRACE_DATA_BUFFER:
		return other->size > one->size ? other : one;
	case KTRACE_DATA_ARRAY:
		return one->count == other->count && one->size == other->size ? one : NULL;
	case KTRACE_DATA_RECORD:
		return one->size == other->size && !strcmp(one->name, other->name) ? one : NULL;
	case KTRACE_DATA_KERNEL_STACK:
	case KTRACE_DATA_USER_STACK:
		return other->count > one->count ? other : one;
	default:
		return one;
	}
}

const char *ktrace_datatype_describe(struct ktrace_arena *arena, const struct ktrace_datatype *type)
{
	static const char *const names[KTRACE_DATA_KINDS] = {
		[KTRACE_DATA_VOID] = "nothing",
		[KTRACE_DATA_INTEGER] = "an integer",
		[KTRACE_DATA_POINTER] = "a pointer",
		[KTRACE_DATA_STRING] = "a string",
		[KTRACE_DATA_ARRAY] = "an array",
		[KTRACE_DATA_BUFFER] = "a buffer",
		[KTRACE_DATA_FUNCTION] = "a string",
		[KTRACE_DATA_PROBE] = "a string",
		[KTRACE_DATA_KERNEL_SYMBOL] = "a kernel symbol",
		[KTRACE_DATA_USER_SYMBOL] = "a user symbol",
		[KTRACE_DATA_KERNEL_STACK] = "a kernel stack",
		[KTRACE_DATA_USER_STACK] = "a user stack",
		[KTRACE_DATA_INET_ADDRESS] = "an IP address",
		[KTRACE_DATA_MAC_ADDRESS] = "a MAC address",
		[KTRACE_DATA_TIME] = "a time",
	};
	const char *list = "";

	if (type->kind == KTRACE_DATA_RECORD)
		return ktrace_arena_format(arena, "a %s", type->name);
	if (type->kind != KTRACE_DATA_TUPLE)
		return names[type->kind];
	for (uint32_t i = 0; i < MIN(type->count, 16); i++)
		list = ktrace_arena_format(arena, "%.200s%s%s", list, i ? ", " : "",
					   ktrace_datatype_describe(arena, type->fields[i].type));
	return type->count == 1 ? list : ktrace_arena_format(arena, "(%s)", list);
}

bool ktrace_datatype_holds(const struct ktrace_datatype *type, enum ktrace_data kind)
{
	for (uint32_t i = 0; type->kind == KTRACE_DATA_TUPLE && i < type->count; i++)
		if (ktrace_datatype_holds(type->fields[i].type, kind))
			return true;
	return type->kind == kind;
}
