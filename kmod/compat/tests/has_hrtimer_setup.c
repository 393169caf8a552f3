// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hrtimer.h>

#ifdef NEW
void test(struct hrtimer *timer)
{
	hrtimer_setup(timer, NULL, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
}
#else
/* Two releases have both forms, so the old one is told by this name being free. */
int hrtimer_setup;

void test(struct hrtimer *timer)
{
	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
}
#endif
