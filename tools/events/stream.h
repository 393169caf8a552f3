/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one way from an event's words to a named call. A running session fills a
 * stream with labels and frames as it meets them (live.h), and a recording
 * keeps those beside the events, so nothing here asks the machine anything.
 */
#ifndef KTRACE_EVENTS_STREAM_H
#define KTRACE_EVENTS_STREAM_H

#include "events/label.h"
#include "libktrace/libktrace.h"

/* Starts out zeroed. */
struct ktrace_stream {
	uint64_t ticks_per_second;
	double tick_nanoseconds;
	KTRACE_ARRAY(const struct ktrace_label *) labels; /* by site; NULL where none is known */
	KTRACE_ARRAY(const char *) frames;		  /* by the numbers in events' stacks */
	KTRACE_ARRAY(const char *) stack;		  /* of the latest call */
	ktrace_pool_t pool;				  /* what those point to */
};

void ktrace_stream_set_clock(struct ktrace_stream *stream, uint64_t ticks_per_second);

/* Copies @label, and borrows what it points to. */
void ktrace_stream_add_label(struct ktrace_stream *stream, const struct ktrace_label *label);

static inline const struct ktrace_label *ktrace_stream_label(const struct ktrace_stream *stream,
							     uint32_t site)
{
	return site < stream->labels.count ? stream->labels.items[site] : NULL;
}

/* @event is a loss, or from a site. It may come from a damaged file. */
int ktrace_stream_decode(struct ktrace_stream *stream, const struct ktrace_event *event,
			 struct ktrace_call *call);

void ktrace_stream_free(struct ktrace_stream *stream);

#endif
