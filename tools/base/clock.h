/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_BASE_CLOCK_H
#define KTRACE_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

/* In nanoseconds. A signal handler may call it. */
static inline uint64_t ktrace_clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

#endif
