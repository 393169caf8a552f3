// SPDX-License-Identifier: GPL-2.0-only
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/usage.h"
#include "session/trace.h"
#include "uapi/ktrace.h"

static const char help[] =
	"Usage: ktrace probe [OPTION...] PROBE... [-p PID | --cgroup PATH | -- COMMAND...]\n"
	"\n"
	"Prints each call of the probed functions and syscalls, in time order. It traces the\n"
	"command or process and all that it starts; with neither, the whole system but itself.\n"
	"\n"
	"Probes, which can hold globs:\n"
	"  kprobe:[MODULE:]FUNCTION[+OFFSET]   each call of a function, or one instruction\n"
	"  kprobe:[MODULE:]FILE.c:LINE         each copy of a statement\n"
	"  kretprobe:[MODULE:]FUNCTION         its return, with the value and the duration\n"
	"  syscall:NAME                        a whole syscall, when it ends\n"
	"\n"
	"Options:\n"
	"  -p, --pid PID       trace this process's tree, until the process ends\n"
	"      --cgroup PATH   trace this cgroup and those below it\n"
	"  -a, --all           trace the whole system while the command or process runs\n"
	"  -u, --user USER     run the command as this user\n"
	"  -o, --output FILE   write to FILE instead of standard output\n"
	"      --json          write JSON Lines, ending with a summary of each probe\n"
	"      --count         only count, in the kernel, and print the summaries\n"
	"      --plain         probe a function's symbol alone, not its inlined copies and loops\n"
	"      --require-complete  fail unless every call of each function will be seen\n"
	"      --no-wait       lose syscalls rather than make their task wait for the output\n"
	"  -b, --buffer SIZE   each CPU's ring: a power of two from 4K to 1G (4M)\n"
	"\n"
	"Example: ktrace probe syscall:openat kretprobe:vfs_read -- cat /etc/hostname\n";

enum {
	OPTION_JSON = UCHAR_MAX + 1,
	OPTION_COUNT,
	OPTION_PLAIN,
	OPTION_REQUIRE_COMPLETE,
	OPTION_NO_WAIT,
	OPTION_CGROUP
};

static const struct option long_options[] = {
	{ "pid", required_argument, NULL, 'p' },
	{ "cgroup", required_argument, NULL, OPTION_CGROUP },
	{ "all", no_argument, NULL, 'a' },
	{ "user", required_argument, NULL, 'u' },
	{ "output", required_argument, NULL, 'o' },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "count", no_argument, NULL, OPTION_COUNT },
	{ "plain", no_argument, NULL, OPTION_PLAIN },
	{ "require-complete", no_argument, NULL, OPTION_REQUIRE_COMPLETE },
	{ "no-wait", no_argument, NULL, OPTION_NO_WAIT },
	{ "buffer", required_argument, NULL, 'b' },
	{ "help", no_argument, NULL, 'h' },
	{},
};

/* Returns the status to exit with, or -1 to go on. */
static int take_option(struct ktrace_trace_options *options, int option, char **argv)
{
	static pid_t pid;

	switch (option) {
	case 'p':
		if (options->pid_count++)
			return ktrace_misuse(argv[0], "-p can be given once");
		pid = ktrace_parse_number(optarg, "", INT_MAX);
		options->pids = &pid;
		return pid ? -1 : ktrace_misuse(argv[0], "'%s' is not a pid", optarg);
	case 'b':
		options->ring_bytes = ktrace_parse_number(optarg, "KMG", KTRACE_MAX_RING_BYTES);
		return options->ring_bytes
			       ? -1
			       : ktrace_misuse(argv[0], "'%s' is not a size up to 1G", optarg);
	case OPTION_CGROUP:
		options->cgroup = optarg;
		return -1;
	case 'a':
		options->all = true;
		return -1;
	case 'u':
		options->user = optarg;
		return -1;
	case 'o':
		options->output = optarg;
		return -1;
	case OPTION_JSON:
		options->json = true;
		return -1;
	case OPTION_COUNT:
		options->count_only = true;
		return -1;
	case OPTION_PLAIN:
		options->plain = true;
		return -1;
	case OPTION_REQUIRE_COMPLETE:
		options->require_complete = true;
		return -1;
	case OPTION_NO_WAIT:
		options->no_wait = true;
		return -1;
	case 'h':
		fputs(help, stdout);
		return 0;
	default:
		return ktrace_bad_option(option, argv);
	}
}

static const char *find_conflict(const struct ktrace_trace_options *options)
{
	if (!options->probe_count)
		return "name a probe, such as kprobe:vfs_read";
	if (options->command && !options->command[0])
		return "a command must follow --";
	if (!!options->command + !!options->pid_count + !!options->cgroup > 1)
		return "give only one of a command, -p and --cgroup";
	if (options->all && options->cgroup)
		return "give only one of -a and --cgroup";
	if (options->user && !options->command)
		return "-u needs a command";
	return NULL;
}

int ktrace_probe_main(int argc, char **argv)
{
	struct ktrace_trace_options options = {};
	const char *conflict;
	int own = 1, option;

	while (own < argc && strcmp(argv[own], "--") != 0)
		own++;
	options.command = own < argc ? &argv[own + 1] : NULL;
	while ((option = getopt_long(own, argv, ":p:au:o:b:h", long_options, NULL)) != -1) {
		int status = take_option(&options, option, argv);

		if (status >= 0)
			return status;
	}
	options.probes = &argv[optind];
	options.probe_count = own - optind;

	conflict = find_conflict(&options);
	if (conflict)
		return ktrace_misuse(argv[0], "%s", conflict);
	return ktrace_exit_status(ktrace_trace(&options));
}
