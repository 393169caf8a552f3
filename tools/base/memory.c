// SPDX-License-Identifier: GPL-2.0-only
#include "base/memory.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *checked(void *memory)
{
	if (!memory)
		errx(2, "out of memory");
	return memory;
}

void *ktrace_calloc(size_t count, size_t size)
{
	return checked(calloc(count ?: 1, size));
}

char *ktrace_strdup(const char *text)
{
	return checked(strdup(text));
}

char *ktrace_format(const char *format, ...)
{
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	return checked(length < 0 ? NULL : text);
}

void *ktrace_double(void *items, size_t *room, size_t size)
{
	*room = *room ? 2 * *room : 8;
	return checked(reallocarray(items, *room, size));
}
