/* SPDX-License-Identifier: GPL-2.0-only */
/* DTrace's and SystemTap's probe names. */
#ifndef KTRACE_SYMBOLS_DIALECTS_H
#define KTRACE_SYMBOLS_DIALECTS_H

#include <sys/types.h>

/*
 * Returns a copy of @typed in bpftrace's spelling, which the caller frees. That
 * has no place for a process, so one that the name gives goes to *@pid.
 */
char *ktrace_dialect_translate(const char *typed, pid_t *pid);

#endif
