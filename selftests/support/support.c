// SPDX-License-Identifier: GPL-2.0-only
#include "support/support.h"

#include <err.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/file.h"
#include "events/event.h"

long must_at(long result, const char *text, int line, bool uses_errno)
{
	if (result < 0)
		errx(1, "line %d: %s: %s", line, text,
		     uses_errno ? strerror(errno) : ktrace_error());
	return result;
}

struct ktrace_session *open_with(const struct ktrace_options *options)
{
	struct ktrace_session *session;

	must(ktrace_open(&session, options));
	return session;
}

int attach_fixture(struct ktrace_session *session, enum ktrace_probe_kind kind, uint32_t program,
		   const char *function, unsigned int arg_count)
{
	struct ktrace_place place = { .where = (uintptr_t)function,
				      .module = (uintptr_t)FIXTURE_MODULE,
				      .arg_count = arg_count };

	return must(ktrace_attach(session, kind, program, &place, 1));
}

int attach_syscall(struct ktrace_session *session, enum ktrace_probe_kind kind, uint32_t program,
		   unsigned int place, unsigned int arg_count)
{
	return must(ktrace_attach(session, kind, program,
				  &(struct ktrace_place){ .where = place, .arg_count = arg_count },
				  1));
}

bool start_on(struct ktrace_session *session, pid_t pid)
{
	bool waits = must(ktrace_target(session, KTRACE_TARGET_TREE, pid, 0));

	must(ktrace_start(session));
	return waits;
}

void start_on_system(struct ktrace_session *session)
{
	must(ktrace_target(session, KTRACE_TARGET_SYSTEM, 0, 0));
	must(ktrace_start(session));
}

const struct ktrace_event *next_event(struct ktrace_session *session)
{
	const struct ktrace_event *event;

	if (!must(ktrace_next(session, &event, 60000)))
		errx(1, "the events ended too soon");
	return event;
}

struct drained drain(struct ktrace_session *session)
{
	const struct ktrace_event *event;
	struct drained drained = {};
	uint64_t last = 0;

	must(ktrace_stop(session));
	while (must(ktrace_next(session, &event, -1))) {
		if (event->time < last)
			errx(1, "an event is out of order");
		last = event->time;
		if (event->site == KTRACE_NOTICE_LOST)
			drained.lost += event->words[0];
		else
			drained.events++;
	}
	return drained;
}

struct ktrace_counters counters_of(struct ktrace_session *session, int probe)
{
	struct ktrace_counters counters;

	must(ktrace_counters(session, probe, &counters));
	return counters;
}

uint64_t lost_in(struct ktrace_counters counters)
{
	return ktrace_summary_lost(&(struct ktrace_summary){ .counters = counters });
}

uint64_t missed_in(struct ktrace_counters counters)
{
	return ktrace_summary_missed(&(struct ktrace_summary){ .counters = counters });
}

long fixture(enum fixture_request request, long argument)
{
	static int fd;

	fd = fd ?: must_sys(open(FIXTURE_DEVICE, O_RDWR));
	return must_sys(ioctl(fd, request, argument));
}

void pin_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	must_sys(sched_setaffinity(0, sizeof(set), &set));
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

pid_t spawn(int (*work)(void))
{
	pid_t child = must_sys(fork());

	if (!child) {
		kill(getpid(), SIGSTOP);
		_exit(work());
	}
	must_sys(waitpid(child, NULL, WUNTRACED));
	return child;
}

void let_go(pid_t child)
{
	must_sys(kill(child, SIGCONT));
}

int reap(pid_t child)
{
	int status;

	must_sys(waitpid(child, &status, 0));
	return status;
}

void trace_to_end(struct ktrace_session *session, pid_t child)
{
	int status;

	start_on(session, child);
	let_go(child);
	status = reap(child);
	if (status)
		errx(1, "the workload ended with status %#x", status);
	must(ktrace_stop(session));
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	must_sys(-(memory == MAP_FAILED));
	return memory;
}

char state_of(pid_t pid)
{
	char *path = ktrace_format("/proc/%d/stat", pid), *text, state;

	must(ktrace_file_read(path, &text));
	state = strrchr(text, ')')[2];
	free(text);
	free(path);
	return state;
}

void write_file(const char *path, const char *format, ...)
{
	int fd = must_sys(open(path, O_WRONLY));
	va_list args;

	va_start(args, format);
	must_sys(vdprintf(fd, format, args));
	va_end(args);
	close(fd);
}
