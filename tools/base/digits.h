/* SPDX-License-Identifier: GPL-2.0-only */
/* Numbers as text, where printf() would be most of the cost. */
#ifndef KTRACE_BASE_DIGITS_H
#define KTRACE_BASE_DIGITS_H

#include <stdint.h>
#include <string.h>

/* Each of these returns the end of what it has put. A number takes at most this much. */
#define KTRACE_NUMBER_BYTES 21

#define ktrace_put_literal(out, text) ((char *)mempcpy(out, text, sizeof(text) - 1))

char *ktrace_put_unsigned(char *out, uint64_t value);
char *ktrace_put_signed(char *out, int64_t value);
char *ktrace_put_hex(char *out, uint64_t value);
char *ktrace_put_seconds(char *out, uint64_t nanoseconds);

/* For a value below 100. */
static inline char *ktrace_put_small(char *out, uint8_t value)
{
	if (value >= 10) {
		*out++ = '0' + value / 10;
		value %= 10;
	}
	*out = '0' + value;
	return out + 1;
}

/* Puts exactly @digits digits. */
char *ktrace_put_digits(char *out, uint64_t value, unsigned int digits);

#endif
