// SPDX-License-Identifier: GPL-2.0-only
/* sparse does not know __has_include(), so only this test may use it. */
#include <linux/hrtimer.h>

#ifdef NEW
#include <linux/hrtimer_bases.h>
#elif __has_include("linux/hrtimer_bases.h")
#error "the header exists"
#endif
