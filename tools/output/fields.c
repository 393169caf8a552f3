// SPDX-License-Identifier: GPL-2.0-only
#include "output/fields.h"

static struct ktrace_span span_of(const struct ktrace_named_field *field,
				  const struct ktrace_call *call)
{
	return ktrace_field_find(field, call->args, call->word_count);
}

size_t ktrace_fields_room(const struct ktrace_call *call)
{
	size_t room = 32;

	/* No element takes more for each of its bytes than an escaped character does. */
	ktrace_array_for_each(field, &call->label->fields)
		room += KTRACE_ESCAPED_BYTES(strlen(field->name)) +
			2 * (KTRACE_ESCAPED_BYTES(span_of(field, call).size) + KTRACE_NUMBER_BYTES +
			     8);
	return room;
}

static char *put_number(char *out, const unsigned char *bytes, struct ktrace_type type,
			enum ktrace_escape style)
{
	uint64_t word = 0;

	memcpy(&word, bytes, type.size);
	if (style == KTRACE_ESCAPE_TEXT)
		return ktrace_put_typed(out, word, type, true);
	if (type.style == KTRACE_STYLE_SIGNED)
		return ktrace_put_signed(out, ktrace_value_of(word, type));
	return ktrace_put_unsigned(out, word);
}

static char *put_quoted(char *out, const char *text, size_t most, enum ktrace_escape style)
{
	*out++ = '"';
	out = ktrace_escape(out, text, strnlen(text, most), style);
	*out++ = '"';
	return out;
}

static char *put_value(char *out, const struct ktrace_named_field *field,
		       const struct ktrace_call *call, enum ktrace_escape style)
{
	struct ktrace_span span = span_of(field, call);

	if (!span.bytes)
		return stpcpy(out, style == KTRACE_ESCAPE_JSON ? "null" : "?");
	if (field->shape == KTRACE_MEMBER_SCALAR)
		return put_number(out, span.bytes, field->type, style);
	if (field->is_text)
		return put_quoted(out, (const char *)span.bytes, span.size, style);
	*out++ = '[';
	for (size_t at = 0; at + field->type.size <= span.size; at += field->type.size) {
		if (at)
			*out++ = ',';
		out = put_number(out, span.bytes + at, field->type, style);
	}
	*out++ = ']';
	return out;
}

char *ktrace_put_fields_text(char *out, const struct ktrace_call *call)
{
	ktrace_array_for_each(field, &call->label->fields) {
		if (field > call->label->fields.items)
			out = ktrace_put_literal(out, ", ");
		out = ktrace_escape(out, field->name, strlen(field->name), KTRACE_ESCAPE_TEXT);
		*out++ = '=';
		out = put_value(out, field, call, KTRACE_ESCAPE_TEXT);
	}
	return out;
}

char *ktrace_put_fields_json(char *out, const struct ktrace_call *call)
{
	const struct ktrace_named_field *fields = call->label->fields.items;
	const unsigned int count = call->label->fields.count;
	const char *starts[KTRACE_MOST_FIELDS + 1];

	out = ktrace_put_literal(out, ",\"args\":[");
	starts[0] = out;
	for (unsigned int i = 0; i < count; i++) {
		out = put_value(out, &fields[i], call, KTRACE_ESCAPE_JSON);
		*out++ = ',';
		starts[i + 1] = out;
	}
	out = ktrace_put_literal(out - !!count, "],\"fields\":{");
	for (unsigned int i = 0; i < count; i++) {
		if (i)
			*out++ = ',';
		out = put_quoted(out, fields[i].name, strlen(fields[i].name), KTRACE_ESCAPE_JSON);
		*out++ = ':';
		out = mempcpy(out, starts[i], starts[i + 1] - starts[i] - 1);
	}
	return ktrace_put_literal(out, "}");
}
