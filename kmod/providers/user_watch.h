/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The returns of user calls that have ended in a jump to unknown code.
 *
 * A hardware breakpoint on the return address changes nothing that the program or
 * an unwinder can see. A task has one, for the innermost of its jumps. Only task
 * work moves it, since that takes perf's mutexes.
 */
#ifndef KTRACE_PROVIDERS_USER_WATCH_H
#define KTRACE_PROVIDERS_USER_WATCH_H

#include <linux/types.h>

#define KTRACE_USER_JUMPS 30

struct ktrace_task;

struct ktrace_user_jump {
	const struct ktrace_user_hook *hook; /* which may be gone */
	unsigned long key; /* the hook's */
	unsigned long stack;
	unsigned long caller;
};

struct ktrace_user_watch {
	struct rcu_head rcu;
	struct perf_event *breakpoint;
	struct list_head link; /* while it has a breakpoint */
	unsigned int count;
	struct ktrace_user_jump jumps[KTRACE_USER_JUMPS]; /* innermost last */
};

#ifdef CONFIG_HAVE_HW_BREAKPOINT

/* These three are for the current task. The first and the last may sleep. */
void ktrace_user_watch_create(struct ktrace_task *task);
/* Returns false if the return will not be seen. */
bool ktrace_user_watch_add(struct ktrace_task *task, const struct ktrace_user_jump *jump);
void ktrace_user_watch_aim(struct ktrace_task *task);

/* With no user probe left, all breakpoints go. */
void ktrace_user_watches_allow(bool has_probes);

#else

static inline void ktrace_user_watch_create(struct ktrace_task *task) { }
static inline void ktrace_user_watch_aim(struct ktrace_task *task) { }
static inline void ktrace_user_watches_allow(bool has_probes) { }

static inline bool ktrace_user_watch_add(struct ktrace_task *task,
					 const struct ktrace_user_jump *jump)
{
	return false;
}

#endif

#endif
