// SPDX-License-Identifier: GPL-2.0-only
/*
 * Preloaded into a tracer, this searches all that the module hands it for the
 * bytes with which a debugging kernel, and the compiler, fill unused memory. It
 * writes its findings, and how much it has searched, to $POISON_LOG.
 */
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "uapi/ktrace.h"

/* A new and a freed slab object, a freed page, and a variable on the stack. */
static const char *const poisons[] = { "\x5a\x5a\x5a\x5a", "\x6b\x6b\x6b\x6b", "\xaa\xaa\xaa\xaa",
				       "\xfe\xfe\xfe\xfe" };

static struct ktrace_setup setup;
static size_t entry_bytes[KTRACE_MAX_MAPS];

/* The string functions leave this constant in registers, where syscalls have their arguments. */
static int is_libc_s(const char *start, const char *found)
{
	return found > start && !memcmp(found - 1, "\xff\xfe", 2);
}

static void search(const char *what, const void *start, size_t size)
{
	int log = open(getenv("POISON_LOG") ?: "/dev/stderr", O_WRONLY | O_APPEND | O_CLOEXEC);
	const char *end = (const char *)start + size;

	for (size_t i = 0; i < sizeof(poisons) / sizeof(*poisons); i++)
		for (const char *at = start; at < end && (at = memmem(at, end - at, poisons[i], 4));
		     at += sizeof(uint64_t))
			if (!is_libc_s(start, at))
				dprintf(log, "poison %#hhx in %s at %td\n", *at, what,
					at - (const char *)start);
	dprintf(log, "searched %s %zu\n", what, size);
	close(log);
}

static void search_rings(int fd)
{
	size_t states_bytes = setup.ring_count * sizeof(struct ktrace_ring_state);
	struct ktrace_ring_state *states =
		mmap(NULL, states_bytes, PROT_READ, MAP_SHARED, fd, KTRACE_MMAP_STATES);

	search("states", states, states_bytes);
	for (uint32_t i = 0; i < setup.ring_count; i++) {
		size_t size = MIN(states[i].head + getpagesize(), states[i].size);
		void *data = mmap(NULL, size, PROT_READ, MAP_SHARED, fd,
				  KTRACE_MMAP_DATA + 2ULL * i * setup.ring_bytes);

		if (!size)
			continue;
		search(i + 1 < setup.ring_count || !states[i].head ? "ring" : "waited", data, size);
		munmap(data, size);
	}
	munmap(states, states_bytes);
}

static void search_results(int fd, unsigned long request, const void *argument)
{
	const struct ktrace_map_create *map = argument;
	const struct ktrace_map_read *read = argument;
	const struct ktrace_faults *faults = argument;
	const struct ktrace_sites *sites = argument;

	if (request == KTRACE_IOC_SETUP)
		setup = *(const struct ktrace_setup *)argument;
	else if (request == KTRACE_IOC_MAP_CREATE)
		entry_bytes[map->map] = sizeof(uint64_t) * (map->key_words + map->value_words +
							    (map->kind == KTRACE_MAP_TASK));
	else if (request == KTRACE_IOC_MAP_READ)
		search("map", (void *)(uintptr_t)read->entries,
		       read->count * entry_bytes[read->map]);
	else if (request == KTRACE_IOC_SITES)
		search("sites", (void *)(uintptr_t)sites->sites,
		       sites->count * sizeof(struct ktrace_site_info));
	else if (request == KTRACE_IOC_FAULTS)
		search("faults", (void *)(uintptr_t)faults->faults,
		       faults->count * sizeof(uint64_t));
	else if (request == KTRACE_IOC_STOP)
		search_rings(fd);
}

int ioctl(int fd, unsigned long request, ...)
{
	void *argument;
	va_list args;
	int result;

	va_start(args, request);
	argument = va_arg(args, void *);
	va_end(args);
	result = syscall(SYS_ioctl, fd, request, argument);
	if (result || _IOC_TYPE(request) != KTRACE_IOC_TYPE)
		return result;
	if (_IOC_DIR(request) & _IOC_READ)
		search("reply", argument, _IOC_SIZE(request));
	search_results(fd, request, argument);
	return 0;
}
