/* SPDX-License-Identifier: GPL-2.0-only */
/* Choices that a seed repeats. Each thread has its own run of them. */
#ifndef KTRACE_STRESS_CHANCE_H
#define KTRACE_STRESS_CHANCE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

/* Threads that share a @seed differ by their @stream. */
void chance_seed(uint64_t seed, uint64_t stream);
uint64_t chance_word(void);

static inline uint64_t below(uint64_t count)
{
	return chance_word() % count;
}

static inline bool one_in(uint64_t count)
{
	return !below(count);
}

#define ONE_OF(...)                                        \
	({                                                 \
		const uint64_t all_[] = { __VA_ARGS__ };   \
		all_[below(sizeof(all_) / sizeof(*all_))]; \
	})

#endif
