/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tasks that were running before the trace. One that is blocked in a syscall is
 * left undisturbed, so no probe tells of that call until it ends. /proc does.
 */
#ifndef KTRACE_SESSION_BLOCKED_H
#define KTRACE_SESSION_BLOCKED_H

#include "output/strace.h"

struct ktrace_blocked_call {
	pid_t tid;
	const struct ktrace_syscall *syscall;
	uint64_t slots[KTRACE_SYSCALL_NUMBER_SLOT + 1];
};

typedef KTRACE_ARRAY(struct ktrace_blocked_call) ktrace_blocked_t;

/* Adopts thread @pid, or with @all_threads its process, and notes the calls they are in. */
void ktrace_blocked_adopt(ktrace_blocked_t *blocked, struct ktrace_strace *strace, pid_t pid,
			  bool all_threads);

/* Shows the calls, and forgets them. */
void ktrace_blocked_show(ktrace_blocked_t *blocked, struct ktrace_strace *strace, uint64_t time);

/* The name of any task, which holds until the next call; or NULL. */
const char *ktrace_task_name_read(pid_t pid);

#endif
