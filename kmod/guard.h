/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Switches off a session whose handlers starve a CPU.
 *
 * Each hit is bounded, but their sum is not. A timer cannot see handlers that run
 * with interrupts off, which are the dangerous ones, and would wake CPUs that
 * are idle or isolated. So the hits keep the watch themselves.
 *
 * One hit in some hundreds begins a watch, during which every hit on that CPU is
 * timed. Time in handlers earns credit, and time between them spends it much
 * faster, so under an ordinary load the next hit ends the watch. One that lasts
 * is a measurement, never an estimate.
 *
 * Inline hits and short programs with no loop pay nothing for this. They are not
 * watched, unless their hook has many sites.
 */
#ifndef KTRACE_GUARD_H
#define KTRACE_GUARD_H

#include "kmod/site.h"

DECLARE_PER_CPU(int, ktrace_guard_countdown);

/* An interrupt can make this lose a count, which does no harm. */
static __always_inline bool ktrace_guard_is_due(void)
{
	raw_cpu_dec(ktrace_guard_countdown);
	return raw_cpu_read(ktrace_guard_countdown) < 0;
}

bool ktrace_guard_exempts(const struct ktrace_program *program);
/* For a site that is about to join @others on its hook. */
void ktrace_guard_place(struct ktrace_site *site, unsigned int others);

/* If the hit is timed, this returns true and leaves in @outer what its end needs. */
bool ktrace_guard_enter(const struct ktrace_site *site, unsigned long *outer);
void ktrace_guard_leave(const struct ktrace_site *site, unsigned long outer);

#endif
