/* SPDX-License-Identifier: GPL-2.0-only */
/* The two probes of a call graph: its root, and all other functions. */
#ifndef KTRACE_SESSION_UNDER_H
#define KTRACE_SESSION_UNDER_H

#include "events/live.h"

/* @function is [MODULE:]NAME, and can be a glob. A @depth of zero is no limit. */
int ktrace_under_plan(struct ktrace_live *live, const char *function, uint32_t depth);

/* A graph cannot wait for the reader, so its rings are as large as is fair to the machine. */
uint32_t ktrace_under_ring_bytes(void);

#endif
