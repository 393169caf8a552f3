// SPDX-License-Identifier: GPL-2.0-only
#include "cli/trace_options.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "cli/limits.h"
#include "cli/usage.h"

static const char help[] =
	"Probes, which can hold globs:\n"
	"  kprobe:[MODULE:]FUNCTION[+OFFSET]   each call of a function, or one instruction\n"
	"  kprobe:[MODULE:]FILE.c:LINE         each copy of a statement\n"
	"  kretprobe:[MODULE:]FUNCTION         its return, with the value and the duration\n"
	"  syscall:NAME                        a whole syscall, when it ends\n"
	"  tracepoint:GROUP:NAME               a tracepoint, with its fields\n"
	"  rawtracepoint:NAME                  the same, with its bare arguments\n"
	"  profile:hz:N, interval:ms:N         a timer on each CPU, or on one\n"
	"  uprobe:FILE:FUNCTION[+OFFSET]       a function of a program or a library, such as libc\n"
	"  uretprobe:FILE:FUNCTION             its return\n"
	"  usdt:FILE:[PROVIDER:]NAME           a probe that the program's authors left in it\n"
	"\n"
	"Options:\n"
	"  -p, --pid PID       trace this process's tree, until the process ends\n"
	"      --cgroup PATH   trace this cgroup and those below it\n"
	"  -a, --all           trace the whole system while the command or process runs\n"
	"  -u, --user USER     run the command as this user\n"
	"      --if EXPR       only the hits where EXPR holds, as in 'retval < 0'; see 'ktrace run'\n"
	"      --stack         with each hit, its stack: the user's at a syscall or a user probe\n"
	"      --under FUNCTION  trace it and all that runs beneath it, as a call graph\n" KTRACE_LIMITS_HELP

	"      --plain         probe a function's symbol alone, not its inlined copies and loops\n"
	"      --require-complete  fail unless every call of each function will be seen\n"
	"      --no-wait       lose events rather than make their task wait for the output\n"
	"  -b, --buffer SIZE   each CPU's ring: a power of two from 4K to 1G (4M)\n";

enum {
	OPTION_PLAIN = UCHAR_MAX + 1,
	OPTION_REQUIRE_COMPLETE,
	OPTION_NO_WAIT,
	OPTION_IF,
	OPTION_STACK,
	OPTION_UNDER,
	OPTION_CGROUP
};

static const struct option shared_options[] = {
	{ "pid", required_argument, NULL, 'p' },
	{ "cgroup", required_argument, NULL, OPTION_CGROUP },
	{ "all", no_argument, NULL, 'a' },
	{ "user", required_argument, NULL, 'u' },
	{ "output", required_argument, NULL, 'o' },
	{ "plain", no_argument, NULL, OPTION_PLAIN },
	{ "require-complete", no_argument, NULL, OPTION_REQUIRE_COMPLETE },
	{ "no-wait", no_argument, NULL, OPTION_NO_WAIT },
	{ "buffer", required_argument, NULL, 'b' },
	KTRACE_LIMIT_OPTIONS,
	{ "if", required_argument, NULL, OPTION_IF },
	{ "stack", no_argument, NULL, OPTION_STACK },
	{ "under", required_argument, NULL, OPTION_UNDER },
	{ "help", no_argument, NULL, 'h' },
};

static int take_option(struct ktrace_trace_options *options, int option, char **argv)
{
	static pid_t pid;

	switch (option) {
	case 'p':
		if (options->pid_count++)
			return ktrace_misuse(argv[0], "-p can be given once");
		options->pids = &pid;
		return ktrace_take_pid(argv[0], &pid);
	case 'b':
		options->ring_bytes = ktrace_parse_number(optarg, "KMG", KTRACE_MAX_RING_BYTES);
		return options->ring_bytes
			       ? -1
			       : ktrace_misuse(argv[0], "'%s' is not a size up to 1G", optarg);
	case OPTION_UNDER:
		if (options->under)
			return ktrace_misuse(argv[0],
					     "--under can be given once, and takes a glob");
		options->under = optarg;
		return -1;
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
	case OPTION_IF:
		if (options->condition)
			return ktrace_misuse(argv[0],
					     "--if can be given once; join conditions with &&");
		options->condition = optarg;
		return -1;
	case OPTION_STACK:
		options->wants_stacks = true;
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
	default:
		return ktrace_limit_take(&options->limits, option, argv);
	}
}

static const char *find_conflict(const struct ktrace_trace_options *options)
{
	if (!options->probe_count && !options->under)
		return "name a probe, such as kprobe:vfs_read";
	if (options->command && !options->command[0])
		return "a command must follow --";
	if (!!options->command + !!options->pid_count + !!options->cgroup > 1)
		return "give only one of a command, -p and --cgroup";
	if (options->all && options->cgroup)
		return "give only one of -a and --cgroup";
	if (options->count_only &&
	    (options->under || options->limits.min_duration || options->limits.errors_only))
		return "--count does not go with --under, --min-duration or --errors";
	if (options->wants_stacks && !options->probe_count)
		return "--stack applies to named probes, and not to --under";
	if (options->count_only && options->wants_stacks)
		return "--count does not go with --stack";
	if (options->user && !options->command)
		return "-u needs a command";
	return NULL;
}

static int take_options(struct ktrace_trace_options *options,
			const struct ktrace_trace_command *command, int argc, char **argv)
{
	KTRACE_ARRAY(struct option) all = {};
	int status = -1, option;

	for (size_t i = 0; i < ARRAY_SIZE(shared_options); i++)
		*ktrace_array_add(&all) = shared_options[i];
	for (const struct option *own = command->own_options; own->name; own++)
		*ktrace_array_add(&all) = *own;
	*ktrace_array_add(&all) = (struct option){};

	while (status < 0 &&
	       (option = getopt_long(argc, argv, ":p:au:o:b:h", all.items, NULL)) != -1) {
		if (option == 'h')
			status = printf("%s%s%s", command->help_before, help, command->help_after) <
				 0;
		else if (option >= KTRACE_FIRST_OWN_OPTION)
			status = command->take_option(options, option);
		else
			status = take_option(options, option, argv);
	}
	free(all.items);
	return status;
}

int ktrace_trace_options_parse(struct ktrace_trace_options *options,
			       const struct ktrace_trace_command *command, int argc, char **argv)
{
	const char *conflict;
	int own = 1, status;

	while (own < argc && strcmp(argv[own], "--") != 0)
		own++;
	options->command = own < argc ? &argv[own + 1] : NULL;
	status = take_options(options, command, own, argv);
	if (status >= 0)
		return status;
	options->probes = &argv[optind];
	options->probe_count = own - optind;

	conflict = find_conflict(options);
	return conflict ? ktrace_misuse(argv[0], "%s", conflict) : -1;
}
