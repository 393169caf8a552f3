// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/probe_name.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "base/nearest.h"
#include "libktrace/libktrace.h"
#include "symbols/dialects.h"

#define KERNEL_FORM "[MODULE:]FUNCTION"
#define TIMER_FORM "UNIT:COUNT, with hz, s, ms, us or ns as the unit"

/* Leaves room for the suffixes of clones. */
#define LONGEST_PATTERN (KTRACE_SYMBOL_BYTES - 32)
/* A C++ function with its parameters can be far longer. */
#define LONGEST_NAME 8192

#define SECOND 1000000000ULL

/* What a parser returns for a name that is not in its provider's form. */
#define MALFORMED 1

/* Takes the text up to a colon off *@rest, as strsep() does. Quotes protect colons. */
static char *take_part(char **rest)
{
	char *part = *rest, *close = part && *part == '"' ? strchr(part + 1, '"') : NULL;

	if (!close || (close[1] && close[1] != ':'))
		return strsep(rest, ":");
	*rest = close[1] ? close + 2 : NULL;
	*close = '\0';
	return part + 1;
}

static int set_pattern(struct ktrace_probe_name *name, const char *pattern)
{
	if (!pattern || !*pattern)
		return MALFORMED;
	name->pattern = ktrace_strdup(pattern);
	return 0;
}

static int set_kernel_pattern(struct ktrace_probe_name *name, const char *pattern)
{
	if (strlen(pattern) > LONGEST_PATTERN)
		return ktrace_fail(-E2BIG, "a name in the kernel has at most %d bytes",
				   LONGEST_PATTERN);
	return strchr(pattern, ':') ? MALFORMED : set_pattern(name, pattern);
}

static bool is_entry(const struct ktrace_probe_name *name)
{
	return name->kind == KTRACE_PROBE_ENTRY || name->kind == KTRACE_PROBE_USER;
}

static int parse_offset(struct ktrace_probe_name *name, const char *text)
{
	unsigned long long offset;
	char *end;

	if (!is_entry(name))
		return ktrace_fail(-EINVAL, "only a kprobe or a uprobe takes an offset");
	offset = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || offset > UINT32_MAX)
		return ktrace_fail(-EINVAL, "'%s' is not an offset, such as 35 or 0x23", text);
	name->offset = offset;
	name->has_offset = true;
	return 0;
}

static int parse_module(struct ktrace_probe_name *name, const char *module)
{
	if (!*module || strlen(module) >= KTRACE_MODULE_BYTES)
		return ktrace_fail(-EINVAL, "a module's name has 1 to %d bytes",
				   KTRACE_MODULE_BYTES - 1);
	name->module = ktrace_strdup(module);
	/* As modprobe does, since a module's file can have dashes and its name cannot. */
	for (char *at = name->module; *at && *at != '['; at++)
		if (*at == '-')
			*at = '_';
	return 0;
}

/* No function's name starts with a digit. Takes the line off the end of @rest. */
static int parse_line(struct ktrace_probe_name *name, char *rest)
{
	char *colon = strrchr(rest, ':'), *end;
	unsigned long line;

	if (!colon || !isdigit((unsigned char)colon[1]))
		return 0;
	if (!is_entry(name))
		return ktrace_fail(-EINVAL, "only a kprobe or a uprobe takes a line");
	line = strtoul(colon + 1, &end, 10);
	if (*end || !line || line > INT32_MAX)
		return ktrace_fail(-EINVAL, "'%s' is not the number of a line", colon + 1);
	name->line = line;
	*colon = '\0';
	return 0;
}

static int parse_function(struct ktrace_probe_name *name, char *rest)
{
	int error = parse_line(name, rest);

	if (!error && strchr(rest, ':'))
		error = parse_module(name, take_part(&rest));
	if (error || !rest)
		return error ?: MALFORMED;
	error = set_kernel_pattern(name, strsep(&rest, name->line ? "" : "+"));
	return !error && rest ? parse_offset(name, rest) : error;
}

static int parse_syscall(struct ktrace_probe_name *name, char *rest)
{
	int error = set_kernel_pattern(name, strsep(&rest, ":"));

	if (error || !rest || !strcmp(rest, "return"))
		return error;
	name->kind = KTRACE_PROBE_SYSCALL_ENTRY;
	return strcmp(rest, "entry") ? MALFORMED : 0;
}

static int parse_tracepoint(struct ktrace_probe_name *name, char *rest)
{
	const char *group = strsep(&rest, ":");

	/* A glob can stand for both parts. */
	if (!rest)
		return strchr(group, '*') ? set_kernel_pattern(name, group) : MALFORMED;
	if (!*group)
		return MALFORMED;
	name->module = ktrace_strdup(group);
	return set_kernel_pattern(name, rest);
}

/* bpftrace allows a module before the name, but no two raw tracepoints share one. */
static int parse_raw_tracepoint(struct ktrace_probe_name *name, char *rest)
{
	const char *colon = strchr(rest, ':');

	return set_kernel_pattern(name, colon ? colon + 1 : rest);
}

static int parse_timer(struct ktrace_probe_name *name, char *rest)
{
	static const struct {
		const char *names[2];
		uint64_t nanoseconds; /* or zero for a rate */
	} units[] = {
		{ { "hz", "hz" }, 0 },
		{ { "ns", "nsec" }, 1 },
		{ { "us", "usec" }, 1000 },
		{ { "ms", "msec" }, 1000000 },
		{ { "s", "sec" }, SECOND },
		{ { "m", "min" }, 60 * SECOND },
		{ { "h", "hour" }, 3600 * SECOND },
	};
	char *colon = strchr(rest, ':'), *digits = colon ? colon + 1 : rest, *unit;
	unsigned long long count = strtoull(digits, &unit, 10);

	if (set_pattern(name, rest) || !isdigit((unsigned char)*digits) || (colon && *unit))
		return MALFORMED;
	/* The newer spelling has the unit last, as in "interval:1s". */
	if (colon)
		unit = strsep(&rest, ":");
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (strcmp(unit, units[i].names[0]) != 0 && strcmp(unit, units[i].names[1]) != 0)
			continue;
		if (__builtin_mul_overflow(count, units[i].nanoseconds, &name->period))
			name->period = UINT64_MAX;
		if (count && !name->period)
			name->period = SECOND / count;
		if (name->period < KTRACE_MIN_PERIOD_NS || name->period > KTRACE_MAX_PERIOD_NS)
			return ktrace_fail(-ERANGE, "a timer's period is from %d us to a year",
					   KTRACE_MIN_PERIOD_NS / 1000);
		return 0;
	}
	return MALFORMED;
}

static void take_file(struct ktrace_probe_name *name, char **rest)
{
	const char *file = take_part(rest);

	if (*file)
		name->file = ktrace_strdup(file);
}

static int parse_user_function(struct ktrace_probe_name *name, char *rest)
{
	char *sign;
	int error;

	take_file(name, &rest);
	if (!rest)
		return MALFORMED;
	/* bpftrace needs to be told of C++. */
	if (!strncmp(rest, "cpp:", 4) && rest[4] != ':')
		rest += 4;
	if (*rest == '"' && (sign = strchr(rest + 1, '"'))) {
		*sign++ = '\0';
		if (*sign && *sign != '+')
			return MALFORMED;
		return set_pattern(name, rest + 1) ?: *sign ? parse_offset(name, sign + 1) : 0;
	}
	error = parse_line(name, rest);
	/* Any other plus is part of an operator's name. */
	sign = name->line ? NULL : strrchr(rest, '+');
	if (!error && sign && isdigit((unsigned char)sign[1])) {
		*sign = '\0';
		error = parse_offset(name, sign + 1);
	}
	return error ?: set_pattern(name, rest);
}

static int parse_usdt(struct ktrace_probe_name *name, char *rest)
{
	const char *part;

	name->is_usdt = true;
	take_file(name, &rest);
	part = take_part(&rest);
	if (rest) {
		name->module = *part ? ktrace_strdup(part) : NULL;
		part = take_part(&rest);
	}
	return rest ? MALFORMED : set_pattern(name, part);
}

static const struct provider {
	const char *names[4]; /* its own first */
	enum ktrace_probe_kind kind;
	int (*parse)(struct ktrace_probe_name *name, char *rest);
	const char *form;
} providers[] = {
	{ { "kprobe", "k" },
	  KTRACE_PROBE_ENTRY,
	  parse_function,
	  KERNEL_FORM "[+OFFSET] or kprobe:[MODULE:]FILE.c:LINE" },
	{ { "kretprobe", "kr" }, KTRACE_PROBE_RETURN, parse_function, KERNEL_FORM },
	{ { "kfunc", "fentry", "f" }, KTRACE_PROBE_ENTRY, parse_function, KERNEL_FORM },
	{ { "kretfunc", "fexit", "fr" }, KTRACE_PROBE_RETURN, parse_function, KERNEL_FORM },
	{ { "syscall" }, KTRACE_PROBE_SYSCALL, parse_syscall, "NAME or syscall:NAME:entry" },
	{ { "tracepoint", "t" }, KTRACE_PROBE_TRACEPOINT, parse_tracepoint, "GROUP:NAME" },
	{ { "rawtracepoint", "rt" }, KTRACE_PROBE_RAW_TRACEPOINT, parse_raw_tracepoint, "NAME" },
	{ { "profile", "p" }, KTRACE_PROBE_PROFILE, parse_timer, TIMER_FORM },
	{ { "interval", "i" }, KTRACE_PROBE_INTERVAL, parse_timer, TIMER_FORM },
	{ { "uprobe", "u" },
	  KTRACE_PROBE_USER,
	  parse_user_function,
	  "FILE:FUNCTION[+OFFSET] or uprobe:FILE:SOURCE.c:LINE" },
	{ { "uretprobe", "ur" }, KTRACE_PROBE_USER_RETURN, parse_user_function, "FILE:FUNCTION" },
	{ { "usdt", "U" }, KTRACE_PROBE_USER, parse_usdt, "FILE:[PROVIDER:]NAME" },
};

static int explain_provider(const char *wanted, bool has_colon)
{
	static const char *const unsupported[] = { "software",	 "s", "hardware",	 "h",
						   "watchpoint", "w", "asyncwatchpoint", "aw",
						   "iter",	 "it" };
	struct ktrace_nearest nearest = { .wanted = wanted };

	for (size_t i = 0; i < ARRAY_SIZE(unsupported) && has_colon; i++)
		if (!strcmp(wanted, unsupported[i]))
			return ktrace_fail(-EOPNOTSUPP, "%s probes are not supported",
					   unsupported[i & ~1]);
	if (strpbrk(wanted, ".($") || !strcmp(wanted, "fbt"))
		return ktrace_fail(-EOPNOTSUPP,
				   "this form of DTrace's or SystemTap's names is not supported");
	for (size_t i = 0; i < ARRAY_SIZE(providers) && has_colon; i++)
		ktrace_nearest_offer(&nearest, providers[i].names[0]);
	if (nearest.names[0])
		return ktrace_fail(-EINVAL, "there is no provider '%s'%s", wanted,
				   ktrace_nearest_hint(&nearest));
	return ktrace_fail(
		-EINVAL,
		"a probe is kprobe:FUNCTION, kretprobe:FUNCTION, syscall:NAME, tracepoint:GROUP:NAME, uprobe:FILE:FUNCTION or the like");
}

static int parse(struct ktrace_probe_name *name, char *rest)
{
	const char *wanted = strsep(&rest, ":");

	for (const struct provider *at = providers; at < providers + ARRAY_SIZE(providers); at++) {
		for (const char *const *spelling = at->names; *spelling; spelling++) {
			int error;

			if (strcmp(wanted, *spelling) != 0)
				continue;
			name->provider = at->names[0];
			name->kind = at->kind;
			error = rest ? at->parse(name, rest) : MALFORMED;
			if (error != MALFORMED)
				return error;
			return ktrace_fail(-EINVAL, "such a probe is %s:%s", at->names[0],
					   at->form);
		}
	}
	return explain_provider(wanted, rest);
}

int ktrace_probe_name_parse(struct ktrace_probe_name *name, const char *typed)
{
	char *text;
	int error;

	*name = (struct ktrace_probe_name){ .typed = typed };
	if (strlen(typed) > LONGEST_NAME)
		return ktrace_fail(-E2BIG, "a probe's name has at most %d bytes", LONGEST_NAME);
	text = ktrace_dialect_translate(typed, &name->pid);
	error = parse(name, text);
	free(text);
	if (error)
		ktrace_probe_name_free(name);
	return error;
}

void ktrace_probe_name_free(struct ktrace_probe_name *name)
{
	free(name->module);
	free(name->file);
	free(name->pattern);
	name->module = name->file = name->pattern = NULL;
}
