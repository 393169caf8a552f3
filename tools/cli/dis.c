// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <getopt.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/usage.h"
#include "libktrace/libktrace.h"
#include "why/dis.h"
#include "why/subject.h"

static const char help[] =
	"Usage: ktrace dis [-p PID] FUNCTION | MODULE:FUNCTION | FILE:FUNCTION | syscall:NAME\n"
	"\n"
	"Shows a function's live instructions beside the original ones: how each probe is\n"
	"patched in, where it leads and who owns it.\n"
	"\n"
	"Options:\n"
	"  -p, --pid PID   show the code in this process, and follow its PLT entries\n"
	"\n"
	"Example: ktrace dis vfs_read\n";

static int show(const char *name, pid_t pid)
{
	char *owner, *function;
	int error;

	if (!pid && !strncmp(name, "syscall:", strlen("syscall:")))
		return ktrace_dis_syscall(name);
	error = ktrace_subject_split(name, &owner, &function);
	if (!error && pid)
		error = ktrace_dis_process(pid, owner, function);
	else if (!error && ktrace_subject_is_file(owner))
		error = ktrace_dis_file(owner, function);
	else if (!error)
		error = ktrace_dis_kernel(owner, function);
	free(function);
	free(owner);
	if (fflush(stdout) || ferror(stdout))
		return ktrace_fail(-EIO, "cannot write the listing: %m");
	return error;
}

int ktrace_dis_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "pid", required_argument, NULL, 'p' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	pid_t pid = 0;
	int option;

	while ((option = getopt_long(argc, argv, ":p:h", options, NULL)) != -1) {
		if (option == 'h') {
			fputs(help, stdout);
			return 0;
		}
		if (option != 'p')
			return ktrace_bad_option(option, argv);
		if (ktrace_take_pid(argv[0], &pid) >= 0)
			return KTRACE_EXIT_ERROR;
	}
	if (argc - optind != 1)
		return ktrace_misuse(argv[0], "name one function");
	return ktrace_exit_status(show(argv[optind], pid));
}
