// SPDX-License-Identifier: GPL-2.0-only
/*
 * What happens to a task outside its syscalls: fork, exec, exit, signals and stops.
 *
 * Some signals never reach their task. The sender's kernel code drops one that
 * is ignored, and turns one that is fatal into a SIGKILL for each thread. Those
 * fire where they are sent, which can be any task or an interrupt.
 */
#include <linux/binfmts.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <trace/events/sched.h>
#include <trace/events/signal.h>

#include "kmod/clock.h"
#include "kmod/compat/kernel.h"
#include "kmod/hit.h"
#include "kmod/probe.h"
#include "kmod/tracepoint.h"
#include "kmod/wait.h"

#define INFO_WORDS (sizeof(kernel_siginfo_t) / sizeof(u64))

static_assert(INFO_WORDS == KTRACE_SIGINFO_WORDS);

static struct hlist_head chains[KTRACE_TASK_EVENTS];
static unsigned int armed[KTRACE_TASK_EVENTS];

static bool is_wanted(const struct ktrace_session *session, struct task_struct *task)
{
	return !session->cgroup ||
	       cgroup_is_descendant(rcu_dereference_raw_check(task->cgroups)->dfl_cgrp,
				    session->cgroup);
}

/* The first two slots are filled in here, as @subject's ids differ between sessions. */
static void fire(enum ktrace_task_event event, struct task_struct *subject, u64 *slots,
		 bool may_wait)
{
	struct ktrace_task *entry;
	struct ktrace_site *site;
	unsigned int outer;

	preempt_disable_notrace();
	entry = ktrace_task_find(subject);
	if (!entry)
		goto out;
	outer = ktrace_context_swap(ktrace_context_now());
	ktrace_for_each_site(site, &chains[event], READ_ONCE(entry->sessions) & ktrace_running) {
		struct ktrace_session *session = site->probe->session;

		if (!is_wanted(session, subject))
			continue;
		slots[0] = task_pid_nr_ns(subject, session->pid_namespace);
		slots[1] = task_tgid_nr_ns(subject, session->pid_namespace);
		ktrace_hit_run(site, ktrace_task_current(), NULL, slots, 0, may_wait);
		/* Its next records must not overtake a stray. */
		if (!may_wait && ktrace_session_waits(session) && ktrace_session_is_behind(session))
			set_bit(session->slot, &entry->behind);
	}
	if (may_wait && entry->behind)
		ktrace_wait_queue(entry);
	ktrace_context_set(outer);
out:
	preempt_enable_notrace();
}

/* In the parent's spill, it could come after all of the child's own events. */
static void on_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	u64 slots[KTRACE_MAX_ARGS] = {};

	fire(KTRACE_TASK_FORK, child, slots, false);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_tid, struct linux_binprm *binary)
{
	u64 slots[KTRACE_MAX_ARGS] = {
		[2] = old_tid != task->pid,
		(unsigned long)binary->filename, binary->interp != binary->filename,
		binary->argc, binary->envc,
		task->mm->arg_start, task->mm->arg_end, task->mm->env_end,
	};

	fire(KTRACE_TASK_EXEC, task, slots, true);
}

static void on_exit(KTRACE_EXIT_PARAMS(task))
{
	const struct signal_struct *group = task->signal;
	u64 slots[KTRACE_MAX_ARGS] = {
		[2] = group->flags & SIGNAL_GROUP_EXIT ? group->group_exit_code : task->exit_code,
		!atomic_read(&group->live),
	};

	fire(KTRACE_TASK_EXIT, task, slots, true);
}

/* Spells out the two special values of @info, as the kernel does when it queues them. */
static void copy_info(u64 *words, int number, const kernel_siginfo_t *info, struct task_struct *to)
{
	kernel_siginfo_t *copy = (kernel_siginfo_t *)words;

	if (info > SEND_SIG_PRIV) {
		copy_siginfo(copy, info);
		return;
	}
	copy->si_signo = number;
	copy->si_code = info == SEND_SIG_PRIV ? SI_KERNEL : SI_USER;
	if (info == SEND_SIG_NOINFO) {
		rcu_read_lock();
		copy->si_pid = task_tgid_nr_ns(current, task_active_pid_ns(to));
		copy->si_uid = from_kuid_munged(task_cred_xxx(to, user_ns), current_uid());
		rcu_read_unlock();
	}
}

static void on_deliver(void *data, int number, kernel_siginfo_t *info, struct k_sigaction *action)
{
	u64 slots[KTRACE_MAX_ARGS] = {};

	/* Any end of a process shows as this in each of its threads. */
	if (number == SIGKILL)
		return;
	copy_info(&slots[2], number, info, current);
	fire(KTRACE_TASK_SIGNAL, current, slots, true);
}

static void on_generate(void *data, int number, kernel_siginfo_t *info, struct task_struct *task,
			int is_shared, int result)
{
	bool is_dying = task->signal->flags & SIGNAL_GROUP_EXIT;
	bool is_fatal = result == TRACE_SIGNAL_DELIVERED && is_dying &&
			task->signal->group_exit_code == number;
	bool is_ignored = result == TRACE_SIGNAL_IGNORED && !is_dying;
	u64 slots[KTRACE_MAX_ARGS] = {};

	if (number == SIGKILL || task->flags & PF_EXITING || !(is_fatal || is_ignored))
		return;
	copy_info(&slots[2], number, info, task);
	fire(KTRACE_TASK_UNDELIVERED, task, slots, task == current && in_task());
}

static void on_stop(struct task_struct *task)
{
	u64 slots[KTRACE_MAX_ARGS] = { [2] = task->jobctl & JOBCTL_STOP_SIGMASK };

	fire(KTRACE_TASK_STOP, task, slots, false);
}

static void on_switch(void *data, bool is_preempted, struct task_struct *from,
		      struct task_struct *to, unsigned int state)
{
	struct ktrace_task *entry = ktrace_task_find(from);

	if (entry) {
		entry->absence.since = ktrace_clock_ticks();
		if (!is_preempted && state & __TASK_STOPPED)
			on_stop(from);
	}
	entry = ktrace_task_find(to);
	if (!entry || entry->absence.since < entry->call.ticks)
		return;
	/* A call's entry leaves this alone, so the total is reset when it is first needed. */
	if (entry->absence.call != entry->call.ticks)
		entry->absence.total = 0;
	entry->absence.call = entry->call.ticks;
	entry->absence.total += ktrace_clock_ticks() - entry->absence.since;
}

static struct ktrace_tracepoint tracepoints[KTRACE_TASK_EVENTS] = {
	[KTRACE_TASK_FORK] = KTRACE_TRACEPOINT(sched_process_fork, on_fork),
	[KTRACE_TASK_EXEC] = KTRACE_TRACEPOINT(sched_process_exec, on_exec),
	[KTRACE_TASK_EXIT] = KTRACE_TRACEPOINT(sched_process_exit, on_exit),
	[KTRACE_TASK_SIGNAL] = KTRACE_TRACEPOINT(signal_deliver, on_deliver),
	[KTRACE_TASK_UNDELIVERED] = KTRACE_TRACEPOINT(signal_generate, on_generate),
	[KTRACE_TASK_STOP] = KTRACE_TRACEPOINT(sched_switch, on_switch),
};

static void arm(struct list_head *batch)
{
	struct ktrace_site *site, *next;

	list_for_each_entry_safe(site, next, batch, batch) {
		unsigned long event = site->address;
		int error = armed[event] ? 0 : ktrace_tracepoints_register(&tracepoints[event], 1);

		site->hook = event;
		if (error)
			ktrace_site_fail(site, error);
		else
			armed[event] += ktrace_site_publish(site, &chains[event]);
	}
}

static void disarm(struct list_head *batch)
{
	struct ktrace_site *site;

	list_for_each_entry(site, batch, batch) {
		ktrace_site_unpublish(site);
		if (!--armed[site->hook])
			ktrace_tracepoints_unregister(&tracepoints[site->hook], 1);
	}
}

const struct ktrace_provider ktrace_task_provider = {
	.arm = arm,
	.disarm = disarm,
	.saved = KTRACE_SAVED_USER,
};
