// SPDX-License-Identifier: GPL-2.0-only
/* A USDT probe's arguments are "SIZE@OPERAND ...", with operands as the assembler takes them. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "libktrace/libktrace.h"
#include "symbols/usdt.h"

#define SYMBOL_ENDS "+-(@ ]"
#define X86_IP 16
#define ARM64_SP 31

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
	static const char *const names[X86_IP + 1][5] = {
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
	while (!strchr("( ]", *operand->at)) {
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
	if (base.index == X86_IP) {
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

static bool take_x86_operand(struct operand *operand, struct ktrace_arg *arg)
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

static bool take_text(struct operand *operand, const char *text)
{
	bool is_there = !strncmp(operand->at, text, strlen(text));

	operand->at += is_there ? strlen(text) : 0;
	return is_there;
}

static bool take_arm64_register(struct operand *operand, struct register_part *part)
{
	unsigned long index;
	char *end;

	*part = (struct register_part){ ARM64_SP, *operand->at == 'w' ? 4 : 8 };
	if (take_text(operand, "sp"))
		return true;
	if ((*operand->at != 'x' && *operand->at != 'w') || !isdigit((unsigned char)operand->at[1]))
		return false;
	index = strtoul(operand->at + 1, &end, 10);
	if (index >= ARM64_SP)
		return false;
	operand->at = end;
	part->index = index;
	return true;
}

/* After its bracket: "BASE]", "BASE, NUMBER]", "BASE, INDEX, lsl N]" or "PAGE, #:lo12:SUM]". */
static bool take_arm64_address(struct operand *operand, struct ktrace_arg *arg)
{
	struct register_part part;

	if (!take_arm64_register(operand, &part) || part.size != sizeof(uint64_t))
		return false;
	arg->index = part.index;
	if (!take_text(operand, ", "))
		return take(operand, ']');
	if (take_arm64_register(operand, &part)) {
		arg->scaled = part.index;
		arg->scale = 1;
		if (take_text(operand, ", lsl ")) {
			take(operand, '#');
			if (*operand->at < '0' || *operand->at > '3')
				return false;
			arg->scale <<= *operand->at++ - '0';
		}
		return part.size == sizeof(uint64_t) && take(operand, ']');
	}
	take(operand, '#');
	if (take_text(operand, ":lo12:"))
		arg->index = ktrace_arches[KTRACE_ARM64].ip;
	if (!take_sum(operand, &arg->value) || operand->has_symbol != (arg->index > ARM64_SP))
		return false;
	if (operand->has_symbol)
		arg->value = arg->value - operand->usdt->address;
	return take(operand, ']');
}

static bool take_arm64_operand(struct operand *operand, struct ktrace_arg *arg)
{
	struct register_part part;

	if (take(operand, '[')) {
		arg->kind = KTRACE_ARG_MEMORY;
		return take_arm64_address(operand, arg);
	}
	if (take_arm64_register(operand, &part)) {
		arg->kind = KTRACE_ARG_REGISTER;
		arg->index = part.index;
		arg->size = MIN(arg->size, part.size);
		return true;
	}
	arg->kind = KTRACE_ARG_CONSTANT;
	if (take_text(operand, "xzr") || take_text(operand, "wzr"))
		return true;
	take(operand, '#');
	return !strchr(" ", *operand->at) && take_sum(operand, &arg->value) && !operand->has_symbol;
}

static bool take_operand(struct operand *operand, struct ktrace_arg *arg)
{
	return operand->usdt->arch == KTRACE_ARM64 ? take_arm64_operand(operand, arg)
						   : take_x86_operand(operand, arg);
}

/* Spaces part the arguments, but for those in brackets. */
static const char *skip_argument(const char *at)
{
	at += strcspn(at, " [");
	if (*at == '[')
		at += strcspn(at, "]");
	return at + strcspn(at, " ");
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

	for (; *(at += strspn(at, " ")); at = skip_argument(at), count++) {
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
