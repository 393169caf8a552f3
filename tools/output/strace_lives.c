// SPDX-License-Identifier: GPL-2.0-only
/* What happens to a task between its calls: forks, signals, stops, execs and its end. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "output/traced.h"
#include "program/builder.h"

/* Returns the text to put a notice in, which end_notice() writes. */
static struct ktrace_text *begin_notice(struct ktrace_traced *task, const char *type, uint64_t time)
{
	struct ktrace_strace *strace = task->strace;

	if (strace->style->is_json)
		ktrace_object_begin(task, type, time);
	else
		ktrace_line_begin(task, &strace->text, time);
	return &strace->text;
}

static void end_notice(struct ktrace_traced *task)
{
	struct ktrace_strace *strace = task->strace;

	if (strace->style->is_summary_only)
		return;
	if (strace->style->is_json) {
		ktrace_object_end(task);
		return;
	}
	ktrace_sink_interrupt(task->sink);
	ktrace_text_literal(&strace->text, "\n");
	ktrace_sink_write(task->sink, &strace->text, 0);
}

static bool is_signal_wanted(const struct ktrace_traced *task, int number)
{
	return task->strace->style->signals >> (number - 1) % 64 & 1;
}

/* Begins a notice that names a signal: in text after @words, and in JSON as a member. */
static struct ktrace_text *begin_signal(struct ktrace_traced *task, const char *type, uint64_t time,
					const char *words, int number)
{
	struct ktrace_text *text = begin_notice(task, type, time);
	bool is_json = task->strace->style->is_json;

	ktrace_text_string(text, is_json ? ",\"signal\":\"" : words);
	ktrace_put_signal_name(text, number);
	ktrace_text_string(text, is_json ? "\"" : " ");
	return text;
}

static void put_signal(struct ktrace_traced *task, const struct ktrace_pending_signal *signal)
{
	struct ktrace_text *text =
		begin_signal(task, "signal", signal->time, "--- ", (int)signal->info[0]);
	struct ktrace_view kept = task->view;
	struct ktrace_text info = {};

	task->view.text = &info;
	ktrace_put_kernel_siginfo(&task->view, signal->info);
	task->view = kept;
	if (task->strace->style->is_json) {
		ktrace_object_string(task, "info", info.start, ktrace_text_length(&info));
	} else {
		ktrace_text_add(text, info.start, ktrace_text_length(&info));
		ktrace_text_literal(text, " ---");
	}
	ktrace_text_free(&info);
	end_notice(task);
}

void ktrace_traced_release_signals(struct ktrace_traced *task)
{
	ktrace_array_for_each(signal, &task->signals)
		if (is_signal_wanted(task, (int)signal->info[0]))
			put_signal(task, signal);
	task->signals.count = 0;
}

static void take_signal(struct ktrace_traced *task, const struct ktrace_event *event,
			bool is_delivered)
{
	struct ktrace_strace *strace = task->strace;
	struct ktrace_pending_signal *signal;
	siginfo_t info;

	memcpy(&info, event->words + 2, sizeof(signal->info));
	if (info.si_signo == SIGCONT && task->is_launching && info.si_pid == strace->launcher)
		return;
	signal = ktrace_array_add(&task->signals);
	signal->time = event->time;
	memcpy(signal->info, &info, sizeof(signal->info));
	if (is_delivered || !task->call || ktrace_text_length(&task->exit)) {
		ktrace_traced_release(task);
	} else {
		task->held_since = task->held_since ?: event->time;
		strace->has_held = true;
	}
}

static void take_stop(struct ktrace_traced *task, int number, uint64_t time)
{
	struct ktrace_text *text;

	ktrace_traced_release(task);
	if (task->is_launching || !is_signal_wanted(task, number))
		return;
	text = begin_signal(task, "stop", time, "--- stopped by ", number);
	if (!task->strace->style->is_json)
		ktrace_text_literal(text, "---");
	end_notice(task);
}

void ktrace_traced_bury(struct ktrace_traced *task, int status, uint64_t time)
{
	const struct ktrace_strace_style *style = task->strace->style;
	struct ktrace_text *text;

	task->address = 0;
	if (WIFSIGNALED(status) && is_signal_wanted(task, WTERMSIG(status))) {
		text = begin_signal(task, "exit", time, "+++ killed by ", WTERMSIG(status));
		if (!style->is_json)
			ktrace_text_string(text, WCOREDUMP(status) ? "(core dumped) +++" : "+++");
		end_notice(task);
	} else if (WIFEXITED(status) && !(style->quiet & KTRACE_QUIET_EXIT)) {
		ktrace_text_printf(begin_notice(task, "exit", time),
				   style->is_json ? ",\"status\":%d" : "+++ exited with %d +++",
				   WEXITSTATUS(status));
		end_notice(task);
	}
	ktrace_traced_remove(task);
}

/* A leader's status is its process's, so it is told last. */
static void take_exit(struct ktrace_traced *task, int status, bool is_last, uint64_t time)
{
	struct ktrace_traced *leader = ktrace_traced_find(task->strace, task->name.pid);

	ktrace_traced_abandon(task, KTRACE_STATUS_UNFINISHED, time);
	ktrace_traced_release(task);
	if (task == leader && !is_last) {
		task->is_zombie = true;
		task->status = status;
		return;
	}
	if (task == leader)
		leader = NULL;
	ktrace_traced_bury(task, status, time);
	if (is_last && leader && leader->is_zombie)
		ktrace_traced_bury(leader, status, time);
}

/* The one thread of a process that has outlived its leader in an exec. */
static struct ktrace_traced *find_survivor(const struct ktrace_traced *leader)
{
	struct ktrace_traced *survivor = NULL;

	ktrace_roster_for_each(listed, &leader->strace->tasks) {
		struct ktrace_traced *task = ktrace_traced_of(listed);

		if (task->name.pid == leader->name.pid && task != leader &&
		    (!survivor || task->call))
			survivor = task;
	}
	return survivor;
}

/* The thread goes on under the leader's id, and in the leader's output. */
static void supersede(struct ktrace_traced *thread, struct ktrace_traced *leader, uint64_t time)
{
	struct ktrace_strace *strace = thread->strace;
	struct ktrace_task_name name = leader->name;
	struct ktrace_sink *sink = thread->sink;
	char reason[64];

	snprintf(reason, sizeof(reason), " <pid changed to %u ...>\n", name.tid);
	if (sink->open == thread)
		ktrace_sink_break(sink, reason);
	if (!(strace->style->quiet & KTRACE_QUIET_SUPERSEDED)) {
		ktrace_text_printf(begin_notice(leader, "superseded", time),
				   strace->style->is_json
					   ? ",\"by\":%u"
					   : "+++ superseded by execve in pid %u +++",
				   thread->name.tid);
		end_notice(leader);
	}
	/* Without its own end, as in a part of a recording, the leader may still be in a call. */
	if (leader->sink->open == leader)
		ktrace_sink_interrupt(leader->sink);
	thread->sink = leader->sink;
	leader->sink = sink;
	ktrace_traced_remove(leader);
	ktrace_traced_rename(thread, &name);
}

static void take_exec(struct ktrace_traced *task, const struct ktrace_syscall_site *site,
		      const struct ktrace_event *event)
{
	struct ktrace_traced *thread = event->words[2] ? find_survivor(task) : NULL;
	const uint64_t *words = event->words + site->words;

	task->is_launching = false;
	if (event->word_count > site->words) {
		const struct ktrace_field *name = ktrace_field_take(&words);
		const struct ktrace_field *strings = ktrace_field_take(&words);
		char *filename = ktrace_format("%.*s", (int)name->size, (const char *)(name + 1));

		ktrace_traced_exec(thread ?: task,
				   &(struct ktrace_image){
					   filename, (const char *)(strings + 1),
					   (const char *)(strings + 1) + strings->size,
					   event->words[5], event->words[6], event->words[4] });
		free(filename);
	}
	if (thread)
		supersede(thread, task, event->time);
}

void ktrace_traced_take_event(struct ktrace_strace *strace, const struct ktrace_syscall_site *site,
			      const struct ktrace_event *event)
{
	const uint64_t *words = event->words;
	struct ktrace_task_name name = { .tid = words[0],
					 .pid = words[1],
					 .cpu = event->task->cpu };
	struct ktrace_traced *task;

	if (site->event == KTRACE_TASK_FORK) {
		memcpy(name.comm, event->task->comm, sizeof(name.comm));
		ktrace_strace_adopt(strace, &name, true);
		task = ktrace_traced_find(strace, event->task->tid);
		if (task)
			ktrace_traced_find(strace, name.tid)->is_compat = task->is_compat;
		return;
	}
	task = name.tid == event->task->tid ? ktrace_traced_get(strace, event->task)
					    : ktrace_traced_mention(strace, &name);
	if (site->event == KTRACE_TASK_EXEC)
		take_exec(task, site, event);
	else if (site->event == KTRACE_TASK_EXIT)
		take_exit(task, words[2], words[3], event->time);
	else if (site->event == KTRACE_TASK_STOP)
		take_stop(task, words[2], event->time);
	else
		take_signal(task, event, site->event == KTRACE_TASK_SIGNAL);
}
