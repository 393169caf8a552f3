// SPDX-License-Identifier: GPL-2.0-only
#include "output/nesting.h"

#include <string.h>

/* Entries whose returns never come, as after a longjmp(), must not pile up for ever. */
#define MOST_OPEN_CALLS 1024

void ktrace_call_keep(struct ktrace_kept_call *kept, const struct ktrace_call *call)
{
	kept->call = *call;
	kept->call.frame_count = 0;
	kept->task = *call->task;
	for (unsigned int i = 0; i < call->label->arg_count; i++)
		kept->args[i] = call->missing & KTRACE_RECORD_NO_ARG(i) ? 0 : call->args[i];
}

static struct ktrace_thread *find_thread(struct ktrace_nesting *nesting,
					 const struct ktrace_task_name *task)
{
	uint64_t key = ktrace_thread_key(task);
	struct ktrace_thread *thread = (void *)ktrace_roster_find(&nesting->threads, key);

	if (thread)
		return thread;
	thread = nesting->spare ?: ktrace_calloc(1, sizeof(*thread));
	nesting->spare = NULL;
	ktrace_roster_add(&nesting->threads, &thread->listed, key);
	return thread;
}

static void free_spare(struct ktrace_nesting *nesting)
{
	if (nesting->spare)
		free(nesting->spare->calls.items);
	free(nesting->spare);
}

static void forget_thread(struct ktrace_nesting *nesting, struct ktrace_thread *thread)
{
	ktrace_roster_remove(&nesting->threads, &thread->listed);
	free_spare(nesting);
	nesting->spare = thread;
}

static void unwind(struct ktrace_nesting *nesting, struct ktrace_thread *thread, size_t count)
{
	while (thread->calls.count > count) {
		struct ktrace_open_call *open = &thread->calls.items[--thread->calls.count];

		ktrace_call_recall(&open->entry);
		nesting->leave(nesting, thread, open, NULL);
	}
}

void ktrace_nesting_abandon(struct ktrace_nesting *nesting)
{
	ktrace_roster_for_each(thread, &nesting->threads) {
		unwind(nesting, (struct ktrace_thread *)thread, 0);
		forget_thread(nesting, (struct ktrace_thread *)thread);
	}
	/* So the next loss has no more buckets to go through than threads have come since. */
	ktrace_roster_free(&nesting->threads);
}

static uint32_t next_depth(const struct ktrace_thread *thread)
{
	const struct ktrace_open_call *top = ktrace_thread_top(thread);

	return top ? top->entry.call.depth + 1 : 0;
}

static void enter(struct ktrace_nesting *nesting, struct ktrace_thread *thread,
		  const struct ktrace_call *call)
{
	struct ktrace_open_call *open;

	if (thread->calls.count == MOST_OPEN_CALLS)
		unwind(nesting, thread, 0);
	if (thread->calls.count == thread->calls.room) {
		(void)ktrace_array_add(&thread->calls);
		thread->calls.count--;
	}
	open = &thread->calls.items[thread->calls.count];
	open->inside = 0;
	ktrace_call_keep(&open->entry, call);
	if (!call->label->in_graph)
		open->entry.call.depth = next_depth(thread);
	ktrace_call_recall(&open->entry);
	if (nesting->enter)
		nesting->enter(nesting, thread, open);
	thread->calls.count++;
}

static bool is_return_of(const struct ktrace_call *call, const struct ktrace_call *entry)
{
	if (call->label->in_graph || entry->label->in_graph)
		return call->label == entry->label->at_return && call->depth == entry->depth;
	return !strcmp(call->label->name, entry->label->name);
}

static void leave(struct ktrace_nesting *nesting, struct ktrace_thread *thread,
		  struct ktrace_call call)
{
	size_t count = ktrace_label_is_return(call.label) ? thread->calls.count : 0;
	struct ktrace_open_call *open = NULL;

	while (count && !is_return_of(&call, &thread->calls.items[count - 1].entry.call))
		count--;
	if (count) {
		unwind(nesting, thread, count);
		open = &thread->calls.items[--thread->calls.count];
		ktrace_call_recall(&open->entry);
		if (call.missing & KTRACE_RECORD_NO_DURATION)
			call.duration = call.time - open->entry.call.time;
		call.missing &= ~KTRACE_RECORD_NO_DURATION;
		call.is_closing = true;
		if (thread->calls.count)
			ktrace_thread_top(thread)->inside += call.duration;
	}
	if (!call.label->in_graph)
		call.depth = next_depth(thread);
	nesting->leave(nesting, thread, open, &call);
}

void ktrace_nesting_take(struct ktrace_nesting *nesting, const struct ktrace_call *call)
{
	struct ktrace_thread *thread;

	if (!call->label) {
		ktrace_nesting_abandon(nesting);
		return;
	}
	nesting->now = call->time;
	thread = find_thread(nesting, call->task);
	if (call->label->is_paired)
		enter(nesting, thread, call);
	else
		leave(nesting, thread, *call);
	if (!thread->calls.count)
		forget_thread(nesting, thread);
}

void ktrace_nesting_free(struct ktrace_nesting *nesting)
{
	ktrace_roster_free(&nesting->threads);
	free_spare(nesting);
}
