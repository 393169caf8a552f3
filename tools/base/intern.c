// SPDX-License-Identifier: GPL-2.0-only
#include "base/intern.h"

#include <err.h>
#include <search.h>
#include <string.h>

#include "base/memory.h"

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

const char *ktrace_intern(const char *text)
{
	static void *tree;
	const char **node = tfind(text, &tree, compare);

	if (!node)
		node = tsearch(ktrace_strdup(text), &tree, compare);
	if (!node)
		errx(2, "out of memory");
	return *node;
}
