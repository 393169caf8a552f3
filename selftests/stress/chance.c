// SPDX-License-Identifier: GPL-2.0-only
#include "stress/chance.h"

#include <stdlib.h>

static _Thread_local unsigned short state[3];

void chance_seed(uint64_t seed, uint64_t stream)
{
	state[0] = stream;
	state[1] = seed ^ stream >> 16;
	state[2] = seed >> 16;
	/* Seeds that are close start out close. */
	for (int i = 0; i < 4; i++)
		chance_word();
}

uint64_t chance_word(void)
{
	uint64_t high = jrand48(state);

	return high << 32 | (uint32_t)jrand48(state);
}
