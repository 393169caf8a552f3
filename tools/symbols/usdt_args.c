// SPDX-License-Identifier: GPL-2.0-only
/* A USDT probe's arguments are "SIZE@OPERAND ...", with operands as the assembler takes them. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "libktrace/libktrace.h"
#include "symbols/insn.h"
#include "symbols/usdt.h"

#define SYMBOL_ENDS "+-(@ "

struct operand {
	const char *at;
	const struct ktrace_usdt *usdt;
	ktrace_variable_finder *find;
	void *context;
	bool has_symbol;
};

struct register_part {
	uint8_t index, size, shift;
};

static bool take(struct operand *operand, char sign)
{
	bool is_there = *operand->at == sign;

	operand->at += is_there;
	return is_there;
}

static bool is_word(const char *text, size_t length, const char *word)
{
	return word && strlen(word) == length && !memcmp(text, word, length);
}

static bool take_register(struct operand *operand, struct register_part *part)
{
	/* In DWARF's order: 8, 4, 2 and 1 bytes, and the second byte. */
	static const char *const names[KTRACE_X86_IP + 1][5] = {
#define LEGACY(r) { "r" #r "x", "e" #r "x", #r "x", #r "l", #r "h" }
#define POINTER(r)                         \
	{                                  \
		"r" #r, "e" #r, #r, #r "l" \
	}
#define NUMBERED(n)                                        \
	{                                                  \
		"r" #n, "r" #n "d", "r" #n "w", "r" #n "b" \
	}
		LEGACY(a),    LEGACY(d),    LEGACY(c),	  LEGACY(b),	POINTER(si),  POINTER(di),
		POINTER(bp),  POINTER(sp),  NUMBERED(8),  NUMBERED(9),	NUMBERED(10), NUMBERED(11),
		NUMBERED(12), NUMBERED(13), NUMBERED(14), NUMBERED(15), { "rip" },
	};
	size_t length;

	if (!take(operand, '%'))
		return false;
	length = strcspn(operand->at, ",) ");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		for (size_t form = 0; form < ARRAY_SIZE(names[0]); form++) {
			if (!is_word(operand->at, length, names[i][form]))
				continue;
			*part = (struct register_part){ i, MAX(8 >> form, 1), form == 4 ? 8 : 0 };
			operand->at += length;
			return true;
		}
	}
	return false;
}

/* Numbers and at most one symbol, added up. It may be empty. */
static bool take_sum(struct operand *operand, __s64 *sum)
{
	while (!strchr("( ", *operand->at)) {
		bool is_negative = !take(operand, '+') && take(operand, '-');
		size_t length = strcspn(operand->at, SYMBOL_ENDS);
		uint64_t term;
		char *end;

		if (isdigit((unsigned char)*operand->at)) {
			term = strtoull(operand->at, &end, 0);
			if (end != operand->at + length)
				return false;
		} else {
			if (!length || is_negative || operand->has_symbol)
				return false;
			term = operand->find(operand->context, operand->at, length);
			if (!term)
				return false;
			operand->has_symbol = true;
		}
		*sum = (uint64_t)*sum + (is_negative ? -term : term);
		operand->at += length;
	}
	return true;
}

/* "SUM", or "SUM(BASE,INDEX,SCALE)" with any of its parts left out. */
static bool take_address(struct operand *operand, struct ktrace_arg *arg)
{
	struct register_part base = { KTRACE_NO_REGISTER, sizeof(uint64_t) }, scaled;

	arg->index = base.index;
	if (!take_sum(operand, &arg->value))
		return false;
	if (!take(operand, '('))
		return true;
	if ((*operand->at != ',' && !take_register(operand, &base)) ||
	    base.size != sizeof(uint64_t))
		return false;
	arg->index = base.index;
	if (base.index == KTRACE_X86_IP) {
		arg->value = arg->value - operand->usdt->address;
		return operand->has_symbol && take(operand, ')');
	}
	if (take(operand, ',')) {
		if (!take_register(operand, &scaled) || scaled.size != sizeof(uint64_t))
			return false;
		arg->scaled = scaled.index;
		arg->scale = 1;
	}
	if (take(operand, ',')) {
		if (!*operand->at || !strchr("1248", *operand->at))
			return false;
		arg->scale = *operand->at++ - '0';
	}
	return take(operand, ')');
}

static bool take_operand(struct operand *operand, struct ktrace_arg *arg)
{
	struct register_part part;

	if (take(operand, '$')) {
		arg->kind = KTRACE_ARG_CONSTANT;
		return !strchr(" ", *operand->at) && take_sum(operand, &arg->value);
	}
	if (*operand->at != '%') {
		arg->kind = KTRACE_ARG_MEMORY;
		return !strchr(" ", *operand->at) && take_address(operand, arg);
	}
	if (!take_register(operand, &part))
		return false;
	arg->kind = KTRACE_ARG_REGISTER;
	arg->index = part.index;
	arg->shift = part.shift;
	arg->size = MIN(arg->size, part.size);
	return true;
}

/* "-4@" is a signed integer and "8f@" a float. The oldest notes have no size. */
static bool take_size(struct operand *operand, struct ktrace_arg *arg)
{
	size_t length = strspn(operand->at, "-0123456789f");
	unsigned long size;
	char *end;

	arg->size = sizeof(uint64_t);
	if (operand->at[length] != '@')
		return true;
	arg->is_signed = take(operand, '-');
	size = strtoul(operand->at, &end, 10);
	operand->at = end;
	take(operand, 'f');
	/* A value that is larger than a word is missing. */
	arg->size = size <= sizeof(uint64_t) ? size : 0;
	return size && powerof2(size) && take(operand, '@');
}

int ktrace_usdt_locate_args(const struct ktrace_usdt *usdt, ktrace_variable_finder *find,
			    void *context, struct ktrace_arg args[KTRACE_MAX_ARGS])
{
	const char *at = usdt->args;
	int count = 0;

	for (; *(at += strspn(at, " ")); at += strcspn(at, " "), count++) {
		struct operand operand = { at, usdt, find, context };
		struct ktrace_arg arg = {};

		if (count == KTRACE_MAX_ARGS || !take_size(&operand, &arg))
			return ktrace_fail(
				-ENOEXEC,
				"the USDT note of %s:%s is damaged: '%.80s' is not a list of up to %d arguments",
				usdt->provider, usdt->name, usdt->args, KTRACE_MAX_ARGS);
		if (!arg.size || !take_operand(&operand, &arg) || !strchr(" ", *operand.at))
			arg = (struct ktrace_arg){};
		args[count] = arg;
	}
	return count;
}
