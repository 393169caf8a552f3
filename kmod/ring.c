// SPDX-License-Identifier: GPL-2.0-only
#include <linux/string.h>

#include "kmod/ring.h"

static bool is_before(unsigned long position, unsigned long other)
{
	return (long)(position - other) < 0;
}

/*
 * A tail beyond the published head would let a nested writer overwrite an
 * unfinished record, so nonsense of any kind reads as a full ring.
 */
static unsigned long read_tail(const struct ktrace_ring *ring)
{
	/* Pairs with the reader's release: it is done with all before the tail. */
	unsigned long tail = smp_load_acquire(ring->tail);
	unsigned long head = READ_ONCE(ring->state->head);

	return head - tail <= ring->state->size ? tail : head - ring->state->size;
}

/* A forged tail can lie before the ring's start, and the fast path compares without a sign. */
static void set_limit(struct ktrace_ring *ring, long limit)
{
	WRITE_ONCE(ring->limit, max(limit, 0L));
}

static void set_marks(struct ktrace_ring *ring, unsigned long tail, unsigned long end)
{
	unsigned long quarter = ring->state->size / 4;

	if (end - tail < quarter) {
		set_limit(ring, tail + quarter);
		return;
	}
	set_limit(ring, tail + 2 * quarter);
	if (!is_before(tail, ring->due)) {
		WRITE_ONCE(ring->due, end);
		irq_work_queue(ring->wake);
	}
}

/* Returns false, and counts nothing, if there is no room. */
bool ktrace_ring_write(struct ktrace_ring *ring, const struct ktrace_message *message,
		       bool may_crowd)
{
	unsigned int size = sizeof(struct ktrace_record) + message->size;
	unsigned long room = ring->state->size >> !may_crowd;
	unsigned long tail = read_tail(ring);
	unsigned long head;
	bool fits;
	u64 ticks;

	ktrace_ring_enter(ring);
	do {
		head = local_read(&ring->reserved);
		fits = head + size - tail <= room;
		ticks = ktrace_clock_ticks();
	} while (fits && !ktrace_ring_claim(ring, head, head + size));

	if (fits) {
		struct ktrace_record *record = ktrace_ring_at(ring, head);

		*record = (struct ktrace_record){ ticks, message->site, size, message->flags };
		memcpy(record + 1, message->body, message->size);
		head += size;
	}
	ktrace_ring_commit(ring);
	if (room)
		set_marks(ring, tail, head);
	return fits;
}

/* Marks any loss since the last record, and says whose records come next. */
bool ktrace_ring_announce(struct ktrace_ring *ring, const struct ktrace_task_name *name,
			  bool may_crowd)
{
	u64 lost = READ_ONCE(ring->state->lost);
	struct ktrace_message loss = { &lost, sizeof(lost), KTRACE_NOTICE_LOST };
	struct ktrace_message task = { name, sizeof(*name), KTRACE_NOTICE_TASK };

	if (lost != ring->lost_told) {
		if (!ktrace_ring_write(ring, &loss, may_crowd))
			return false;
		ring->lost_told = lost;
	}
	return ktrace_ring_write(ring, &task, may_crowd);
}

void ktrace_ring_lose(struct ktrace_ring *ring)
{
	static_assert(sizeof(local_t) == sizeof(ring->state->lost));

	local_inc((local_t *)&ring->state->lost);
	/* Sends the next writer through ktrace_ring_announce(). */
	WRITE_ONCE(ring->named, 0);
}

/* Whether the ring is under its first mark. */
bool ktrace_ring_is_calm(const struct ktrace_ring *ring)
{
	unsigned long tail = read_tail(ring);

	return READ_ONCE(ring->state->head) - tail <= ring->state->size / 4;
}

bool ktrace_ring_is_ready(const struct ktrace_ring *ring)
{
	unsigned long tail = read_tail(ring);

	return is_before(tail, READ_ONCE(ring->due)) || is_before(tail, READ_ONCE(ring->aged)) ||
	       !ktrace_ring_is_calm(ring);
}
