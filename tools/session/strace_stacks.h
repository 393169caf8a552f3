/* SPDX-License-Identifier: GPL-2.0-only */
/* strace -k: a probe of its own copies the stack, just before each call's first record. */
#ifndef KTRACE_SESSION_STRACE_STACKS_H
#define KTRACE_SESSION_STRACE_STACKS_H

#include "output/strace.h"
#include "session/run.h"

/* It comes last, since of the sites at a hook the newest fires first. */
int ktrace_strace_stacks_attach(struct ktrace_syscall_probes *probes,
				struct ktrace_session *session);

/* Returns false if the event, which is of no syscall's site, is not a stack either. */
bool ktrace_strace_stacks_take(struct ktrace_trace *trace,
			       const struct ktrace_syscall_probes *probes,
			       struct ktrace_strace *strace, const struct ktrace_event *event);

#endif
