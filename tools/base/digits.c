// SPDX-License-Identifier: GPL-2.0-only
#include "base/digits.h"

#define NS_PER_S 1000000000

#define TENS(tens) \
	tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

static const char pairs[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4") TENS("5") TENS("6")
	TENS("7") TENS("8") TENS("9");

char *ktrace_put_digits(char *out, uint64_t value, unsigned int digits)
{
	char *at = out + digits;

	for (; at - out >= 2; value /= 100) {
		at -= 2;
		memcpy(at, &pairs[2 * (value % 100)], 2);
	}
	if (at > out)
		*out = '0' + value;
	return out + digits;
}

char *ktrace_put_unsigned(char *out, uint64_t value)
{
	unsigned int digits = 1;

	for (uint64_t limit = 10; digits < 20 && value >= limit; limit *= 10)
		digits++;
	return ktrace_put_digits(out, value, digits);
}

char *ktrace_put_signed(char *out, int64_t value)
{
	*out = '-';
	return ktrace_put_unsigned(out + (value < 0),
				   value < 0 ? -(uint64_t)value : (uint64_t)value);
}

char *ktrace_put_hex(char *out, uint64_t value)
{
	char *end = out + 2 + (67 - __builtin_clzll(value | 1)) / 4;

	ktrace_put_literal(out, "0x");
	for (char *at = end; at > out + 2; value >>= 4)
		*--at = "0123456789abcdef"[value & 0xf];
	return end;
}

char *ktrace_put_seconds(char *out, uint64_t nanoseconds)
{
	out = ktrace_put_unsigned(out, nanoseconds / NS_PER_S);
	*out++ = '.';
	return ktrace_put_digits(out, nanoseconds % NS_PER_S, 9);
}
