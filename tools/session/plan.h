/* SPDX-License-Identifier: GPL-2.0-only */
/* Attaches probes by name, and tells the user what could not be attached. */
#ifndef KTRACE_SESSION_PLAN_H
#define KTRACE_SESSION_PLAN_H

#include "events/live.h"

/* Parses and resolves a name, which needs no session yet. If it fails, nothing is added. */
int ktrace_plan_add(struct ktrace_live *live, const char *typed);

/* Returns the number of sites that are armed. Fails if a probe has none and awaits none. */
int ktrace_plan_attach(struct ktrace_live *live, uint32_t program);

/* At the end: tells of what went wrong in modules that were loaded meanwhile. */
void ktrace_plan_review(struct ktrace_live *live);

#endif
