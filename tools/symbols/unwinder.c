// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/unwinder.h"

#include <search.h>
#include <string.h>

#include "symbols/cfi.h"
#include "symbols/demangle.h"
#include "symbols/history.h"
#include "symbols/sorted.h"

/* A frame takes two words at least, so only tables that lead in a circle come to this. */
#define MOST_FRAMES (KTRACE_USER_STACK_BYTES / 16)
/* The dynamic linker's first code has no table. It runs this close to the stack's top. */
#define START_UP_BYTES 32

/* All that is known of one instruction. */
struct spot {
	const struct ktrace_code_file *file;
	uint64_t offset;
	char *symbol;
	uint64_t symbol_offset;
	struct ktrace_rule rule;
};

struct ktrace_unwinder {
	struct ktrace_history *history;
	void *spots; /* a tree of tsearch() */
	KTRACE_ARRAY(struct ktrace_user_frame) frames;
};

int ktrace_unwinder_open(struct ktrace_unwinder **unwinder, const pid_t *roots, size_t count)
{
	struct ktrace_history *history;
	int error = ktrace_history_open(&history, roots, count);

	*unwinder = error ? NULL : ktrace_calloc(1, sizeof(**unwinder));
	if (!error)
		(*unwinder)->history = history;
	return error;
}

static void free_spot(void *item)
{
	struct spot *spot = item;

	free(spot->rule.frame);
	free(spot->symbol);
	free(spot);
}

void ktrace_unwinder_close(struct ktrace_unwinder *unwinder)
{
	if (!unwinder)
		return;
	tdestroy(unwinder->spots, free_spot);
	ktrace_history_close(unwinder->history);
	free(unwinder->frames.items);
	free(unwinder);
}

static int compare_spots(const void *one, const void *other)
{
	const struct spot *left = one, *right = other;

	return ktrace_address_compare(&left->offset, &right->offset)
		       ?: (left->file > right->file) - (left->file < right->file);
}

static void describe(struct spot *spot, const struct ktrace_image *image)
{
	uint64_t address = ktrace_image_address_of(image, spot->offset);
	const struct ktrace_image_symbol *symbol = ktrace_image_symbol_at(image, address);

	spot->rule = ktrace_rule_at(image, address);
	if (!symbol)
		return;
	spot->symbol_offset = address - symbol->address;
	/* Of several names, the public one is the shortest. */
	ktrace_array_for_each_at(alias, &image->symbols, address - spot->symbol_offset)
		if (alias->global >= symbol->global &&
		    strcspn(alias->name, "@") < strcspn(symbol->name, "@"))
			symbol = alias;
	spot->symbol = ktrace_demangle(symbol->name, true);
}

/* With @is_after_call, the address can be past the end of the function that made the call. */
static const struct spot *find(struct ktrace_unwinder *unwinder, pid_t pid, uint64_t time,
			       bool is_after_call, struct ktrace_user_frame *frame)
{
	static const struct spot nowhere;
	struct spot key = {}, *spot, **known;

	key.file = ktrace_history_find(unwinder->history, pid, time, frame->address - is_after_call,
				       &key.offset);
	if (!key.file)
		return &nowhere;
	frame->file = key.file->path;
	frame->file_offset = key.offset + is_after_call;
	if (!key.file->image)
		return &nowhere;
	known = tfind(&key, &unwinder->spots, compare_spots);
	spot = known ? *known : memcpy(ktrace_calloc(1, sizeof(key)), &key, sizeof(key));
	if (!known) {
		describe(spot, key.file->image);
		tsearch(spot, &unwinder->spots, compare_spots);
	}
	frame->symbol = spot->symbol;
	frame->symbol_offset = spot->symbol_offset + is_after_call;
	return spot;
}

struct ktrace_user_frame ktrace_unwinder_name(struct ktrace_unwinder *unwinder, pid_t pid,
					      uint64_t time, uint64_t address)
{
	struct ktrace_user_frame frame = { address };

	find(unwinder, pid, time, false, &frame);
	return frame;
}

struct ktrace_user_stack ktrace_unwinder_unwind(struct ktrace_unwinder *unwinder, pid_t pid,
						const struct ktrace_field *copy)
{
	const struct ktrace_stack_copy *head = (const void *)(copy + 1);
	enum ktrace_step step = KTRACE_STEP_TAKEN;
	struct ktrace_cursor cursor;

	unwinder->frames.count = 0;
	if (copy->size < sizeof(*head))
		return (struct ktrace_user_stack){ .is_truncated = copy->flags & KTRACE_FIELD_CUT };
	memcpy(cursor.registers, head->registers, sizeof(cursor.registers));
	cursor.is_after_call = false;
	cursor.runs = (const uint8_t *)(head + 1);
	cursor.end = (const uint8_t *)head + copy->size;

	while (step == KTRACE_STEP_TAKEN && unwinder->frames.count < MOST_FRAMES) {
		struct ktrace_user_frame *frame = ktrace_array_add(&unwinder->frames);
		const struct spot *spot;

		frame->address = cursor.registers[KTRACE_CURSOR_IP];
		spot = find(unwinder, pid, head->time, cursor.is_after_call, frame);
		if (!spot->rule.frame &&
		    head->top - cursor.registers[KTRACE_CURSOR_SP] <= START_UP_BYTES)
			step = KTRACE_STEP_OUTERMOST;
		else
			step = ktrace_cursor_step(&cursor, &spot->rule);
	}
	return (struct ktrace_user_stack){ unwinder->frames.items, unwinder->frames.count,
					   step != KTRACE_STEP_OUTERMOST };
}
