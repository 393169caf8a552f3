// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "events/live.h"

/* Takes @name. */
static uint32_t number_frame(struct ktrace_live *live, char *name)
{
	struct ktrace_stream *stream = &live->stream;
	uint32_t *number = ktrace_table_at(&live->stacks.numbers, name);

	if (*number) {
		free(name);
	} else {
		*ktrace_array_add(&stream->frames) = ktrace_pool_keep(&stream->pool, name);
		*number = stream->frames.count;
	}
	return *number - 1;
}

static char *name_frame(const char *symbol, uint64_t offset, uint64_t address)
{
	return symbol ? ktrace_format("%s+%#" PRIx64, symbol, offset)
		      : ktrace_format("%#" PRIx64, address);
}

static char *name_kernel_frame(struct ktrace_live *live, uint64_t address)
{
	const struct ktrace_symbol *symbol =
		ktrace_addresses_name(&live->stacks.addresses, address);

	return name_frame(symbol ? symbol->name : NULL, symbol ? address - symbol->address : 0,
			  address);
}

static uint32_t number_kernel_frame(struct ktrace_live *live, uint64_t address)
{
	struct ktrace_stacks *stacks = &live->stacks;
	struct ktrace_known_frame *known;

	stacks->known = stacks->known ?: ktrace_calloc(KTRACE_KNOWN_FRAMES, sizeof(*known));
	known = &stacks->known[address % KTRACE_KNOWN_FRAMES];
	if (known->address != address)
		*known = (struct ktrace_known_frame){
			address, number_frame(live, name_kernel_frame(live, address))
		};
	return known->number;
}

static void add_user_frames(struct ktrace_live *live, pid_t pid, const struct ktrace_field *copy)
{
	struct ktrace_user_stack stack = ktrace_unwinder_unwind(live->unwinder, pid, copy);

	for (const struct ktrace_user_frame *frame = stack.frames; stack.count--; frame++)
		*ktrace_array_add(&live->stacks.words) = number_frame(
			live, name_frame(frame->symbol, frame->symbol_offset, frame->address));
	if (stack.is_truncated)
		*ktrace_array_add(&live->stacks.words) =
			number_frame(live, ktrace_strdup(KTRACE_STACK_TRUNCATED));
}

const struct ktrace_event *ktrace_stacks_name(struct ktrace_live *live,
					      const struct ktrace_label *label,
					      const struct ktrace_event *event)
{
	struct ktrace_stacks *stacks = &live->stacks;
	size_t own = ktrace_label_words(label, event->words, event->word_count), at = 0;
	const struct ktrace_field *copy = (const void *)(event->words + own + 1);

	stacks->words.count = 0;
	for (; at < own && at < event->word_count; at++)
		*ktrace_array_add(&stacks->words) = event->words[at];
	/* A user stack's tag is zero, and so is the end of the kernel's frames. */
	if (own + 2 <= event->word_count && !event->words[own] && copy->flags & KTRACE_FIELD_STACK)
		add_user_frames(live, event->task->pid, copy);
	for (; at < event->word_count && event->words[at]; at++)
		*ktrace_array_add(&stacks->words) = number_kernel_frame(live, event->words[at]);

	stacks->event = *event;
	stacks->event.words = stacks->words.items;
	stacks->event.word_count = stacks->words.count;
	return &stacks->event;
}

void ktrace_stacks_free(struct ktrace_stacks *stacks)
{
	ktrace_table_free(&stacks->numbers);
	ktrace_addresses_free(&stacks->addresses);
	free(stacks->known);
	free(stacks->words.items);
}
