/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Prints syscalls and the lives of their tasks in strace's lines.
 *
 * A call's first half is kept in its task, and written only when the call ends,
 * when another task needs the output, or when the reader has nothing else to do.
 * Two things are held back a little, since what follows decides how they print:
 * an interrupted call may be a task's last, and a signal that never reaches its
 * task belongs after the call that the task is in.
 */
#ifndef KTRACE_OUTPUT_STRACE_H
#define KTRACE_OUTPUT_STRACE_H

#include <sys/queue.h>

#include "base/roster.h"
#include "output/printer.h"
#include "output/summary.h"
#include "symbols/unwinder.h"
#include "syscalls/probes.h"

enum ktrace_status {
	KTRACE_STATUS_SUCCESSFUL = 1 << 0,
	KTRACE_STATUS_FAILED = 1 << 1,
	KTRACE_STATUS_UNFINISHED = 1 << 2,
	KTRACE_STATUS_UNAVAILABLE = 1 << 3,
	KTRACE_STATUS_DETACHED = 1 << 4,
	KTRACE_STATUS_ANY = (1 << 5) - 1,
};

enum ktrace_quiet {
	KTRACE_QUIET_ATTACH = 1 << 0,
	KTRACE_QUIET_EXIT = 1 << 1,
	KTRACE_QUIET_PATHS = 1 << 2,
	KTRACE_QUIET_PERSONALITY = 1 << 3,
	KTRACE_QUIET_SUPERSEDED = 1 << 4,
	KTRACE_QUIET_ALL = (1 << 5) - 1,
};

enum ktrace_prefix {
	KTRACE_PREFIX_NONE,
	KTRACE_PREFIX_IF_MANY, /* [pid N], while there is more than one task */
	KTRACE_PREFIX_BRACKETS,
	KTRACE_PREFIX_COLUMN,
};

struct ktrace_stamp {
	bool is_wanted;
	int digits; /* of a second */
};

struct ktrace_fd_set {
	KTRACE_ARRAY(int) fds;
	bool is_inverted;
};

struct ktrace_strace_style {
	struct ktrace_syscall_wishes wishes;
	struct ktrace_summary_style summary;
	struct ktrace_stamp absolute, relative, duration;
	bool is_unix_time, has_numbers, is_json, is_summary_only, is_separate, has_stacks;
	bool is_plain; /* no option filters, counts, times, numbers, dumps or annotates a call */
	unsigned int column, statuses, quiet;
	uint64_t signals; /* a bit for each, from 1 */
	enum ktrace_prefix prefix;
	struct ktrace_fd_set reads, writes;
};

/* One output, and the task whose line is not yet ended in it. */
struct ktrace_sink {
	struct ktrace_printer printer;
	struct ktrace_traced *open;
};

/* An entry that is not yet decoded, since its exit is likely to come next. */
struct ktrace_postponed {
	const struct ktrace_syscall_site *site; /* NULL for none */
	uint64_t time;
	size_t word_count;
	uint64_t words[64];
};

/* A flush and a loss each concern only the tasks that have stirred since the last one. */
enum ktrace_since {
	KTRACE_SINCE_FLUSH,
	KTRACE_SINCE_LOSS,
	KTRACE_SINCES
};

/* Starts out zeroed, but for the fields down to the sink's format and descriptor. */
struct ktrace_strace {
	const struct ktrace_strace_style *style;
	int64_t epoch;	/* CLOCK_REALTIME less CLOCK_MONOTONIC, in nanoseconds */
	pid_t launcher; /* whose SIGCONT only starts the command, which is adopted first */
	/* Returns a descriptor for a task's own output, or a negative errno. */
	int (*open_output)(struct ktrace_strace *strace, pid_t tid);
	/* Returns the name of a task that is not traced, or NULL. */
	const char *(*name_pid)(pid_t pid);
	struct ktrace_sink sink;

	struct ktrace_roster tasks; /* by tid */
	TAILQ_HEAD(, ktrace_traced) stirred[KTRACE_SINCES];
	struct ktrace_traced *usual; /* made the last record, and its next call can go quickly */
	struct ktrace_postponed entry;
	bool has_held;
	uint64_t last_time;
	struct ktrace_text text;
	struct ktrace_syscall_tally tallies[KTRACE_SYSCALLS];
};

/* A task that is traced from now on. With @announce, the user is told. */
void ktrace_strace_adopt(struct ktrace_strace *strace, const struct ktrace_task_name *name,
			 bool announce);

/* A task that was running before the trace, and the syscall that it was blocked in. */
struct ktrace_adopted {
	struct ktrace_task_name name;
	uint32_t threads;		      /* in the last one of each process: how many it has */
	const struct ktrace_syscall *syscall; /* or NULL */
	uint64_t slots[KTRACE_SYSCALL_NUMBER_SLOT + 1];
	uint64_t *pieces;
	size_t piece_words;
};

typedef KTRACE_ARRAY(struct ktrace_adopted) ktrace_adopted_t;

/* Shows that call, unless its task has since been heard from. */
void ktrace_strace_presume(struct ktrace_strace *strace, const struct ktrace_adopted *adopted,
			   uint64_t time);

void ktrace_strace_take(struct ktrace_strace *strace, const struct ktrace_syscall_site *site,
			const struct ktrace_event *event);

/* The stack of the task's next call. */
void ktrace_strace_take_stack(struct ktrace_strace *strace, const struct ktrace_task_name *name,
			      const struct ktrace_user_stack *stack);

/* An event of another probe, or a loss. */
void ktrace_strace_take_other(struct ktrace_strace *strace, const struct ktrace_call *call);

/* Writes all that is due at time @now. Returns the milliseconds until more is, or -1. */
int ktrace_strace_flush(struct ktrace_strace *strace, uint64_t now);

/* Ends the lines of the tasks that are left, and forgets them. */
void ktrace_strace_finish(struct ktrace_strace *strace, uint64_t now);
void ktrace_strace_free(struct ktrace_strace *strace);

#endif
