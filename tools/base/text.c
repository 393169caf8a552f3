// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

#define SPARE_BYTES 128

void ktrace_text_grow(struct ktrace_text *text, size_t size)
{
	size_t length = ktrace_text_length(text), room = 2 * length + size + SPARE_BYTES;
	char *start = ktrace_calloc(room, 1);

	if (length)
		memcpy(start, text->start, length);
	free(text->start);
	*text = (struct ktrace_text){ start, start + length, start + room };
}

void ktrace_text_free(struct ktrace_text *text)
{
	free(text->start);
	*text = (struct ktrace_text){};
}

void ktrace_text_string(struct ktrace_text *text, const char *string)
{
	ktrace_text_add(text, string, strlen(string));
}

static __attribute__((noinline)) void add_any_number(struct ktrace_text *text, uint64_t value)
{
	text->at = ktrace_put_unsigned(ktrace_text_reserve(text, KTRACE_NUMBER_BYTES), value);
}

/* Most numbers are small, and need no stack frame. */
void ktrace_text_unsigned(struct ktrace_text *text, uint64_t value)
{
	if (value >= 100 || text->end - text->at <= 2)
		add_any_number(text, value);
	else
		text->at = ktrace_put_small(text->at, value);
}

static __attribute__((noinline)) void add_negative(struct ktrace_text *text, int64_t value)
{
	text->at = ktrace_put_signed(ktrace_text_reserve(text, KTRACE_NUMBER_BYTES), value);
}

void ktrace_text_signed(struct ktrace_text *text, int64_t value)
{
	if (value < 0)
		add_negative(text, value);
	else
		ktrace_text_unsigned(text, value);
}

void ktrace_text_hex(struct ktrace_text *text, uint64_t value)
{
	char *out = ktrace_text_reserve(text, KTRACE_NUMBER_BYTES);

	text->at = value ? ktrace_put_hex(out, value) : ktrace_put_literal(out, "0");
}

void ktrace_text_printf(struct ktrace_text *text, const char *format, ...)
{
	size_t size = SPARE_BYTES, room;
	va_list args;

	do {
		room = size + 1;
		va_start(args, format);
		size = vsnprintf(ktrace_text_reserve(text, room), room, format, args);
		va_end(args);
	} while (size >= room);
	text->at += size;
}
