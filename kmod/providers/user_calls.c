// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hash.h>
#include <linux/slab.h>

#include "kmod/providers/user_calls.h"
#include "kmod/rings.h"

#define FEWEST_SLOTS 16
/* Half of these hold the deepest recursion that fits a stack of 8 MiB. */
#define MOST_SLOTS (1 << 20)

static u32 home_of(const struct ktrace_user_calls *calls, const struct ktrace_user_call *call)
{
	return hash_64(call->function ^ call->stack, 32) & calls->mask;
}

/* The slot that has the call, or else the free one that is to. */
static u32 find(const struct ktrace_user_calls *calls, const struct ktrace_user_call *call)
{
	u32 at = home_of(calls, call);

	while (calls->slots[at].function && (calls->slots[at].function != call->function ||
					     calls->slots[at].stack != call->stack))
		at = (at + 1) & calls->mask;
	return at;
}

void ktrace_user_calls_add(struct ktrace_user_calls *calls, const struct ktrace_user_call *call)
{
	struct ktrace_user_call *slot = &calls->slots[find(calls, call)];

	calls->count += !slot->function;
	*slot = *call;
}

bool ktrace_user_calls_take(struct ktrace_user_calls *calls, struct ktrace_user_call *call)
{
	u32 hole = calls ? find(calls, call) : 0;

	if (!calls || !calls->slots[hole].function)
		return false;
	*call = calls->slots[hole];
	/* A search stops at a free slot, so each call that had to pass this one moves up. */
	for (u32 at = (hole + 1) & calls->mask; calls->slots[at].function;
	     at = (at + 1) & calls->mask) {
		u32 strayed = (at - home_of(calls, &calls->slots[at])) & calls->mask;

		if (strayed < ((at - hole) & calls->mask))
			continue;
		calls->slots[hole] = calls->slots[at];
		hole = at;
	}
	calls->slots[hole].function = 0;
	calls->count--;
	return true;
}

void ktrace_user_calls_grow(struct ktrace_user_calls **calls)
{
	struct ktrace_user_calls *old = *calls, *new;
	u32 count = old ? old->mask + 1 : 0, room = max_t(u32, 2 * count, FEWEST_SLOTS);

	new = room <= MOST_SLOTS ? kvzalloc(struct_size(new, slots, room), KTRACE_GFP) : NULL;
	if (!new)
		return;
	new->mask = room - 1;
	for (u32 i = 0; i < count; i++)
		if (old->slots[i].function)
			ktrace_user_calls_add(new, &old->slots[i]);
	*calls = new;
	kvfree(old);
}
