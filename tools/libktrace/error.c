// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "libktrace.h"

static __thread char last_error[1024];

const char *ktrace_error(void)
{
	return last_error;
}

int ktrace_fail(int error, const char *format, ...)
{
	/* The arguments may include the last error. */
	char text[sizeof(last_error)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	memcpy(last_error, text, strlen(text) + 1);
	return error;
}
