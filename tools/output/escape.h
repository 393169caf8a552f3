/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps traced text from acting on a terminal or breaking out of JSON. Valid
 * UTF-8 passes, but for control characters and those that reorder a line.
 */
#ifndef KTRACE_OUTPUT_ESCAPE_H
#define KTRACE_OUTPUT_ESCAPE_H

#include <stddef.h>

#include "base/text.h"

enum ktrace_escape {
	KTRACE_ESCAPE_TEXT, /* as \n, \\ and \x1b */
	KTRACE_ESCAPE_JSON, /* as \n, \" and \u001b; a byte that is not UTF-8 as its Latin-1 self */
};

#define KTRACE_ESCAPED_BYTES(length) (6 * (length))

/* Writes at most KTRACE_ESCAPED_BYTES(@length) bytes, with no NUL, and returns their end. */
char *ktrace_escape(char *out, const char *text, size_t length, enum ktrace_escape style);

static inline void ktrace_text_escaped(struct ktrace_text *text, const char *bytes, size_t length,
				       enum ktrace_escape style)
{
	text->at = ktrace_escape(ktrace_text_reserve(text, KTRACE_ESCAPED_BYTES(length)), bytes,
				 length, style);
}

/* As a string that the caller frees. */
char *ktrace_escaped(const char *text, enum ktrace_escape style);

#endif
