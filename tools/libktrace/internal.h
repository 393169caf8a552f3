/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LIBKTRACE_INTERNAL_H
#define LIBKTRACE_INTERNAL_H

#include "libktrace.h"

struct ring {
	const struct ktrace_ring_state *state;
	__u64 *shared_tail;
	const char *data;
	uint64_t mask;
	uint64_t tail, head; /* the head is as of this batch */
	uint64_t next_ticks; /* of the record at the tail */
	uint64_t lost_told;
	bool was_busy;
	struct ktrace_task_name task;
};

/* A point on the line that turns ticks into nanoseconds. */
struct moment {
	uint64_t ticks, nanoseconds;
};

struct reader {
	struct ring *rings;
	struct ring **heap; /* the rings with records in this batch, oldest first */
	uint32_t heap_count;
	struct ring *lent; /* whose record the caller still has */
	uint64_t horizon;  /* no record that is still to come is older */
	bool is_last_batch;
	const struct ktrace_record *run; /* the lent record, if those after it can go quickly */
	uint64_t run_end;		 /* up to these ticks */

	struct moment from, now;
	uint64_t ticks_per_second;
	double slope, tick_nanoseconds;

	char *whole; /* a record that came in fragments */
	size_t whole_size, whole_room;
	uint64_t lost;
	struct ktrace_event event;
};

struct mapping {
	void *address;
	size_t size;
};

struct ktrace_session {
	int fd;
	struct ktrace_setup setup;
	struct mapping states, tails, data;
	struct reader reader;
	struct ktrace_map_create maps[KTRACE_MAX_MAPS];
};

int ktrace_request(struct ktrace_session *session, unsigned long request, void *argument);
int ktrace_reader_init(struct ktrace_session *session);
void ktrace_reader_free(struct ktrace_session *session);

#endif
