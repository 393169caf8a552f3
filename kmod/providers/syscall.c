// SPDX-License-Identifier: GPL-2.0-only
/*
 * Syscalls, through the two tracepoints that every one of them passes.
 *
 * The number, the ABI and the arguments are saved at the entry, since sigreturn
 * and exec change them before the exit. Every task of the system comes through
 * here, so the way out for those that are not targets is the first concern.
 */
#include <linux/kprobes.h>
#include <trace/events/sched.h>
#include <trace/events/syscalls.h>

#include "kmod/hit.h"
#include "kmod/tracepoint.h"
#include "kmod/wait.h"

static struct hlist_head chains[KTRACE_SYSCALL_PLACE(KTRACE_SYSCALL_ABIS, 0)];
static unsigned int armed;

static __always_inline struct hlist_head *chain_of(enum ktrace_syscall_abi abi, unsigned int number)
{
	/* The number is unchecked user input. The remainder bounds it under speculation too. */
	if (unlikely(number >= KTRACE_SYSCALL_OTHER))
		return &chains[KTRACE_SYSCALL_PLACE(abi, KTRACE_SYSCALL_OTHER)];
	OPTIMIZER_HIDE_VAR(number);
	return &chains[KTRACE_SYSCALL_PLACE(abi, number % KTRACE_SYSCALL_OTHER)];
}

/* Notes the call in its task, and returns its first site. */
static __always_inline struct ktrace_site *begin_call(struct ktrace_task *task, struct pt_regs *regs,
						      enum ktrace_syscall_abi abi,
						      unsigned int number, unsigned long sessions)
{
	struct hlist_head *chain = chain_of(abi, number);
	struct ktrace_site *site = ktrace_site_first(chain);

	task->call.sessions = sessions;
	task->call_sites = chain;
	if (site) {
		ktrace_arch_syscall_args(regs, abi, task->call_slots);
		task->call_slots[KTRACE_SYSCALL_NUMBER_SLOT] = number;
	}
	return site;
}

static __always_inline void enter(struct ktrace_task *task, struct pt_regs *regs,
				  unsigned int number, unsigned long sessions, const bool is_late)
{
	struct ktrace_site *site = begin_call(task, regs, ktrace_arch_syscall_abi(), number, sessions);
	u64 newest = 0;

	for (; site; site = ktrace_site_next(site))
		if (site->session_bit & sessions &&
		    !(is_late && site->is_strict && site->kind == KTRACE_PROBE_SYSCALL_ENTRY))
			newest = ktrace_hit_enter(site, task, regs, newest,
						  KTRACE_PROBE_SYSCALL_ENTRY);
	task->call.newest = newest;
	if (newest)
		task->call.ticks = ktrace_clock_ticks();
}

/* @regs is NULL for a call that has no value, and @entered zero for one with no duration. */
static __always_inline void leave(struct ktrace_task *task, struct pt_regs *regs, u64 entered)
{
	struct ktrace_site *site;

	if (!task->call.newest)
		return;
	ktrace_for_each_site(site, task->call_sites, task->call.sessions & ktrace_running) {
		if (!ktrace_site_awaits(site, task->call.newest) || (!regs && site->is_strict))
			continue;
		if (!regs || !entered ||
		    !ktrace_hit_inline(site, task, regs, entered, KTRACE_PROBE_SYSCALL))
			ktrace_hit_run(site, task, regs, task->call_slots, entered, true);
	}
	task->call.newest = 0;
}

/* seccomp denied the call before the entry's tracepoint, or it began before the session. */
static noinline void enter_late(struct ktrace_task *task, struct pt_regs *regs,
				unsigned long sessions)
{
	int number = syscall_get_nr(current, regs);

	/* A debugger skipped it, or sigreturn has wiped its number. */
	if (number == -1)
		return;
	enter(task, regs, number, sessions, true);
	leave(task, regs, 0);
}

/*
 * These two handle any call. They turn preemption back on, so that the handlers
 * can end in a jump to them and need no stack frame.
 */
static noinline void enter_in_full(struct ktrace_task *task, struct pt_regs *regs, long number)
{
	ktrace_context_set(KTRACE_TASK_CONTEXT);
	enter(task, regs, number, ktrace_target_sessions(task), false);
	ktrace_context_set(0);
	preempt_enable_notrace();
}

static noinline void leave_in_full(struct ktrace_task *task, struct pt_regs *regs)
{
	unsigned long unseen;

	ktrace_context_set(KTRACE_TASK_CONTEXT);
	leave(task, regs, task->call.ticks);
	unseen = ktrace_target_sessions(task) & ~task->call.sessions;
	if (unlikely(unseen))
		enter_late(task, regs, unseen);
	task->call.sessions = 0;
	if (unlikely(task->behind))
		ktrace_wait_queue(task);
	ktrace_context_set(0);
	preempt_enable_notrace();
}

/*
 * These two handle the usual call, with no site or a single one that needs no
 * function. They return false, having done nothing that counts, for any other.
 */
static __always_inline bool enter_simply(struct ktrace_task *task, struct pt_regs *regs, long number)
{
	unsigned long sessions = READ_ONCE(task->sessions) & ktrace_running;
	struct ktrace_site *site;

	if (unlikely(sessions & ktrace_cgroup_sessions || !ktrace_clock_is_inline() ||
		     ktrace_arch_syscall_abi() != KTRACE_SYSCALL_NATIVE))
		return false;
	site = begin_call(task, regs, KTRACE_SYSCALL_NATIVE, number, sessions);
	if (!site)
		return true;
	if (site->chain.next || site->at_entry != KTRACE_ACTION_NONE)
		return false;
	if (site->session_bit & sessions) {
		task->call.newest = ktrace_hit_await(site, 0);
		task->call.ticks = ktrace_arch_ticks();
	}
	return true;
}

static __always_inline bool leave_simply(struct ktrace_task *task, struct pt_regs *regs)
{
	struct ktrace_site *site;

	if (unlikely((READ_ONCE(task->sessions) & ktrace_running) != task->call.sessions ||
		     task->behind))
		return false;
	if (task->call.newest) {
		/* The site with that serial is the one that saw the entry. */
		site = ktrace_site_first(task->call_sites);
		if (!site || site->serial != task->call.newest || site->chain.next ||
		    !ktrace_hit_inline(site, task, regs, task->call.ticks, KTRACE_PROBE_SYSCALL))
			return false;
		task->call.newest = 0;
	}
	task->call.sessions = 0;
	return true;
}

static void on_enter(void *data, struct pt_regs *regs, long number)
{
	struct ktrace_task *task;

	preempt_disable_notrace();
	task = ktrace_task_find(current);
	if (task && !enter_simply(task, regs, number))
		return enter_in_full(task, regs, number);
	preempt_enable_notrace();
}
NOKPROBE_SYMBOL(on_enter);

static void on_leave(void *data, struct pt_regs *regs, long value)
{
	struct ktrace_task *task;

	preempt_disable_notrace();
	task = ktrace_task_find(current);
	if (task && !leave_simply(task, regs))
		return leave_in_full(task, regs);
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
		leave(task, NULL, task->call.ticks);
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
