// SPDX-License-Identifier: GPL-2.0-only
/*
 * Merges the rings in time order, in batches.
 *
 * A batch starts by reading the clock and then each ring. A ring that was not
 * busy can only get newer records, so everything older than that reading can be
 * handed out, however long a CPU stays idle. A ring that was busy promises no
 * more than its last record, so the batch ends when such a ring runs out.
 */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "internal.h"

#define NS_PER_MS 1000000

enum {
	NO_EVENT,
	EVENT
};

static const struct ktrace_record *next_record(const struct ring *ring)
{
	return (const void *)(ring->data + (ring->tail & ring->mask));
}

static void sift_down(struct reader *reader, uint32_t at)
{
	struct ring **heap = reader->heap, *ring = heap[at];

	for (uint32_t child; (child = 2 * at + 1) < reader->heap_count; at = child) {
		if (child + 1 < reader->heap_count &&
		    heap[child + 1]->next_ticks < heap[child]->next_ticks)
			child++;
		if (ring->next_ticks <= heap[child]->next_ticks)
			break;
		heap[at] = heap[child];
	}
	heap[at] = ring;
}

static void set_clock(struct reader *reader, const struct ktrace_sync *sync)
{
	struct moment *from = &reader->from;

	reader->ticks_per_second = sync->ticks_per_second;
	reader->tick_nanoseconds = 1e9 / sync->ticks_per_second;
	reader->horizon = sync->ticks - KTRACE_RING_SLACK_NS / reader->tick_nanoseconds;
	if (sync->ticks < reader->now.ticks) {
		/* A suspend has reset the counter: what came before it would never be due. */
		reader->horizon = UINT64_MAX;
		from->ticks = 0;
	}
	reader->now = (struct moment){ sync->ticks, MAX(sync->nanoseconds, from->nanoseconds) };
	reader->slope = (double)(reader->now.nanoseconds - from->nanoseconds) /
			MAX(sync->ticks - from->ticks, 1);
}

/* Interpolates, so that times follow the kernel's clock however that is steered. */
static uint64_t time_of(const struct reader *reader, uint64_t ticks)
{
	int64_t elapsed = MIN(ticks, reader->now.ticks) - reader->from.ticks;

	return reader->from.nanoseconds + (int64_t)(MAX(elapsed, 0) * reader->slope);
}

/* The next batch's line starts where this one's was left. */
static void settle_clock(struct reader *reader, uint64_t ticks)
{
	ticks = MIN(ticks, reader->now.ticks);
	if (ticks > reader->from.ticks)
		reader->from = (struct moment){ ticks, time_of(reader, ticks) };
}

static int start_batch(struct ktrace_session *session)
{
	struct reader *reader = &session->reader;
	struct ktrace_sync sync;
	int error = ktrace_request(session, KTRACE_IOC_SYNC, &sync);

	if (!error && sync.state == KTRACE_STATE_STOPPING)
		error = ktrace_stop(session) ?: ktrace_request(session, KTRACE_IOC_SYNC, &sync);
	if (error)
		return error;
	set_clock(reader, &sync);
	reader->is_last_batch = sync.state == KTRACE_STATE_STOPPED && !sync.backlog;
	if (reader->is_last_batch)
		reader->horizon = UINT64_MAX;

	reader->heap_count = 0;
	for (struct ring *ring = reader->rings; ring < reader->rings + session->setup.ring_count;
	     ring++) {
		/* These pair with the releases in the module's ktrace_ring_commit(). */
		ring->was_busy = __atomic_load_n(&ring->state->busy, __ATOMIC_ACQUIRE);
		ring->head = __atomic_load_n(&ring->state->head, __ATOMIC_ACQUIRE);
		if (ring->head != ring->tail) {
			ring->mask = ring->state->size - 1;
			ring->next_ticks = next_record(ring)->ticks;
			reader->heap[reader->heap_count++] = ring;
		} else if (ring->was_busy) {
			reader->horizon = 0;
		}
	}
	for (uint32_t at = reader->heap_count / 2; at--;)
		sift_down(reader, at);
	return 0;
}

static void move_tail(struct ring *ring, uint64_t tail)
{
	ring->tail = tail;
	/* Pairs with the module's acquire in read_tail(). */
	__atomic_store_n(ring->shared_tail, tail, __ATOMIC_RELEASE);
}

/* Gives the oldest record back to the module. */
static void release_record(struct reader *reader)
{
	struct ring *ring = reader->heap[0];

	reader->lent = NULL;
	reader->run = NULL;
	ring->next_ticks = next_record(ring)->ticks;
	move_tail(ring, ring->tail + next_record(ring)->size);
	if (ring->tail != ring->head) {
		ring->next_ticks = next_record(ring)->ticks;
	} else {
		if (ring->was_busy)
			reader->horizon = MIN(reader->horizon, ring->next_ticks);
		reader->heap[0] = reader->heap[--reader->heap_count];
	}
	if (reader->heap_count > 1)
		sift_down(reader, 0);
}

static int add_fragment(struct reader *reader, const struct ktrace_record *record)
{
	size_t size = record->size - sizeof(*record);

	if (reader->whole_size + size > reader->whole_room) {
		size_t room = 2 * (reader->whole_size + size);
		char *whole = realloc(reader->whole, room);

		if (!whole)
			return ktrace_fail(-ENOMEM, "out of memory");
		reader->whole = whole;
		reader->whole_room = room;
	}
	memcpy(reader->whole + reader->whole_size, record + 1, size);
	reader->whole_size += size;
	return 0;
}

static int lend(struct reader *reader, const struct ring *ring, uint64_t ticks,
		struct ktrace_event event)
{
	event.time = MAX(time_of(reader, ticks), reader->event.time);
	event.task = &ring->task;
	reader->event = event;
	return EVENT;
}

static int lend_loss(struct reader *reader, struct ring *ring, uint64_t ticks, uint64_t total)
{
	if (total <= ring->lost_told)
		return NO_EVENT;
	reader->lost = total - ring->lost_told;
	ring->lost_told = total;
	return lend(reader, ring, ticks,
		    (struct ktrace_event){
			    .site = KTRACE_NOTICE_LOST, .words = &reader->lost, .word_count = 1 });
}

static void describe(struct ktrace_event *event, const struct ktrace_record *record)
{
	event->site = record->site;
	event->flags = record->flags;
	event->words = (const uint64_t *)(record + 1);
	event->word_count = (record->size - sizeof(*record)) / sizeof(uint64_t);
}

static int take_record(struct reader *reader, struct ring *ring, bool is_waited)
{
	const struct ktrace_record *record = next_record(ring);
	struct ktrace_event event;

	describe(&event, record);
	if (record->site == KTRACE_NOTICE_TASK)
		memcpy(&ring->task, event.words, sizeof(ring->task));
	if (record->site == KTRACE_NOTICE_LOST)
		return lend_loss(reader, ring, record->ticks, event.words[0]);
	if (record->site < KTRACE_FIRST_SITE && record->site != KTRACE_NOTICE_RUN)
		return NO_EVENT;

	if (is_waited && (record->flags & KTRACE_RECORD_MORE || reader->whole_size)) {
		int error = add_fragment(reader, record);

		if (error || record->flags & KTRACE_RECORD_MORE)
			return error;
		event.words = (const uint64_t *)reader->whole;
		event.word_count = reader->whole_size / sizeof(uint64_t);
		reader->whole_size = 0;
	}
	return lend(reader, ring, record->ticks, event);
}

/* The run ends where another ring has an older record, or where times are not interpolated. */
static void begin_run(struct reader *reader, const struct ring *ring)
{
	if (ring->next_ticks < reader->from.ticks)
		return;
	reader->run = next_record(ring);
	reader->run_end = MIN(reader->horizon, reader->now.ticks);
	for (uint32_t child = 1; child <= 2 && child < reader->heap_count; child++)
		reader->run_end = MIN(reader->run_end, reader->heap[child]->next_ticks);
}

static int next_in_batch(struct ktrace_session *session)
{
	struct reader *reader = &session->reader;
	const struct ring *waited = &reader->rings[session->setup.ring_count - 1];

	if (reader->lent)
		release_record(reader);
	while (reader->heap_count && reader->heap[0]->next_ticks <= reader->horizon) {
		struct ring *ring = reader->heap[0];
		int result = take_record(reader, ring, ring == waited);

		if (result == EVENT)
			reader->lent = ring;
		if (result == EVENT && ring != waited)
			begin_run(reader, ring);
		if (result != NO_EVENT)
			return result;
		release_record(reader);
	}
	return NO_EVENT;
}

/* A loss that no record followed has no mark in its ring. */
static int next_final_loss(struct ktrace_session *session)
{
	struct reader *reader = &session->reader;

	for (uint32_t i = 0; i < session->setup.ring_count; i++) {
		struct ring *ring = &reader->rings[i];

		if (lend_loss(reader, ring, reader->now.ticks, ring->state->lost))
			return EVENT;
	}
	return NO_EVENT;
}

/* Waits until a new batch is worth starting, for up to @timeout_ms. */
static int await_records(struct ktrace_session *session, int timeout_ms)
{
	struct pollfd device = { .fd = session->fd, .events = POLLIN };
	int ready = poll(&device, 1, timeout_ms);

	/* The records that were left may be too fresh to be put in order. */
	if (ready > 0 && session->reader.heap_count)
		ready = nanosleep(&(struct timespec){ .tv_nsec = KTRACE_RING_SLACK_NS }, NULL);
	return ready < 0 ? ktrace_fail(-errno, "waiting for events: %m") : 0;
}

static __attribute__((noinline)) int next_of_all(struct ktrace_session *session, int timeout_ms)
{
	struct reader *reader = &session->reader;
	int result = next_in_batch(session);
	uint64_t deadline = 0;

	while (result == NO_EVENT) {
		int64_t left;

		settle_clock(reader, reader->horizon);
		result = start_batch(session) ?: next_in_batch(session);
		if (result != NO_EVENT)
			break;
		if (reader->is_last_batch)
			return next_final_loss(session);

		deadline = deadline ?: reader->now.nanoseconds + (int64_t)timeout_ms * NS_PER_MS;
		left = deadline - reader->now.nanoseconds;
		if (timeout_ms >= 0 && left <= 0)
			return ktrace_fail(-EAGAIN, "no event is ready");
		result = await_records(session, timeout_ms < 0 ? -1 : howmany(left, NS_PER_MS));
	}
	return result;
}

static bool is_in_run(const struct reader *reader, const struct ktrace_record *record)
{
	return record->ticks <= reader->run_end && record->site >= KTRACE_FIRST_SITE;
}

/* Within a run, time_of() has no limit to apply. */
static uint64_t time_in_run(const struct reader *reader, const struct ktrace_record *record)
{
	return reader->from.nanoseconds +
	       (int64_t)((int64_t)(record->ticks - reader->from.ticks) * reader->slope);
}

/* Records come in runs from one ring, which need no look at the others. */
int ktrace_next(struct ktrace_session *session, const struct ktrace_event **event, int timeout_ms)
{
	struct reader *reader = &session->reader;
	const struct ktrace_record *record = reader->run;
	struct ring *ring = reader->lent;
	uint64_t tail, time;

	*event = &reader->event;
	if (!record)
		return next_of_all(session, timeout_ms);
	tail = ring->tail + record->size;
	record = (const void *)(ring->data + (tail & ring->mask));
	if (tail == ring->head || !is_in_run(reader, record))
		return next_of_all(session, timeout_ms);

	move_tail(ring, tail);
	reader->run = record;
	time = time_in_run(reader, record);
	reader->event.time = MAX(time, reader->event.time);
	describe(&reader->event, record);
	return EVENT;
}

/* The module is not told of the new tail, so all these records stay in the ring. */
size_t ktrace_next_run(struct ktrace_session *session, struct ktrace_event *restrict events,
		       size_t room)
{
	struct reader *reader = &session->reader;
	const char *first = (const char *)reader->run, *last = first, *at, *end;
	uint64_t time = reader->event.time;
	size_t count = 0;

	if (!first)
		return 0;
	end = first + (reader->lent->head - reader->lent->tail);
	for (at = first + reader->run->size; count < room && at != end; count++) {
		const struct ktrace_record *record = (const void *)at;

		if (!is_in_run(reader, record))
			break;
		time = MAX(time_in_run(reader, record), time);
		events[count].time = time;
		events[count].task = reader->event.task;
		describe(&events[count], record);
		last = at;
		at += record->size;
	}
	reader->lent->tail += last - first;
	reader->run = (const void *)last;
	reader->event.time = time;
	return count;
}

uint64_t ktrace_nanoseconds(const struct ktrace_session *session, uint64_t ticks)
{
	return ticks * session->reader.tick_nanoseconds;
}

uint64_t ktrace_ticks_per_second(const struct ktrace_session *session)
{
	return session->reader.ticks_per_second;
}

int ktrace_reader_init(struct ktrace_session *session)
{
	struct reader *reader = &session->reader;
	size_t count = session->setup.ring_count;
	int error;

	reader->rings = calloc(count, sizeof(*reader->rings));
	reader->heap = calloc(count, sizeof(struct ring *));
	if (!reader->rings || !reader->heap)
		return ktrace_fail(-ENOMEM, "out of memory");
	for (size_t i = 0; i < count; i++) {
		reader->rings[i] = (struct ring){
			.state = (const struct ktrace_ring_state *)session->states.address + i,
			.shared_tail = (__u64 *)session->tails.address + i,
			.data = (char *)session->data.address + i * 2 * session->setup.ring_bytes,
			.task.cpu = i,
		};
	}
	error = start_batch(session);
	reader->from = reader->now;
	return error;
}

void ktrace_reader_free(struct ktrace_session *session)
{
	free(session->reader.whole);
	free(session->reader.heap);
	free(session->reader.rings);
}
