// SPDX-License-Identifier: GPL-2.0-only
/*
 * Syscalls, through the two tracepoints that every one of them passes.
 *
 * The number, the ABI and the arguments are saved at the entry, since sigreturn
 * and exec change them before the exit. Every task of the system comes through
 * here, so the way out for those that are not targets is the first concern.
 */
#include <linux/kprobes.h>
#include <linux/nospec.h>
#include <trace/events/sched.h>
#include <trace/events/syscalls.h>

#include "kmod/hit.h"
#include "kmod/tracepoint.h"
#include "kmod/wait.h"

static struct hlist_head chains[KTRACE_SYSCALL_PLACE(KTRACE_SYSCALL_ABIS, 0)];
static unsigned int armed;

static __always_inline void enter(struct ktrace_task *task, struct pt_regs *regs,
				  unsigned int number, unsigned long sessions)
{
	/* The number is unchecked user input. */
	unsigned int index = array_index_nospec(min_t(unsigned int, number, KTRACE_SYSCALL_OTHER),
						KTRACE_SYSCALL_OTHER + 1);
	struct hlist_head *chain = &chains[KTRACE_SYSCALL_PLACE(ktrace_arch_syscall_abi(), index)];
	struct ktrace_site *site;
	u64 newest = 0;

	task->call.sessions = sessions;
	task->call_sites = chain;
	if (!hlist_empty(chain)) {
		ktrace_arch_syscall_args(regs, task->call_slots);
		task->call_slots[KTRACE_SYSCALL_NUMBER_SLOT] = number;
		ktrace_for_each_site(site, chain, sessions)
			newest = ktrace_hit_enter(site, task, regs, newest,
						  KTRACE_PROBE_SYSCALL_ENTRY);
		if (newest)
			task->call.ticks = ktrace_clock_ticks();
	}
	task->call.newest = newest;
}

#define for_each_awaiting_site(site, task)                                                      \
	ktrace_for_each_site(site, (task)->call_sites, (task)->call.sessions & ktrace_running) \
		if (!ktrace_site_awaits(site, (task)->call.newest, KTRACE_PROBE_SYSCALL)) {} else

/* For a call that lacks its value or its duration. */
static void leave_oddly(struct ktrace_task *task, struct pt_regs *regs, u64 entered)
{
	struct ktrace_site *site;

	if (!task->call.newest)
		return;
	for_each_awaiting_site(site, task)
		ktrace_hit_run(site, task, regs, entered);
}

/* seccomp denied the call before the entry's tracepoint, or it began before the session. */
static noinline void enter_late(struct ktrace_task *task, struct pt_regs *regs,
				unsigned long sessions)
{
	int number = syscall_get_nr(current, regs);

	/* A debugger skipped it, or sigreturn has wiped its number. */
	if (number == -1)
		return;
	enter(task, regs, number, sessions);
	leave_oddly(task, regs, 0);
}

static noinline void enter_target(struct ktrace_task *task, struct pt_regs *regs, long number)
{
	ktrace_context_set(KTRACE_TASK_CONTEXT);
	enter(task, regs, number, ktrace_target_sessions(task));
	ktrace_context_set(0);
	preempt_enable_notrace();
}

static noinline void leave_target(struct ktrace_task *task, struct pt_regs *regs)
{
	struct ktrace_site *site;
	unsigned long unseen;

	ktrace_context_set(KTRACE_TASK_CONTEXT);
	if (task->call.newest) {
		for_each_awaiting_site(site, task)
			ktrace_hit_fire(site, task, regs, task->call.ticks, KTRACE_PROBE_SYSCALL);
	}
	unseen = ktrace_target_sessions(task) & ~task->call.sessions;
	if (unlikely(unseen))
		enter_late(task, regs, unseen);
	task->call.sessions = 0;
	task->call.newest = 0;
	if (unlikely(task->behind))
		ktrace_wait_queue(task);
	ktrace_context_set(0);
	preempt_enable_notrace();
}

/* The two above turn preemption back on, so that these need no stack frame. */
static void on_enter(void *data, struct pt_regs *regs, long number)
{
	struct ktrace_task *task;

	preempt_disable_notrace();
	task = ktrace_task_find(current);
	if (task)
		enter_target(task, regs, number);
	else
		preempt_enable_notrace();
}
NOKPROBE_SYMBOL(on_enter);

static void on_leave(void *data, struct pt_regs *regs, long value)
{
	struct ktrace_task *task;

	preempt_disable_notrace();
	task = ktrace_task_find(current);
	if (task)
		leave_target(task, regs);
	else
		preempt_enable_notrace();
}
NOKPROBE_SYMBOL(on_leave);

/* exit and exit_group end here. */
static void on_task_exit(void *data, struct task_struct *dying)
{
	struct ktrace_task *task;

	preempt_disable_notrace();
	task = ktrace_task_find(dying);
	if (task) {
		ktrace_context_set(KTRACE_TASK_CONTEXT);
		leave_oddly(task, NULL, task->call.ticks);
		task->call.newest = 0;
		ktrace_context_set(0);
	}
	preempt_enable_notrace();
}

/* An entry is never seen without its exit, in the order of either arming or disarming. */
static struct ktrace_tracepoint tracepoints[] = {
	KTRACE_TRACEPOINT(sched_process_exit, on_task_exit),
	KTRACE_TRACEPOINT(sys_exit, on_leave),
	KTRACE_TRACEPOINT(sys_enter, on_enter),
};

static void arm(struct list_head *batch)
{
	int error = armed ? 0 : ktrace_tracepoints_register(tracepoints, ARRAY_SIZE(tracepoints));
	struct ktrace_site *site, *next;

	list_for_each_entry_safe(site, next, batch, batch) {
		site->hook = site->address;
		if (error)
			ktrace_site_fail(site, error);
		else
			armed += ktrace_site_publish(site, &chains[site->hook]);
	}
}

static void disarm(struct list_head *batch)
{
	struct ktrace_site *site;

	list_for_each_entry(site, batch, batch) {
		ktrace_site_unpublish(site);
		armed--;
	}
	if (!armed)
		ktrace_tracepoints_unregister(tracepoints, ARRAY_SIZE(tracepoints));
}

const struct ktrace_provider ktrace_syscall_provider = {
	.arm = arm,
	.disarm = disarm,
	.saved = KTRACE_SAVED_USER,
};
