// SPDX-License-Identifier: GPL-2.0-only
#include "recording/playback.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <json.h>
#include <sys/param.h>

#define WORD sizeof(uint64_t)

int ktrace_playback_blame(const struct ktrace_playback *playback, int error)
{
	if (error == -EPROTONOSUPPORT)
		return ktrace_fail(error,
				   "%s: it takes a later ktrace, such as the %.40s that made it",
				   ktrace_error(), playback->head.writer ?: "one");
	if (error == -EBADMSG)
		return ktrace_fail(error, "the recording is damaged before byte %" PRIu64 ": %s",
				   playback->offset, ktrace_error());
	return error;
}

/* Returns 0 if the file ends first. */
static int read_bytes(struct ktrace_playback *playback, void *to, size_t size)
{
	size_t got = fread(to, 1, size, playback->file);

	playback->is_whole &= !got;
	if (ferror(playback->file))
		return ktrace_fail(-errno, "%m");
	return got == size;
}

static int read_block(struct ktrace_playback *playback)
{
	struct ktrace_block *block = &playback->block;
	int result = read_bytes(playback, block, sizeof(*block));

	playback->at = playback->end = NULL;
	if (result <= 0)
		return result;
	if (!ktrace_block_has_sound_header(block)) {
		playback->offset += sizeof(*block);
		return ktrace_fail(-EBADMSG, "a block's header fails its check");
	}
	if (block->size >= playback->room) {
		free(playback->body);
		playback->room = block->size + 1;
		playback->body = ktrace_calloc(playback->room, 1);
	}
	result = read_bytes(playback, playback->body, block->size);
	if (result <= 0)
		return result;
	playback->body[block->size] = '\0';
	playback->offset += sizeof(*block) + block->size;
	if (!ktrace_block_has_sound_body(block, playback->body))
		return ktrace_fail(-EBADMSG, "a block fails its check");
	return 1;
}

int ktrace_playback_restore(struct ktrace_playback *playback, const struct ktrace_stored *table,
			    void *structure)
{
	json_object *object = json_tokener_parse(playback->body);
	int error = json_object_is_type(object, json_type_object)
			    ? ktrace_restore(table, structure, object, &playback->stream.pool)
			    : ktrace_fail(-EBADMSG, "a block is not a JSON object");

	json_object_put(object);
	return error;
}

static int read_file_header(struct ktrace_playback *playback)
{
	struct ktrace_file_header header;
	size_t got = fread(&header, 1, sizeof(header), playback->file);

	playback->offset = got;
	if (ferror(playback->file))
		return ktrace_fail(-errno, "%m");
	if (!got)
		return ktrace_fail(-ENODATA, "the file is empty, so it is not a recording");
	if (memcmp(header.magic, KTRACE_FILE_MAGIC, MIN(got, sizeof(header.magic))) != 0)
		return ktrace_fail(-ENOEXEC, "not a recording: 'ktrace record' did not write it");
	if (got == sizeof(header) && header.version != KTRACE_FILE_VERSION)
		return ktrace_fail(
			-ENOEXEC,
			"the format's version is %" PRIu64
			", and this ktrace reads %d: the file is from a later one, or damaged",
			header.version, KTRACE_FILE_VERSION);
	return 0;
}

int ktrace_playback_open(struct ktrace_playback *playback)
{
	int result = read_file_header(playback) ?: read_block(playback);

	if (result <= 0)
		return result
			       ?: ktrace_fail(
					  -ENODATA,
					  "the recording is cut short before its first whole block");
	if (!ktrace_block_is(&playback->block, KTRACE_BLOCK_HEAD))
		return ktrace_fail(-EBADMSG, "it does not start with its head");
	result = ktrace_playback_restore(playback, ktrace_stored_head, &playback->head);
	if (!result && !playback->head.ticks_per_second)
		return ktrace_fail(-EBADMSG, "it has no clock");
	ktrace_stream_set_clock(&playback->stream, playback->head.ticks_per_second);
	return result;
}

static int take_label(struct ktrace_playback *playback)
{
	struct ktrace_label label = {};
	int error = ktrace_playback_restore(playback, ktrace_stored_label, &label);

	if (error)
		return error;
	if (label.site < KTRACE_FIRST_SITE || !ktrace_label_is_sound(&label) ||
	    ktrace_stream_label(&playback->stream, label.site))
		return ktrace_fail(-EBADMSG, "site %u is described wrongly, or twice", label.site);
	ktrace_stream_add_label(&playback->stream, &label);
	return 0;
}

static void take_frames(struct ktrace_playback *playback)
{
	struct ktrace_stream *stream = &playback->stream;
	const char *end = playback->body + playback->block.size;

	for (const char *name = playback->body; name < end; name += strlen(name) + 1)
		*ktrace_array_add(&stream->frames) =
			ktrace_pool_keep(&stream->pool, ktrace_strdup(name));
}

static int take_tail(struct ktrace_playback *playback)
{
	struct ktrace_recording_tail tail = {};
	int error = ktrace_playback_restore(playback, ktrace_stored_tail, &tail);

	if (!error)
		playback->tail = tail;
	playback->is_whole = !error;
	return error;
}

int ktrace_playback_next_block(struct ktrace_playback *playback)
{
	const struct ktrace_block *block = &playback->block;
	int result = read_block(playback);

	if (result <= 0)
		return result;
	if (ktrace_block_is(block, KTRACE_BLOCK_LABEL))
		return take_label(playback) ?: 1;
	if (ktrace_block_is(block, KTRACE_BLOCK_TAIL))
		return take_tail(playback) ?: 1;
	if (ktrace_block_is(block, KTRACE_BLOCK_FRAMES)) {
		take_frames(playback);
	} else if (ktrace_block_is(block, KTRACE_BLOCK_EVENTS)) {
		playback->at = playback->body;
		playback->end = playback->body + block->size;
		playback->event.time = 0;
	} else if (isupper((unsigned char)block->kind[0]) &&
		   !ktrace_block_is(block, KTRACE_BLOCK_STRACE) &&
		   !ktrace_block_is(block, KTRACE_BLOCK_ADOPTED) &&
		   !ktrace_block_is(block, KTRACE_BLOCK_SYSCALL)) {
		return ktrace_fail(-EPROTONOSUPPORT, "a block of kind '%.4s' is not known",
				   block->kind);
	}
	return 1;
}

/* Returns the item's words, or NULL if it does not fit the block. */
static const uint64_t *take_item(struct ktrace_playback *playback, struct ktrace_item *item)
{
	size_t left = playback->end - playback->at, size = KTRACE_SHORT_BYTES;
	const uint64_t *words;

	if (left < size)
		return NULL;
	memcpy(item, playback->at, KTRACE_SHORT_BYTES);
	if (item->site & KTRACE_ITEM_SHORT) {
		item->task = playback->slot;
		item->flags = 0;
		item->word_count = item->site >> KTRACE_SHORT_SITE_BITS & KTRACE_SHORT_WORDS;
		item->site %= 1 << KTRACE_SHORT_SITE_BITS;
	} else {
		size = sizeof(*item);
		if (left < size)
			return NULL;
		memcpy(item, playback->at, sizeof(*item));
	}
	if (item->word_count > (left - size) / WORD || item->task >= KTRACE_TASK_SLOTS)
		return NULL;
	words = (const void *)(playback->at + size);
	playback->at = (const char *)(words + item->word_count);
	playback->slot = item->task;
	return words;
}

int ktrace_playback_next_event(struct ktrace_playback *playback)
{
	struct ktrace_event *event = &playback->event;

	while (playback->at != playback->end) {
		struct ktrace_item item;
		const uint64_t *words = take_item(playback, &item);

		if (!words)
			return ktrace_fail(-EBADMSG, "an event does not fit its block");
		event->time += item.elapsed;
		if (item.site >= KTRACE_ITEM_DROPPED || item.site == KTRACE_ITEM_LOST) {
			*event = (struct ktrace_event){ event->time, item.site,
							item.flags,  &playback->tasks[item.task],
							words,	     item.word_count };
			return 1;
		}
		if (item.site == KTRACE_ITEM_TIME && item.word_count)
			event->time = words[0];
		if (item.site == KTRACE_ITEM_TASK && item.word_count * WORD >= sizeof(*event->task))
			memcpy(&playback->tasks[item.task], words, sizeof(*event->task));
	}
	return 0;
}

void ktrace_playback_free(struct ktrace_playback *playback)
{
	ktrace_stream_free(&playback->stream);
	free(playback->body);
}
