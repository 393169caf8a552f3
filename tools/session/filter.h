/* SPDX-License-Identifier: GPL-2.0-only */
/* The programs of --if and --stack. */
#ifndef KTRACE_SESSION_FILTER_H
#define KTRACE_SESSION_FILTER_H

#include "session/run.h"

/* The most that a stack adds to a record of the probe. */
size_t ktrace_filter_stack_bytes(const struct ktrace_live_probe *probe);

/* Gives each named probe a program, if the options call for one. */
int ktrace_filter_load(struct ktrace_trace *trace);

#endif
