// SPDX-License-Identifier: GPL-2.0-only
/*
 * Comments, directives and what they switch off become spaces, so that an
 * offset means the same before and after. No header is read: types come from
 * BTF, and constants from constants.c.
 */
#include <ctype.h>
#include <string.h>

#include "lang/constants.h"
#include "lang/macro.h"
#include "lang/types.h"

#define SPACES " \t\r\f\v"
#define NAME_BYTES "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define MOST_REDEFINITIONS 100
#define LONGEST_ALIAS_CHAIN 16

struct ktrace_macros {
	struct ktrace_name_table numbers; /* an index in @latest, plus one */
	KTRACE_ARRAY(struct ktrace_macro *) latest;
};

struct preprocessor {
	struct ktrace_script *script;
	struct ktrace_excerpt line;
	unsigned int depth;
	struct branch {
		struct ktrace_excerpt span;
		bool is_on, was_taken;
	} branches[KTRACE_MAX_NESTING + 1];
};

static void blank(char *from, const char *to)
{
	for (; from < to; from++)
		if (*from != '\n')
			*from = ' ';
}

static char *skip_quoted(char *at)
{
	char quote = *at++;

	while (*at && *at != '\n' && *at != quote)
		at += *at == '\\' && at[1] ? 2 : 1;
	return at + (*at == quote);
}

static char *blank_comment(struct ktrace_script *script, char *at)
{
	uint32_t start = at - script->code;
	char *end = at[1] == '/' ? strchrnul(at, '\n') : strstr(at + 2, "*/");

	if (!end)
		ktrace_script_fail(script, (struct ktrace_excerpt){ start, start + 2 },
				   "this comment never ends");
	end += at[1] == '*' ? 2 : 0;
	/* A directive goes on past a comment's line breaks. */
	memset(at, ' ', end - at);
	return end;
}

/* A path in a probe's name can hold what would start a comment, and ends at a colon. */
static size_t path_length(const char *at)
{
	size_t length = strcspn(at, SPACES "\n,;{}:");

	return at[length] == ':' ? length : 0;
}

static void blank_comments(struct ktrace_script *script)
{
	bool in_probe = false;
	int depth = 0;

	for (char *at = script->code; *at;) {
		if (*at == '"' || *at == '\'') {
			at = skip_quoted(at);
		} else if (*at == '/' && (at[1] == '/' || at[1] == '*')) {
			size_t path = in_probe ? path_length(at) : 0;

			at = path ? at + path : blank_comment(script, at);
			in_probe = false;
		} else if (*at == '\\' && at[1 + (at[1] == '\r')] == '\n') {
			memset(at, ' ', 2 + (at[1] == '\r'));
		} else {
			depth += (*at == '{') - (*at == '}');
			in_probe =
				!depth && (*at == ':' || (in_probe && !strchr(SPACES "\n,", *at)));
			at++;
		}
	}
}

struct ktrace_macro *ktrace_macro_find(const struct ktrace_script *script, const char *name,
				       uint32_t at)
{
	uint32_t number = ktrace_table_get(&script->macros->numbers, name);
	struct ktrace_macro *macro = number ? script->macros->latest.items[number - 1] : NULL;

	while (macro && macro->from > at)
		macro = macro->earlier;
	return macro && macro->body ? macro : NULL;
}

void ktrace_macros_free(struct ktrace_macros *macros)
{
	if (!macros)
		return;
	ktrace_table_free(&macros->numbers);
	free(macros->latest.items);
}

static char *take_word(struct preprocessor *pre, const char **rest, const char *expected)
{
	const char *start = *rest + strspn(*rest, SPACES);
	size_t length = strspn(start, NAME_BYTES);

	if (!length)
		ktrace_script_fail(pre->script, pre->line, "expected %s", expected);
	*rest = start + length;
	return ktrace_arena_copy(&pre->script->arena, start, length);
}

static bool take_sign(const char **rest, const char *sign)
{
	*rest += strspn(*rest, SPACES);
	if (strncmp(*rest, sign, strlen(sign)) != 0)
		return false;
	*rest += strlen(sign);
	return true;
}

static void define(struct preprocessor *pre, const char *rest, bool has_body)
{
	struct ktrace_script *script = pre->script;
	struct ktrace_macro *macro = ktrace_arena_get(&script->arena, sizeof(*macro));
	uint32_t *number =
		ktrace_table_at(&script->macros->numbers, take_word(pre, &rest, "a name"));
	unsigned int count = 0;

	if (!*number) {
		*ktrace_array_add(&script->macros->latest) = NULL;
		*number = script->macros->latest.count;
	}
	macro->from = pre->line.end;
	macro->body = has_body ? rest : NULL;
	macro->earlier = script->macros->latest.items[*number - 1];
	script->macros->latest.items[*number - 1] = macro;
	for (; macro; macro = macro->earlier)
		if (++count > MOST_REDEFINITIONS)
			ktrace_script_fail(script, pre->line, "a name is defined at most %d times",
					   MOST_REDEFINITIONS);
}

static bool is_defined(struct preprocessor *pre, const char *name)
{
	int64_t value;

	if (!strcmp(name, "BPFTRACE_HAVE_BTF"))
		return ktrace_types_have_btf(pre->script);
	return ktrace_macro_find(pre->script, name, pre->line.start) ||
	       ktrace_constant_find(name, &value);
}

/* What a macro stands for, which must be one number or name, perhaps in parentheses. */
static const char *only_word(struct preprocessor *pre, const char *name, const char *body)
{
	const char *start = body + strspn(body, SPACES "(-");
	size_t length = strspn(start, NAME_BYTES);

	if (!length || start[length + strspn(start + length, SPACES ")")])
		ktrace_script_fail(pre->script, pre->line,
				   "%s is not one number or name, so it is not supported in #if",
				   name);
	return ktrace_arena_copy(&pre->script->arena, start, length);
}

/* As in C, a name that is not defined is zero. */
static bool is_nonzero(struct preprocessor *pre, const char *word)
{
	int64_t value;

	for (int step = 0; step < LONGEST_ALIAS_CHAIN; step++) {
		const struct ktrace_macro *macro =
			ktrace_macro_find(pre->script, word, pre->line.start);

		if (isdigit((unsigned char)*word))
			return strtoull(word, NULL, 0);
		if (!macro)
			return ktrace_constant_find(word, &value) ? value != 0
								  : is_defined(pre, word);
		word = only_word(pre, word, macro->body);
	}
	ktrace_script_fail(pre->script, pre->line,
			   "#if follows at most %d macros; does one use itself?",
			   LONGEST_ALIAS_CHAIN);
}

static bool test_operand(struct preprocessor *pre, const char **rest)
{
	bool is_negated = take_sign(rest, "!"), holds;
	const char *word = take_word(pre, rest, "a number, a name or defined(NAME)");

	if (strcmp(word, "defined") != 0)
		return is_nonzero(pre, word) != is_negated;
	take_sign(rest, "(");
	holds = is_defined(pre, take_word(pre, rest, "a name"));
	take_sign(rest, ")");
	return holds != is_negated;
}

static bool test(struct preprocessor *pre, const char *directive, const char *rest)
{
	bool any = false;

	if (strstr(directive, "def"))
		return is_defined(pre, take_word(pre, &rest, "a name")) ==
		       !strstr(directive, "ndef");
	do {
		bool all = true;

		do
			all &= test_operand(pre, &rest);
		while (take_sign(&rest, "&&"));
		any |= all;
	} while (take_sign(&rest, "||"));
	if (*rest)
		ktrace_script_fail(
			pre->script, pre->line,
			"operators other than defined, !, && and || are not supported in #if");
	return any;
}

/* Returns false if the directive is not about branches. */
static bool take_branch(struct preprocessor *pre, const char *directive, const char *rest)
{
	struct branch *branch = &pre->branches[pre->depth];

	if (!strcmp(directive, "if") || !strcmp(directive, "ifdef") ||
	    !strcmp(directive, "ifndef")) {
		if (pre->depth++ == KTRACE_MAX_NESTING)
			ktrace_script_fail(pre->script, pre->line, "nesting is at most %d deep",
					   KTRACE_MAX_NESTING);
		branch[1] = (struct branch){ .span = pre->line, .was_taken = !branch->is_on };
		branch++;
	} else if (strcmp(directive, "elif") != 0 && strcmp(directive, "else") != 0 &&
		   strcmp(directive, "endif") != 0) {
		return false;
	} else if (!pre->depth) {
		ktrace_script_fail(pre->script, pre->line, "this #%s has no #if", directive);
	} else if (!strcmp(directive, "endif")) {
		pre->depth--;
		return true;
	}
	branch->is_on =
		!branch->was_taken && (!strcmp(directive, "else") || test(pre, directive, rest));
	branch->was_taken |= branch->is_on;
	return true;
}

static void take_directive(struct preprocessor *pre, const char *rest)
{
	const char *directive = take_word(pre, &rest, "a directive, such as #define");

	if (take_branch(pre, directive, rest) || !pre->branches[pre->depth].is_on)
		return;
	if (!strcmp(directive, "define") || !strcmp(directive, "undef"))
		define(pre, rest, *directive == 'd');
	else if (!strcmp(directive, "error"))
		ktrace_script_fail(pre->script, pre->line, "#error%s", rest);
	else if (!strcmp(directive, "include") && take_sign(&rest, "\"") && !strchr(rest, '/'))
		ktrace_script_fail(
			pre->script, pre->line,
			"a header of the script's own is not supported; declare its types here");
	else if (strcmp(directive, "include") != 0 && strcmp(directive, "pragma") != 0)
		ktrace_script_fail(pre->script, pre->line, "#%s is not supported", directive);
}

void ktrace_preprocess(struct ktrace_script *script)
{
	struct preprocessor pre = { .script = script, .branches[0].is_on = true };
	char *code = ktrace_arena_copy(&script->arena, script->text, script->size);

	script->code = code;
	script->macros = ktrace_arena_get(&script->arena, sizeof(*script->macros));
	if (!strncmp(code, "#!", 2))
		blank(code, strchrnul(code, '\n'));
	blank_comments(script);
	for (char *line = code, *end; *line; line = end + !!*end) {
		char *first = line + strspn(line, SPACES);

		end = strchrnul(line, '\n');
		pre.line = (struct ktrace_excerpt){ first - code, end - code };
		if (*first == '#')
			take_directive(&pre, ktrace_arena_copy(&script->arena, first + 1,
							       end - first - 1));
		if (*first == '#' || !pre.branches[pre.depth].is_on)
			blank(line, end);
	}
	if (pre.depth)
		ktrace_script_fail(script, pre.branches[pre.depth].span, "this has no #endif");
}
