// SPDX-License-Identifier: GPL-2.0-only
#include "lang/syntax.h"

#include <string.h>
#include <sys/param.h>

static unsigned int deepest(const struct ktrace_syntax *first)
{
	unsigned int depth = 0;

	ktrace_list_for_each(node, first)
		depth = MAX(depth, node->depth);
	return depth;
}

struct ktrace_syntax *ktrace_syntax_make(struct ktrace_script *script, struct ktrace_syntax node)
{
	unsigned int a = deepest(node.a), b = deepest(node.b), c = deepest(node.c);

	node.depth = 1 + MAX(a, MAX(b, c));
	if (node.depth > KTRACE_MAX_NESTING)
		ktrace_script_fail(script, node.span, "nesting is at most %d deep",
				   KTRACE_MAX_NESTING);
	return memcpy(ktrace_arena_get(&script->arena, sizeof(node)), &node, sizeof(node));
}

bool ktrace_syntax_mentions(const struct ktrace_syntax *first, const char *text)
{
	ktrace_list_for_each(node, first)
		if ((node->kind == SYNTAX_NAME && !strcmp(node->text, text)) ||
		    ktrace_syntax_mentions(node->a, text) ||
		    ktrace_syntax_mentions(node->b, text) || ktrace_syntax_mentions(node->c, text))
			return true;
	return false;
}
