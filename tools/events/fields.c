// SPDX-License-Identifier: GPL-2.0-only
#include "events/fields.h"

#include <string.h>
#include <sys/param.h>

/* The kernel's record follows this in the event. */
#define RECORD_START sizeof(struct ktrace_field)
/* A syscall's end has its value and its duration before its arguments. */
#define RESULT_WORDS 2

static bool is_one_of(const char *type, const char *names)
{
	char *word = ktrace_format(",%s,", strncmp(type, "const ", 6) ? type : type + 6);
	bool found = strstr(names, word);

	free(word);
	return found;
}

/* The format gives neither the size of a dynamic array's elements nor that of a syscall's. */
static unsigned int size_by_name(const char *type, unsigned int otherwise)
{
	if (is_one_of(type, ",u16,__u16,s16,short,unsigned short,umode_t,"))
		return 2;
	if (is_one_of(type, ",u32,__u32,s32,__s32,int,unsigned,unsigned int,pid_t,uid_t,gid_t,"
			    "clockid_t,timer_t,key_t,mqd_t,key_serial_t,"))
		return 4;
	return is_one_of(type, ",u64,__u64,s64,long,unsigned long,") ? 8 : otherwise;
}

static struct ktrace_type type_of(const struct ktrace_tracepoint_member *member)
{
	struct ktrace_type type = { KTRACE_STYLE_UNSIGNED, member->size };

	if (member->count)
		type.size = member->size / member->count;
	else if (member->shape != KTRACE_MEMBER_SCALAR)
		type.size = size_by_name(member->type, 1);
	else if (member->source != KTRACE_MEMBER_RECORD)
		type.size = size_by_name(member->type, sizeof(uint64_t));
	if (strchr(member->type, '*'))
		type.style = KTRACE_STYLE_POINTER;
	else if (member->is_signed ||
		 (member->source == KTRACE_MEMBER_ARG &&
		  is_one_of(member->type, ",int,long,__s32,pid_t,clockid_t,off_t,loff_t,key_t,")))
		type.style = KTRACE_STYLE_SIGNED;
	return type;
}

static struct ktrace_named_field describe(const struct ktrace_tracepoint *tracepoint,
					  const struct ktrace_tracepoint_member *member)
{
	struct ktrace_named_field field = { member->name, member->shape, .size = member->size,
					    .type = type_of(member) };

	if (member->source == KTRACE_MEMBER_RECORD)
		field.offset = RECORD_START + member->offset;
	else if (member->source == KTRACE_MEMBER_ARG)
		field.offset = (member->offset + RESULT_WORDS * tracepoint->is_exit) * 8;
	field.is_text = member->shape != KTRACE_MEMBER_SCALAR && is_one_of(member->type, ",char,");
	/* A structure shows as its bytes. */
	if (!field.type.size || field.type.size > 8 || !powerof2(field.type.size)) {
		field.type = (struct ktrace_type){ KTRACE_STYLE_UNSIGNED, 1 };
		field.shape = MAX(field.shape, KTRACE_MEMBER_ARRAY);
	}
	return field;
}

struct ktrace_fields ktrace_fields_of(const struct ktrace_tracepoint *tracepoint,
				      ktrace_pool_t *pool)
{
	struct ktrace_fields fields = { ktrace_pool_keep(
		pool, ktrace_calloc(tracepoint->members.count, sizeof(*fields.items))) };

	ktrace_array_for_each(member, &tracepoint->members)
		if (strcmp(member->name, "__syscall_nr") != 0 && fields.count < KTRACE_MOST_FIELDS)
			fields.items[fields.count++] = describe(tracepoint, member);
	return fields;
}

static struct ktrace_span span_at(const uint64_t *words, size_t bytes, size_t offset, size_t size)
{
	if (offset > bytes || size > bytes - offset)
		return (struct ktrace_span){};
	return (struct ktrace_span){ (const unsigned char *)words + offset, size };
}

struct ktrace_span ktrace_field_find(const struct ktrace_named_field *field, const uint64_t *words,
				     size_t word_count)
{
	size_t bytes = word_count * sizeof(*words), base = RECORD_START;
	struct ktrace_span span;
	uint32_t location;

	if (field->shape == KTRACE_MEMBER_SCALAR)
		return span_at(words, bytes, field->offset, field->type.size);
	/* An array of no size takes the rest of the record. */
	if (field->shape == KTRACE_MEMBER_ARRAY)
		return span_at(words, bytes, field->offset, field->size ?: bytes - field->offset);
	span = span_at(words, bytes, field->offset, sizeof(location));
	if (!span.bytes)
		return span;
	memcpy(&location, span.bytes, sizeof(location));
	if (field->shape == KTRACE_MEMBER_RELATIVE)
		base = (size_t)field->offset + sizeof(location);
	return span_at(words, bytes, base + (location & UINT16_MAX), location >> 16);
}
