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

static struct ktrace_thread **find_thread(struct ktrace_nesting *nesting,
					  const struct ktrace_task_name *task)
{
	/* Each CPU has an idle task, and all are number 0. */
	uint64_t key = task->tid ?: ~(uint64_t)task->cpu;
	struct ktrace_thread **link = &nesting->buckets[key % KTRACE_NESTING_BUCKETS];

	while (*link && (*link)->key != key)
		link = &(*link)->next;
	if (!*link) {
		*link = nesting->spare ?: ktrace_calloc(1, sizeof(**link));
		nesting->spare = NULL;
		(*link)->next = NULL;
		(*link)->key = key;
	}
	return link;
}

static void free_spare(struct ktrace_nesting *nesting)
{
	if (nesting->spare)
		free(nesting->spare->calls.items);
	free(nesting->spare);
}

static void forget_thread(struct ktrace_nesting *nesting, struct ktrace_thread **link)
{
	free_spare(nesting);
	nesting->spare = *link;
	*link = nesting->spare->next;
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
	for (size_t i = 0; i < KTRACE_NESTING_BUCKETS; i++) {
		while (nesting->buckets[i]) {
			unwind(nesting, nesting->buckets[i], 0);
			forget_thread(nesting, &nesting->buckets[i]);
		}
	}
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
	struct ktrace_thread **link;

	if (!call->label) {
		ktrace_nesting_abandon(nesting);
		return;
	}
	nesting->now = call->time;
	link = find_thread(nesting, call->task);
	if (call->label->is_paired)
		enter(nesting, *link, call);
	else
		leave(nesting, *link, *call);
	if (!(*link)->calls.count)
		forget_thread(nesting, link);
}

void ktrace_nesting_free(struct ktrace_nesting *nesting)
{
	free_spare(nesting);
}
