/* SPDX-License-Identifier: GPL-2.0-only */
/* Source files, where they can be found, as lines and as C tokens. */
#ifndef KTRACE_SYMBOLS_SOURCE_H
#define KTRACE_SYMBOLS_SOURCE_H

#include "base/table.h"
#include "symbols/unit.h"

struct ktrace_token {
	ktrace_position position;
	const char *text;
	size_t length;
};

struct ktrace_source {
	char *path;				  /* where it was compiled */
	uint64_t stamp;				  /* from before it was read */
	char *text;				  /* NULL if the file is not there */
	KTRACE_ARRAY(struct ktrace_token) tokens; /* without comments and directives */
};

/* Start with zeroes, and perhaps the @root of the source tree. */
struct ktrace_sources {
	const char *root;
	KTRACE_ARRAY(struct ktrace_source *) files; /* all that were looked for */
	struct ktrace_name_table numbers;	    /* of those, from 1 */
};

/* Finds a @file that was compiled in @folder, or returns NULL. */
const struct ktrace_source *ktrace_source_find(struct ktrace_sources *sources, const char *folder,
					       const char *file);
void ktrace_sources_free(struct ktrace_sources *sources);

/* The stamp that a source of that @path would have now. */
uint64_t ktrace_source_stamp(const struct ktrace_sources *sources, const char *path);

/* A line's text from its first token on, or NULL. The caller frees it. */
char *ktrace_source_line(const struct ktrace_source *source, unsigned int line);

bool ktrace_token_is(const struct ktrace_token *token, const char *text);
bool ktrace_token_is_word(const struct ktrace_token *token);

#endif
