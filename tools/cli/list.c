// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <getopt.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/usage.h"
#include "libktrace/libktrace.h"
#include "output/escape.h"
#include "session/catalog.h"

static const char help[] =
	"Usage: ktrace list [-v] [--json] [-p PID] [GLOB | FILE]\n"
	"\n"
	"Lists the probes that match GLOB. One with no colon is matched against the last part of\n"
	"each name. 'kretprobe:*' and 'rawtracepoint:*' are listed only when they are asked for.\n"
	"A path lists a file's functions and USDT probes, as do 'uprobe:FILE:*' and 'usdt:FILE:*'.\n"
	"\n"
	"  -p, --pid PID   list the functions and USDT probes of all that the process has mapped\n"
	"  -v, --verbose   show each probe's fields or parameters, where they are known\n"
	"      --json      write JSON Lines\n"
	"\n"
	"Example: ktrace list -v 'kprobe:vfs_*'\n";

static void print_escaped(const char *before, const char *text, const char *after, bool json)
{
	char *escaped = ktrace_escaped(text, json ? KTRACE_ESCAPE_JSON : KTRACE_ESCAPE_TEXT);

	printf("%s%s%s", before, escaped, after);
	free(escaped);
}

static void print_text(const char *probe, const ktrace_declarations_t *args, bool is_described)
{
	print_escaped("", probe, "\n", false);
	ktrace_array_for_each(arg, args)
		print_escaped("    ", *arg, "\n", false);
}

static void print_json(const char *probe, const ktrace_declarations_t *args, bool is_described)
{
	print_escaped("{\"type\":\"probe\",\"probe\":\"", probe,
		      is_described ? "\",\"args\":[" : "\"", true);
	ktrace_array_for_each(arg, args)
		print_escaped(arg > args->items ? ",\"" : "\"", *arg, "\"", true);
	puts(is_described ? "]}" : "}");
}

static int list(const char *glob, pid_t pid, bool is_verbose, bool json)
{
	struct ktrace_catalog catalog = { .kernel.wants_prototypes = is_verbose, .user.pid = pid };
	int error = ktrace_catalog_search(&catalog, glob);

	for (size_t i = 0; !error && i < catalog.offers.count; i++) {
		const struct ktrace_offer *offer = &catalog.offers.items[i];
		ktrace_declarations_t args = {};
		bool is_described = is_verbose && ktrace_catalog_describe(&catalog, offer, &args);

		(json ? print_json : print_text)(offer->probe, &args, is_described);
		ktrace_array_for_each(arg, &args)
			free(*arg);
		free(args.items);
	}
	ktrace_catalog_free(&catalog);
	return !error && fflush(stdout) ? ktrace_fail(-errno, "standard output: %m") : error;
}

int ktrace_list_main(int argc, char **argv)
{
	static const struct option options[] = { { "verbose", no_argument, NULL, 'v' },
						 { "pid", required_argument, NULL, 'p' },
						 { "json", no_argument, NULL, 'j' },
						 { "help", no_argument, NULL, 'h' },
						 {} };
	bool is_verbose = false, json = false;
	pid_t pid = 0;
	int option;

	while ((option = getopt_long(argc, argv, ":p:vh", options, NULL)) != -1) {
		if (option == 'h')
			return fputs(help, stdout) < 0;
		if (option == 'p' && ktrace_take_pid(argv[0], &pid) >= 0)
			return KTRACE_EXIT_ERROR;
		if (option != 'v' && option != 'j' && option != 'p')
			return ktrace_bad_option(option, argv);
		is_verbose |= option == 'v';
		json |= option == 'j';
	}
	if (argc - optind > 1)
		return ktrace_misuse(argv[0],
				     "list takes one glob; quote it, or the shell expands it");

	return ktrace_exit_status(list(argv[optind] ?: "*", pid, is_verbose, json));
}
