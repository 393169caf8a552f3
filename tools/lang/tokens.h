/* SPDX-License-Identifier: GPL-2.0-only */
/* Between the lexer and the parser. */
#ifndef KTRACE_LANG_TOKENS_H
#define KTRACE_LANG_TOKENS_H

#include "lang/syntax.h"

struct ktrace_lexeme {
	int kind; /* as the parser numbers them */
	struct ktrace_excerpt span;
	const char *text;
	uint64_t number;
	struct ktrace_macro *ends; /* it is no token, but the end of this macro's */
};

/* One text that the lexer reads. */
struct ktrace_scan {
	struct ktrace_script *script;
	void *lexer;
	bool is_at_top; /* between clauses, where a word is a probe's name */
	bool is_macro;	/* so the token's span stays that of its use */
	struct ktrace_lexeme token;
};

struct ktrace_tokens {
	struct ktrace_scan scan;
	struct ktrace_lexeme *pending; /* from macros, the next one last */
	size_t pending_count, pending_room, expanded;
	struct ktrace_lexeme last;
	int opener; /* what started the present item */
	unsigned int depth;
};

/* lexer.l */
void ktrace_scan_start(struct ktrace_scan *scan, const char *text);
struct ktrace_lexeme ktrace_scan_next(struct ktrace_scan *scan);

/* literal.c: these read the lexer's text, and fail at the scan's token. */
uint64_t ktrace_literal_number(const struct ktrace_scan *scan, const char *text);
char *ktrace_literal_string(const struct ktrace_scan *scan, const char *quoted);

struct ktrace_lexeme ktrace_tokens_next(struct ktrace_tokens *tokens);

#endif
