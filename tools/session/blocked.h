/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tasks that were running before the trace. One that is blocked in a syscall is
 * left undisturbed, so no probe tells of that call until it ends. /proc does.
 */
#ifndef KTRACE_SESSION_BLOCKED_H
#define KTRACE_SESSION_BLOCKED_H

#include "output/strace.h"
#include "session/trace.h"

/* Adds the tasks that the options name, with what the wishes would have captured of their calls. */
void ktrace_blocked_survey(ktrace_adopted_t *all, const struct ktrace_trace_options *options,
			   const struct ktrace_syscall_wishes *wishes);
void ktrace_blocked_free(ktrace_adopted_t *all);

/* This asks the machine nothing, so it serves a recording too. */
void ktrace_blocked_adopt(struct ktrace_strace *strace, const struct ktrace_adopted *adopted);

/* The name of any task, which holds until the next call; or NULL. */
const char *ktrace_task_name_read(pid_t pid);

#endif
