// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "lang/tokens.h"

#define SECOND 1000000000ULL

/* Returns what a number is multiplied by, or zero for a suffix that means nothing. */
static uint64_t scale_of(const char *suffix)
{
	static const struct {
		const char *suffix;
		uint64_t nanoseconds;
	} units[] = { { "ns", 1 },
		      { "us", 1000 },
		      { "ms", 1000000 },
		      { "s", SECOND },
		      { "m", 60 * SECOND },
		      { "h", 3600 * SECOND },
		      { "d", 86400 * SECOND } };
	unsigned long exponent;
	uint64_t scale = 1;
	char *end;

	if (strlen(suffix) <= 3 && !suffix[strspn(suffix, "uUlL")])
		return 1;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcmp(suffix, units[i].suffix))
			return units[i].nanoseconds;
	if (tolower(*suffix) != 'e' || !isdigit((unsigned char)suffix[1]))
		return 0;
	exponent = strtoul(suffix + 1, &end, 10);
	if (*end || exponent > 19)
		return 0;
	while (exponent--)
		scale *= 10;
	return scale;
}

uint64_t ktrace_literal_number(const struct ktrace_scan *scan, const char *text)
{
	char *digits = ktrace_arena_copy(&scan->script->arena, text, strlen(text)), *end = digits;
	bool is_binary = !strncasecmp(text, "0b", 2);
	uint64_t value, scale;

	for (const char *at = text; *at; at++)
		if (*at != '_')
			*end++ = *at;
	*end = '\0';
	errno = 0;
	value = strtoull(digits + 2 * is_binary, &end, 2 * is_binary);
	scale = scale_of(end);
	if (!scale)
		ktrace_script_fail(scan->script, scan->token.span, "this is not a number");
	if (errno || __builtin_mul_overflow(value, scale, &value))
		ktrace_script_fail(scan->script, scan->token.span, "a number has at most 64 bits");
	return value;
}

static char take_digits(const char **at, int base, size_t most)
{
	char digits[4] = {}, *end;
	char byte = strtoul(strncpy(digits, *at, most), &end, base);

	*at += end - digits;
	return byte;
}

static char take_escape(const struct ktrace_scan *scan, const char **at)
{
	static const char letters[] = "abefnrtv\\'\"?", bytes[] = "\a\b\033\f\n\r\t\v\\'\"?";
	const char *known = strchr(letters, **at);

	if (**at >= '0' && **at <= '7')
		return take_digits(at, 8, 3);
	++*at;
	if ((*at)[-1] == 'x' && isxdigit((unsigned char)**at))
		return take_digits(at, 16, 2);
	if (!known)
		ktrace_script_fail(scan->script, scan->token.span,
				   "a backslash and '%c' are no escape sequence", (*at)[-1]);
	return bytes[known - letters];
}

char *ktrace_literal_string(const struct ktrace_scan *scan, const char *quoted)
{
	const char *end = quoted + strlen(quoted) - 1;
	char *string = ktrace_arena_get(&scan->script->arena, end - quoted), *out = string;

	for (const char *at = quoted + 1; at < end; out++) {
		*out = *at++;
		if (*out == '\\')
			*out = take_escape(scan, &at);
	}
	return string;
}
