// SPDX-License-Identifier: GPL-2.0-only
/* The shapes of strings and buffers. Nothing but printable ASCII comes out of here. */
#include <limits.h>
#include <sys/param.h>

#include "syscalls/shapes.h"

#define DUMP_WIDTH 16

const struct ktrace_shape ktrace_path_shape = { ktrace_print_path, .capture = ktrace_capture_string,
						LONG_BYTES, .count = PATH_MAX - 1 };
const struct ktrace_shape ktrace_string_shape = { ktrace_print_string,
						  .capture = ktrace_capture_string, LONG_BYTES };

/* The letter of a byte's escape, PLAIN for one that stands for itself, or zero. */
#define PLAIN 1
static const char escapes[256] = {
	['\t'] = 't',  ['\n'] = 'n',	      ['\v'] = 'v', ['\f'] = 'f',
	['\r'] = 'r',  [' ' ... '!'] = PLAIN, ['"'] = '"',  ['#' ... '['] = PLAIN,
	['\\'] = '\\', [']' ... '~'] = PLAIN,
};

static char *put_hex_byte(char *out, unsigned char byte)
{
	*out++ = "0123456789abcdef"[byte >> 4];
	*out++ = "0123456789abcdef"[byte & 0xf];
	return out;
}

static bool is_octal(unsigned char byte)
{
	return byte >= '0' && byte <= '7';
}

/* As few digits as will do, but all three before what could be taken for another. */
static char *put_octal(char *out, const unsigned char *at, const unsigned char *end)
{
	bool is_padded = at + 1 < end && is_octal(at[1]);

	*out++ = '\\';
	if (is_padded || *at >> 6)
		*out++ = '0' + (*at >> 6);
	if (is_padded || *at >> 3)
		*out++ = '0' + (*at >> 3 & 7);
	*out++ = '0' + (*at & 7);
	return out;
}

static bool is_binary(const unsigned char *at, const unsigned char *end)
{
	while (at < end && escapes[*at])
		at++;
	return at < end;
}

static __attribute__((noinline)) char *escape(char *out, const unsigned char *at,
					      const unsigned char *end, enum ktrace_hex hex,
					      bool in_brackets)
{
	if (hex == KTRACE_HEX_ALWAYS || (hex == KTRACE_HEX_BINARY && is_binary(at, end))) {
		while (at < end)
			out = put_hex_byte(ktrace_put_literal(out, "\\x"), *at++);
		return out;
	}
	for (; at < end; at++) {
		char letter = in_brackets && (*at == '<' || *at == '>') ? 0 : escapes[*at];

		if (letter == PLAIN) {
			*out++ = *at;
		} else if (letter) {
			*out++ = '\\';
			*out++ = letter;
		} else if (hex == KTRACE_HEX_ESCAPES) {
			out = put_hex_byte(ktrace_put_literal(out, "\\x"), *at);
		} else {
			out = put_octal(out, at, end);
		}
	}
	return out;
}

/* How each byte prints when no digit follows it. */
static struct {
	char texts[256][4];
	size_t lengths[256];
} spellings;

static __attribute__((constructor)) void learn_spellings(void)
{
	for (int byte = 0; byte < 256; byte++) {
		char *text = spellings.texts[byte];
		unsigned char alone = byte;

		spellings.lengths[byte] = escape(text, &alone, &alone + 1, 0, false) - text;
	}
}

static char *spell(char *out, size_t byte)
{
	memcpy(out, spellings.texts[byte], sizeof(*spellings.texts));
	return out + spellings.lengths[byte];
}

typedef unsigned char chunk_t __attribute__((vector_size(16)));
typedef uint64_t halves_t __attribute__((vector_size(16)));

#define FOUR(text) text text text text
#define IS_ANY(test)                                \
	({                                          \
		halves_t halves = (halves_t)(test); \
		halves[0] | halves[1];              \
	})

/* The usual way. Most data is text, or has long runs of zeroes, which need no look at each byte. */
static char *escape_quickly(char *out, const unsigned char *at, const unsigned char *end)
{
	for (; end - at >= (ptrdiff_t)sizeof(chunk_t); at += sizeof(chunk_t)) {
		const unsigned char *next = at + sizeof(chunk_t);
		bool is_digit_next = next < end && is_octal(*next);
		chunk_t bytes;

		memcpy(&bytes, at, sizeof(bytes));
		if (!IS_ANY(bytes) && !is_digit_next) {
			out = ktrace_put_literal(out, FOUR(FOUR("\\0")));
		} else if (!IS_ANY((bytes - ' ' > '~' - ' ') | (bytes == '"') | (bytes == '\\'))) {
			out = mempcpy(out, &bytes, sizeof(bytes));
		} else if (is_digit_next || IS_ANY(bytes - '0' < 8)) {
			for (const unsigned char *byte = at; byte < next; byte++)
				out = escapes[*byte] ? spell(out, *byte)
						     : put_octal(out, byte, end);
		} else {
#pragma GCC unroll 16
			for (size_t i = 0; i < sizeof(bytes); i++)
				out = spell(out, at[i]);
		}
	}
	for (; at < end; at++)
		out = escapes[*at] ? spell(out, *at) : put_octal(out, at, end);
	return out;
}

void ktrace_put_quoted(struct ktrace_view *view, const void *bytes, size_t size,
		       enum ktrace_hex hex)
{
	char *out = ktrace_text_reserve(view->text, 4 * size + 2);

	*out++ = '"';
	hex = hex ?: view->style->hex;
	out = hex ? escape(out, bytes, bytes + size, hex, false)
		  : escape_quickly(out, bytes, bytes + size);
	*out++ = '"';
	view->text->at = out;
}

void ktrace_put_bracketed(struct ktrace_view *view, const char *bytes, size_t size)
{
	const unsigned char *at = (const unsigned char *)bytes;

	view->text->at = escape(ktrace_text_reserve(view->text, 4 * size), at, at + size,
				view->style->hex, true);
}

void ktrace_put_limited(struct ktrace_view *view, const void *bytes, size_t size,
			enum ktrace_hex hex)
{
	ktrace_put_quoted(view, bytes, MIN(size, view->style->string_limit), hex);
	if (size > view->style->string_limit)
		put(view, "...");
}

void ktrace_note_path(struct ktrace_view *view, const char *path, size_t length)
{
	for (size_t i = 0; i < view->style->path_count; i++)
		if (strlen(view->style->paths[i]) == length &&
		    !memcmp(view->style->paths[i], path, length))
			view->is_on_path = true;
}

uint32_t ktrace_capture_limit(const struct ktrace_capture *capture,
			      const struct ktrace_shape *shape)
{
	if (shape->capture == ktrace_capture_string)
		return shape->count ?: capture->style->string_limit;
	if (capture->style->dumps & capture->syscall->traits)
		return UINT32_MAX;
	if (shape->print == ktrace_print_buffer)
		return capture->style->string_limit;
	/* One byte more, in case it is the NUL that ends a value. */
	return shape->print == ktrace_print_path_buffer ? PATH_MAX
							: capture->style->string_limit + 1;
}

void ktrace_capture_string(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			   unsigned int index)
{
	ktrace_capture_bytes(capture, ktrace_capture_value(capture, index), 0,
			     ktrace_capture_limit(capture, shape), KTRACE_STRING);
}

/* Most records have one piece. */
static inline const struct ktrace_field *find_quickly(struct ktrace_view *view, uint64_t tag,
						      size_t size, uint32_t kind)
{
	const uint64_t *at = view->memory->start, *end = view->memory->end;

	if (at < end && *at++ == tag) {
		const struct ktrace_field *field = ktrace_field_take(&at);

		if (at == end && field->flags == kind)
			return field;
	}
	return ktrace_find(view, tag, size, kind);
}

/* One string can have been captured twice, with two limits: as a path, and in a list. */
static const struct ktrace_field *put_string(struct ktrace_view *view,
					     const struct ktrace_shape *shape, uint64_t address)
{
	size_t limit = shape->count ?: view->style->string_limit;
	const struct ktrace_field *field = find_quickly(view, address, limit, KTRACE_FIELD_STRING);

	if (!field || field->flags & KTRACE_FIELD_MISSING) {
		view->is_partial |= address != 0;
		ktrace_put_address(view, address);
		return NULL;
	}
	ktrace_put_quoted(view, field + 1, MIN(field->size, limit), 0);
	if (field->flags & KTRACE_FIELD_CUT || field->size > limit)
		put(view, "...");
	return field;
}

void ktrace_print_string(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	put_string(view, shape, value);
}

void ktrace_print_path(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	const struct ktrace_field *field = put_string(view, shape, value);

	if (field && view->style->path_count)
		ktrace_note_path(view, (const char *)(field + 1), field->size);
}

void ktrace_print_chars(struct ktrace_view *view, const struct ktrace_shape *shape,
			const void *bytes)
{
	ktrace_put_quoted(view, bytes, strnlen(bytes, shape->count), 0);
}

uint16_t ktrace_capture_length(struct ktrace_capture *capture, const struct ktrace_shape *shape)
{
	uint16_t length;

	if (shape->count)
		return ktrace_builder_constant(capture->builder, shape->count);
	length = ktrace_capture_value(capture, shape->length);
	if (!shape->by_result || shape->in_batch)
		return length;
	/* An argument has the result to itself, but the members of an array share it. */
	if (shape->is_late)
		return ktrace_capture_least(capture, length, capture->result, 0);
	length = ktrace_capture_least(capture, length, capture->left, 0);
	KTRACE_EMIT(capture->builder, SUB, .dst = capture->left, .a = capture->left, .b = length);
	capture->uses_left = true;
	return length;
}

uint64_t ktrace_length_of(const struct ktrace_view *view, const struct ktrace_shape *shape)
{
	uint64_t length = shape->count ?: view->frame[shape->length];

	return shape->by_result ? MIN(length, view->left) : length;
}

void ktrace_capture_buffer(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			   unsigned int index)
{
	uint32_t most = ktrace_capture_limit(capture, shape);
	uint16_t length;

	if (ktrace_capture_iovec(capture, shape, index, 0, most))
		return;
	length = ktrace_capture_least(capture, ktrace_capture_length(capture, shape), 0, most);
	ktrace_capture_bytes(capture, ktrace_capture_value(capture, index), length, 0, 0);
}

static void dump_line(struct ktrace_text *dump, const unsigned char *bytes, size_t size, size_t at,
		      int digits)
{
	char *out;

	ktrace_text_printf(dump, " | %0*zx ", digits, at);
	out = ktrace_text_reserve(dump, 5 * DUMP_WIDTH);
	for (size_t i = 0; i < DUMP_WIDTH; i++) {
		if (i == DUMP_WIDTH / 2)
			*out++ = ' ';
		*out++ = ' ';
		out = at + i < size ? put_hex_byte(out, bytes[at + i])
				    : ktrace_put_literal(out, "  ");
	}
	out = ktrace_put_literal(out, "  ");
	for (size_t i = at; i < at + DUMP_WIDTH; i++)
		*out++ = i >= size ? ' ' : bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '.';
	dump->at = ktrace_put_literal(out, " |\n");
}

void ktrace_dump(struct ktrace_view *view, uint64_t address, size_t size)
{
	const struct ktrace_field *field = size ? ktrace_find(view, address, size, 0) : NULL;
	int digits;

	if (!field)
		return;
	size = MIN(size, field->size);
	digits = MAX(5, (67 - __builtin_clzll((size - 1) | 1)) / 4);
	if (view->frame != view->args)
		ktrace_text_printf(view->dump, " * %zu bytes in buffer %zu\n", size, view->element);
	for (size_t at = 0; at < size; at += DUMP_WIDTH)
		dump_line(view->dump, (const unsigned char *)(field + 1), size, at, digits);
}

static inline __attribute__((always_inline)) void put_buffer(struct ktrace_view *view,
							     const struct ktrace_shape *shape,
							     uint64_t address, enum ktrace_hex hex)
{
	uint64_t length = ktrace_length_of(view, shape);
	size_t shown = MIN(length, view->style->string_limit);
	const struct ktrace_field *field = find_quickly(view, address, shown, 0);

	if (shape->by_result && view->error) {
		ktrace_put_address(view, address);
		return;
	}
	if (shape->by_result)
		view->left -= length;
	if (view->dump)
		ktrace_dump(view, address, length);
	if (address && !shown) {
		ktrace_put_quoted(view, "", 0, hex);
	} else if (field && (field->size >= shown || field->flags & KTRACE_FIELD_CUT)) {
		shown = MIN(shown, field->size);
		ktrace_put_quoted(view, field + 1, shown, hex);
	} else {
		ktrace_put_address(view, address);
		return;
	}
	if (shown < length)
		put(view, "...");
}

void ktrace_print_buffer(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	put_buffer(view, shape, value, 0);
}

void ktrace_print_binary(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	put_buffer(view, shape, value, KTRACE_HEX_ALWAYS);
}

void ktrace_print_path_buffer(struct ktrace_view *view, const struct ktrace_shape *shape,
			      uint64_t value)
{
	size_t length = MIN(ktrace_length_of(view, shape), PATH_MAX);
	const char *path = ktrace_peek(view, value, length);

	if (path)
		ktrace_put_quoted(view, path, strnlen(path, length), 0);
	else
		ktrace_put_address(view, value);
}
