/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * A session's rings and the records in them.
 *
 * Ring N belongs to CPU N. The last one, the waited ring, takes the records of
 * tasks that had to wait for the reader. Three MAP_SHARED mappings reach them:
 *
 *	KTRACE_MMAP_STATES  ring_count struct ktrace_ring_state, read-only
 *	KTRACE_MMAP_TAILS   ring_count __u64, the only writable part
 *	KTRACE_MMAP_DATA    2 * ring_bytes for each ring, read-only
 *
 * A ring's data stands twice in a row, so no record wraps. Head and tail count
 * bytes and only grow. To read: load the head with acquire order, use the
 * records from offset (tail & (size - 1)) up to it, then store the new tail
 * with release order. Nothing unread is overwritten. A ring whose tail is
 * nonsense counts as full.
 *
 * Each ring is in time order. To merge them, take the time from
 * KTRACE_IOC_SYNC, then load each ring's @busy, then its @head. If @busy
 * was zero, no record beyond that head is older than that time less
 * KTRACE_RING_SLACK_NS.
 *
 * poll() reports POLLIN once a ring is a quarter full or has held a record for
 * the session's latency.
 */
#ifndef _UAPI_KTRACE_RING_H
#define _UAPI_KTRACE_RING_H

#include <linux/types.h>

#define KTRACE_MMAP_STATES 0ULL
#define KTRACE_MMAP_TAILS  (1ULL << 24)
#define KTRACE_MMAP_DATA   (1ULL << 25)

/* Covers the time that a store to @busy takes to leave its CPU. */
#define KTRACE_RING_SLACK_NS 50000

#define KTRACE_MAX_ARGS 12

struct ktrace_ring_state {
	__u64 head;
	__u64 lost; /* records that found no room, ever */
	__u32 busy; /* a record is in progress */
	__u32 size; /* of the data; zero until the ring's CPU is first online */
	__u64 reserved[13]; /* keeps CPUs off each other's cache lines */
};

/* Every record starts with this, at a multiple of 8 bytes. */
struct ktrace_record {
	__u64 ticks;
	__u32 site; /* or an enum ktrace_notice */
	__u16 size; /* with this header; a multiple of 8 */
	__u16 flags;
};

/* A value that is missing reads as zero. */
#define KTRACE_RECORD_NO_ARG(n)	  (1U << (n))
#define KTRACE_RECORD_NO_VALUE	  (1U << 12)
#define KTRACE_RECORD_NO_DURATION (1U << 13)
/* A fragment: the body goes on in the ring's next record. Only in the waited ring. */
#define KTRACE_RECORD_MORE (1U << 15)

/* The first word of a record in a call graph. */
#define KTRACE_GRAPH_DEPTH  0xffffU /* zero for the root */
#define KTRACE_GRAPH_RETURN (1U << 16) /* its value and duration follow, else its arguments */
#define KTRACE_GRAPH_TAIL   (1U << 17) /* its parent jumped to it, and returns when it does */

/* Records that come from no site. A reader skips those that it does not know. */
enum ktrace_notice {
	KTRACE_NOTICE_TASK, /* struct ktrace_task_name */
	KTRACE_NOTICE_LOST, /* a __u64: the ring's @lost at this point */
	KTRACE_NOTICE_RUN, /* the record of a program that KTRACE_IOC_RUN ran */
	KTRACE_FIRST_SITE = 16
};

/*
 * Whose records follow in this ring. It comes whenever the task or its name
 * changes, and after a loss. Ids are those of the pid namespace that opened
 * the session, and zero for a task that is not visible there.
 */
struct ktrace_task_name {
	__u32 pid;
	__u32 tid;
	__u32 cpu;
	__u32 reserved;
	char comm[16];
};

_Static_assert(sizeof(struct ktrace_ring_state) == 128, "ABI");
_Static_assert(sizeof(struct ktrace_record) == 16, "ABI");
_Static_assert(sizeof(struct ktrace_task_name) == 32, "ABI");

#endif /* _UAPI_KTRACE_RING_H */
