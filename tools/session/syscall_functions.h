/* SPDX-License-Identifier: GPL-2.0-only */
/* Spares all other syscalls the cost of the tracepoints, where probes name only a few entries. */
#ifndef KTRACE_SESSION_SYSCALL_FUNCTIONS_H
#define KTRACE_SESSION_SYSCALL_FUNCTIONS_H

#include "events/live.h"

/* Gives those places their kernel functions. One that gets none uses the tracepoints. */
void ktrace_syscall_functions_find(struct ktrace_live *live);

#endif
