// SPDX-License-Identifier: GPL-2.0-only
/* The set of traced tasks, and what is done to all of them at once. */
#include <unistd.h>

#include "output/traced.h"

#define HOLD_MS 20
#define NS_PER_MS 1000000

struct ktrace_traced *ktrace_traced_find(struct ktrace_strace *strace, pid_t tid)
{
	struct ktrace_listed *listed = ktrace_roster_find(&strace->tasks, (uint32_t)tid);

	return listed ? ktrace_traced_of(listed) : NULL;
}

void ktrace_traced_stir(struct ktrace_traced *task)
{
	for (int since = 0; since < KTRACE_SINCES; since++) {
		if (task->has_stirred[since])
			continue;
		if (TAILQ_EMPTY(&task->strace->stirred[since]))
			TAILQ_INIT(&task->strace->stirred[since]);
		TAILQ_INSERT_TAIL(&task->strace->stirred[since], task, stirred[since]);
		task->has_stirred[since] = true;
	}
}

static void dequeue(struct ktrace_traced *task, enum ktrace_since since)
{
	if (task->has_stirred[since])
		TAILQ_REMOVE(&task->strace->stirred[since], task, stirred[since]);
	task->has_stirred[since] = false;
	task->is_up_to_date = false;
}

static const char *name_pid(struct ktrace_view *view, int pid)
{
	struct ktrace_strace *strace = ((struct ktrace_traced *)view)->strace;
	const struct ktrace_traced *task = ktrace_traced_find(strace, pid);

	return task && task->name.comm[0] ? task->name.comm : strace->name_pid(pid);
}

static struct ktrace_sink *open_sink(struct ktrace_strace *strace, pid_t tid)
{
	struct ktrace_sink *sink;
	int fd;

	if (!strace->style->is_separate)
		return &strace->sink;
	fd = strace->open_output(strace, tid);
	if (fd < 0) {
		strace->sink.printer.writer.error = -fd;
		return &strace->sink;
	}
	sink = ktrace_calloc(1, sizeof(*sink));
	sink->printer.format = strace->sink.printer.format;
	sink->printer.writer.fd = fd;
	return sink;
}

static void flush_sink(struct ktrace_strace *strace, struct ktrace_sink *sink)
{
	ktrace_sink_show(sink);
	ktrace_writer_flush(&sink->printer.writer);
	strace->sink.printer.writer.error =
		strace->sink.printer.writer.error ?: sink->printer.writer.error;
}

static struct ktrace_traced *add_task(struct ktrace_strace *strace,
				      const struct ktrace_task_name *name)
{
	struct ktrace_traced *task = ktrace_calloc(1, sizeof(*task));

	task->strace = strace;
	task->name = *name;
	task->sink = open_sink(strace, name->tid);
	task->view = (struct ktrace_view){ .style = &strace->style->wishes.style,
					   .text = &task->line,
					   .name_pid = name_pid,
					   .marks = strace->style->is_json };
	ktrace_roster_add(&strace->tasks, &task->listed, name->tid);
	return task;
}

struct ktrace_traced *ktrace_traced_mention(struct ktrace_strace *strace,
					    const struct ktrace_task_name *name)
{
	struct ktrace_traced *task =
		ktrace_traced_find(strace, name->tid) ?: add_task(strace, name);

	ktrace_traced_stir(task);
	return task;
}

struct ktrace_traced *ktrace_traced_get(struct ktrace_strace *strace,
					const struct ktrace_task_name *name)
{
	struct ktrace_traced *task = ktrace_traced_find(strace, name->tid);

	if (!task || !task->is_up_to_date) {
		task = ktrace_traced_mention(strace, name);
		task->is_heard_from = task->is_up_to_date = true;
	}
	task->name = *name;
	return task;
}

void ktrace_traced_rename(struct ktrace_traced *task, const struct ktrace_task_name *name)
{
	ktrace_roster_remove(&task->strace->tasks, &task->listed);
	ktrace_roster_add(&task->strace->tasks, &task->listed, name->tid);
	task->name = *name;
	task->prefix_length = 0;
	ktrace_traced_stir(task);
}

void ktrace_strace_adopt(struct ktrace_strace *strace, const struct ktrace_task_name *name,
			 bool announce)
{
	bool is_first = !strace->tasks.count && !announce;

	ktrace_strace_settle(strace);
	ktrace_traced_mention(strace, name)->is_launching = is_first && strace->launcher;
	if (announce && !(strace->style->quiet & KTRACE_QUIET_ATTACH))
		ktrace_strace_tell(strace, "Process %u attached", name->tid);
}

void ktrace_traced_remove(struct ktrace_traced *task)
{
	struct ktrace_strace *strace = task->strace;

	ktrace_roster_remove(&strace->tasks, &task->listed);
	for (int since = 0; since < KTRACE_SINCES; since++)
		dequeue(task, since);
	if (task->sink != &strace->sink) {
		flush_sink(strace, task->sink);
		close(task->sink->printer.writer.fd);
		ktrace_printer_free(&task->sink->printer);
		free(task->sink);
	}
	ktrace_text_free(&task->line);
	ktrace_text_free(&task->dump);
	ktrace_text_free(&task->stack);
	ktrace_text_free(&task->entry);
	ktrace_text_free(&task->exit);
	free(task->signals.items);
	free(task);
}

/* An exit that comes next may belong to an entry that is gone. */
static void take_loss(struct ktrace_strace *strace, uint64_t time)
{
	struct ktrace_traced *task;

	while ((task = TAILQ_FIRST(&strace->stirred[KTRACE_SINCE_LOSS]))) {
		ktrace_traced_release(task);
		ktrace_traced_abandon(task, KTRACE_STATUS_UNAVAILABLE, time);
		ktrace_traced_stir(task);
		dequeue(task, KTRACE_SINCE_LOSS);
	}
}

void ktrace_strace_take_other(struct ktrace_strace *strace, const struct ktrace_call *call)
{
	struct ktrace_sink *sink = &strace->sink;

	ktrace_strace_settle(strace);
	if (call->label)
		sink = ktrace_traced_get(strace, call->task)->sink;
	else
		take_loss(strace, call->time);
	ktrace_sink_interrupt(sink);
	ktrace_print_call(&sink->printer, call);
}

int ktrace_strace_flush(struct ktrace_strace *strace, uint64_t now)
{
	struct ktrace_traced *task, *next;

	ktrace_strace_settle(strace);
	strace->has_held = false;
	for (task = TAILQ_FIRST(&strace->stirred[KTRACE_SINCE_FLUSH]); task; task = next) {
		next = TAILQ_NEXT(task, stirred[KTRACE_SINCE_FLUSH]);
		if (task->held_since && task->held_since + HOLD_MS * NS_PER_MS <= now)
			ktrace_traced_release(task);
		if (task->sink != &strace->sink)
			flush_sink(strace, task->sink);
		if (task->held_since)
			strace->has_held = true;
		else
			dequeue(task, KTRACE_SINCE_FLUSH);
	}
	flush_sink(strace, &strace->sink);
	return strace->has_held ? HOLD_MS : -1;
}

void ktrace_strace_finish(struct ktrace_strace *strace, uint64_t now)
{
	const struct ktrace_strace_style *style = strace->style;

	ktrace_strace_settle(strace);
	ktrace_roster_for_each(listed, &strace->tasks) {
		struct ktrace_traced *task = ktrace_traced_of(listed);

		ktrace_traced_release(task);
		ktrace_traced_abandon(task, KTRACE_STATUS_DETACHED, now);
		if (task->is_zombie) {
			ktrace_traced_bury(task, task->status, now);
			continue;
		}
		if (!(style->quiet & KTRACE_QUIET_ATTACH) && !style->wishes.tally_in_kernel)
			ktrace_strace_tell(strace, "Process %u detached", task->name.tid);
		ktrace_traced_remove(task);
	}
}

void ktrace_strace_free(struct ktrace_strace *strace)
{
	strace->sink.open = NULL;
	ktrace_roster_for_each(listed, &strace->tasks)
		ktrace_traced_remove(ktrace_traced_of(listed));
	ktrace_roster_free(&strace->tasks);
	ktrace_text_free(&strace->text);
	ktrace_printer_free(&strace->sink.printer);
}
