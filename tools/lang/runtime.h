/* SPDX-License-Identifier: GPL-2.0-only */
/* Carries out a script's actions, and prints its maps. It knows no session, only a host. */
#ifndef KTRACE_LANG_RUNTIME_H
#define KTRACE_LANG_RUNTIME_H

#include "lang/action.h"
#include "output/writer.h"
#include "symbols/unwinder.h"

enum ktrace_notation {
	KTRACE_NOTATION_TEXT,
	KTRACE_NOTATION_JSON,
	KTRACE_NOTATION_FOLDED
};

struct ktrace_runtime;

struct ktrace_runtime_host {
	/* As ktrace_map_read(), though a key may come more than once. */
	long (*read_map)(struct ktrace_runtime *runtime, uint32_t map, uint32_t flags,
			 uint64_t **entries);
	/* The text of `probe`, or else of `func`. */
	const char *(*name_site)(struct ktrace_runtime *runtime, uint64_t site, bool is_probe);
};

/* A map's entries, as the kernel lays them out. */
struct ktrace_entries {
	uint64_t *words;
	size_t count, room;
};

struct ktrace_map_state {
	struct ktrace_entries kept;	/* what zero() left, or all of a map that is kept here */
	struct ktrace_name_table index; /* of the latter, by key */
	struct ktrace_arena keys;
	struct ktrace_entries taken; /* out of the kernel, for a clear() that is to come */
	bool is_taken, was_cleared;
};

struct ktrace_kept_stack {
	struct ktrace_user_stack stack;
	uint64_t first_serial;
};

/* Starts out zeroed, but for the first group. */
struct ktrace_runtime {
	struct ktrace_script *script;
	const struct ktrace_runtime_host *host;
	enum ktrace_notation notation;
	struct ktrace_writer writer;	  /* for its descriptor and its error */
	struct ktrace_unwinder *unwinder; /* if the script names user code */

	int exit_status;
	uint64_t time; /* of the record at hand */
	const struct ktrace_task_name *task;
	pid_t pid;
	struct ktrace_text out, scratch;
	size_t piece; /* where the text at hand starts in @out */
	struct ktrace_map_state maps[KTRACE_MAX_MAPS];

	struct ktrace_arena arena;
	KTRACE_ARRAY(uint64_t *) kernel_stacks[2]; /* shallow and deep, by their ids */
	KTRACE_ARRAY(struct ktrace_kept_stack) user_stacks;
	struct ktrace_name_table user_stack_numbers;
	KTRACE_ARRAY(uint32_t) stack_of_serial; /* an index in @user_stacks, plus one */

	struct {
		const char *format;
		int64_t second;
		size_t length;
		char text[256];
	} last_time;
};

/* Takes a record of one of the script's programs, or a loss. */
int ktrace_runtime_take(struct ktrace_runtime *runtime, const struct ktrace_event *event);
void ktrace_runtime_announce(struct ktrace_runtime *runtime, size_t probes);

void ktrace_runtime_flush(struct ktrace_runtime *runtime);

/* Prints the maps that hold anything. */
int ktrace_runtime_print_maps(struct ktrace_runtime *runtime);
void ktrace_runtime_free(struct ktrace_runtime *runtime);

#endif
