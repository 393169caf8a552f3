/* SPDX-License-Identifier: GPL-2.0-only */
/* What the checker makes of a handler: typed terms, close to the machine's instructions. */
#ifndef KTRACE_LANG_TERM_H
#define KTRACE_LANG_TERM_H

#include "lang/script.h"

/* The comments name the members that each uses. */
enum ktrace_term_kind {
	TERM_NUMBER,  /* number */
	TERM_BYTES,   /* bytes, as many as its type's size, and a NUL */
	TERM_LOCAL,   /* local */
	TERM_LET,     /* b, while local holds a; which is a copy if a is a TERM_PAD */
	TERM_FETCH,   /* the instruction op, with mode and number */
	TERM_UNARY,   /* op a, with mode */
	TERM_BINARY,  /* a op b, with mode */
	TERM_COMPARE, /* a and b, by mode */
	TERM_DIFFER,  /* the strings a and b, in number bytes */
	TERM_AND,     /* a, b */
	TERM_OR,      /* a, b */
	TERM_CHOOSE,  /* a ? b : c */
	/* What is at address a, up to b bytes. It is read only if its own value is needed. */
	TERM_MEMORY,
	TERM_SLICE, /* what is at byte number of the value a */
	TERM_PACK,  /* items, one after the other */
	TERM_PAD,   /* a, if there is one, and zeroes */
	TERM_PATH,  /* of the struct path at address a; number says that its size was given */
	TERM_KERNEL_STACK,
	TERM_USER_STACK,
	TERM_MAP,     /* op on map, with the key a and the value b */
	TERM_HAS_KEY, /* the same */

	TERM_ASSIGN,   /* local = a */
	TERM_SEQUENCE, /* items; the value is the last one's */
	TERM_LOOP,     /* while a, b and then c */
	TERM_BREAK,
	TERM_CONTINUE,
	TERM_RETURN,
	TERM_STOP,
	TERM_ACTION, /* action, with the items as its arguments */
};

struct ktrace_local {
	const char *name;
	const struct ktrace_datatype *type;
	bool is_address;	    /* it holds where a record or an array is, and not a copy */
	bool is_declared;	    /* with its type */
	bool needs_zero;	    /* it may be read before it is set */
	struct ktrace_reach *scope; /* where it was set; NULL before that */
	uint16_t first_register;
	struct ktrace_local *next;
};

struct ktrace_term {
	enum ktrace_term_kind kind;
	const struct ktrace_datatype *type;
	struct ktrace_excerpt span;
	uint8_t op, mode; /* for a number in memory or in a slice, mode is its size and sign */
	uint64_t number;
	const char *bytes;
	struct ktrace_term *a, *b, *c;
	struct ktrace_term **items;
	size_t count;
	struct ktrace_local *local;
	struct ktrace_script_map *map;
	struct ktrace_action *action;
};

static inline uint8_t ktrace_mode_of(const struct ktrace_datatype *type)
{
	return __builtin_ctz(type->size | KTRACE_WORD) | (type->is_signed ? KTRACE_SIGNED : 0);
}

#endif
