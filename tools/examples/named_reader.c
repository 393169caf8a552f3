// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints each call that a process makes at the named probes, until it exits:
 *
 *	cc named_reader.c $(pkg-config --cflags --libs ktrace ktrace-symbols)
 *	./a.out PID kprobe:vfs_read tracepoint:sched:sched_switch
 */
#include <errno.h>
#include <ktrace/libktrace-symbols.h>
#include <stdio.h>
#include <stdlib.h>

static int must(int result)
{
	if (result < 0) {
		fprintf(stderr, "%s\n", ktrace_error());
		exit(1);
	}
	return result;
}

int main(int argc, char **argv)
{
	const struct ktrace_event *event;
	struct ktrace_symbols *symbols;
	struct ktrace_session *session;
	struct ktrace_site_name site;
	int result;

	if (argc < 3) {
		fprintf(stderr, "Usage: %s PID PROBE...\n", argv[0]);
		return 2;
	}
	must(ktrace_open(&session, NULL));
	must(ktrace_symbols_attach(&symbols, session, (const char *const *)argv + 2, argc - 2,
				   KTRACE_PROGRAM_RECORD, 0));
	must(ktrace_target(session, KTRACE_TARGET_TREE, strtol(argv[1], NULL, 10), 0));
	must(ktrace_start(session));
	fputs(ktrace_symbols_notes(symbols), stderr);
	for (int i = 2; i < argc; i++)
		fprintf(stderr, "%s: coverage %s\n", argv[i],
			ktrace_symbols_coverage(symbols, i - 2));

	while ((result = ktrace_next(session, &event, 100))) {
		if (result == -EAGAIN && !ktrace_census(session))
			must(ktrace_stop(session));
		if (result == -EAGAIN || result == -EINTR)
			continue;
		must(result);
		if (ktrace_symbols_name(symbols, event, &site))
			printf("lost %llu\n", (unsigned long long)event->words[0]);
		else
			printf("%u %s %s\n", event->task->tid, site.name,
			       site.copy ? site.copy : "-");
	}
	ktrace_symbols_free(symbols);
	ktrace_close(session);
	return 0;
}
