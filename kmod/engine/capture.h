/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A record while a program builds it.
 *
 * A capture that its task is to finish stands in the draft as a reference. The
 * references form a chain, since nothing else tells them from the words around.
 */
#ifndef KTRACE_ENGINE_CAPTURE_H
#define KTRACE_ENGINE_CAPTURE_H

#include "kmod/engine/host.h"

/* Sizes are in words. A link is a word's index plus one, or zero for none. */
struct ktrace_draft {
	u64 *words;
	u32 room;
	u32 used;
	u16 first_reference, last_reference;
	bool may_defer;
};

static inline void ktrace_draft_reset(struct ktrace_draft *draft, bool may_defer)
{
	draft->used = 0;
	draft->first_reference = 0;
	draft->last_reference = 0;
	draft->may_defer = may_defer;
}

struct ktrace_field ktrace_fetch(void *to, u64 address, u32 size, unsigned int mode);
const struct ktrace_field *ktrace_draft_capture(struct ktrace_draft *draft, u64 address, u64 size,
						unsigned int mode);

/* These return NULL if they put nothing. */
const struct ktrace_field *ktrace_draft_capture_tagged(struct ktrace_draft *draft, u64 address,
						       u64 size, unsigned int mode);
const struct ktrace_file *ktrace_draft_describe(struct ktrace_draft *draft,
						const struct ktrace_hit *hit, int fd,
						unsigned int mode);

/* These two may sleep. Without @can_read, every reference comes out missing. */
size_t ktrace_draft_measure(const struct ktrace_draft *draft, bool can_read);
size_t ktrace_draft_finish(const struct ktrace_draft *draft, bool can_read, void *to, size_t room);

#endif
