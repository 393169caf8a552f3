// SPDX-License-Identifier: GPL-2.0-only
#include "kmod/clock.h"

DEFINE_STATIC_KEY_TRUE(ktrace_clock_is_raw);

/* Counting on from an anchor is then off by less than a probe takes. */
#define SPANS_PER_MS 16
#define DRIFT_SHIFT  11 /* 500 parts in a million */
#define JITTER_NS    32

DEFINE_PER_CPU(struct ktrace_anchor, ktrace_clock_anchor);
u64 ktrace_clock_scale __read_mostly;

static u32 khz;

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
	ktrace_clock_scale = div_u64((u64)NSEC_PER_MSEC << 32, khz);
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

/* An anchor is used only if it agrees with the last: not after an interrupt, or under slewing. */
u64 ktrace_clock_ask(void)
{
	struct ktrace_anchor *anchor = raw_cpu_ptr(&ktrace_clock_anchor);
	u64 now = ktime_get_mono_fast_ns(), ticks = ktrace_arch_ticks();
	u64 offset = now - ktrace_clock_nanoseconds(ticks), span = khz / SPANS_PER_MS;
	u64 elapsed = ticks - anchor->ticks;
	bool agrees;

	if (elapsed < span)
		return now;
	agrees = abs((s64)(offset - anchor->offset)) <=
		 JITTER_NS + (ktrace_clock_nanoseconds(elapsed) >> DRIFT_SHIFT);
	/* A hit in an interrupt finds either a whole anchor or none. */
	WRITE_ONCE(anchor->span, 0);
	WRITE_ONCE(anchor->offset, offset);
	WRITE_ONCE(anchor->ticks, ticks);
	WRITE_ONCE(anchor->span, agrees ? span : 0);
	return now;
}
