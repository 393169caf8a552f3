// SPDX-License-Identifier: GPL-2.0-only
/*
 * The text has not been preprocessed, so this is no C parser. It only brackets
 * statements, and errs towards "in a loop": a macro that takes a statement, as
 * list_for_each() does, counts as one.
 */
#include "symbols/outline.h"

#include <string.h>

#include "symbols/sorted.h"

#define MAX_NESTING 256

static bool is(const struct ktrace_outline *outline, size_t at, const char *text)
{
	return at < outline->count && ktrace_token_is(&outline->tokens[at], text);
}

static bool is_word(const struct ktrace_outline *outline, size_t at)
{
	return at < outline->count && ktrace_token_is_word(&outline->tokens[at]);
}

/* The token after this one, or after its partner if it is an opening bracket. */
static size_t skip(const struct ktrace_outline *outline, size_t at)
{
	for (int depth = 0; at < outline->count;) {
		char first = outline->tokens[at++].text[0];

		depth += !!strchr("([{", first) - !!strchr(")]}", first);
		if (depth <= 0)
			break;
	}
	return at;
}

static size_t skip_past(const struct ktrace_outline *outline, size_t at, const char *end)
{
	while (at < outline->count && !is(outline, at, end) && !is(outline, at, "}"))
		at = skip(outline, at);
	return at + is(outline, at, end);
}

static void mark_loop(struct ktrace_outline *outline, size_t start, size_t end)
{
	for (size_t i = start; i < end && i < outline->count; i++)
		outline->phrases[i].in_loop = true;
}

/* "while (1)" and "for (;;)" have no condition to stand for their iterations. */
static bool is_endless(const struct ktrace_outline *outline, size_t at)
{
	if (is(outline, at, "for"))
		return is(outline, skip_past(outline, at + 2, ";"), ";");
	return is(outline, at + 3, ")") &&
	       (is(outline, at + 2, "1") || is(outline, at + 2, "true"));
}

static size_t read_statement(struct ktrace_outline *outline, size_t at, int depth);

static size_t read_loop(struct ktrace_outline *outline, size_t at, size_t body, int depth)
{
	size_t end = read_statement(outline, body, depth + 1);

	if (is(outline, at, "do"))
		end = skip_past(outline, end, ";");
	outline->phrases[at].loop = true;
	mark_loop(outline, at + 1, end);
	return end;
}

static size_t read_simple(struct ktrace_outline *outline, size_t at)
{
	size_t end = skip_past(outline, at, ";");

	/* A statement expression or a lambda can hold anything. */
	for (size_t i = at; i < end; i++)
		if (is(outline, i, "{"))
			mark_loop(outline, i, end);
	return end;
}

static size_t read_statement(struct ktrace_outline *outline, size_t at, int depth)
{
	size_t after = skip(outline, at + 1), end;
	bool opaque = false;

	if (at >= outline->count || depth > MAX_NESTING)
		return outline->count;
	if (is(outline, at, "{")) {
		for (at++; at < outline->count && !is(outline, at, "}");)
			at = read_statement(outline, at, depth + 1);
		return at + 1;
	}
	if (is(outline, at, "case") || (is_word(outline, at) && is(outline, at + 1, ":")))
		return read_statement(outline, skip_past(outline, at, ":"), depth);

	if (is(outline, at, "if") || is(outline, at, "switch")) {
		end = read_statement(outline, after, depth + 1);
		if (is(outline, end, "else"))
			end = read_statement(outline, end + 1, depth + 1);
	} else if (is(outline, at, "do")) {
		opaque = true;
		end = read_loop(outline, at, at + 1, depth);
	} else if (is(outline, at, "while") || is(outline, at, "for")) {
		opaque = is_endless(outline, at);
		end = read_loop(outline, at, after, depth);
	} else {
		opaque = is_word(outline, at) && !is(outline, at, "return") &&
			 (is(outline, at + 1, "(") || is(outline, at + 1, ";") ||
			  is(outline, at + 1, "{"));
		if (opaque && is(outline, at + 1, "{"))
			end = read_loop(outline, at, at + 1, depth);
		else if (opaque && is(outline, at + 1, "(") &&
			 (is(outline, after, "{") || is_word(outline, after)))
			end = read_loop(outline, at, after, depth);
		else
			end = read_simple(outline, at);
	}

	for (size_t i = at; i < end && i < outline->count; i++) {
		struct ktrace_phrase *phrase = &outline->phrases[i];

		if (phrase->start)
			continue;
		phrase->start = outline->tokens[at].position;
		phrase->end =
			outline->tokens[end < outline->count ? end : outline->count - 1].position;
		/* Any word before a bracket, anywhere in a statement, may be a macro. */
		phrase->opaque = i == at ? opaque : is_word(outline, i) && is(outline, i + 1, "(");
	}
	return end;
}

/* All from a label to the last mention of it can be run again by a goto. */
static void mark_gotos(struct ktrace_outline *outline)
{
	for (size_t label = 0; label < outline->count; label++) {
		const struct ktrace_token *name = &outline->tokens[label];

		if (!is_word(outline, label) || !is(outline, label + 1, ":") ||
		    is(outline, label - 1, "case") || is(outline, label - 1, "?"))
			continue;
		for (size_t i = 0; i < outline->count; i++) {
			const struct ktrace_token *token = &outline->tokens[i];

			if (i == label || token->length != name->length ||
			    memcmp(token->text, name->text, name->length) != 0)
				continue;
			if (is(outline, i - 1, "&&"))
				mark_loop(outline, label, outline->count);
			else if (i > label &&
				 (is(outline, i - 1, "goto") || is(outline, i + 1, ")")))
				mark_loop(outline, label, i + 1);
		}
	}
}

bool ktrace_outline_read(struct ktrace_outline *outline, const struct ktrace_source *source,
			 const char *name, ktrace_position declared)
{
	struct ktrace_outline file = { source->tokens.items, NULL, source->tokens.count };
	size_t at = ktrace_array_rank(&source->tokens, declared);

	*outline = (struct ktrace_outline){};
	while (at < file.count && !is(&file, at, name) && !KTRACE_COLUMN(declared) &&
	       KTRACE_LINE(file.tokens[at].position) == KTRACE_LINE(declared))
		at++;
	if (!is(&file, at, name) || KTRACE_LINE(file.tokens[at].position) != KTRACE_LINE(declared))
		return false;
	while (at < file.count && !is(&file, at, "{") && !is(&file, at, ";"))
		at = skip(&file, at);
	if (!is(&file, at, "{"))
		return false;

	outline->tokens = file.tokens + at;
	outline->count = skip(&file, at) - at;
	outline->phrases = ktrace_calloc(outline->count, sizeof(*outline->phrases));
	read_statement(outline, 0, 0);
	mark_gotos(outline);
	return true;
}

void ktrace_outline_free(struct ktrace_outline *outline)
{
	free(outline->phrases);
	*outline = (struct ktrace_outline){};
}

const struct ktrace_phrase *ktrace_outline_at(const struct ktrace_outline *outline,
					      ktrace_position position)
{
	size_t at = ktrace_address_rank(outline->tokens, outline->count, sizeof(*outline->tokens),
					position);

	if (at == outline->count || outline->tokens[at].position != position)
		return NULL;
	return &outline->phrases[at];
}

bool ktrace_outline_calls(const struct ktrace_outline *outline, size_t index, const char *name)
{
	if (!is(outline, index, name) || is(outline, index - 1, ".") ||
	    is(outline, index - 1, "->"))
		return false;
	return is(outline, index + 1, "(") ||
	       (is(outline, index + 1, ")") && is(outline, index + 2, "(")) ||
	       (is(outline, index - 1, "(") && is(outline, index + 1, ","));
}

static bool is_assignment(const struct ktrace_token *token)
{
	static const char *const comparisons[] = { "==", "!=", "<=", ">=" };

	for (size_t i = 0; i < ARRAY_SIZE(comparisons); i++)
		if (ktrace_token_is(token, comparisons[i]))
			return false;
	return token->text[token->length - 1] == '=' || ktrace_token_is(token, "++") ||
	       ktrace_token_is(token, "--");
}

bool ktrace_outline_changes(const struct ktrace_outline *outline, const char *variable,
			    ktrace_position end)
{
	for (size_t i = 1; i + 1 < outline->count && outline->tokens[i].position < end; i++)
		if (is(outline, i, variable) &&
		    (is_assignment(&outline->tokens[i + 1]) || is(outline, i - 1, "++") ||
		     is(outline, i - 1, "--") ||
		     (is(outline, i - 1, "&") && !is(outline, i + 1, "->"))))
			return true;
	return false;
}

bool ktrace_outline_passes_on(const struct ktrace_outline *outline, const char *function,
			      const char *parameter, unsigned int index)
{
	bool called = false;

	for (size_t i = 0; i < outline->count; i++) {
		size_t at = i + 2;

		if (!ktrace_outline_calls(outline, i, function))
			continue;
		for (unsigned int skipped = 0; skipped < index; skipped++)
			at = skip_past(outline, at, ",");
		if (!is(outline, i + 1, "(") || !is(outline, at, parameter) ||
		    !(is(outline, at + 1, ",") || is(outline, at + 1, ")")))
			return false;
		called = true;
	}
	return called && !ktrace_outline_changes(outline, parameter, KTRACE_POSITION_MAX);
}
