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

void *ktrace_grow(void *items, size_t count, size_t *room, size_t size)
{
	if (count == *room) {
		*room = count ? 2 * count : 8;
		items = checked(reallocarray(items, *room, size));
	}
	memset((char *)items + count * size, 0, size);
	return items;
}
