// SPDX-License-Identifier: GPL-2.0-only
#include <stddef.h>

#include "cli/commands.h"
#include "cli/trace_options.h"
#include "cli/usage.h"

static const char help_before[] =
	"Usage: ktrace probe [OPTION...] PROBE... [-p PID | --cgroup PATH | -- COMMAND...]\n"
	"\n"
	"Prints each call of the probed functions and syscalls, in time order. It traces the\n"
	"command or process and all that it starts; with neither, the whole system but itself.\n"
	"\n";

static const char help_after[] =
	"  -o, --output FILE   write to FILE instead of standard output\n"
	"      --json          write JSON Lines, ending with a summary of each probe\n"
	"      --count         only count, in the kernel, and print the summaries\n"
	"\n"
	"Example: ktrace probe syscall:openat kretprobe:vfs_read -- cat /etc/hostname\n";

enum {
	OPTION_JSON = KTRACE_FIRST_OWN_OPTION,
	OPTION_COUNT,
};

static const struct option own_options[] = {
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "count", no_argument, NULL, OPTION_COUNT },
	{},
};

static int take_option(struct ktrace_trace_options *options, int option)
{
	options->json |= option == OPTION_JSON;
	options->count_only |= option == OPTION_COUNT;
	return -1;
}

int ktrace_probe_main(int argc, char **argv)
{
	static const struct ktrace_trace_command command = { help_before, help_after, own_options,
							     take_option };
	struct ktrace_trace_options options = {};
	int status = ktrace_trace_options_parse(&options, &command, argc, argv);

	return status >= 0 ? status : ktrace_exit_status(ktrace_trace(&options));
}
