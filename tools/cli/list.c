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
	"Usage: ktrace list [-v] [--json] [GLOB]\n"
	"\n"
	"Lists the probes that match GLOB. One with no colon is matched against the function's\n"
	"or syscall's name alone. Each kprobe has a kretprobe, which 'kretprobe:*' lists.\n"
	"\n"
	"  -v, --verbose   show each function's parameters, where the kernel has BTF\n"
	"      --json      write JSON Lines\n"
	"\n"
	"Example: ktrace list -v 'kprobe:vfs_*'\n";

static void print_escaped(const char *before, const char *text, const char *after, bool json)
{
	char *escaped = ktrace_escaped(text, json ? KTRACE_ESCAPE_JSON : KTRACE_ESCAPE_TEXT);

	printf("%s%s%s", before, escaped, after);
	free(escaped);
}

static void print_text(const char *probe, const struct ktrace_prototype *prototype)
{
	print_escaped("", probe, "\n", false);
	for (unsigned int i = 0; prototype && i < prototype->count; i++)
		print_escaped("    ", prototype->parameters[i].declaration, "\n", false);
}

static void print_json(const char *probe, const struct ktrace_prototype *prototype)
{
	print_escaped("{\"type\":\"probe\",\"probe\":\"", probe, prototype ? "\",\"args\":[" : "\"",
		      true);
	for (unsigned int i = 0; prototype && i < prototype->count; i++)
		print_escaped(i ? ",\"" : "\"", prototype->parameters[i].declaration, "\"", true);
	puts(prototype ? "]}" : "}");
}

static int list(struct ktrace_catalog *catalog, const char *glob, bool json)
{
	int error = ktrace_catalog_search(catalog, glob);

	if (error)
		return error;
	ktrace_array_for_each(offer, &catalog->offers) {
		const struct ktrace_prototype *prototype = NULL;

		if (offer->function)
			prototype = ktrace_kernel_prototype(&catalog->kernel, offer->module,
							    offer->function);
		(json ? print_json : print_text)(offer->probe, prototype);
	}
	return fflush(stdout) ? ktrace_fail(-errno, "standard output: %m") : 0;
}

int ktrace_list_main(int argc, char **argv)
{
	static const struct option options[] = { { "verbose", no_argument, NULL, 'v' },
						 { "json", no_argument, NULL, 'j' },
						 { "help", no_argument, NULL, 'h' },
						 {} };
	struct ktrace_catalog catalog = {};
	bool json = false;
	int option, result;

	while ((option = getopt_long(argc, argv, ":vh", options, NULL)) != -1) {
		if (option == 'h')
			return fputs(help, stdout) < 0;
		if (option != 'v' && option != 'j')
			return ktrace_bad_option(option, argv);
		catalog.kernel.wants_prototypes |= option == 'v';
		json |= option == 'j';
	}
	if (argc - optind > 1)
		return ktrace_misuse(argv[0],
				     "list takes one glob; quote it, or the shell expands it");

	result = list(&catalog, argv[optind] ?: "*", json);
	ktrace_catalog_free(&catalog);
	return ktrace_exit_status(result);
}
