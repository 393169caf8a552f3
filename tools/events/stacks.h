/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the addresses of a running session's stacks into the numbers of named frames. */
#ifndef KTRACE_EVENTS_STACKS_H
#define KTRACE_EVENTS_STACKS_H

#include "base/table.h"
#include "events/stream.h"
#include "symbols/addresses.h"

struct ktrace_live;

#define KTRACE_KNOWN_FRAMES 4096

/* Starts out zeroed. */
struct ktrace_stacks {
	struct ktrace_name_table numbers; /* of frames, plus one */
	struct ktrace_addresses addresses;
	struct ktrace_known_frame {
		uint64_t address;
		uint32_t number;
	} * known;
	KTRACE_ARRAY(uint64_t) words;
	struct ktrace_event event;
};

/* Returns the event as the stream takes it, which holds until the next call. */
const struct ktrace_event *ktrace_stacks_name(struct ktrace_live *live,
					      const struct ktrace_label *label,
					      const struct ktrace_event *event);
void ktrace_stacks_free(struct ktrace_stacks *stacks);

#endif
