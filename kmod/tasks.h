/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tasks that sessions target.
 *
 * One table serves all sessions, so that a hit costs one lookup. It is keyed by
 * the task_struct's address, which holds from fork until the task is freed,
 * through any exec and whatever becomes of its pid. A task enters when it is
 * forked by a target, or when a target is set; it leaves when it is freed.
 * Handlers only look, under RCU.
 *
 * A fork's handler cannot allocate, so it draws on a reserve. A worker refills
 * that, and so does the forking task before it can fork again.
 */
#ifndef KTRACE_TASKS_H
#define KTRACE_TASKS_H

#include <linux/hash.h>
#include <linux/rculist.h>
#include <linux/sched.h>

#include "uapi/ktrace.h"

#define KTRACE_TASK_HASH_BITS 15

/* No task has these names. The idle one can be constant since a ring has one idle task. */
enum { KTRACE_NAME_NONE, KTRACE_NAME_IDLE, KTRACE_NAME_STRANGER };

/* What a call's entry leaves for its return. */
struct ktrace_pending {
	unsigned long sessions; /* that saw the entry */
	u64 newest; /* the serial of the last-armed site that awaits the return, or zero */
	u64 ticks;
};

/* A task's time off the CPU, in ticks. */
struct ktrace_absence {
	u64 since;
	u64 call; /* when the syscall began that @total belongs to */
	u64 total;
};

/* Sets of sessions are masks of their slots. */
struct ktrace_task {
	struct hlist_node chain;
	struct task_struct *task; /* NULL in a stand-in */
	unsigned long sessions;
	unsigned long confining; /* sessions whose user probes are for its tree alone */
	unsigned long behind; /* sessions in which it has records that are not yet in a ring */
	u64 name_id; /* new for each task and each rename */

	struct ktrace_pending call;
	struct hlist_head *call_sites;
	u64 call_slots[KTRACE_SYSCALL_NUMBER_SLOT + 1];

	struct ktrace_absence absence;
	struct ktrace_user_calls *user_calls;
	struct ktrace_user_watch *user_watch;

	char comm[TASK_COMM_LEN];
	bool work_queued;
	union {
		struct callback_head work;
		struct rcu_head rcu;
	};
	u64 words[KTRACE_MAX_TASK_WORDS];
};

extern struct hlist_head ktrace_task_table[1 << KTRACE_TASK_HASH_BITS];

static __always_inline struct hlist_head *ktrace_task_bucket(const struct task_struct *task)
{
	return &ktrace_task_table[hash_32((unsigned long)task, KTRACE_TASK_HASH_BITS)];
}

/* Needs RCU to be watching, and preemption off or an RCU read lock. */
static __always_inline struct ktrace_task *ktrace_task_find(const struct task_struct *task)
{
	struct ktrace_task *entry;

	hlist_for_each_entry_rcu_notrace(entry, ktrace_task_bucket(task), chain)
		if (likely(entry->task == task))
			return entry;
	return NULL;
}

/* The current task's name, padded with zeroes. */
static inline const char *ktrace_task_comm(const struct ktrace_task *task)
{
	return task->task ? task->comm : current->comm;
}

/* Stand-ins for tasks outside the table, which only sessions on the whole system see. */
DECLARE_PER_CPU(struct ktrace_task, ktrace_idle);
DECLARE_PER_CPU(struct ktrace_task, ktrace_stranger);

/* As ktrace_task_find(), but never NULL. */
static __always_inline struct ktrace_task *ktrace_task_or_stranger(const struct task_struct *task)
{
	return ktrace_task_find(task) ?: raw_cpu_ptr(&ktrace_stranger);
}

/* Sessions whose user probes are only for the tasks that have them in @confining. */
extern unsigned long ktrace_confined_sessions;

/* Of @sessions, those whose user probes are for @task. */
static __always_inline unsigned long ktrace_user_sessions(const struct ktrace_task *task,
							  unsigned long sessions)
{
	return sessions & (~READ_ONCE(ktrace_confined_sessions) | READ_ONCE(task->confining));
}

/* Never NULL. Needs preemption off. */
static __always_inline struct ktrace_task *ktrace_task_current(void)
{
	/* RCU may not be watching the idle task, so it stays out of the table. */
	if (unlikely(!current->pid))
		return raw_cpu_ptr(&ktrace_idle);
	return ktrace_task_or_stranger(current);
}

/* Such an entry stands for different tasks in turn, so it can keep nothing. */
static inline bool ktrace_task_is_stranger(const struct ktrace_task *task)
{
	return task->name_id == KTRACE_NAME_STRANGER;
}

u32 ktrace_task_id(struct pid_namespace *namespace, enum pid_type type);
u64 ktrace_task_describe(const struct ktrace_task *task, struct pid_namespace *namespace,
			 struct ktrace_task_name *name);

int ktrace_tasks_get(void);
bool ktrace_tasks_get_live(void);
void ktrace_tasks_put(void);
void ktrace_tasks_refill(void);

int ktrace_task_mark(struct task_struct *task, unsigned long sessions, unsigned long confining);
void ktrace_tasks_mark_new(unsigned int slot);
void ktrace_tasks_mark_barren(unsigned int slot);
void ktrace_tasks_unmark(unsigned int slot);
u64 ktrace_tasks_untracked(unsigned int slot);
void ktrace_tasks_clear_words(unsigned int first, unsigned int count);

#endif
