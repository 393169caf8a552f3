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

static int compare_symbols(const void *one, const void *other)
{
	const struct ktrace_symbol *left = one, *right = other;

	return (left->address > right->address) - (left->address < right->address);
}

static char *name_kernel_frame(struct ktrace_live *live, uint64_t address)
{
	const struct ktrace_kallsyms *kallsyms = &live->kernel.kallsyms;
	struct ktrace_symbol *symbols = live->stacks.symbols;
	size_t low = 0, high;

	if (!symbols) {
		ktrace_kernel_read_symbols(&live->kernel);
		symbols = ktrace_calloc(kallsyms->symbols.count, sizeof(*symbols));
		for (size_t i = 0; i < kallsyms->symbols.count; i++)
			symbols[i] = kallsyms->symbols.items[i];
		qsort(symbols, kallsyms->symbols.count, sizeof(*symbols), compare_symbols);
		live->stacks.symbols = symbols;
	}
	for (high = kallsyms->symbols.count; low < high;) {
		size_t middle = (low + high) / 2;

		if (symbols[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || !symbols[low - 1].address)
		return ktrace_format("%#" PRIx64, address);
	return ktrace_format("%s+%#" PRIx64, symbols[low - 1].name,
			     address - symbols[low - 1].address);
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

const struct ktrace_event *ktrace_stacks_name(struct ktrace_live *live,
					      const struct ktrace_label *label,
					      const struct ktrace_event *event)
{
	struct ktrace_stacks *stacks = &live->stacks;
	size_t own = ktrace_label_words(label, event->words, event->word_count), at = 0;

	stacks->words.count = 0;
	for (; at < own && at < event->word_count; at++)
		*ktrace_array_add(&stacks->words) = event->words[at];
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
	free(stacks->symbols);
	free(stacks->known);
	free(stacks->words.items);
}
