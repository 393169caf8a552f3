// SPDX-License-Identifier: GPL-2.0-only
#include "lang/format.h"

#include <ctype.h>
#include <errno.h>
#include <sys/param.h>

#define WIDEST 4096

static unsigned int take_number(const char **at)
{
	unsigned int number = 0;

	for (; isdigit((unsigned char)**at); ++*at)
		number = MIN(10 * number + **at - '0', WIDEST + 1);
	return number;
}

static int parse_conversion(struct ktrace_directive *directive, const char **rest)
{
	const char *at = *rest;

	for (; *at && strchr("-+ #0", *at); at++) {
		directive->is_left |= *at == '-';
		directive->is_alternate |= *at == '#';
		directive->is_zero_padded |= *at == '0';
		if (*at == '+' || (*at == ' ' && !directive->sign))
			directive->sign = *at;
	}
	directive->width = take_number(&at);
	directive->precision = -1;
	if (*at == '.') {
		at++;
		directive->precision = take_number(&at);
	}
	for (directive->bits = 32; *at && strchr("hlzjt", *at); at++)
		directive->bits = *at == 'h' ? MAX(directive->bits / 2, 8) : 64;
	if (directive->width > WIDEST || directive->precision > WIDEST)
		return ktrace_fail(-E2BIG, "a width or a precision is at most %d", WIDEST);
	if (!*at)
		return ktrace_fail(
			-EINVAL,
			"the format ends within a conversion; write %%%% for a percent sign");
	if (!strchr("diuoxXcpsr", *at))
		return ktrace_fail(
			-EINVAL,
			"%%%.*s is not supported; expected %%d, %%u, %%x, %%o, %%c, %%p, %%s or %%r",
			(int)MIN(at - *rest + 1, 16), *rest);
	directive->conversion = *at++;
	if (directive->conversion == 'r' && (*at == 'x' || *at == 'h'))
		directive->variant = *at++;
	directive->is_plain = strchr("diu", directive->conversion) && directive->bits >= 32 &&
			      !directive->sign && !directive->is_zero_padded &&
			      directive->precision < 0;
	*rest = at;
	return 0;
}

const struct ktrace_directive *ktrace_directives_parse(struct ktrace_arena *arena,
						       const char *format)
{
	char *text = ktrace_arena_get(arena, strlen(format) + sizeof(uint64_t));
	struct ktrace_directive *directives, *last;
	size_t count = 1;

	for (const char *at = format; *at; at++)
		count += *at == '%';
	directives = last = ktrace_arena_get(arena, count * sizeof(*directives));
	last->text = text;
	while (*format) {
		bool is_percent = *format++ == '%';

		if (!is_percent || *format == '%') {
			*text++ = format[-1];
			last->length++;
			format += is_percent;
		} else if (parse_conversion(last, &format)) {
			return NULL;
		} else {
			(++last)->text = text;
		}
	}
	return directives;
}

static void insert(struct ktrace_text *out, size_t at, char filler, size_t count)
{
	size_t moved = ktrace_text_length(out) - at;
	char *gap = ktrace_text_reserve(out, count) - moved;

	memmove(gap + count, gap, moved);
	memset(gap, filler, count);
	out->at += count;
}

void ktrace_directive_pad(const struct ktrace_directive *directive, struct ktrace_text *out,
			  size_t start)
{
	size_t length = ktrace_text_length(out) - start;

	if (length < directive->width)
		insert(out, directive->is_left ? start + length : start, ' ',
		       directive->width - length);
}

static char *put_in_base(char *out, uint64_t value, char conversion)
{
	const char *digits = conversion == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
	unsigned int bits = conversion == 'o' ? 3 : 4;
	unsigned int count = howmany(64 - __builtin_clzll(value | 1), bits);

	while (count--)
		*out++ = digits[value >> count * bits & ((1 << bits) - 1)];
	return out;
}

void ktrace_directive_put_number(const struct ktrace_directive *directive, struct ktrace_text *out,
				 uint64_t value)
{
	char conversion = directive->conversion,
	     *at = ktrace_text_reserve(out, 2 * KTRACE_NUMBER_BYTES);
	bool is_signed = conversion == 'd' || conversion == 'i';
	size_t start = ktrace_text_length(out), first, least = MAX(directive->precision, 0);

	if (directive->is_plain && !(value >> 31)) {
		out->at = ktrace_put_unsigned(at, value);
		return;
	}
	if (conversion == 'c') {
		*out->at++ = value;
		return;
	}
	value = ktrace_extend(value, conversion == 'p' ? 64 : directive->bits, is_signed);
	if (is_signed && (int64_t)value < 0) {
		*at++ = '-';
		value = -value;
	} else if (is_signed && directive->sign) {
		*at++ = directive->sign;
	} else if (conversion == 'p' ||
		   (directive->is_alternate && value && strchr("xXo", conversion))) {
		at = mempcpy(at, conversion == 'X' ? "0X" : "0x", conversion == 'o' ? 1 : 2);
	}
	first = at - out->start;
	out->at = is_signed || conversion == 'u' ? ktrace_put_unsigned(at, value)
						 : put_in_base(at, value, conversion);
	if (directive->is_zero_padded && !directive->is_left && directive->precision < 0)
		least = directive->width - MIN(directive->width, first - start);
	if (ktrace_text_length(out) - first < least)
		insert(out, first, '0', least - (ktrace_text_length(out) - first));
}
