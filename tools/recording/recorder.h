/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes a recording. Events fill a block in memory, and what names them is
 * noted beside it; the notes reach the file first. A flight recorder keeps its
 * newest blocks instead, until it is told to write them.
 */
#ifndef KTRACE_RECORDING_RECORDER_H
#define KTRACE_RECORDING_RECORDER_H

#include "events/stream.h"
#include "recording/format.h"

/* Starts out zeroed, but for the first two. */
struct ktrace_recorder {
	int fd;
	size_t window; /* the bytes of events that a flight recorder keeps; else zero */
	int error;     /* the errno of the first write that failed; nothing is written after it */
	uint64_t events, bytes; /* in the file */

	struct ktrace_text notes;
	KTRACE_ARRAY(bool) noted_sites;
	size_t noted_frames;

	struct ktrace_batch *batch; /* being filled */
	char *at, *end;
	uint64_t time, filled;
	struct ktrace_task_name tasks[KTRACE_TASK_SLOTS];

	struct ktrace_batch *oldest, *newest; /* full, and not yet written */
	size_t kept_bytes;
	uint64_t dropped;
};

void ktrace_recorder_begin(struct ktrace_recorder *recorder,
			   const struct ktrace_recording_head *head);

/* Notes the label of @site and the frames of @stream, as far as they are new. */
void ktrace_recorder_define(struct ktrace_recorder *recorder, const struct ktrace_stream *stream,
			    uint32_t site);

void ktrace_recorder_put(struct ktrace_recorder *recorder, const struct ktrace_event *event);

/*
 * Puts events that have the task of the latest, as long as @is_plain says so of
 * their sites and they can go quickly. Returns how many it has put.
 */
size_t ktrace_recorder_put_run(struct ktrace_recorder *recorder, const struct ktrace_event *events,
			       size_t count, const bool *is_plain, size_t site_count);

/* Writes all that it holds, and then @tail if that is not NULL. */
void ktrace_recorder_flush(struct ktrace_recorder *recorder,
			   const struct ktrace_recording_tail *tail);
void ktrace_recorder_free(struct ktrace_recorder *recorder);

#endif
