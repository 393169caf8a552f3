/* SPDX-License-Identifier: GPL-2.0-only */
/* Pairs entries with their returns, in a stack for each thread that is inside a call. */
#ifndef KTRACE_OUTPUT_NESTING_H
#define KTRACE_OUTPUT_NESTING_H

#include "base/roster.h"
#include "events/event.h"

/* An event that outlives its record. Its task, arguments and stack are not in @call. */
struct ktrace_kept_call {
	struct ktrace_call call;
	struct ktrace_task_name task;
	uint64_t args[KTRACE_MAX_ARGS];
};

void ktrace_call_keep(struct ktrace_kept_call *kept, const struct ktrace_call *call);

/* The result holds until @kept is moved. */
static inline struct ktrace_call *ktrace_call_recall(struct ktrace_kept_call *kept)
{
	kept->call.task = &kept->task;
	kept->call.args = kept->args;
	return &kept->call;
}

struct ktrace_open_call {
	struct ktrace_kept_call entry;
	uint64_t inside; /* nanoseconds in the calls that it has made */
	size_t mark;	 /* the user's */
};

struct ktrace_thread {
	struct ktrace_listed listed;		     /* first */
	KTRACE_ARRAY(struct ktrace_open_call) calls; /* outermost first */
	void *private;
};

/* Each CPU has an idle task, and all are number 0. */
static inline uint64_t ktrace_thread_key(const struct ktrace_task_name *task)
{
	return task->tid ?: ~(uint64_t)task->cpu;
}

/* Starts out zeroed, but for the functions. While one runs, its call is not on the stack. */
struct ktrace_nesting {
	/* Optional. */
	void (*enter)(struct ktrace_nesting *nesting, struct ktrace_thread *thread,
		      struct ktrace_open_call *open);
	/*
	 * @open is NULL for an event that stands alone, or whose entry is gone, and
	 * @call is NULL if the return is. Both have their depth set.
	 */
	void (*leave)(struct ktrace_nesting *nesting, struct ktrace_thread *thread,
		      struct ktrace_open_call *open, const struct ktrace_call *call);
	uint64_t now; /* the time of the latest event */
	struct ktrace_roster threads;
	struct ktrace_thread *spare;
};

/* A loss ends all calls, since any of their returns may be in it. */
void ktrace_nesting_take(struct ktrace_nesting *nesting, const struct ktrace_call *call);
void ktrace_nesting_abandon(struct ktrace_nesting *nesting);
/* No call is open. */
void ktrace_nesting_free(struct ktrace_nesting *nesting);

static inline struct ktrace_open_call *ktrace_thread_top(const struct ktrace_thread *thread)
{
	return thread->calls.count ? &thread->calls.items[thread->calls.count - 1] : NULL;
}

#endif
