/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One task's calls in user space that await their return.
 *
 * A call is known by its function and its stack pointer, which is the same at
 * the entry and at the return instruction. So calls may end in any order, as
 * those of coroutines do. One that never ends stays until the next takes its place.
 */
#ifndef KTRACE_PROVIDERS_USER_CALLS_H
#define KTRACE_PROVIDERS_USER_CALLS_H

#include <linux/types.h>

struct ktrace_user_call {
	u64 function; /* zero in a free slot */
	unsigned long stack;
	unsigned long caller;
	u64 ticks;
};

/* Only its own task touches it. */
struct ktrace_user_calls {
	struct rcu_head rcu;
	u32 count, mask;
	struct ktrace_user_call slots[];
};

static inline bool ktrace_user_calls_have_room(const struct ktrace_user_calls *calls)
{
	return calls && calls->count <= calls->mask / 2;
}

/* May sleep. Leaves *@calls alone if it fails. */
void ktrace_user_calls_grow(struct ktrace_user_calls **calls);

/* It needs room. */
void ktrace_user_calls_add(struct ktrace_user_calls *calls, const struct ktrace_user_call *call);

/* Takes out the call with @call's function and stack, and fills in the rest from it. */
bool ktrace_user_calls_take(struct ktrace_user_calls *calls, struct ktrace_user_call *call);

#endif
