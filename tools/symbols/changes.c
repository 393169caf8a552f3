// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/changes.h"

#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "libktrace/libktrace.h"
#include "symbols/sorted.h"

#define RING_BYTES (256 << 10)

/* Each ends with its time. */
union record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		uint32_t pid, parent, tid;
	} task;
	struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		uint64_t start, size, offset;
		union {
			struct {
				uint32_t major, minor;
				uint64_t inode, generation;
			};
			struct {
				uint8_t id_size, reserved[3], id[20];
			};
		};
		uint32_t protection, flags;
		char path[PATH_MAX + sizeof(uint64_t)];
	} map;
};

static int open_cpu(struct ktrace_changes *changes, int cpu)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.mmap = 1,
		.mmap2 = 1,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.watermark = 1,
		.wakeup_watermark = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	void *ring = MAP_FAILED;

	if (fd < 0 && errno == ENODEV) /* it is offline */
		return 0;
	if (fd >= 0) {
		*ktrace_array_add(&changes->fds) = (struct pollfd){ fd, POLLIN };
		ring = mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
			    fd, 0);
	}
	if (ring == MAP_FAILED)
		return ktrace_fail(-errno, "user stacks need a perf event to follow mappings: %m");
	*ktrace_array_add(&changes->rings) = ring;
	return 0;
}

int ktrace_changes_open(struct ktrace_changes *changes)
{
	int error = 0;

	for (int cpu = 0, count = get_nprocs_conf(); cpu < count && !error; cpu++)
		error = open_cpu(changes, cpu);
	return error;
}

void ktrace_changes_close(struct ktrace_changes *changes)
{
	ktrace_array_for_each(ring, &changes->rings)
		munmap(*ring, getpagesize() + RING_BYTES);
	ktrace_array_for_each(fd, &changes->fds)
		close(fd->fd);
	ktrace_array_for_each(change, &changes->pending)
		free((char *)change->mapping.path);
	free(changes->pending.items);
	free(changes->rings.items);
	free(changes->fds.items);
}

static void read_mapping(struct ktrace_change *change, union record *record)
{
	__typeof__(&record->map) map = &record->map;

	change->mapping = (struct ktrace_mapping){
		.start = map->start,
		.end = map->start + map->size,
		.offset = map->offset,
		.is_deleted = ktrace_mapping_trim_path(map->path),
	};
	change->mapping.path = ktrace_strdup(map->path);
	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		ktrace_build_id_set(&change->id, map->id, MIN(map->id_size, sizeof(map->id)));
	} else {
		change->mapping.device = makedev(map->major, map->minor);
		change->mapping.inode = map->inode;
	}
}

static void add_record(struct ktrace_changes *changes, union record *record)
{
	struct ktrace_change change = { .pid = record->task.pid, .parent = record->task.parent };
	uint32_t type = record->header.type;

	memcpy(&change.time, (char *)record + record->header.size - sizeof(change.time),
	       sizeof(change.time));
	if (type == PERF_RECORD_MMAP2) {
		change.kind = KTRACE_CHANGE_MAP;
		read_mapping(&change, record);
	} else if (type == PERF_RECORD_COMM && record->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		change.kind = KTRACE_CHANGE_EXEC;
	} else if ((type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) &&
		   record->task.pid == record->task.tid) {
		change.kind = type == PERF_RECORD_FORK ? KTRACE_CHANGE_FORK : KTRACE_CHANGE_EXIT;
	} else {
		return;
	}
	*ktrace_array_add(&changes->pending) = change;
}

static void copy_out(void *to, const struct perf_event_mmap_page *ring, uint64_t at, size_t size)
{
	const char *data = (const char *)ring + ring->data_offset;
	size_t first = MIN(size, RING_BYTES - at % RING_BYTES);

	memcpy(mempcpy(to, data + at % RING_BYTES, first), data, size - first);
}

static void read_ring(struct ktrace_changes *changes, struct perf_event_mmap_page *ring)
{
	/* These two pair with the barriers in the kernel's perf_output_put_handle() and begin(). */
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	union record record;

	for (uint64_t at = ring->data_tail; at < head; at += record.header.size) {
		copy_out(&record, ring, at, sizeof(record.header));
		if (record.header.size > sizeof(record))
			continue;
		copy_out(&record, ring, at, record.header.size);
		add_record(changes, &record);
	}
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
}

/* What is newer than the start of a pass may depend on a record in a ring that it had left. */
uint64_t ktrace_changes_read(struct ktrace_changes *changes,
			     void (*take)(void *context, const struct ktrace_change *change),
			     void *context)
{
	uint64_t now = ktrace_clock_read(CLOCK_MONOTONIC);
	size_t kept = 0;

	ktrace_array_for_each(ring, &changes->rings)
		read_ring(changes, *ring);
	ktrace_array_sort(&changes->pending, ktrace_address_compare);
	ktrace_array_for_each(change, &changes->pending) {
		if (change->time >= now) {
			changes->pending.items[kept++] = *change;
			continue;
		}
		take(context, change);
		free((char *)change->mapping.path);
	}
	changes->pending.count = kept;
	return now;
}
