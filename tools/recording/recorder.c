// SPDX-License-Identifier: GPL-2.0-only
#include "recording/recorder.h"

#include <sys/param.h>

#include "output/writer.h"

/* Small enough to stay in the CPU's cache from the ring to the file. */
#define BLOCK_BYTES (128 << 10)
/* A flight recorder drops a whole block at a time. */
#define BLOCKS_IN_WINDOW 32

#define WORD sizeof(uint64_t)
#define TASK_WORDS (sizeof(struct ktrace_task_name) / WORD)
/* An event's own item, and those that may have to set its time and its task. */
#define MOST_OVERHEAD (3 * sizeof(struct ktrace_item) + WORD + sizeof(struct ktrace_task_name))

struct ktrace_batch {
	struct ktrace_batch *next;
	size_t size, room;
	uint64_t events, began;
	struct ktrace_block block;
	char items[];
};

static void write_out(struct ktrace_recorder *recorder, void *bytes, size_t size)
{
	struct ktrace_writer writer = { recorder->fd, recorder->error, bytes, size };

	ktrace_writer_flush(&writer);
	recorder->error = writer.error;
	recorder->bytes += size;
}

static void write_notes(struct ktrace_recorder *recorder)
{
	write_out(recorder, recorder->notes.start, ktrace_text_length(&recorder->notes));
	recorder->notes.at = recorder->notes.start;
}

void ktrace_recorder_begin(struct ktrace_recorder *recorder,
			   const struct ktrace_recording_head *head)
{
	static const struct ktrace_file_header header = { KTRACE_FILE_MAGIC, KTRACE_FILE_VERSION };

	ktrace_text_add(&recorder->notes, &header, sizeof(header));
	ktrace_block_add_object(&recorder->notes, KTRACE_BLOCK_HEAD, ktrace_stored_head, head);
	write_notes(recorder);
}

static void note_frames(struct ktrace_recorder *recorder, const struct ktrace_stream *stream)
{
	struct ktrace_text names = {};

	while (recorder->noted_frames < stream->frames.count) {
		const char *name = stream->frames.items[recorder->noted_frames++];

		ktrace_text_add(&names, name, strlen(name) + 1);
	}
	ktrace_block_add(&recorder->notes, KTRACE_BLOCK_FRAMES, names.start,
			 ktrace_text_length(&names));
	ktrace_text_free(&names);
}

void ktrace_recorder_define(struct ktrace_recorder *recorder, const struct ktrace_stream *stream,
			    uint32_t site)
{
	const struct ktrace_label *label = ktrace_stream_label(stream, site);
	bool *is_noted = ktrace_array_reach(&recorder->noted_sites, site);

	if (recorder->noted_frames < stream->frames.count)
		note_frames(recorder, stream);
	if (!label || *is_noted)
		return;
	*is_noted = true;
	ktrace_block_add_object(&recorder->notes, KTRACE_BLOCK_LABEL, ktrace_stored_label, label);
}

static char *put_item(char *at, struct ktrace_item item, const void *words)
{
	return mempcpy(mempcpy(at, &item, sizeof(item)), words, item.word_count * WORD);
}

static void note_dropped(struct ktrace_recorder *recorder, uint64_t time)
{
	char items[2 * (sizeof(struct ktrace_item) + WORD)], *at = items;

	at = put_item(at, (struct ktrace_item){ .site = KTRACE_ITEM_TIME, .word_count = 1 }, &time);
	put_item(at, (struct ktrace_item){ .site = KTRACE_ITEM_DROPPED, .word_count = 1 },
		 &recorder->dropped);
	ktrace_block_add(&recorder->notes, KTRACE_BLOCK_EVENTS, items, sizeof(items));
	recorder->dropped = 0;
}

static struct ktrace_batch *take_oldest(struct ktrace_recorder *recorder)
{
	struct ktrace_batch *batch = recorder->oldest;

	recorder->oldest = batch->next;
	recorder->kept_bytes -= sizeof(batch->block) + batch->size;
	return batch;
}

/* One spent batch is kept, so that its memory need not be faulted in again. */
static void recycle(struct ktrace_recorder *recorder, struct ktrace_batch *batch)
{
	free(recorder->batch);
	recorder->batch = batch;
}

static void write_batches(struct ktrace_recorder *recorder)
{
	if (recorder->dropped)
		note_dropped(recorder, recorder->oldest->began);
	write_notes(recorder);
	while (recorder->oldest) {
		struct ktrace_batch *batch = take_oldest(recorder);

		ktrace_block_seal(&batch->block, KTRACE_BLOCK_EVENTS, batch->size);
		write_out(recorder, &batch->block, sizeof(batch->block) + batch->size);
		recorder->events += batch->events;
		recycle(recorder, batch);
	}
}

static void close_batch(struct ktrace_recorder *recorder)
{
	struct ktrace_batch *batch = recorder->batch;

	if (!recorder->at)
		return;
	batch->size = recorder->at - batch->items;
	batch->events = recorder->filled;
	*(recorder->oldest ? &recorder->newest->next : &recorder->oldest) = batch;
	recorder->newest = batch;
	recorder->kept_bytes += sizeof(batch->block) + batch->size;
	recorder->batch = NULL;
	recorder->at = recorder->end = NULL;

	while (recorder->window && recorder->kept_bytes > recorder->window &&
	       recorder->oldest != recorder->newest) {
		recorder->dropped += recorder->oldest->events;
		recycle(recorder, take_oldest(recorder));
	}
}

static void open_batch(struct ktrace_recorder *recorder, size_t needed, uint64_t time)
{
	size_t room =
		MAX(needed, MIN(recorder->window / BLOCKS_IN_WINDOW ?: SIZE_MAX, BLOCK_BYTES));

	close_batch(recorder);
	if (!recorder->window)
		write_batches(recorder);
	if (!recorder->batch || recorder->batch->room != room)
		recycle(recorder, ktrace_calloc(1, sizeof(struct ktrace_batch) + room));
	*recorder->batch = (struct ktrace_batch){ .room = room, .began = time };
	recorder->at = recorder->batch->items;
	recorder->end = recorder->at + room;
	recorder->time = 0;
	recorder->filled = 0;
	/* Each block names its own tasks, since those before it may be dropped. */
	memset(recorder->tasks, 0xff, sizeof(recorder->tasks));
}

void ktrace_recorder_put(struct ktrace_recorder *recorder, const struct ktrace_event *event)
{
	size_t needed = MOST_OVERHEAD + event->word_count * WORD;
	uint16_t slot = (event->task->tid + event->task->cpu) % KTRACE_TASK_SLOTS;

	if (needed > (size_t)(recorder->end - recorder->at))
		open_batch(recorder, needed, event->time);
	if (event->time - recorder->time > UINT32_MAX) {
		struct ktrace_item item = { .site = KTRACE_ITEM_TIME, .word_count = 1 };

		recorder->time = event->time;
		recorder->at = put_item(recorder->at, item, &event->time);
	}
	if (memcmp(&recorder->tasks[slot], event->task, sizeof(*event->task)) != 0) {
		struct ktrace_item item = { 0, KTRACE_ITEM_TASK, slot, 0, TASK_WORDS };

		recorder->tasks[slot] = *event->task;
		recorder->at = put_item(recorder->at, item, event->task);
	}
	recorder->at = put_item(recorder->at,
				(struct ktrace_item){ event->time - recorder->time, event->site,
						      slot, event->flags, event->word_count },
				event->words);
	recorder->time = event->time;
	recorder->filled += event->site != KTRACE_ITEM_LOST;
}

size_t ktrace_recorder_put_run(struct ktrace_recorder *recorder, const struct ktrace_event *events,
			       size_t count, const bool *is_plain, size_t site_count)
{
	uint64_t *at = (void *)recorder->at, *end = (void *)recorder->end, time = recorder->time;
	const struct ktrace_event *event = events;

	for (; event < events + count; event++) {
		uint64_t elapsed = event->time - time, site = event->site, left = event->word_count;
		const uint64_t *words = event->words;

		if (site >= site_count || !is_plain[site] || event->flags || elapsed > UINT32_MAX ||
		    left > KTRACE_SHORT_WORDS || left >= (size_t)(end - at))
			break;
		time += elapsed;
		*at++ = elapsed | (KTRACE_ITEM_SHORT | left << KTRACE_SHORT_SITE_BITS | site) << 32;
		while (left--)
			*at++ = *words++;
	}
	recorder->at = (char *)at;
	recorder->time = time;
	recorder->filled += event - events;
	return event - events;
}

void ktrace_recorder_flush(struct ktrace_recorder *recorder,
			   const struct ktrace_recording_tail *tail)
{
	close_batch(recorder);
	write_batches(recorder);
	if (!tail)
		return;
	ktrace_block_add_object(&recorder->notes, KTRACE_BLOCK_TAIL, ktrace_stored_tail, tail);
	write_notes(recorder);
}

void ktrace_recorder_free(struct ktrace_recorder *recorder)
{
	while (recorder->oldest)
		free(take_oldest(recorder));
	free(recorder->batch);
	free(recorder->noted_sites.items);
	ktrace_text_free(&recorder->notes);
}
