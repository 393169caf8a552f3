// SPDX-License-Identifier: GPL-2.0-only
#include <linux/freezer.h>
#include <linux/slab.h>

#include "kmod/backlog.h"
#include "kmod/compat/kernel.h"
#include "kmod/rings.h"

/* Tasks wait while more than this is held, with their data still in their own memory. */
#define PATIENT_BYTES SZ_4M
/* A task with a signal to take cannot wait, so its record is held regardless, up to this. */
#define MOST_BYTES SZ_256M

#define TURNS_PER_CPU 32

static void give_turns(struct ktrace_backlog *backlog)
{
	wake_up_nr(&backlog->turns, TURNS_PER_CPU * num_online_cpus());
}

static void give_next_turns(struct work_struct *work)
{
	give_turns(container_of(work, struct ktrace_backlog, next_turn.work));
}

void ktrace_backlog_pass_turn(struct ktrace_backlog *backlog)
{
	if (wq_has_sleeper(&backlog->turns))
		queue_delayed_work(system_dfl_wq, &backlog->next_turn, 1);
}

void ktrace_backlog_init(struct ktrace_backlog *backlog, struct ktrace_ring *ring)
{
	mutex_init(&backlog->lock);
	INIT_LIST_HEAD(&backlog->records);
	init_waitqueue_head(&backlog->progress);
	init_waitqueue_head(&backlog->turns);
	INIT_DELAYED_WORK(&backlog->next_turn, give_next_turns);
	backlog->ring = ring;
}

static size_t charge_of(size_t room)
{
	return sizeof(struct ktrace_held) + room;
}

void ktrace_backlog_discard(struct ktrace_backlog *backlog, struct ktrace_held *held)
{
	atomic_long_sub(charge_of(held->room), &backlog->bytes);
	kvfree(held);
}

void ktrace_backlog_destroy(struct ktrace_backlog *backlog)
{
	struct ktrace_held *held, *next;

	cancel_delayed_work_sync(&backlog->next_turn);
	list_for_each_entry_safe(held, next, &backlog->records, list)
		ktrace_backlog_discard(backlog, held);
}

static bool try_charge(struct ktrace_backlog *backlog, long charge, long limit)
{
	long bytes = atomic_long_read(&backlog->bytes);

	do {
		if (bytes && bytes + charge > limit)
			return false;
	} while (!atomic_long_try_cmpxchg(&backlog->bytes, &bytes, bytes + charge));
	return true;
}

/* Allocates a record with @room for its body. If @patient, waits for its turn first. */
struct ktrace_held *ktrace_backlog_admit(struct ktrace_backlog *backlog, size_t room, bool patient)
{
	size_t charge = charge_of(room);
	struct ktrace_held *held;
	bool charged = false;

	if (patient) {
		wait_event_freezable_exclusive(backlog->progress,
					       (charged = try_charge(backlog, charge, PATIENT_BYTES)) ||
					       READ_ONCE(backlog->released));
		/* One is woken at a time, and there may be room for the next too. */
		if (wq_has_sleeper(&backlog->progress))
			wake_up(&backlog->progress);
	}
	if (!charged && !try_charge(backlog, charge, MOST_BYTES))
		return NULL;

	held = kvmalloc(charge, KTRACE_GFP);
	if (!held) {
		atomic_long_sub(charge, &backlog->bytes);
		return NULL;
	}
	held->room = room;
	return held;
}

/* Writes as much of @held as fits, and returns whether that was all. */
static bool write_held(struct ktrace_backlog *backlog, struct ktrace_held *held)
{
	struct ktrace_ring *ring = backlog->ring;
	struct ktrace_message *rest = &held->rest;

	if (rest->body == held->body &&
	    (!ring->named || memcmp(&backlog->named, &held->name, sizeof(held->name)))) {
		if (!ktrace_ring_announce(ring, &held->name, true))
			return false;
		backlog->named = held->name;
		ring->named = 1;
	}
	do {
		struct ktrace_message part = *rest;

		part.size = min(rest->size, ktrace_ring_largest_body(ring));
		if (part.size < rest->size)
			part.flags |= KTRACE_RECORD_MORE;
		if (!ktrace_ring_write(ring, &part, true))
			return false;
		rest->body += part.size;
		rest->size -= part.size;
	} while (rest->size);
	return true;
}

/* Returns whether any record is left. */
static bool write_all(struct ktrace_backlog *backlog)
{
	struct ktrace_held *held, *next;
	bool whole = true;

	list_for_each_entry_safe(held, next, &backlog->records, list) {
		/* The reader holds all other rings back while this one is busy. */
		preempt_disable();
		whole = write_held(backlog, held);
		preempt_enable();
		if (!whole)
			break;
		list_del(&held->list);
		ktrace_backlog_discard(backlog, held);
		WRITE_ONCE(backlog->written, backlog->written + 1);
	}
	return !whole;
}

/* Follows up on any room that the reader has made. Returns whether a record is left. */
bool ktrace_backlog_pump(struct ktrace_backlog *backlog)
{
	bool left;

	mutex_lock(&backlog->lock);
	left = write_all(backlog);
	mutex_unlock(&backlog->lock);
	wake_up(&backlog->progress);
	give_turns(backlog);
	return left;
}

/*
 * Takes @held, counts it in @tally, and returns the value that @written will
 * reach with it. Once sealed, it only frees it.
 */
u64 ktrace_backlog_add(struct ktrace_backlog *backlog, struct ktrace_held *held, u64 *tally)
{
	u64 ticket = 0;

	mutex_lock(&backlog->lock);
	if (backlog->sealed) {
		ktrace_backlog_discard(backlog, held);
	} else {
		list_add_tail(&held->list, &backlog->records);
		ticket = ++backlog->queued;
		WRITE_ONCE(*tally, *tally + 1);
		/* Waiters need no wake-up for this: the reader comes for what is written. */
		write_all(backlog);
	}
	mutex_unlock(&backlog->lock);
	return ticket;
}

/* Marks the place of a record that could not be held, and counts it in @tally. */
void ktrace_backlog_lose(struct ktrace_backlog *backlog, u64 *tally)
{
	mutex_lock(&backlog->lock);
	ktrace_ring_lose(backlog->ring);
	WRITE_ONCE(*tally, *tally + 1);
	mutex_unlock(&backlog->lock);
}

void ktrace_backlog_release(struct ktrace_backlog *backlog)
{
	WRITE_ONCE(backlog->released, true);
	wake_up_all(&backlog->progress);
	wake_up_all(&backlog->turns);
}

void ktrace_backlog_seal(struct ktrace_backlog *backlog)
{
	mutex_lock(&backlog->lock);
	backlog->sealed = true;
	mutex_unlock(&backlog->lock);
}
