// SPDX-License-Identifier: GPL-2.0-only
#include "lang/render.h"

#include <arpa/inet.h>
#include <sys/param.h>

#include "output/escape.h"

#define SECOND 1000000000LL

static void put_escaped(struct ktrace_text *out, const char *text, size_t length,
			enum ktrace_escape style)
{
	char *at = ktrace_text_reserve(out, KTRACE_ESCAPED_BYTES(length));
	const char *end = text + length;

	while (text < end && *text >= '#' && *text <= '~' && *text != '\\')
		*at++ = *text++;
	out->at = text < end ? ktrace_escape(at, text, end - text, style) : at;
}

void ktrace_render_traced(const struct ktrace_renderer *to, const char *text, size_t length)
{
	size_t start = ktrace_text_length(to->out);

	if (to->how == KTRACE_RENDER_RAW)
		ktrace_text_add(to->out, text, length);
	else
		put_escaped(to->out, text, length, KTRACE_ESCAPE_TEXT);
	for (char *at = to->out->start + start; to->how == KTRACE_RENDER_FOLDED && at < to->out->at;
	     at++)
		if (*at == ';')
			*at = ':';
}

void ktrace_render_quote(const struct ktrace_renderer *to, size_t start)
{
	struct ktrace_text *raw = &to->runtime->scratch;

	ktrace_text_cut(raw, 0);
	ktrace_text_add(raw, to->out->start + start, ktrace_text_length(to->out) - start);
	ktrace_text_cut(to->out, start);
	ktrace_text_literal(to->out, "\"");
	put_escaped(to->out, raw->start, ktrace_text_length(raw), KTRACE_ESCAPE_JSON);
	ktrace_text_literal(to->out, "\"");
}

static void put_buffer(struct ktrace_text *out, const unsigned char *bytes, size_t size,
		       char variant)
{
	char *at = ktrace_text_reserve(out, 4 * size);

	for (size_t i = 0; i < size; i++) {
		if (!variant && bytes[i] >= ' ' && bytes[i] <= '~') {
			*at++ = bytes[i];
			continue;
		}
		if (variant != 'h')
			at = ktrace_put_literal(at, "\\x");
		else if (i)
			*at++ = ' ';
		*at++ = "0123456789abcdef"[bytes[i] >> 4];
		*at++ = "0123456789abcdef"[bytes[i] & 0xf];
	}
	out->at = at;
}

void ktrace_render_bytes(const struct ktrace_renderer *to, const struct ktrace_datatype *type,
			 const char *bytes, size_t size, char variant)
{
	bool is_cut = type->may_be_cut && size == type->size;

	if (type->kind == KTRACE_DATA_BUFFER)
		put_buffer(to->out, (const unsigned char *)bytes, size, variant);
	else if (type->is_literal && to->how != KTRACE_RENDER_FOLDED)
		ktrace_text_add(to->out, bytes, size);
	else
		ktrace_render_traced(to, bytes, size - is_cut);
	if (is_cut)
		ktrace_text_literal(to->out, "..");
}

/* Spells out %f, the microseconds, which strftime() lacks. */
static void spell_fraction(char *out, size_t room, const char *format, uint64_t microseconds)
{
	for (const char *end = out + room - sizeof("000000"); *format && out < end;) {
		bool is_conversion = *format == '%' && format[1];

		if (is_conversion && format[1] == 'f')
			out = ktrace_put_digits(out, microseconds, 6);
		else
			out = mempcpy(out, format, 1 + is_conversion);
		format += 1 + is_conversion;
	}
	*out = '\0';
}

void ktrace_render_time(const struct ktrace_renderer *to, const char *format, uint64_t nanoseconds)
{
	uint64_t real = nanoseconds + ktrace_clock_read(CLOCK_REALTIME) -
			ktrace_clock_read(CLOCK_MONOTONIC);
	__typeof__(to->runtime->last_time) *last = &to->runtime->last_time;
	time_t second = real / SECOND;
	char spelt[sizeof(last->text)];
	struct tm parts;

	if (format != last->format || second != last->second || strstr(format, "%f")) {
		spell_fraction(spelt, sizeof(spelt), format, real % SECOND / 1000);
		last->format = format;
		last->second = second;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
		last->length = strftime(last->text, sizeof(last->text), spelt,
					localtime_r(&second, &parts));
#pragma GCC diagnostic pop
	}
	ktrace_text_add(to->out, last->text, last->length);
}

static void render_number(const struct ktrace_renderer *to, const struct ktrace_datatype *type,
			  uint64_t value)
{
	if (type->kind == KTRACE_DATA_POINTER && to->how != KTRACE_RENDER_JSON)
		to->out->at =
			ktrace_put_hex(ktrace_text_reserve(to->out, KTRACE_NUMBER_BYTES), value);
	else if (type->is_signed)
		ktrace_text_signed(to->out, value);
	else
		ktrace_text_unsigned(to->out, value);
}

static uint64_t word_at(const char *value, size_t size)
{
	uint64_t word = 0;

	memcpy(&word, value, MIN(size, sizeof(word)));
	return word;
}

static void render_field(const struct ktrace_renderer *to, const struct ktrace_datatype *record,
			 const struct ktrace_datafield *field, const char *value)
{
	if (*field->name)
		ktrace_text_printf(to->out, to->how == KTRACE_RENDER_JSON ? "\"%s\": " : ".%s = ",
				   field->name);
	else if (to->how == KTRACE_RENDER_JSON)
		ktrace_text_printf(to->out, "\"%td\": ", field - record->fields);
	if (field->bits)
		render_number(to, field->type,
			      ktrace_extend(word_at(value + field->offset,
						    record->size - field->offset) >>
						    field->first_bit,
					    field->bits, field->type->is_signed));
	else
		ktrace_render(to, field->type, value + field->offset);
}

static void render_parts(const struct ktrace_renderer *to, const struct ktrace_datatype *type,
			 const char *value)
{
	bool is_record = type->kind == KTRACE_DATA_RECORD;
	bool is_list =
		!is_record && (type->kind == KTRACE_DATA_ARRAY || to->how == KTRACE_RENDER_JSON);

	ktrace_text_string(to->out, is_list ? "[" : is_record ? "{ " : "(");
	for (uint32_t i = 0; i < type->count && type->size; i++) {
		ktrace_text_string(to->out, !i ? "" : is_list ? "," : ", ");
		if (type->kind == KTRACE_DATA_ARRAY)
			ktrace_render(to, type->target, value + (size_t)i * type->target->size);
		else if (is_record)
			render_field(to, type, &type->fields[i], value);
		else
			ktrace_render(to, type->fields[i].type, value + type->fields[i].offset);
	}
	ktrace_text_string(to->out, is_list ? "]" : is_record ? " }" : ")");
}

static void render_address(const struct ktrace_renderer *to, uint64_t family, const char *bytes)
{
	char text[INET6_ADDRSTRLEN];

	ktrace_text_string(to->out, inet_ntop(family == AF_INET6 ? AF_INET6 : AF_INET, bytes, text,
					      sizeof(text)));
}

static void render_text(const struct ktrace_renderer *to, const struct ktrace_datatype *type,
			const char *value)
{
	const struct ktrace_script *script = to->runtime->script;
	uint64_t word = word_at(value, type->size);
	const char *name, *rest = value + KTRACE_WORD;

	switch (type->kind) {
	case KTRACE_DATA_STRING:
		return ktrace_render_bytes(to, type, value, strnlen(value, type->size), 0);
	case KTRACE_DATA_BUFFER:
		return ktrace_render_bytes(to, type, rest, MIN(word, type->size - KTRACE_WORD), 0);
	case KTRACE_DATA_FUNCTION:
	case KTRACE_DATA_PROBE:
		name = to->runtime->host->name_site(to->runtime, word,
						    type->kind == KTRACE_DATA_PROBE);
		return ktrace_render_traced(to, name, strlen(name));
	case KTRACE_DATA_KERNEL_SYMBOL:
		return ktrace_render_kernel_symbol(to, word);
	case KTRACE_DATA_USER_SYMBOL:
		return ktrace_render_user_symbol(to, word, word_at(rest, KTRACE_WORD));
	case KTRACE_DATA_KERNEL_STACK:
		return ktrace_render_kernel_stack(to, type, word);
	case KTRACE_DATA_USER_STACK:
		return ktrace_render_user_stack(to, type, word);
	case KTRACE_DATA_INET_ADDRESS:
		return render_address(to, word, rest);
	case KTRACE_DATA_MAC_ADDRESS:
		for (uint32_t i = 0; i < type->size; i++)
			ktrace_text_printf(to->out, "%s%02X", i ? ":" : "",
					   (unsigned char)value[i]);
		return;
	default:
		if (word && word <= script->time_formats.count)
			ktrace_render_time(to, script->time_formats.items[word - 1],
					   word_at(rest, KTRACE_WORD));
	}
}

void ktrace_render(const struct ktrace_renderer *to, const struct ktrace_datatype *type,
		   const void *value)
{
	size_t start = ktrace_text_length(to->out);

	if (ktrace_is_number(type)) {
		render_number(
			to, type,
			ktrace_extend(word_at(value, type->size), 8 * type->size, type->is_signed));
	} else if (type->kind >= KTRACE_DATA_ARRAY && type->kind <= KTRACE_DATA_TUPLE) {
		render_parts(to, type, value);
	} else if (to->how == KTRACE_RENDER_JSON) {
		render_text(&(struct ktrace_renderer){ to->runtime, to->out, KTRACE_RENDER_RAW,
						       to->is_in_key },
			    type, value);
		ktrace_render_quote(to, start);
	} else {
		render_text(to, type, value);
	}
}
