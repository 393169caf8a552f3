// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/probe_name.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "base/nearest.h"
#include "libktrace/libktrace.h"

#define FORMS \
	"kprobe:[MODULE:]FUNCTION[+OFFSET], kprobe:[MODULE:]FILE.c:LINE, kretprobe:[MODULE:]FUNCTION or syscall:NAME"

/* Leaves room for the suffixes of clones. */
#define LONGEST_PATTERN (KTRACE_SYMBOL_BYTES - 32)

static const struct {
	const char *name;
	enum ktrace_probe_kind kind;
} providers[] = {
	{ "kprobe", KTRACE_PROBE_ENTRY },     { "k", KTRACE_PROBE_ENTRY },
	{ "kretprobe", KTRACE_PROBE_RETURN }, { "kr", KTRACE_PROBE_RETURN },
	{ "syscall", KTRACE_PROBE_SYSCALL },
};

static int parse_provider(struct ktrace_probe_name *name, const char *provider)
{
	struct ktrace_nearest nearest = { .wanted = provider };

	for (size_t i = 0; i < ARRAY_SIZE(providers); i++) {
		if (!strcmp(provider, providers[i].name)) {
			name->kind = providers[i].kind;
			return 0;
		}
		if (strlen(providers[i].name) > 2)
			ktrace_nearest_offer(&nearest, providers[i].name);
	}
	return ktrace_fail(-EINVAL, "there is no provider '%s'%s", provider,
			   nearest.names[0] ? ktrace_nearest_hint(&nearest)
					    : "; a probe is " FORMS);
}

static int parse_offset(struct ktrace_probe_name *name, const char *text)
{
	unsigned long long offset;
	char *end;

	if (name->kind != KTRACE_PROBE_ENTRY)
		return ktrace_fail(-EINVAL, "only a kprobe takes an offset");
	offset = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || offset > UINT32_MAX)
		return ktrace_fail(-EINVAL, "'%s' is not an offset, such as 35 or 0x23", text);
	name->offset = offset;
	name->has_offset = true;
	return 0;
}

static int parse_module(struct ktrace_probe_name *name, const char *module)
{
	if (name->kind == KTRACE_PROBE_SYSCALL)
		return ktrace_fail(-EINVAL, "a syscall has no module: write syscall:NAME");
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
	if (name->kind != KTRACE_PROBE_ENTRY)
		return ktrace_fail(-EINVAL, "only a kprobe takes a line");
	line = strtoul(colon + 1, &end, 10);
	if (*end || !line || line > INT32_MAX)
		return ktrace_fail(-EINVAL, "'%s' is not the number of a line", colon + 1);
	name->line = line;
	*colon = '\0';
	return 0;
}

static int parse(struct ktrace_probe_name *name, char *rest)
{
	const char *provider = strsep(&rest, ":"), *pattern;
	int error;

	if (!rest)
		return ktrace_fail(-EINVAL, "a probe is " FORMS);
	error = parse_provider(name, provider);
	error = error ?: parse_line(name, rest);
	if (!error && strchr(rest, ':'))
		error = parse_module(name, strsep(&rest, ":"));
	if (error)
		return error;

	pattern = strsep(&rest, name->line ? "" : "+");
	if (!*pattern || strchr(pattern, ':'))
		return ktrace_fail(-EINVAL, "a probe is " FORMS);
	if (strlen(pattern) > LONGEST_PATTERN)
		return ktrace_fail(-E2BIG, "a function's name has at most %d bytes",
				   LONGEST_PATTERN);
	name->pattern = ktrace_strdup(pattern);
	return rest ? parse_offset(name, rest) : 0;
}

int ktrace_probe_name_parse(struct ktrace_probe_name *name, const char *typed)
{
	char *copy = ktrace_strdup(typed);
	int error;

	*name = (struct ktrace_probe_name){ .typed = typed };
	error = parse(name, copy);
	free(copy);
	if (error)
		ktrace_probe_name_free(name);
	return error;
}

void ktrace_probe_name_free(struct ktrace_probe_name *name)
{
	free(name->module);
	free(name->pattern);
	name->module = name->pattern = NULL;
}
