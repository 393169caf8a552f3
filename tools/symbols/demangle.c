// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/demangle.h"

#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "base/memory.h"
#include "base/pattern.h"

static bool is_mangled(const char *symbol)
{
	return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

char *ktrace_demangle(const char *symbol, bool with_parameters)
{
	int options = DMGL_AUTO | DMGL_ANSI | DMGL_RET_DROP | (with_parameters ? DMGL_PARAMS : 0);
	char *bare = ktrace_format("%.*s", (int)strcspn(symbol, "@"), symbol);
	char *name = is_mangled(bare) ? cplus_demangle(bare, options) : NULL;

	if (!name)
		return bare;
	free(bare);
	return name;
}

bool ktrace_symbol_is_glob(const char *pattern)
{
	const char *wild = strpbrk(pattern, "*?[");

	return wild && wild < pattern + strcspn(pattern, "(<") &&
	       !memmem(pattern, wild - pattern, "operator", strlen("operator"));
}

/* Nobody types the spaces where the demangler has them, or its tags such as [abi:cxx11]. */
static void tidy(char *name)
{
	char *to = name;

	for (; *name; name++) {
		if (!strncmp(name, "[abi:", 5) && strchr(name, ']'))
			name = strchr(name, ']');
		else if (*name != ' ')
			*to++ = *name;
	}
	*to = '\0';
}

/* A template's name stands for each of its instances. */
static void drop_templates(char *name)
{
	char *to = name;
	int depth = 0;

	for (; *name && (depth || strncmp(name, "operator", 8) != 0); name++) {
		depth += *name == '<';
		if (!depth)
			*to++ = *name;
		depth -= depth && *name == '>';
	}
	memmove(to, name, strlen(name) + 1);
}

static bool is_match(const char *pattern, const char *name)
{
	return ktrace_symbol_is_glob(pattern) ? ktrace_matches(pattern, name)
					      : !strcmp(pattern, name);
}

static bool matches_demangled(const char *pattern, const char *symbol)
{
	char *wanted = ktrace_strdup(pattern), *name = ktrace_demangle(symbol, false);
	bool found;

	tidy(wanted);
	tidy(name);
	found = is_match(wanted, name);
	if (!found) {
		drop_templates(name);
		found = is_match(wanted, name);
	}
	if (!found && strchr(pattern, '(')) {
		free(name);
		name = ktrace_demangle(symbol, true);
		tidy(name);
		found = is_match(wanted, name);
	}
	free(name);
	free(wanted);
	return found;
}

/* Demangling is slow. A mangled name holds each of its identifiers as it is, but for std's. */
static bool may_match(const char *pattern, const char *symbol)
{
	size_t length = strcspn(pattern, ":<(*?[ ");

	return !strncmp(pattern, "std:", 4) || !strncmp(pattern, "operator", 8) ||
	       memmem(symbol, strlen(symbol), pattern, length);
}

bool ktrace_symbol_matches(const char *pattern, const char *symbol)
{
	char *bare = strchr(symbol, '@') ? ktrace_format("%.*s", (int)strcspn(symbol, "@"), symbol)
					 : NULL;
	bool found = is_match(pattern, bare ?: symbol);

	free(bare);
	return found || (is_mangled(symbol) && may_match(pattern, symbol) &&
			 matches_demangled(pattern, symbol));
}
