// SPDX-License-Identifier: GPL-2.0-only
#include <linux/clocksource.h>
#include <linux/math64.h>

#include "kmod/clock.h"

DEFINE_STATIC_KEY_TRUE(ktrace_clock_is_raw);

static u32 khz, mult, shift;

/* Only while no session exists: all of them share the ticks in return frames. */
void ktrace_clock_choose(void)
{
	khz = ktrace_arch_tick_khz();
	if (khz) {
		static_branch_enable(&ktrace_clock_is_raw);
	} else {
		static_branch_disable(&ktrace_clock_is_raw);
		khz = NSEC_PER_MSEC;
	}
	clocks_calc_mult_shift(&mult, &shift, khz, NSEC_PER_MSEC, 0);
}

void ktrace_clock_read(struct ktrace_sync *sync)
{
	unsigned long flags;

	/* An interrupt between the two readings would skew every time drawn from them. */
	local_irq_save(flags);
	sync->nanoseconds = ktime_get_mono_fast_ns();
	sync->ticks = ktrace_clock_is_inline() ? ktrace_arch_ticks() : sync->nanoseconds;
	local_irq_restore(flags);
	sync->ticks_per_second = (u64)khz * MSEC_PER_SEC;
}

u64 ktrace_clock_nanoseconds(u64 ticks)
{
	return mul_u64_u32_shr(ticks, mult, shift);
}
