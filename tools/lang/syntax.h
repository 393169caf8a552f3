/* SPDX-License-Identifier: GPL-2.0-only */
/* A script as it was written. */
#ifndef KTRACE_LANG_SYNTAX_H
#define KTRACE_LANG_SYNTAX_H

#include "lang/script.h"

/* The comments name the members that each uses. "a.." is a list. */
enum ktrace_syntax_kind {
	SYNTAX_NUMBER,	  /* number */
	SYNTAX_STRING,	  /* text */
	SYNTAX_NAME,	  /* text */
	SYNTAX_PARAMETER, /* number */
	SYNTAX_VARIABLE,  /* text */
	SYNTAX_MAP,	  /* text[a..] */
	SYNTAX_CALL,	  /* text(a..) */
	SYNTAX_UNARY,	  /* op a */
	SYNTAX_BINARY,	  /* a op b */
	SYNTAX_TERNARY,	  /* a ? b : c */
	SYNTAX_CAST,	  /* (a)b */
	SYNTAX_FIELD,	  /* a.text, a->text or a.number */
	SYNTAX_INDEX,	  /* a[b] */
	SYNTAX_TUPLE,	  /* (a..) */
	SYNTAX_SIZEOF,	  /* a: a type or an expression */
	SYNTAX_OFFSETOF,  /* the same, and the names b.. */
	SYNTAX_ASSIGN,	  /* a = b */
	SYNTAX_UPDATE,	  /* a op= b; number says that its value is the old one */

	SYNTAX_LET,    /* a: b = c */
	SYNTAX_BLOCK,  /* { a.. } */
	SYNTAX_IF,     /* a, b, c */
	SYNTAX_WHILE,  /* a, b */
	SYNTAX_UNROLL, /* a, b */
	SYNTAX_FOR,    /* text from a to b, c */
	SYNTAX_BREAK,
	SYNTAX_CONTINUE,
	SYNTAX_RETURN,

	SYNTAX_TYPE,	/* text */
	SYNTAX_POINTER, /* a * */
	SYNTAX_ARRAY,	/* a[b] */
	SYNTAX_RECORD,	/* text { a.. }, a union if op is set, packed if number is */
	SYNTAX_ENUM,	/* { a.. }, each a SYNTAX_SETTING */

	SYNTAX_MEMBER,	/* a text : b */
	SYNTAX_TYPEDEF, /* a, a member */
	SYNTAX_SETTING, /* text = a */
	SYNTAX_CONFIG,	/* a.. */
	SYNTAX_PROBE,	/* text */
	SYNTAX_CLAUSE,	/* a.. /b/ c */
};

/* An operator of one character stands for itself. */
enum ktrace_operator {
	OPERATOR_SHL = 128,
	OPERATOR_SHR,
	OPERATOR_LE,
	OPERATOR_GE,
	OPERATOR_EQ,
	OPERATOR_NE,
	OPERATOR_AND,
	OPERATOR_OR,
};

struct ktrace_syntax {
	enum ktrace_syntax_kind kind;
	int op;
	struct ktrace_excerpt span;
	unsigned int depth;
	const char *text;
	uint64_t number;
	struct ktrace_syntax *a, *b, *c;
	struct ktrace_syntax *next;
	const struct ktrace_datatype *type; /* that it spells, once that is known */
};

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ktrace_list_for_each(item, first) \
	for (__typeof__(*(first)) *item = (first); item; item = item->next)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool ktrace_syntax_is_type(const struct ktrace_syntax *node)
{
	return node->kind >= SYNTAX_TYPE && node->kind <= SYNTAX_ENUM;
}

static inline size_t ktrace_syntax_count(const struct ktrace_syntax *first)
{
	size_t count = 0;

	ktrace_list_for_each(node, first)
		count++;
	return count;
}

/* Copies @node into the script, unless it is nested too deeply. */
struct ktrace_syntax *ktrace_syntax_make(struct ktrace_script *script, struct ktrace_syntax node);

/* Whether @text is the name of a node of the tree. */
bool ktrace_syntax_mentions(const struct ktrace_syntax *first, const char *text);

#endif
