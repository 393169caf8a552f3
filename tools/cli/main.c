// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/nearest.h"
#include "cli/commands.h"
#include "output/diagnostic.h"

static const struct {
	const char *name;
	int (*main)(int argc, char **argv);
	const char *purpose;
} commands[] = {
	{ "probe", ktrace_probe_main, "print or count the calls of kernel functions and syscalls" },
	{ "strace", ktrace_strace_main, "trace syscalls and signals as strace does" },
	{ "record", ktrace_record_main, "write a trace to a file, or keep only its newest events" },
	{ "report", ktrace_report_main, "print a recording as lines, call graphs or pictures" },
	{ "run", ktrace_run_main, "run a script in bpftrace's language" },
	{ "list", ktrace_list_main, "list the probes that can be named" },
	{ "status", ktrace_status_main,
	  "say whether tracing can work here, and what to do if not" },
	{ "why", ktrace_why_main, "say whether a plain probe sees every call of a function" },
	{ "dis", ktrace_dis_main, "show how probes are patched into a function" },
};

static void print_usage(FILE *file)
{
	fputs("Usage: ktrace COMMAND [ARGUMENT...]\n\n", file);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(file, "  %-8s %s\n", commands[i].name, commands[i].purpose);
	fputs("\n'ktrace COMMAND --help' describes each.\n", file);
}

int main(int argc, char **argv)
{
	struct ktrace_nearest nearest = { .wanted = argv[1] };

	if (argc && !strcmp(basename(argv[0]), "strace")) {
		argv[0] = basename(argv[0]);
		return ktrace_strace_main(argc, argv);
	}
	if (argc < 2) {
		print_usage(stderr);
		return KTRACE_EXIT_ERROR;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_usage(stdout);
		return 0;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("ktrace " KTRACE_VERSION);
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(argv[1], commands[i].name))
			return commands[i].main(argc - 1, argv + 1);
		ktrace_nearest_offer(&nearest, commands[i].name);
	}
	ktrace_say("no command '%s'%s", argv[1], ktrace_nearest_hint(&nearest));
	return KTRACE_EXIT_ERROR;
}
