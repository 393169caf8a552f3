/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What ends a trace: a signal, the command's exit, or the target's. Each stops
 * the session from a signal handler, so that the reader only has to read to the
 * end, and a trace stops on time even while its output is blocked.
 */
#ifndef KTRACE_SESSION_ENDING_H
#define KTRACE_SESSION_ENDING_H

#include <sys/types.h>

#include "libktrace/libktrace.h"

/*
 * @command is our child and @target any other process; each may be zero. With
 * @until_empty, the end comes only when no target of the session is left.
 */
void ktrace_ending_watch(struct ktrace_session *session, pid_t command, pid_t target,
			 bool until_empty);

/* The signal that ended the trace, if one did. */
int ktrace_ending_signal(void);
void ktrace_ending_forget(void);

#endif
