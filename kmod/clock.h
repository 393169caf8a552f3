/* SPDX-License-Identifier: GPL-2.0-only */
/* Ticks: the CPU's counter where that is stable, else monotonic nanoseconds. */
#ifndef KTRACE_CLOCK_H
#define KTRACE_CLOCK_H

#include <linux/jump_label.h>
#include <linux/timekeeping.h>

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

void ktrace_clock_choose(void);
void ktrace_clock_read(struct ktrace_sync *sync);
u64 ktrace_clock_nanoseconds(u64 ticks);

#endif
