/* SPDX-License-Identifier: GPL-2.0-only */
/* Ticks: the CPU's counter where that is stable, else monotonic nanoseconds. */
#ifndef KTRACE_CLOCK_H
#define KTRACE_CLOCK_H

#include <linux/jump_label.h>
#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/percpu.h>

#include "kmod/compat/arch.h"

DECLARE_STATIC_KEY_TRUE(ktrace_clock_is_raw);

static __always_inline bool ktrace_clock_is_inline(void)
{
	return static_branch_likely(&ktrace_clock_is_raw);
}

static __always_inline u64 ktrace_clock_ticks(void)
{
	return ktrace_clock_is_inline() ? ktrace_arch_ticks() : ktime_get_mono_fast_ns();
}

extern u64 ktrace_clock_scale; /* nanoseconds in 2^32 ticks */

static __always_inline u64 ktrace_clock_nanoseconds(u64 ticks)
{
	return mul_u64_u64_shr(ticks, ktrace_clock_scale, 32);
}

/* For a short while after a CPU has asked the kernel for the time, it counts ticks from there. */
struct ktrace_anchor {
	u64 offset; /* of the time from the ticks' nanoseconds */
	u64 ticks; /* when it asked */
	u64 span; /* of ticks for which @offset holds */
};

DECLARE_PER_CPU(struct ktrace_anchor, ktrace_clock_anchor);

u64 ktrace_clock_ask(void);

/* CLOCK_MONOTONIC. Needs preemption off. */
static __always_inline u64 ktrace_clock_now(void)
{
	u64 ticks;

	if (!ktrace_clock_is_inline())
		return ktime_get_mono_fast_ns();
	ticks = ktrace_arch_ticks();
	if (ticks - raw_cpu_read(ktrace_clock_anchor.ticks) >= raw_cpu_read(ktrace_clock_anchor.span))
		return ktrace_clock_ask();
	return ktrace_clock_nanoseconds(ticks) + raw_cpu_read(ktrace_clock_anchor.offset);
}

void ktrace_clock_choose(void);
void ktrace_clock_read(struct ktrace_sync *sync);

#endif
