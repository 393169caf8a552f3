// SPDX-License-Identifier: GPL-2.0-only
#include "events/stream.h"

#include <errno.h>

#include "base/errors.h"

void ktrace_stream_set_clock(struct ktrace_stream *stream, uint64_t ticks_per_second)
{
	stream->ticks_per_second = ticks_per_second;
	stream->tick_nanoseconds = 1e9 / ticks_per_second;
}

static struct ktrace_label *copy_label(struct ktrace_stream *stream,
				       const struct ktrace_label *label)
{
	struct ktrace_label *copy =
		ktrace_pool_keep(&stream->pool, ktrace_calloc(1, sizeof(*copy)));

	*copy = *label;
	return copy;
}

static const struct ktrace_label *make_far_end(struct ktrace_stream *stream,
					       const struct ktrace_label *entry)
{
	struct ktrace_label *label = copy_label(stream, entry);

	label->kind = KTRACE_PROBE_RETURN;
	label->arg_count = 0;
	label->word_count = 3;
	label->is_paired = false;
	return label;
}

void ktrace_stream_add_label(struct ktrace_stream *stream, const struct ktrace_label *label)
{
	struct ktrace_label *copy = copy_label(stream, label);

	if (label->in_graph)
		copy->at_return = make_far_end(stream, label);
	*ktrace_array_reach(&stream->labels, label->site) = copy;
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
}

static void decode_position(struct ktrace_call *call)
{
	uint64_t position = *call->args++;

	call->depth = position & KTRACE_GRAPH_DEPTH;
	call->is_tail = position & KTRACE_GRAPH_TAIL;
	if (position & KTRACE_GRAPH_RETURN)
		call->label = call->label->at_return;
}

int ktrace_stream_decode(struct ktrace_stream *stream, const struct ktrace_event *event,
			 struct ktrace_call *call)
{
	const struct ktrace_label *label = ktrace_stream_label(stream, event->site);

	*call = (struct ktrace_call){ label, event->task, event->time, .args = event->words };
	if (event->site < KTRACE_FIRST_SITE && event->word_count) {
		call->lost = event->words[0];
		call->is_dropped = event->site == KTRACE_NOTICE_DROPPED;
		return 0;
	}
	if (label && label->in_graph && event->word_count) {
		decode_position(call);
		label = call->label;
	}
	if (label)
		call->word_count = ktrace_label_words(label, event->words, event->word_count);
	if (!label || event->word_count < call->word_count || call->word_count < label->word_count)
		return ktrace_fail(-EBADMSG, "an event does not fit its site, %u", event->site);

	call->missing = event->flags | label->never;
	if (ktrace_label_returns(label))
		decode_result(stream, call);
	if (label->takes_number)
		call->number = call->args[KTRACE_SYSCALL_NUMBER_SLOT];
	if (!label->has_stack)
		return 0;
	return decode_stack(stream, event->words + call->word_count,
			    event->word_count - call->word_count, call);
}

void ktrace_stream_free(struct ktrace_stream *stream)
{
	free(stream->labels.items);
	free(stream->frames.items);
	free(stream->stack.items);
	ktrace_pool_free(&stream->pool);
}
