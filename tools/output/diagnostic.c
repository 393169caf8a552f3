// SPDX-License-Identifier: GPL-2.0-only
#include "output/diagnostic.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "output/escape.h"

void ktrace_say(const char *format, ...)
{
	char text[2048], *escaped;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	escaped = ktrace_escaped(text, KTRACE_ESCAPE_TEXT);
	fprintf(stderr, "ktrace: %s\n", escaped);
	free(escaped);
}
