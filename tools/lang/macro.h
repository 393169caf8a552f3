/* SPDX-License-Identifier: GPL-2.0-only */
/* What the preprocessor leaves for the tokens. */
#ifndef KTRACE_LANG_MACRO_H
#define KTRACE_LANG_MACRO_H

#include "lang/script.h"

struct ktrace_macro {
	uint32_t from; /* where in the script it takes effect */
	/* What follows its name, parameters included; NULL after an #undef. */
	const char *body;
	struct ktrace_macro *earlier; /* of the same name */

	/* Made on first use. */
	struct ktrace_lexeme *tokens;
	size_t count;
	bool is_expanding;
};

/* The macro that @name stands for at offset @at, or NULL. */
struct ktrace_macro *ktrace_macro_find(const struct ktrace_script *script, const char *name,
				       uint32_t at);
void ktrace_macros_free(struct ktrace_macros *macros);

#endif
