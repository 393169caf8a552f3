// SPDX-License-Identifier: GPL-2.0-only
#include "cli/usage.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "libktrace/libktrace.h"
#include "output/diagnostic.h"

int ktrace_misuse(const char *command, const char *format, ...)
{
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	ktrace_say("%s; see 'ktrace %s --help'", text, command);
	return KTRACE_EXIT_ERROR;
}

int ktrace_bad_option(int found, char **argv)
{
	const char *word = argv[optind - 1];

	if (found == ':')
		return ktrace_misuse(argv[0], "%s needs a value", word);
	if (optopt && strncmp(word, "--", 2) != 0)
		return ktrace_misuse(argv[0], "unknown option -%c", optopt);
	return ktrace_misuse(argv[0], "unknown option %s", word);
}

int ktrace_exit_status(int result)
{
	if (result >= 0)
		return result;
	ktrace_say("%s", ktrace_error());
	return KTRACE_EXIT_ERROR;
}

unsigned long ktrace_parse_number(const char *text, const char *units, unsigned long most)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);
	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	unsigned int shift = unit ? 10 * (unit - units + 1) : 0;

	if (!isdigit((unsigned char)*text) || end[unit ? 1 : 0] || number > most >> shift)
		return 0;
	return number << shift;
}

int ktrace_take_pid(const char *command, pid_t *pid)
{
	*pid = ktrace_parse_number(optarg, "", INT_MAX);
	return *pid ? -1 : ktrace_misuse(command, "'%s' is not a pid", optarg);
}

int ktrace_choose(const char *word, const char *choices, const char *what)
{
	size_t length = strlen(word);
	int index = 0;

	for (const char *at = choices; *at;) {
		size_t span = strcspn(at, " |");

		if (span == length && !strncasecmp(at, word, length))
			return index;
		index += at[span] == ' ';
		at += span + !!at[span];
	}
	return ktrace_fail(-EINVAL, "invalid %s '%s'", what, word);
}
