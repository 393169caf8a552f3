// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints every openat() of the system for some seconds, with no library. It
 * reads the rings one after another, so only each CPU's events are in order.
 *
 *	cc bare_reader.c
 *	sudo ./a.out 5
 */
#include <err.h>
#include <fcntl.h>
#include <ktrace/uapi/ktrace.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

static struct ktrace_setup setup = { .abi = KTRACE_ABI };
static const struct ktrace_ring_state *states;
static __u64 *tails;
static const char *data;
static __u32 *pids; /* whose records each ring is giving */
static int device;

static void request(unsigned long command, void *argument)
{
	struct ktrace_reason reason = {};

	if (!ioctl(device, command, argument))
		return;
	ioctl(device, KTRACE_IOC_REASON, &reason);
	err(1, "%s", reason.text);
}

static void *map(off_t offset, size_t bytes_per_ring, int protection)
{
	void *address = mmap(NULL, setup.ring_count * bytes_per_ring, protection, MAP_SHARED,
			     device, offset);

	if (address == MAP_FAILED)
		err(1, "mmap");
	return address;
}

static void drain(size_t ring)
{
	__u64 head = __atomic_load_n(&states[ring].head, __ATOMIC_ACQUIRE), tail = tails[ring];
	const char *start = data + ring * 2 * setup.ring_bytes;

	while (tail != head) {
		const struct ktrace_record *record = (void *)(start + tail % states[ring].size);
		const __s64 *words = (const void *)(record + 1);

		/* A syscall's default record is its value, its duration, and its arguments. */
		if (record->site == KTRACE_NOTICE_TASK)
			pids[ring] = ((const struct ktrace_task_name *)words)->pid;
		else if (record->site >= KTRACE_FIRST_SITE)
			printf("%u: openat(flags=%#llx) = %lld\n", pids[ring], words[4], words[0]);
		tail += record->size;
	}
	__atomic_store_n(&tails[ring], tail, __ATOMIC_RELEASE);
}

int main(int argc, char **argv)
{
	struct ktrace_place place = { KTRACE_SYSCALL_PLACE(KTRACE_SYSCALL_NATIVE, SYS_openat),
				      .arg_count = 3 };
	struct ktrace_attach attach = { KTRACE_PROBE_SYSCALL, .places = (uintptr_t)&place,
					.place_count = 1 };
	struct ktrace_target target = { KTRACE_TARGET_SYSTEM, .flags = KTRACE_TARGET_NOT_SELF };
	struct ktrace_counters counters = {};
	struct pollfd ready = { .events = POLLIN };
	time_t end;

	ready.fd = device = open(KTRACE_DEVICE, O_RDWR);
	if (device < 0)
		err(1, KTRACE_DEVICE);
	request(KTRACE_IOC_SETUP, &setup);
	states = map(KTRACE_MMAP_STATES, sizeof(*states), PROT_READ);
	tails = map(KTRACE_MMAP_TAILS, sizeof(*tails), PROT_READ | PROT_WRITE);
	data = map(KTRACE_MMAP_DATA, 2UL * setup.ring_bytes, PROT_READ);
	pids = reallocarray(NULL, setup.ring_count, sizeof(*pids));
	if (!pids)
		err(1, "reallocarray");
	request(KTRACE_IOC_ATTACH, &attach);
	request(KTRACE_IOC_TARGET, &target);
	request(KTRACE_IOC_START, NULL);
	fputs("tracing\n", stderr);

	for (end = time(NULL) + (argc > 1 ? strtol(argv[1], NULL, 10) : 5);
	     !(ready.revents & POLLHUP);) {
		if (time(NULL) > end)
			request(KTRACE_IOC_STOP, NULL);
		poll(&ready, 1, 1000);
		for (size_t ring = 0; ring < setup.ring_count; ring++)
			drain(ring);
	}
	request(KTRACE_IOC_COUNTERS, &counters);
	printf("%llu calls, %llu lost\n", counters.hits, counters.lost[KTRACE_LOST_RING]);
	return 0;
}
