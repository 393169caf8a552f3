// SPDX-License-Identifier: GPL-2.0-only
#include "events/stream.h"

#include <errno.h>

#include "base/errors.h"

void ktrace_stream_set_clock(struct ktrace_stream *stream, uint64_t ticks_per_second)
{
	stream->ticks_per_second = ticks_per_second;
	stream->tick_nanoseconds = 1e9 / ticks_per_second;
}

void ktrace_stream_add_label(struct ktrace_stream *stream, const struct ktrace_label *label)
{
	struct ktrace_label *copy =
		ktrace_pool_keep(&stream->pool, ktrace_calloc(1, sizeof(*copy)));

	*copy = *label;
	while (stream->labels.count <= label->site)
		*ktrace_array_add(&stream->labels) = NULL;
	stream->labels.items[label->site] = copy;
}

static int decode_stack(struct ktrace_stream *stream, const uint64_t *numbers, size_t count,
			struct ktrace_call *call)
{
	stream->stack.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (numbers[i] >= stream->frames.count)
			return ktrace_fail(-EBADMSG, "a stack has a frame with no name");
		*ktrace_array_add(&stream->stack) = stream->frames.items[numbers[i]];
	}
	call->frames = stream->stack.items;
	call->frame_count = count;
	return 0;
}

static void decode_result(const struct ktrace_stream *stream, struct ktrace_call *call)
{
	const struct ktrace_label *label = call->label;
	const uint64_t *words = call->args;

	call->value = label->is_compat && (int32_t)words[0] >= -KTRACE_LARGEST_ERRNO
			      ? (uint64_t)(int32_t)words[0]
			      : words[0];
	call->duration = words[1] * stream->tick_nanoseconds;
	call->args += 2;
	if (label->takes_number)
		call->number = call->args[KTRACE_SYSCALL_NUMBER_SLOT];
}

int ktrace_stream_decode(struct ktrace_stream *stream, const struct ktrace_event *event,
			 struct ktrace_call *call)
{
	const struct ktrace_label *label = ktrace_stream_label(stream, event->site);

	call->label = label;
	call->task = event->task;
	call->time = event->time;
	call->frame_count = 0;
	if (event->site == KTRACE_NOTICE_LOST && event->word_count) {
		call->label = NULL;
		call->lost = event->words[0];
		return 0;
	}
	if (!label || event->word_count < label->word_count)
		return ktrace_fail(-EBADMSG, "an event does not fit its site, %u", event->site);

	call->missing = event->flags | label->never;
	call->args = event->words;
	if (ktrace_label_returns(label))
		decode_result(stream, call);
	if (!label->has_stack)
		return 0;
	return decode_stack(stream, event->words + label->word_count,
			    event->word_count - label->word_count, call);
}

void ktrace_stream_free(struct ktrace_stream *stream)
{
	free(stream->labels.items);
	free(stream->frames.items);
	free(stream->stack.items);
	ktrace_pool_free(&stream->pool);
}
