// SPDX-License-Identifier: GPL-2.0-only
#include "cli/record.h"

#include "cli/commands.h"
#include "cli/strace.h"
#include "cli/usage.h"
#include "session/record.h"

#define SMALLEST_WINDOW (4UL << 10)
#define LARGEST_WINDOW (64UL << 30)

static const char help_before[] =
	"Usage: ktrace record -o FILE [OPTION...] PROBE... [-p PID | --cgroup PATH | -- COMMAND...]\n"
	"       ktrace record -o FILE --strace [STRACE'S OPTION...] (COMMAND... | -p PID)\n"
	"\n"
	"Traces as 'ktrace probe' or 'ktrace strace' does, but writes the events to a file that\n"
	"'ktrace report' prints, here or on any other machine.\n"
	"\n";

static const char help_after[] =
	"  -o, --output FILE   the recording, which only its owner can read\n"
	"      --strace        take the options of 'ktrace strace' in place of those above\n"
	"      --last SIZE     keep only the newest events, in memory; write them on SIGUSR1\n"
	"                      and at the end\n"
	"      --when 'PROBE /CONDITION/'  end the trace when this probe fires and that holds\n"
	"\n"
	"Example: ktrace record -o io.ktrace --last 10M 'syscall:*' \\\n"
	"             --when 'kretprobe:vfs_fsync_range /duration > 10ms/'\n";

int ktrace_record_take_option(struct ktrace_trace_options *options, int option)
{
	if (option == KTRACE_OPTION_WHEN) {
		if (options->trigger)
			return ktrace_misuse("record", "--when can be given once");
		options->trigger = optarg;
	} else if (option == KTRACE_OPTION_LAST) {
		options->window = ktrace_parse_number(optarg, "KMG", LARGEST_WINDOW);
		if (options->window < SMALLEST_WINDOW)
			return ktrace_misuse("record", "'%s' is not a size from 4K to 64G", optarg);
	}
	return -1;
}

int ktrace_record_check(const struct ktrace_trace_options *options)
{
	return options->output ? -1 : ktrace_misuse("record", "name the recording with -o FILE");
}

int ktrace_record_main(int argc, char **argv)
{
	static const struct option own_options[] = { KTRACE_RECORD_OPTIONS, {} };
	static const struct ktrace_trace_command command = { help_before, help_after, own_options,
							     ktrace_record_take_option };
	struct ktrace_trace_options options = {};
	int status;

	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
		if (!strcmp(argv[i], "--strace"))
			return ktrace_strace_record_main(argc, argv);
	status = ktrace_trace_options_parse(&options, &command, argc, argv);
	if (status < 0)
		status = ktrace_record_check(&options);
	return status >= 0 ? status : ktrace_exit_status(ktrace_record(&options, NULL));
}
