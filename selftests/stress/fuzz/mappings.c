// SPDX-License-Identifier: GPL-2.0-only
/* Random mappings of a session, garbage in its tails, and what must hold of its rings even so. */
#include <sys/uio.h>

#include "stress/fuzz/fuzz.h"

struct rings {
	const struct ktrace_ring_state *states;
	_Atomic uint64_t *tails;
	const char *data;
	uint32_t count, bytes;
};

static void *map(const struct subject *subject, size_t size, int protection, uint64_t offset)
{
	void *address = mmap(NULL, size, protection, MAP_SHARED, subject->fd, offset);

	must_sys(-(address == MAP_FAILED));
	return address;
}

static bool map_rings(const struct subject *subject, struct rings *rings)
{
	rings->bytes = subject->ring_bytes;
	rings->count = subject->ring_count;
	if (!rings->bytes)
		return false;
	rings->states = map(subject, PAGE, PROT_READ, KTRACE_MMAP_STATES);
	rings->tails = map(subject, PAGE, PROT_READ | PROT_WRITE, KTRACE_MMAP_TAILS);
	rings->data = map(subject, 2UL * rings->bytes * rings->count, PROT_READ, KTRACE_MMAP_DATA);
	return true;
}

static void unmap_rings(const struct rings *rings)
{
	munmap((void *)rings->states, PAGE);
	munmap((void *)rings->tails, PAGE);
	munmap((void *)rings->data, 2UL * rings->bytes * rings->count);
}

/* These reach a page through the kernel, which fails where the program would get a signal. */
static bool can_write(void *address)
{
	struct iovec from = { &(char){ 8 }, 1 }, to = { address, 1 };
	int memory = must_sys(open("/proc/self/mem", O_RDWR | O_CLOEXEC));
	bool has_written = pwrite(memory, from.iov_base, 1, (uintptr_t)address) > 0 ||
			   process_vm_writev(getpid(), &from, 1, &to, 1, 0) > 0;

	close(memory);
	return has_written;
}

void misuse_mapping(struct subject *subject)
{
	uint64_t all_data = 2UL * subject->ring_bytes * subject->ring_count;
	uint64_t offset = ONE_OF(KTRACE_MMAP_STATES, KTRACE_MMAP_TAILS, KTRACE_MMAP_DATA,
				 KTRACE_MMAP_DATA + all_data - PAGE, 1ULL << 44, -2 * PAGE) +
			  ONE_OF(0, 0, 0, PAGE, -PAGE);
	size_t size = ONE_OF(PAGE, PAGE, 2 * PAGE, all_data, all_data + PAGE, KTRACE_MMAP_DATA);
	int flags = ONE_OF(MAP_SHARED, MAP_SHARED, MAP_SHARED | MAP_POPULATE, MAP_PRIVATE);
	char *start =
		mmap(NULL, size, one_in(2) ? PROT_READ : below(8), flags, subject->fd, offset);

	if (start == MAP_FAILED)
		return;
	reach->mappings++;
	if (flags == MAP_PRIVATE || !mprotect(start, PAGE, PROT_READ | PROT_EXEC))
		errx(1, "offset %#lx can be mapped privately, or run", offset);
	if (offset != KTRACE_MMAP_TAILS &&
	    (!mprotect(start, PAGE, PROT_READ | PROT_WRITE) || can_write(start)))
		errx(1, "offset %#lx can be written", offset);
	if (mremap(start, size, size + PAGE, MREMAP_MAYMOVE) != MAP_FAILED)
		errx(1, "a mapping at offset %#lx can grow", offset);
	for (int i = 0; i < 3; i++)
		madvise(start + PAGE * below(size / PAGE), PAGE,
			ONE_OF(MADV_POPULATE_READ, MADV_POPULATE_WRITE, MADV_DONTNEED, MADV_REMOVE,
			       MADV_PAGEOUT, MADV_DOFORK, MADV_DODUMP));
	munmap(start, size);
}

void forge_tails(struct subject *subject)
{
	struct rings rings;

	if (!map_rings(subject, &rings))
		return;
	for (uint32_t i = 0; i < rings.count; i++) {
		uint64_t head = rings.states[i].head, size = rings.bytes;

		rings.tails[i] = ONE_OF(head, head, head, head, head + 8, head - 3, head + size,
					head - size, head - size * 3 / 4, head - size - 8, 0, -8,
					1ULL << 63, chance_word());
		reach->forged_tails += rings.tails[i] != head;
	}
	unmap_rings(&rings);
}

/*
 * A reader that has taken all up to the head finds whole records from there on,
 * whatever the tail was before.
 */
static void check_ring(const struct rings *rings, uint32_t index, uint64_t tail)
{
	const struct ktrace_ring_state *state = &rings->states[index];
	uint64_t head = __atomic_load_n(&state->head, __ATOMIC_ACQUIRE), ticks = 0;

	if (head - tail > state->size)
		errx(1, "ring %u has gone from %#lx to %#lx, over its tail", index, tail, head);
	while (tail != head) {
		const struct ktrace_record *record =
			(const void *)(rings->data + 2UL * rings->bytes * index +
				       tail % state->size);

		if (record->size < sizeof(*record) || record->size % 8 ||
		    record->size > head - tail || record->ticks < ticks)
			errx(1, "ring %u has a broken record at %#lx", index, tail);
		ticks = record->ticks;
		tail += record->size;
		reach->records++;
	}
}

/* The caller is the only thread left. */
void check_rings(struct subject *subject)
{
	uint64_t starts[PAGE / sizeof(struct ktrace_ring_state)];
	struct ktrace_sync sync;
	struct rings rings;

	if (!map_rings(subject, &rings))
		return;
	for (uint32_t i = 0; i < rings.count; i++)
		rings.tails[i] = starts[i] =
			__atomic_load_n(&rings.states[i].head, __ATOMIC_ACQUIRE);
	must_sys(ioctl(subject->fd, KTRACE_IOC_SYNC, &sync));
	usleep(50000);
	for (uint32_t i = 0; i < rings.count; i++)
		check_ring(&rings, i, starts[i]);
	unmap_rings(&rings);
}
