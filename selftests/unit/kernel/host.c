// SPDX-License-Identifier: GPL-2.0-only
#include "host.h"

#include <assert.h>

#include "base/memory.h"
#include "kmod/engine/aggregate.h"

char host_memory[HOST_UNMAPPED - HOST_MEMORY];

static bool fetch(const struct ktrace_hit *hit, bool found, u64 content, u64 *value)
{
	((struct ktrace_hit *)hit)->fetches++;
	*value = found ? content : 0;
	return found;
}

bool ktrace_host_arg(const struct ktrace_hit *hit, u64 n, u64 *value)
{
	return fetch(hit, n < ARRAY_SIZE(hit->args), hit->args[n % ARRAY_SIZE(hit->args)], value);
}

bool ktrace_host_context(const struct ktrace_hit *hit, enum ktrace_context which, u64 *value)
{
	assert(which < KTRACE_CONTEXTS);
	return fetch(hit, true, 100 + which, value);
}

bool ktrace_host_register(const struct ktrace_hit *hit, u64 dwarf, u64 *value)
{
	return fetch(hit, dwarf < 17, 200 + dwarf, value);
}

void ktrace_host_comm(const struct ktrace_hit *hit, u64 *words)
{
	static const char comm[16] = "bench";

	memcpy(words, comm, sizeof(comm));
}

unsigned int ktrace_host_stack(const struct ktrace_hit *hit, u64 *frames, unsigned int room)
{
	for (unsigned int i = 0; i < MIN(room, 3); i++)
		frames[i] = 300 + i;
	return MIN(room, 3);
}

bool ktrace_host_tally(const struct ktrace_hit *hit, struct ktrace_map *map, unsigned int mode)
{
	return ktrace_aggregate_update(map, 0, (u64[2]){}, 1);
}

u64 *ktrace_host_task_words(const struct ktrace_hit *hit)
{
	return (u64 *)hit->task_words;
}

/* Each descriptor is a file whose name is as many bytes as its number, if they fit. */
long ktrace_host_file(const struct ktrace_hit *hit, int fd, struct ktrace_file *to, size_t room)
{
	if (fd < 0)
		return -EBADF;
	*to = (struct ktrace_file){ .inode = fd };
	memset(to + 1, 'f', MIN(room, (size_t)fd));
	return MIN(room, (size_t)fd);
}

struct ktrace_field ktrace_host_user_stack(void *to, size_t room)
{
	memset(to, 's', room);
	return (struct ktrace_field){ room };
}

void ktrace_host_stop(const struct ktrace_hit *hit)
{
	((struct ktrace_hit *)hit)->stopped = true;
}

bool ktrace_host_read(void *to, u64 address, size_t size, unsigned int mode)
{
	u64 end = mode & KTRACE_MAY_FAULT ? HOST_UNMAPPED : HOST_ABSENT;
	bool found = address >= HOST_MEMORY && address <= end && size <= end - address;

	if (found)
		memcpy(to, host_memory + (address - HOST_MEMORY), size);
	else
		memset(to, 0xee, size);
	return found;
}

/* Only the first page is quick, so that both ways are tried. */
bool ktrace_host_peek(u64 address, unsigned int mode, u64 *value)
{
	if (mode != KTRACE_SIZE_MASK || address - HOST_MEMORY > PAGE_SIZE - sizeof(*value))
		return false;
	return ktrace_host_read(value, address, sizeof(*value), mode);
}

/* Each path is as many bytes as its address, if they fit. */
long ktrace_host_path(u64 address, char *to, size_t room)
{
	memset(to, 'p', room);
	return address ? (long)MIN(address, room) : -EFAULT;
}

size_t ktrace_host_string_length(u64 address, size_t most)
{
	size_t left = HOST_UNMAPPED - address, length;

	if (address < HOST_MEMORY || address >= HOST_UNMAPPED)
		return most;
	length = strnlen(host_memory + (address - HOST_MEMORY), left);
	return length < left ? MIN(length + 1, most) : most;
}

struct bench *bench_create(u32 record_words)
{
	struct bench *bench = ktrace_calloc(1, sizeof(*bench));
	struct ktrace_machine *machine = ktrace_calloc(1, sizeof(*machine) + 8 * record_words);

	machine->hit = &bench->hit;
	machine->maps = bench->maps;
	machine->draft.words = machine->record;
	machine->draft.room = record_words;
	bench->machine = machine;
	return bench;
}

void bench_free(struct bench *bench)
{
	for (u32 i = 0; i < bench->map_count; i++) {
		ktrace_map_destroy(bench->maps[i]);
		free(bench->maps[i]);
	}
	free(bench->program.faults);
	free(bench->program.cost_before);
	free(bench->machine);
	free(bench);
}

int bench_add_map(struct bench *bench, struct ktrace_map_create shape)
{
	struct ktrace_map *map = ktrace_calloc(1, sizeof(*map));
	const char *reason;
	int error = ktrace_map_init(map, &shape, 1, &reason);

	assert(!error && bench->map_count < HOST_MOST_MAPS);
	bench->maps[bench->map_count] = map;
	return bench->map_count++;
}

const char *bench_load(struct bench *bench, const struct ktrace_insn *insns, u32 count, u32 budget)
{
	free(bench->program.faults);
	free(bench->program.cost_before);
	bench->program = (struct ktrace_program){
		.insns = insns,
		.count = count,
		.budget = budget,
		.faults = ktrace_calloc(count, sizeof(local_t)),
		.cost_before = ktrace_calloc(count + 1, sizeof(u32)),
	};
	return ktrace_verify(&bench->program, bench->maps, bench->map_count, &bench->rejected);
}

enum ktrace_outcome bench_run(struct bench *bench, bool may_defer)
{
	bench->hit.fetches = 0;
	ktrace_draft_reset(&bench->machine->draft, may_defer);
	return ktrace_interpret(bench->machine, &bench->program);
}

size_t bench_read_map(struct bench *bench, int index, bool clear, u64 *to)
{
	struct ktrace_map *map = bench->maps[index];
	size_t count = 0;

	if (clear)
		ktrace_map_retire(map);
	for (size_t part = 0; part < ktrace_map_parts(map); part++)
		count += ktrace_map_collect(map, part, clear,
					    to + count * ktrace_map_entry_words(map));
	return count;
}
