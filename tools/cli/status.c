// SPDX-License-Identifier: GPL-2.0-only
#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/usage.h"
#include "output/escape.h"
#include "session/health.h"

static const char help[] = "Usage: ktrace status [--json]\n"
			   "\n"
			   "Says whether tracing can work here and, where it cannot, what to do.\n"
			   "It exits with 0 if it can, and 1 if not.\n";

static const char *const grades[] = {
	[KTRACE_GRADE_GOOD] = "ok",
	[KTRACE_GRADE_LIMITED] = "limited",
	[KTRACE_GRADE_BROKEN] = "broken",
};

static void print_text(const struct ktrace_check *check)
{
	printf("%-8s %-11s %s\n", grades[check->grade], check->name, check->finding);
	if (check->remedy)
		printf("%-20s remedy: %s\n", "", check->remedy);
}

static void print_json(const struct ktrace_check *check)
{
	char *finding = ktrace_escaped(check->finding, KTRACE_ESCAPE_JSON);
	char *remedy = ktrace_escaped(check->remedy ?: "", KTRACE_ESCAPE_JSON);

	printf("{\"type\":\"check\",\"name\":\"%s\",\"grade\":\"%s\",\"finding\":\"%s\",\"remedy\":\"%s\"}\n",
	       check->name, grades[check->grade], finding, remedy);
	free(remedy);
	free(finding);
}

int ktrace_status_main(int argc, char **argv)
{
	static const struct option options[] = { { "json", no_argument, NULL, 'j' },
						 { "help", no_argument, NULL, 'h' },
						 {} };
	struct ktrace_check checks[KTRACE_MAX_CHECKS];
	bool json = false, is_broken = false;
	size_t count;
	int option;

	while ((option = getopt_long(argc, argv, ":h", options, NULL)) != -1) {
		if (option == 'h')
			return fputs(help, stdout) < 0;
		if (option != 'j')
			return ktrace_bad_option(option, argv);
		json = true;
	}
	if (optind < argc)
		return ktrace_misuse(argv[0], "status takes no argument");

	count = ktrace_health_check(checks);
	for (size_t i = 0; i < count; i++) {
		(json ? print_json : print_text)(&checks[i]);
		is_broken |= checks[i].grade == KTRACE_GRADE_BROKEN;
	}
	return is_broken;
}
