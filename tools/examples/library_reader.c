// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints every openat() of the system for some seconds, with libktrace.
 *
 *	cc library_reader.c $(pkg-config --cflags --libs ktrace)
 *	sudo ./a.out 5
 */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <ktrace/libktrace.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct ktrace_session *session;

static int check(int result)
{
	if (result < 0 && result != -EINTR)
		errx(1, "%s", ktrace_error());
	return result;
}

static void stop(int number)
{
	ktrace_stop(session); /* NOLINT(bugprone-signal-handler): libktrace.h allows it */
}

int main(int argc, char **argv)
{
	const struct ktrace_place place = {
		.where = KTRACE_SYSCALL_PLACE(KTRACE_SYSCALL_NATIVE, SYS_openat),
		.arg_count = 3,
	};
	const struct ktrace_event *event;
	struct ktrace_counters counters;
	int probe, result;

	check(ktrace_open(&session, NULL));
	probe = check(
		ktrace_attach(session, KTRACE_PROBE_SYSCALL, KTRACE_PROGRAM_RECORD, &place, 1));
	check(ktrace_target(session, KTRACE_TARGET_SYSTEM, 0, KTRACE_TARGET_NOT_SELF));
	check(ktrace_start(session));
	fputs("tracing\n", stderr);
	signal(SIGINT, stop);
	signal(SIGALRM, stop);
	alarm(argc > 1 ? strtoul(argv[1], NULL, 10) : 5);

	/* A syscall's default record is its value, its duration, and its arguments. */
	while ((result = check(ktrace_next(session, &event, -1))))
		if (result > 0 && event->site >= KTRACE_FIRST_SITE)
			printf("%u: openat(flags=%#" PRIx64 ") = %" PRId64 " in %" PRIu64 " ns\n",
			       event->task->pid, event->words[4], (int64_t)event->words[0],
			       ktrace_nanoseconds(session, event->words[1]));

	check(ktrace_counters(session, probe, &counters));
	printf("%llu calls, %llu lost\n", counters.hits, counters.lost[KTRACE_LOST_RING]);
	ktrace_close(session);
	return 0;
}
