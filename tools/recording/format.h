/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The file of a recording, as docs/format.md specifies it.
 *
 * It holds events after the merge of the rings, with their times converted, so
 * a reader goes through it once, a block at a time. Every later release must
 * open what this one writes: add keys and kinds of block, and change none.
 */
#ifndef KTRACE_RECORDING_FORMAT_H
#define KTRACE_RECORDING_FORMAT_H

#include "base/text.h"
#include "events/label.h"

#define KTRACE_FILE_MAGIC "\x89ktrace\n"
#define KTRACE_FILE_VERSION 1

struct ktrace_file_header {
	char magic[8];
	uint64_t version;
};

/* A reader passes over a kind that it does not know, unless it starts with a capital. */
#define KTRACE_BLOCK_HEAD "HEAD"
#define KTRACE_BLOCK_LABEL "SITE"
#define KTRACE_BLOCK_FRAMES "FRAM"
#define KTRACE_BLOCK_EVENTS "EVTS"
#define KTRACE_BLOCK_TAIL "TAIL"
#define KTRACE_BLOCK_STRACE "STRC"
#define KTRACE_BLOCK_ADOPTED "TASK"
#define KTRACE_BLOCK_SYSCALL "CALL"

#define KTRACE_MAX_BLOCK_BYTES (2 * KTRACE_MAX_CAPTURE_BYTES)

struct ktrace_block {
	char kind[4];
	uint32_t size; /* of the body that follows */
	uint64_t body_check;
	uint64_t check; /* of the members above: a bad size must not pass for a cut */
};

/* A block of events is a run of items, each followed by its words. */
struct ktrace_item {
	uint32_t elapsed; /* nanoseconds since the item before */
	uint32_t site;	  /* or an enum ktrace_item_kind */
	uint16_t task;	  /* the slot that names it */
	uint16_t flags;
	uint32_t word_count;
};

/*
 * A short item ends after @site, which holds its number of words too. It has the
 * task of the item before, and no flags.
 */
#define KTRACE_ITEM_SHORT (1U << 31)
#define KTRACE_SHORT_BYTES offsetof(struct ktrace_item, task)
#define KTRACE_SHORT_SITE_BITS 21
#define KTRACE_SHORT_WORDS 1023

enum ktrace_item_kind {
	KTRACE_ITEM_TASK, /* fills its slot with a struct ktrace_task_name */
	KTRACE_ITEM_LOST,
	KTRACE_ITEM_TIME, /* sets the time, which is zero at the start of a block */
	KTRACE_ITEM_DROPPED = KTRACE_NOTICE_DROPPED,
};

#define KTRACE_TASK_SLOTS 256

_Static_assert(sizeof(struct ktrace_block) == 24 && sizeof(struct ktrace_item) == 16, "format");
_Static_assert(KTRACE_LAST_SITE < 1 << KTRACE_SHORT_SITE_BITS, "any site fits a short item");
_Static_assert((int)KTRACE_ITEM_LOST == KTRACE_NOTICE_LOST && KTRACE_ITEM_DROPPED == 15 &&
		       KTRACE_FIRST_SITE == 16,
	       "an event's site is stored as it is");
_Static_assert(KTRACE_RECORD_NO_ARG(0) == 1 && KTRACE_RECORD_NO_VALUE == 1 << 12 &&
		       KTRACE_RECORD_NO_DURATION == 1 << 13,
	       "and so are its flags");

struct ktrace_recording_head {
	const char *writer, *kernel, *machine;
	uint64_t ticks_per_second;
	uint64_t began; /* CLOCK_MONOTONIC, as all times are */
	uint64_t epoch; /* CLOCK_REALTIME less that */
	bool has_stacks;
	bool is_graph;
	bool is_strace;
	struct ktrace_graph_limits limits;
};

/* A flight recorder leaves one after each window, and the last counts. */
struct ktrace_recording_tail {
	uint64_t ended;
	struct ktrace_summary *summaries;
	size_t count;
};

extern const struct ktrace_stored ktrace_stored_head[], ktrace_stored_tail[];

/* Fills in the header at @block, which @size bytes follow. */
void ktrace_block_seal(void *block, const char *kind, size_t size);

/* These add a block to @text. */
void ktrace_block_add(struct ktrace_text *text, const char *kind, const void *body, size_t size);
void ktrace_block_add_object(struct ktrace_text *text, const char *kind,
			     const struct ktrace_stored *table, const void *structure);

bool ktrace_block_has_sound_header(const struct ktrace_block *block);
bool ktrace_block_has_sound_body(const struct ktrace_block *block, const void *body);

static inline bool ktrace_block_is(const struct ktrace_block *block, const char *kind)
{
	return !memcmp(block->kind, kind, sizeof(block->kind));
}

#endif
