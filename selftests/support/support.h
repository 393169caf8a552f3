/* SPDX-License-Identifier: GPL-2.0-only */
/* For the tests that need the module. A helper that fails ends its test, with the cause. */
#ifndef KTRACE_SELFTESTS_SUPPORT_H
#define KTRACE_SELFTESTS_SUPPORT_H

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixtures/fixture.h"
#include "program/builder.h"
#include "support/arch.h"

/* Emulation under KASAN is slow. No test passes by waiting this out. */
#define PATIENCE_S 480

/* Fails unless a library call, or a system call, has worked. */
#define must(result) must_at(result, #result, __LINE__, false)
#define must_sys(result) must_at(result, #result, __LINE__, true)
long must_at(long result, const char *text, int line, bool uses_errno);

#define eventually(condition)                                          \
	for (int tries_ = 0; !(condition); tries_++) {                 \
		must_at(-(tries_ > 6000), #condition, __LINE__, true); \
		usleep(10000);                                         \
	}

#define open_session(...) \
	open_with(&(struct ktrace_options){ .size = sizeof(struct ktrace_options), __VA_ARGS__ })
struct ktrace_session *open_with(const struct ktrace_options *options);

int attach_fixture(struct ktrace_session *session, enum ktrace_probe_kind kind, uint32_t program,
		   const char *function, unsigned int arg_count);
int attach_syscall(struct ktrace_session *session, enum ktrace_probe_kind kind, uint32_t program,
		   unsigned int place, unsigned int arg_count);

/* These start the session. The first returns whether the tree's syscalls wait. */
bool start_on(struct ktrace_session *session, pid_t pid);
void start_on_system(struct ktrace_session *session);

/* The next event, which must come. */
const struct ktrace_event *next_event(struct ktrace_session *session);

struct drained {
	uint64_t events, lost;
};

/* Stops the session and reads it to its end. Fails if an event is out of order. */
struct drained drain(struct ktrace_session *session);
struct ktrace_counters counters_of(struct ktrace_session *session, int probe);
uint64_t lost_in(struct ktrace_counters counters);
uint64_t missed_in(struct ktrace_counters counters);

long fixture(enum fixture_request request, long argument);
void pin_to(int cpu);
uint64_t now_ns(void);

/* Forks a child that is stopped. When let go, it exits with what @work returns. */
pid_t spawn(int (*work)(void));
void let_go(pid_t child);
/* Its status as waitpid() gives it. */
int reap(pid_t child);

/* Lets a child go, traced, and waits for it to succeed. The session is then stopped. */
void trace_to_end(struct ktrace_session *session, pid_t child);

/* Zeroed memory that children share. */
void *shared_memory(size_t size);
char state_of(pid_t pid);
void write_file(const char *path, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
