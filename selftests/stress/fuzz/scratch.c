// SPDX-License-Identifier: GPL-2.0-only
/* The memory of a request. It lies far from all else, so that a damaged pointer harms nothing. */
#include <string.h>

#include "stress/fuzz/fuzz.h"

#define SCRATCH_BYTES (1 << 20)

static _Thread_local char *start, *lowest;
static _Thread_local struct piece {
	char *bytes;
	size_t size;
} pieces[64];
static _Thread_local size_t piece_count;

void scratch_open(unsigned int thread)
{
	start = mmap((char *)PAST_IMAGE + (thread + 1) * (1UL << 36), SCRATCH_BYTES,
		     PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1,
		     0);
	must_sys(-(start == MAP_FAILED));
}

void scratch_reset(void)
{
	lowest = start + SCRATCH_BYTES;
	piece_count = 0;
}

void *scratch(size_t size)
{
	lowest -= (size + 7) & ~7UL;
	if (piece_count < ARRAY_SIZE(pieces))
		pieces[piece_count++] = (struct piece){ lowest, size };
	return memset(lowest, 0, size);
}

uint64_t scratch_text(const char *text)
{
	size_t size = strlen(text) + 1;

	return (uintptr_t)memcpy(scratch(size), text, size);
}

/* A size is either modest or past its limit: those between would only take a long time. */
static uint64_t edge(void)
{
	return ONE_OF(0, 1, 2, 8, 12, 128, 256, 1024, 4096, 65536, 1U << 31, 1ULL << 32, 1ULL << 63,
		      (uintptr_t)start, (uintptr_t)start + SCRATCH_BYTES, 0xffffffff81000000) +
	       below(3) - 1;
}

void scratch_damage(void)
{
	for (int left = 1 + one_in(4); left && piece_count; left--) {
		const struct piece *piece = &pieces[one_in(2) ? 0 : below(piece_count)];
		size_t width = ONE_OF(1, 2, 4, 4, 4, 8);
		uint64_t value = edge();

		if (piece->size >= width)
			memcpy(piece->bytes + width * below(piece->size / width), &value, width);
	}
}
