/* SPDX-License-Identifier: GPL-2.0-only */
/* Text that grows as it is added to. It has no NUL, and starts out zeroed. */
#ifndef KTRACE_BASE_TEXT_H
#define KTRACE_BASE_TEXT_H

#include "base/digits.h"

struct ktrace_text {
	char *start, *at, *end;
};

void ktrace_text_grow(struct ktrace_text *text, size_t size);
void ktrace_text_free(struct ktrace_text *text);
void ktrace_text_string(struct ktrace_text *text, const char *string);
void ktrace_text_unsigned(struct ktrace_text *text, uint64_t value);
void ktrace_text_signed(struct ktrace_text *text, int64_t value);
/* As "%#x": zero has no prefix. */
void ktrace_text_hex(struct ktrace_text *text, uint64_t value);
void ktrace_text_printf(struct ktrace_text *text, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Returns where up to @size bytes can be put. The caller then moves @at past them. */
static inline char *ktrace_text_reserve(struct ktrace_text *text, size_t size)
{
	if (__builtin_expect(size >= (size_t)(text->end - text->at), 0))
		ktrace_text_grow(text, size);
	return text->at;
}

static inline void ktrace_text_add(struct ktrace_text *text, const void *bytes, size_t size)
{
	text->at = mempcpy(ktrace_text_reserve(text, size), bytes, size);
}

#define ktrace_text_literal(text, literal) ktrace_text_add(text, "" literal, sizeof(literal) - 1)

/* Adds @size bytes of an array that has @room, which is quicker if that is a constant. */
static inline void ktrace_text_add_padded(struct ktrace_text *text, const char *array, size_t size,
					  size_t room)
{
	text->at = (char *)memcpy(ktrace_text_reserve(text, room), array, room) + size;
}

static inline size_t ktrace_text_length(const struct ktrace_text *text)
{
	return text->at - text->start;
}

static inline void ktrace_text_cut(struct ktrace_text *text, size_t length)
{
	text->at = text->start + length;
}

#endif
