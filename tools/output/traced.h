/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of the strace format share. */
#ifndef KTRACE_OUTPUT_TRACED_H
#define KTRACE_OUTPUT_TRACED_H

#include "output/strace.h"

struct ktrace_pending_signal {
	uint64_t time;
	uint64_t info[KTRACE_SIGINFO_WORDS];
};

struct ktrace_traced {
	struct ktrace_view view; /* first, for its callbacks */
	struct ktrace_strace *strace;
	struct ktrace_listed listed;
	TAILQ_ENTRY(ktrace_traced) stirred[KTRACE_SINCES];
	bool has_stirred[KTRACE_SINCES];
	bool is_up_to_date; /* it has been heard from, and is in both queues */
	struct ktrace_task_name name;
	struct ktrace_sink *sink;
	bool is_compat, is_heard_from;
	bool is_launching; /* it is the command, which is stopped and continued before its exec */
	bool is_zombie;	   /* a leader that has gone before its threads */
	int status;
	char prefix[16]; /* its pid as lines have it, once that is known */
	uint8_t prefix_length;

	/* The call that it is in, or was last in. */
	const struct ktrace_syscall *call; /* by its number; NULL between calls */
	uint64_t slots[KTRACE_SYSCALL_NUMBER_SLOT + 1];
	uint64_t entered, address;
	struct ktrace_text line, dump, entry, stack;
	size_t args_start, shown; /* places in the line */
	bool is_hidden, is_split, is_presumed;

	/* What is held back, and since when. */
	struct ktrace_text exit;
	const struct ktrace_syscall_site *exit_site;
	KTRACE_ARRAY(struct ktrace_pending_signal) signals;
	uint64_t held_since;
};

/* strace_tasks.c */
struct ktrace_traced *ktrace_traced_find(struct ktrace_strace *strace, pid_t tid);
struct ktrace_traced *ktrace_traced_get(struct ktrace_strace *strace,
					const struct ktrace_task_name *name);
/* As the last, for a task that an event is about but not from. */
struct ktrace_traced *ktrace_traced_mention(struct ktrace_strace *strace,
					    const struct ktrace_task_name *name);
/* Any other way to a task that may print, or begin a call, needs this. */
void ktrace_traced_stir(struct ktrace_traced *task);
/* Gives it a name whose tid no task has. */
void ktrace_traced_rename(struct ktrace_traced *task, const struct ktrace_task_name *name);
void ktrace_traced_remove(struct ktrace_traced *task);

static inline struct ktrace_traced *ktrace_traced_of(struct ktrace_listed *listed)
{
	return ktrace_container_of(listed, struct ktrace_traced, listed);
}

/* strace_lives.c */
void ktrace_traced_bury(struct ktrace_traced *task, int status, uint64_t time);
void ktrace_traced_take_event(struct ktrace_strace *strace, const struct ktrace_syscall_site *site,
			      const struct ktrace_event *event);
void ktrace_traced_release_signals(struct ktrace_traced *task);

/* strace_usual.c. All that is not ktrace_strace_take() begins with this. */
void ktrace_strace_settle(struct ktrace_strace *strace);

/* strace_calls.c */
void ktrace_traced_take(struct ktrace_strace *strace, const struct ktrace_syscall_site *site,
			const struct ktrace_event *event);
void ktrace_traced_release(struct ktrace_traced *task);
void ktrace_traced_exec(struct ktrace_traced *task, const struct ktrace_image *image);
/* Ends a call that has no result. */
void ktrace_traced_abandon(struct ktrace_traced *task, enum ktrace_status status, uint64_t time);

/* strace_lines.c */
void ktrace_sink_show(struct ktrace_sink *sink);
void ktrace_sink_break(struct ktrace_sink *sink, const char *reason);
void ktrace_line_begin(struct ktrace_traced *task, struct ktrace_text *text, uint64_t time);
void ktrace_line_seconds(struct ktrace_text *text, uint64_t nanoseconds, int digits, int width);
void ktrace_line_name(const struct ktrace_traced *task, struct ktrace_text *text);
void ktrace_strace_tell(struct ktrace_strace *strace, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* strace_json.c. An object is built in the printer's text, and its end writes it. */
void ktrace_object_begin(struct ktrace_traced *task, const char *type, uint64_t time);
void ktrace_object_string(struct ktrace_traced *task, const char *key, const char *text,
			  size_t length);
void ktrace_object_end(struct ktrace_traced *task);
/* The line holds the arguments, and from @result on the result. */
void ktrace_object_call(struct ktrace_traced *task, size_t result, bool has_result,
			uint64_t duration);

static inline void ktrace_sink_write(struct ktrace_sink *sink, const struct ktrace_text *text,
				     size_t from)
{
	struct ktrace_writer *writer = &sink->printer.writer;
	size_t size = ktrace_text_length(text) - from;
	char *out = ktrace_writer_begin(writer, size);

	ktrace_writer_end(writer, out + size);
	memcpy(out, text->start + from, size);
}

static inline void ktrace_sink_interrupt(struct ktrace_sink *sink)
{
	if (sink->open)
		ktrace_sink_break(sink, " <unfinished ...>\n");
}

#endif
