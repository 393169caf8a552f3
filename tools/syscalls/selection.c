// SPDX-License-Identifier: GPL-2.0-only
#include "syscalls/selection.h"

#include <ctype.h>
#include <errno.h>
#include <regex.h>
#include <string.h>

#include "base/memory.h"
#include "libktrace/libktrace.h"

/* The first seven can also be written without their percent sign. */
#define BARE_CLASSES 7

static const struct {
	const char *name;
	uint32_t traits;
} classes[] = {
	{ "%file", KTRACE_CALL_FILE },
	{ "%desc", KTRACE_CALL_DESC },
	{ "%memory", KTRACE_CALL_MEMORY },
	{ "%process", KTRACE_CALL_PROCESS },
	{ "%signal", KTRACE_CALL_SIGNAL },
	{ "%ipc", KTRACE_CALL_IPC },
	{ "%network", KTRACE_CALL_NET },
	{ "%net", KTRACE_CALL_NET },
	{ "%creds", KTRACE_CALL_CREDS },
	{ "%clock", KTRACE_CALL_CLOCK },
	{ "%pure", KTRACE_CALL_PURE },
	{ "%stat", KTRACE_CALL_STAT },
	{ "%lstat", KTRACE_CALL_LSTAT },
	{ "%fstat", KTRACE_CALL_FSTAT },
	{ "%%stat", KTRACE_CALL_STAT | KTRACE_CALL_LSTAT | KTRACE_CALL_FSTAT },
	{ "%statfs", KTRACE_CALL_STATFS },
	{ "%fstatfs", KTRACE_CALL_FSTATFS },
	{ "%%statfs", KTRACE_CALL_STATFS | KTRACE_CALL_FSTATFS | KTRACE_CALL_USTAT },
};

/* One word of a set. */
struct term {
	const char *name;
	uint32_t traits;
	regex_t *pattern;
	int abi; /* or -1 for both */
};

static bool matches(const struct term *term, const struct ktrace_syscall *syscall)
{
	char *end;

	if (term->abi >= 0 && term->abi != (syscall->model != KTRACE_MODEL_NATIVE))
		return false;
	if (term->traits)
		return syscall->traits & term->traits;
	if (isdigit((unsigned char)*term->name))
		return strtoul(term->name, &end, 10) == syscall->number && !*end &&
		       syscall->index < KTRACE_SYSCALL_PLACES;
	if (term->pattern)
		return syscall->name && !regexec(term->pattern, syscall->name, 0, NULL, 0);
	return !strcmp(term->name, "all") || (syscall->name && !strcmp(term->name, syscall->name));
}

static int add_term(bool *chosen, char *word)
{
	bool is_optional = *word == '?', is_known = false;
	struct term term = { .name = word + strspn(word, "?"), .abi = -1 };
	char *abi = strrchr(word, '@');
	regex_t pattern;

	if (abi && strcmp(abi, "@64") != 0 && strcmp(abi, "@32") != 0)
		return ktrace_fail(-EINVAL, "'%s' is not a personality; there are @64 and @32",
				   abi);
	if (abi) {
		term.abi = abi[1] == '3';
		*abi = '\0';
	}
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		if (!strcmp(term.name, classes[i].name) ||
		    (i < BARE_CLASSES && !strcmp(term.name, classes[i].name + 1)))
			term.traits = classes[i].traits;
	if (*term.name == '/') {
		if (regcomp(&pattern, term.name + 1, REG_EXTENDED | REG_NOSUB))
			return ktrace_fail(-EINVAL, "'%s' is not a regular expression",
					   term.name + 1);
		term.pattern = &pattern;
	}
	for (unsigned int i = 0; i < KTRACE_SYSCALLS; i++)
		if (matches(&term, ktrace_syscall_at(i)))
			is_known = chosen[i] = true;
	if (term.pattern)
		regfree(&pattern);
	if (is_known || is_optional || !strcmp(term.name, "none"))
		return 0;
	return ktrace_fail(-EINVAL, "invalid system call '%s'", term.name);
}

int ktrace_syscalls_select(uint8_t manners[KTRACE_SYSCALLS], enum ktrace_manner manner,
			   const char *set)
{
	size_t negations = strspn(set, "!");
	char *words = ktrace_strdup(set + negations), *rest = words;
	bool chosen[KTRACE_SYSCALLS] = {};
	int error = 0;

	while (rest && !error)
		error = add_term(chosen, strsep(&rest, ","));
	free(words);
	for (unsigned int i = 0; i < KTRACE_SYSCALLS; i++)
		manners[i] = (manners[i] & ~manner) | (chosen[i] != negations % 2 ? manner : 0);
	return error;
}
