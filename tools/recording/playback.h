/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a recording once through, a block at a time, and trusts nothing in it. */
#ifndef KTRACE_RECORDING_PLAYBACK_H
#define KTRACE_RECORDING_PLAYBACK_H

#include <stdio.h>

#include "events/stream.h"
#include "recording/format.h"

/* Starts out zeroed, but for the file. */
struct ktrace_playback {
	FILE *file;
	struct ktrace_stream stream;
	struct ktrace_recording_head head;
	struct ktrace_recording_tail tail;
	bool is_whole;	 /* the latest block was a tail, and no part of another follows */
	uint64_t offset; /* of the end of the latest block */

	struct ktrace_block block;
	char *body; /* with a NUL after it */
	size_t room;
	const char *at, *end; /* the items that are left */
	uint16_t slot;	      /* of the latest */
	struct ktrace_event event;
	struct ktrace_task_name tasks[KTRACE_TASK_SLOTS];
};

int ktrace_playback_open(struct ktrace_playback *playback);

/*
 * Reads the next block. Returns 1, or 0 at the end of the file. Labels, frames
 * and tails are taken in, and the events of a block are then to be fetched.
 */
int ktrace_playback_next_block(struct ktrace_playback *playback);

/* Returns 1 with playback->event set, or 0 at the end of the block. */
int ktrace_playback_next_event(struct ktrace_playback *playback);

/* Fills in a zeroed @structure from the JSON at the start of the latest block. */
int ktrace_playback_restore(struct ktrace_playback *playback, const struct ktrace_stored *table,
			    void *structure);

/* Adds to ktrace_error() what kind of fault it is, and where in the file. Returns @error. */
int ktrace_playback_blame(const struct ktrace_playback *playback, int error);

void ktrace_playback_free(struct ktrace_playback *playback);

#endif
