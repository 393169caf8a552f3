/* SPDX-License-Identifier: GPL-2.0-only */
/* printf()'s formats, which are read once, so that an event costs only its values. */
#ifndef KTRACE_LANG_FORMAT_H
#define KTRACE_LANG_FORMAT_H

#include "base/text.h"
#include "lang/script.h"

/* Plain text, and then a conversion. The last of a format has none. */
struct ktrace_directive {
	const char *text; /* a whole word of it can be read */
	size_t length;
	char conversion;
	char variant; /* the x of %rx, or the h of %rh */
	char sign;    /* before a number that is not negative */
	bool is_left, is_zero_padded, is_alternate;
	bool is_plain; /* decimal, with nothing added but spaces */
	unsigned int width, bits;
	int precision; /* or -1 */
};

/* Returns NULL if the format is bad, and ktrace_error() then says why. */
const struct ktrace_directive *ktrace_directives_parse(struct ktrace_arena *arena,
						       const char *format);

void ktrace_directive_put_number(const struct ktrace_directive *directive, struct ktrace_text *out,
				 uint64_t value);

/* Brings what has been put since offset @start to the directive's width. */
void ktrace_directive_pad(const struct ktrace_directive *directive, struct ktrace_text *out,
			  size_t start);

#endif
