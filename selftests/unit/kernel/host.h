/* SPDX-License-Identifier: GPL-2.0-only */
/* A bench for the engine: a pretend hit, and memory with resident, absent and unmapped pages. */
#ifndef KTRACE_SELFTESTS_HOST_H
#define KTRACE_SELFTESTS_HOST_H

#include "kmod/engine/engine.h"

/* The first two pages are resident, the third must be faulted in, and nothing follows it. */
#define HOST_MEMORY 0x10000UL
#define HOST_ABSENT (HOST_MEMORY + 2 * PAGE_SIZE)
#define HOST_UNMAPPED (HOST_MEMORY + 3 * PAGE_SIZE)
#define HOST_MOST_MAPS KTRACE_MAX_MAPS

extern char host_memory[HOST_UNMAPPED - HOST_MEMORY];

struct ktrace_hit {
	u64 args[2];
	u64 task_words[KTRACE_MAX_TASK_WORDS];
	u64 fetches;
	bool stopped;
};

struct bench {
	struct ktrace_hit hit;
	struct ktrace_machine *machine;
	struct ktrace_program program;
	struct ktrace_map *maps[HOST_MOST_MAPS];
	u32 map_count, rejected;
};

struct bench *bench_create(u32 record_words);
void bench_free(struct bench *bench);
int bench_add_map(struct bench *bench, struct ktrace_map_create shape);

/* Returns as ktrace_verify() does. The program is borrowed. */
const char *bench_load(struct bench *bench, const struct ktrace_insn *insns, u32 count, u32 budget);
enum ktrace_outcome bench_run(struct bench *bench, bool may_defer);

/* Returns how many entries it put at @to. */
size_t bench_read_map(struct bench *bench, int index, bool clear, u64 *to);

#endif
