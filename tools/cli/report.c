// SPDX-License-Identifier: GPL-2.0-only
#include "session/report.h"

#include <limits.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/limits.h"
#include "cli/strace.h"
#include "cli/usage.h"

static const char help[] =
	"Usage: ktrace report [OPTION...] FILE\n"
	"\n"
	"Prints a recording as the live command would have, or in another format. It needs no\n"
	"module and no privilege. A FILE of - is standard input.\n"
	"\n"
	"  -f, --format NAME   text, json, strace, graph, folded, perfetto or html\n"
	"      --json, --html  short for those formats\n"
	"  -o, --output FILE   write to FILE instead of standard output\n"
	"\n"
	"Filters:\n"
	"      --from TIME     from this time on, in seconds as text shows it; +2.5s or +30ms\n"
	"      --to TIME       and up to this one; with a +, each counts from the trace's start\n"
	"  -p, --pid PID       only this process or thread; can be repeated\n"
	"      --probe GLOB    only this probe, or these names in it; can be repeated\n" KTRACE_LIMITS_HELP
	"\n"
	"Example: ktrace report --html -o sync.html sync.ktrace\n";

/* In the order of enum ktrace_form. */
#define FORMS "text json strace graph folded perfetto html"

enum {
	OPTION_JSON = UCHAR_MAX + 1,
	OPTION_HTML,
	OPTION_FROM,
	OPTION_TO,
	OPTION_PROBE,
};

static const struct option long_options[] = {
	{ "format", required_argument, NULL, 'f' },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "html", no_argument, NULL, OPTION_HTML },
	{ "output", required_argument, NULL, 'o' },
	{ "from", required_argument, NULL, OPTION_FROM },
	{ "to", required_argument, NULL, OPTION_TO },
	{ "pid", required_argument, NULL, 'p' },
	{ "probe", required_argument, NULL, OPTION_PROBE },
	KTRACE_LIMIT_OPTIONS,
	{ "help", no_argument, NULL, 'h' },
	{},
};

static int take_form(struct ktrace_report_options *options, const char *name, char **argv)
{
	int form = ktrace_choose(name, FORMS, "format");

	if (form < 0)
		return ktrace_misuse(argv[0], "%s", ktrace_error());
	options->form = form;
	options->has_form = true;
	return -1;
}

static int take_moment(struct ktrace_moment *moment, char **argv)
{
	moment->is_given = true;
	moment->is_relative = *optarg == '+';
	if (!ktrace_parse_time(optarg + moment->is_relative, true, &moment->nanoseconds))
		return ktrace_misuse(argv[0], "'%s' is not a time, such as 12.5 or +30ms", optarg);
	return -1;
}

/* Returns the status to exit with, or -1 to go on. */
static int take_option(struct ktrace_report_options *options, int option, char **argv)
{
	switch (option) {
	case 'f':
		return take_form(options, optarg, argv);
	case OPTION_JSON:
	case OPTION_HTML:
		return take_form(options, option == OPTION_JSON ? "json" : "html", argv);
	case 'o':
		options->output = optarg;
		return -1;
	case OPTION_FROM:
	case OPTION_TO:
		return take_moment(option == OPTION_FROM ? &options->from : &options->to, argv);
	case 'p':
		*ktrace_array_add(&options->pids) = ktrace_parse_number(optarg, "", INT_MAX);
		if (!options->pids.items[options->pids.count - 1] && strcmp(optarg, "0") != 0)
			return ktrace_misuse(argv[0], "'%s' is not a pid", optarg);
		return -1;
	case OPTION_PROBE:
		*ktrace_array_add(&options->probes) = optarg;
		return -1;
	case 'h':
		return fputs(help, stdout) < 0;
	default:
		return ktrace_limit_take(&options->limits, option, argv);
	}
}

static int parse_and_report(struct ktrace_report_options *options, int argc, char **argv)
{
	int option;

	while ((option = getopt_long(argc, argv, ":f:o:p:h", long_options, NULL)) != -1) {
		int status = take_option(options, option, argv);

		if (status >= 0)
			return status;
	}
	if (optind != argc - 1)
		return ktrace_misuse(argv[0], "name one recording");
	if (options->to.is_given && options->from.is_relative == options->to.is_relative &&
	    options->from.nanoseconds > options->to.nanoseconds)
		return ktrace_misuse(argv[0], "--from is later than --to");
	options->input = strcmp(argv[optind], "-") != 0 ? argv[optind] : NULL;
	return ktrace_exit_status(ktrace_report(options));
}

int ktrace_report_main(int argc, char **argv)
{
	struct ktrace_report_options options = { .read_style = ktrace_strace_read_style };
	int status = parse_and_report(&options, argc, argv);

	free(options.pids.items);
	free(options.probes.items);
	return status;
}
