/* SPDX-License-Identifier: GPL-2.0-only */
/* The statements of one function, as its source text shows them. */
#ifndef KTRACE_SYMBOLS_OUTLINE_H
#define KTRACE_SYMBOLS_OUTLINE_H

#include "symbols/source.h"

/* What is known of the statement that a token is directly part of. */
struct ktrace_phrase {
	ktrace_position start, end;
	bool in_loop; /* the token can run many times in one call */
	bool loop;    /* the token is a loop's keyword */
	bool opaque; /* may be a macro or a bare loop, which can repeat the statement's own start */
};

struct ktrace_outline {
	const struct ktrace_token *tokens; /* from the opening brace to the closing one */
	struct ktrace_phrase *phrases;	   /* one for each */
	size_t count;
};

/* Returns false if the function is not at @declared: a macro made it, or the file has changed. */
bool ktrace_outline_read(struct ktrace_outline *outline, const struct ktrace_source *source,
			 const char *name, ktrace_position declared);
void ktrace_outline_free(struct ktrace_outline *outline);

/* NULL unless a token of the body starts there. */
const struct ktrace_phrase *ktrace_outline_at(const struct ktrace_outline *outline,
					      ktrace_position position);

/* Whether token @index calls @name, or hands it to a macro that may. */
bool ktrace_outline_calls(const struct ktrace_outline *outline, size_t index, const char *name);

/* Whether @function calls itself, and always with its @parameter as argument number @index. */
bool ktrace_outline_passes_on(const struct ktrace_outline *outline, const char *function,
			      const char *parameter, unsigned int index);

/* Whether @variable may be changed by the text before @end. */
bool ktrace_outline_changes(const struct ktrace_outline *outline, const char *variable,
			    ktrace_position end);

#endif
