// SPDX-License-Identifier: GPL-2.0-only
/* Expands macros, tells the names of types from others, and follows where clauses end. */
#include "lang/tokens.h"

#include <string.h>

#include "generated/parser.h"
#include "lang/check.h"
#include "lang/macro.h"
#include "lang/types.h"

#define MOST_EXPANDED_TOKENS (1 << 20)
#define MOST_MACRO_PARAMETERS 32

struct run {
	struct ktrace_lexeme *tokens;
	size_t count, room;
};

static void append(struct ktrace_script *script, struct run *run, struct ktrace_lexeme token)
{
	if (run->count == run->room) {
		struct ktrace_lexeme *old = run->tokens;

		run->room = 2 * run->room + 4;
		run->tokens = ktrace_arena_get(&script->arena, run->room * sizeof(token));
		if (old)
			memcpy(run->tokens, old, run->count * sizeof(token));
	}
	run->tokens[run->count++] = token;
}

static void put_back(struct ktrace_tokens *tokens, struct ktrace_lexeme token)
{
	struct run run = { tokens->pending, tokens->pending_count, tokens->pending_room };

	append(tokens->scan.script, &run, token);
	tokens->pending = run.tokens;
	tokens->pending_count = run.count;
	tokens->pending_room = run.room;
}

static void put_expanded(struct ktrace_tokens *tokens, struct ktrace_lexeme token)
{
	if (++tokens->expanded > MOST_EXPANDED_TOKENS)
		ktrace_script_fail(tokens->scan.script, token.span,
				   "macros expand to at most %d tokens; does one use itself?",
				   MOST_EXPANDED_TOKENS);
	put_back(tokens, token);
}

static struct ktrace_lexeme take(struct ktrace_tokens *tokens)
{
	while (tokens->pending_count) {
		struct ktrace_lexeme token = tokens->pending[--tokens->pending_count];

		if (!token.ends)
			return token;
		token.ends->is_expanding = false;
	}
	return ktrace_scan_next(&tokens->scan);
}

static int peek(struct ktrace_tokens *tokens)
{
	struct ktrace_lexeme token = take(tokens);

	put_back(tokens, token);
	return token.kind;
}

static void cut_macro(struct ktrace_script *script, struct ktrace_macro *macro,
		      struct ktrace_excerpt use)
{
	struct ktrace_scan scan = { .script = script, .is_macro = true, .token.span = use };
	struct run run = {};

	ktrace_scan_start(&scan, macro->body);
	do
		append(script, &run, ktrace_scan_next(&scan));
	while (scan.token.kind);
	macro->tokens = run.tokens;
	macro->count = run.count - 1;
}

/* Reads up to the closing parenthesis, which @use then reaches. Returns how many there were. */
static size_t take_arguments(struct ktrace_tokens *tokens, struct run *arguments,
			     struct ktrace_excerpt *use)
{
	struct ktrace_script *script = tokens->scan.script;
	struct ktrace_lexeme token;
	size_t count = 0;

	take(tokens);
	for (int depth = 1; (token = take(tokens)).kind != ')' || --depth;) {
		depth += token.kind == '(';
		if (!token.kind)
			ktrace_script_fail(script, *use, "this macro's arguments never end");
		if (depth > 1 || token.kind != ',')
			append(script, &arguments[count], token);
		else if (++count == MOST_MACRO_PARAMETERS)
			ktrace_script_fail(script, *use, "a macro takes at most %d arguments",
					   MOST_MACRO_PARAMETERS);
	}
	if (token.span.end > use->end)
		use->end = token.span.end;
	return count + (count || arguments->count);
}

/* The macro's tokens start with its parameters: "(", a name, ",", a name, ")". */
static void expand_call(struct ktrace_tokens *tokens, const struct ktrace_macro *macro,
			struct ktrace_excerpt use)
{
	struct run arguments[MOST_MACRO_PARAMETERS] = {};
	size_t given = take_arguments(tokens, arguments, &use), close = 1;

	while (close < macro->count && macro->tokens[close].kind == (close % 2 ? TOKEN_NAME : ','))
		close++;
	if (macro->tokens[close].kind != ')' || close / 2 != given)
		ktrace_script_fail(tokens->scan.script, use,
				   "these arguments do not match the macro's parameters");
	for (size_t at = macro->count - 1; at > close; at--) {
		struct ktrace_lexeme token = macro->tokens[at];
		struct run run = { &token, 1 };

		token.span = use;
		for (size_t i = 0; i < given && token.kind == TOKEN_NAME; i++)
			if (!strcmp(token.text, macro->tokens[2 * i + 1].text))
				run = arguments[i];
		while (run.count--)
			put_expanded(tokens, run.tokens[run.count]);
	}
}

static bool expand(struct ktrace_tokens *tokens, struct ktrace_lexeme name)
{
	struct ktrace_script *script = tokens->scan.script;
	struct ktrace_macro *macro = ktrace_macro_find(script, name.text, name.span.start);

	if (!macro || macro->is_expanding || (*macro->body == '(' && peek(tokens) != '('))
		return false;
	if (!macro->tokens)
		cut_macro(script, macro, name.span);
	if (*macro->body == '(') {
		expand_call(tokens, macro, name.span);
		return true;
	}
	macro->is_expanding = true;
	put_expanded(tokens, (struct ktrace_lexeme){ .span = name.span, .ends = macro });
	for (size_t at = macro->count; at--;) {
		struct ktrace_lexeme token = macro->tokens[at];

		token.span = name.span;
		put_expanded(tokens, token);
	}
	return true;
}

/* Asks BTF only about what stands as a cast does and is nothing that the language knows. */
static bool starts_cast(struct ktrace_tokens *tokens, const char *name)
{
	int next = tokens->last.kind == '(' ? peek(tokens) : 0;

	return (next == ')' || next == '*' || next == '[' || next == ',') &&
	       !ktrace_is_builtin_word(name) && ktrace_types_has_name(tokens->scan.script, name);
}

static void follow_nesting(struct ktrace_tokens *tokens, struct ktrace_lexeme token)
{
	int kind = token.kind;

	if (tokens->scan.is_at_top && kind != TOKEN_PROBE && kind != ',' && kind != TOKEN_PACKED) {
		tokens->scan.is_at_top = false;
		tokens->opener = kind;
	}
	if ((kind == '{' || kind == '(' || kind == '[') && ++tokens->depth > KTRACE_MAX_NESTING)
		ktrace_script_fail(tokens->scan.script, token.span, "nesting is at most %d deep",
				   KTRACE_MAX_NESTING);
	if ((kind == '}' || kind == ')' || kind == ']') && tokens->depth)
		tokens->depth--;
	if (!tokens->depth && (kind == ';' || (kind == '}' && tokens->opener != TOKEN_TYPEDEF)))
		tokens->scan.is_at_top = true;
}

struct ktrace_lexeme ktrace_tokens_next(struct ktrace_tokens *tokens)
{
	struct ktrace_lexeme token;

	do
		token = take(tokens);
	while (token.kind == TOKEN_NAME && expand(tokens, token));

	if (tokens->last.kind == '.' && token.kind >= TOKEN_STRUCT && token.kind <= TOKEN_OFFSETOF)
		token.kind = TOKEN_NAME;
	else if (token.kind == TOKEN_NAME && starts_cast(tokens, token.text))
		token.kind = TOKEN_TYPE_NAME;
	else if (token.kind == '/' && tokens->opener == TOKEN_PREDICATE && !tokens->depth &&
		 !peek(tokens))
		token.kind = TOKEN_PREDICATE_END;
	else if (!token.kind)
		token.span = tokens->last.span;
	follow_nesting(tokens, token);
	tokens->last = token;
	return token;
}
