/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The writer's side of one ring.
 *
 * Only one CPU writes a ring at a time, with preemption off, but an interrupt
 * or NMI can nest a writer inside another at any instruction. A writer claims
 * its bytes by moving @reserved with a CPU-local cmpxchg. It reads the clock
 * between loading and moving it, so a writer that was overtaken starts over and
 * the ring stays in time order. Only the outermost writer publishes the head,
 * when every record before it is whole.
 *
 * The reader's tail is the only word that user space can write. The slow path
 * reads it once, checks it, and leaves in @limit how far the fast path may go
 * without looking again. @limit stops short at two marks: at a quarter full the
 * reader is woken, and at half full the ring is crowded, and a writer that can
 * wait leaves the rest to those that cannot.
 */
#ifndef KTRACE_RING_H
#define KTRACE_RING_H

#include <linux/irq_work.h>
#include <linux/sizes.h>
#include <asm/local.h>

#include "kmod/clock.h"

struct ktrace_ring {
	local_t reserved;
	unsigned long limit;
	u64 named; /* the name_id of the task whose records follow, or zero */
	struct ktrace_ring_state *state;
	void *data;
	unsigned long mask;
	unsigned int writers;

	const u64 *tail;
	unsigned long due; /* the reader has been woken for all before this */
	unsigned long aged; /* and all before this has waited for the session's latency */
	u64 lost_told;
	struct irq_work *wake;
	struct page **pages;
};

static __always_inline void ktrace_ring_enter(struct ktrace_ring *ring)
{
	/* Needs no atomic: a nested writer leaves the count as it found it. */
	ring->writers++;
	barrier();
	WRITE_ONCE(ring->state->busy, 1);
	barrier();
}

static __always_inline void ktrace_ring_commit(struct ktrace_ring *ring)
{
	struct ktrace_ring_state *state = ring->state;
	unsigned long head;

	barrier();
	if (unlikely(ring->writers > 1)) {
		ring->writers--;
		return;
	}
	for (;;) {
		head = local_read(&ring->reserved);
		/* Pairs with the reader's acquire of the head. */
		smp_store_release(&state->head, head);
		barrier();
		WRITE_ONCE(ring->writers, 0);
		barrier();
		if (likely(head == local_read(&ring->reserved)))
			break;
		/* A nested writer left its record for us to publish. */
		WRITE_ONCE(ring->writers, 1);
		barrier();
	}
	/* Pairs with the reader's acquire of @busy, which comes before that of the head. */
	smp_store_release(&state->busy, 0);
}

/* Takes the bytes from @head to @end, unless a nested writer has. */
static __always_inline bool ktrace_ring_claim(struct ktrace_ring *ring, unsigned long head,
					      unsigned long end)
{
	return local_cmpxchg(&ring->reserved, head, end) == head;
}

static __always_inline struct ktrace_record *ktrace_ring_at(struct ktrace_ring *ring,
							    unsigned long position)
{
	return ring->data + (position & ring->mask);
}

/* A record that is not yet in a ring. */
struct ktrace_message {
	const void *body;
	u32 size; /* of the body; a multiple of 8 */
	u32 site;
	u16 flags;
};

bool ktrace_ring_write(struct ktrace_ring *ring, const struct ktrace_message *message,
		       bool may_crowd);
bool ktrace_ring_announce(struct ktrace_ring *ring, const struct ktrace_task_name *name,
			  bool may_crowd);
void ktrace_ring_lose(struct ktrace_ring *ring);
bool ktrace_ring_is_calm(const struct ktrace_ring *ring);
bool ktrace_ring_is_ready(const struct ktrace_ring *ring);

/* The largest body that fits once the reader has caught up, however crowded the ring was. */
static inline u32 ktrace_ring_largest_body(const struct ktrace_ring *ring)
{
	return min_t(u32, ring->state->size / 4, SZ_32K) - sizeof(struct ktrace_record);
}

#endif
