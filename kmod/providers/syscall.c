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

#include "kmod/compat/kernel.h"
#include "kmod/engine/aggregate.h"
#include "kmod/engine/engine.h"
#include "kmod/pieces.h"
#include "kmod/probe.h"
#include "kmod/providers/syscall.h"
#include "kmod/tracepoint.h"
#include "kmod/wait.h"

static struct hlist_head entries[KTRACE_SYSCALL_PLACES], exits[KTRACE_SYSCALL_PLACES];
static unsigned int armed;

static __always_inline void fire_entry(const struct ktrace_site *site, struct ktrace_task *task,
				       struct pt_regs *regs)
{
	if (site->at_entry != KTRACE_ACTION_GATHER || !ktrace_pieces_record_entry(site, task))
		ktrace_hit_fire(site, task, regs, 0, KTRACE_PROBE_SYSCALL_ENTRY);
}

static void enter(struct ktrace_task *task, struct pt_regs *regs, unsigned int number,
		  unsigned long sessions, bool is_late)
{
	enum ktrace_syscall_abi abi = ktrace_arch_syscall_abi();
	unsigned int place = ktrace_syscall_place(abi, number);
	struct ktrace_site *site;
	u64 newest = 0;

	task->call.sessions = sessions;
	task->call_sites = &exits[place];
	ktrace_syscall_save(task, regs, abi, number);
	if (is_late)
		task->call_slots[0] = ktrace_arch_late_syscall_arg(regs, task->call_slots[0]);
	ktrace_for_each_site(site, &entries[place], sessions)
		if (!(is_late && site->is_strict))
			fire_entry(site, task, regs);
	ktrace_for_each_site(site, &exits[place], sessions)
		newest = ktrace_hit_await(site, newest);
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
		if (regs && entered && site->at_return == KTRACE_ACTION_GATHER &&
		    ktrace_pieces_record_exit(site, task, regs))
			continue;
		if (!regs || !entered ||
		    !ktrace_hit_inline(site, task, regs, entered, KTRACE_PROBE_SYSCALL))
			ktrace_hit_run(site, task, regs, task->call_slots, entered, true);
	}
	task->call.newest = 0;
}

static __always_inline bool tally(const struct ktrace_site *site, const struct ktrace_task *task,
				  struct pt_regs *regs, u64 entered, struct ktrace_map *map,
				  unsigned int mode)
{
	u64 key[2] = { site->id, regs && IS_ERR_VALUE(regs_return_value(regs)) };
	u64 ticks = entered ? max(ktrace_clock_ticks(), entered) - entered : 0;

	if (mode & KTRACE_ON_CPU && task->absence.call == entered)
		ticks -= min(ticks, task->absence.total);
	return ktrace_aggregate_update(map, ktrace_aggregate_tables(map)[raw_smp_processor_id()], key,
				       ktrace_clock_nanoseconds(ticks));
}

bool ktrace_host_tally(const struct ktrace_hit *hit, struct ktrace_map *map, unsigned int mode)
{
	return tally(hit->site, hit->task, hit->regs, hit->entered, map, mode);
}

/* The map of a program that does nothing but tally, which then needs no machine; or NULL. */
static struct ktrace_map *tallied_map(const struct ktrace_site *site)
{
	const struct ktrace_insn *insns = site->program->insns;

	if (insns[0].op != KTRACE_OP_TALLY || insns[1].op != KTRACE_OP_END)
		return NULL;
	return site->probe->session->maps[insns[0].imm];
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
 * All that follow turn preemption back on, so that a handler can end in a jump
 * to one of them, and needs no stack frame.
 *
 * These two handle any call.
 */
static noinline void enter_in_full(struct ktrace_task *task, struct pt_regs *regs, long number)
{
	ktrace_context_set(KTRACE_TASK_CONTEXT);
	enter(task, regs, number, ktrace_target_sessions(task), false);
	ktrace_context_set(0);
	preempt_enable_notrace();
}

static __always_inline void end_call(struct ktrace_task *task)
{
	task->call.sessions = 0;
	if (unlikely(task->behind))
		ktrace_wait_queue(task);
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
	end_call(task);
}

/* These three handle a native call that has one site at that end, and at most one at the other. */
static noinline void enter_at(struct ktrace_task *task, struct pt_regs *regs,
			      const struct ktrace_site *site)
{
	ktrace_context_set(KTRACE_TASK_CONTEXT);
	fire_entry(site, task, regs);
	task->call.ticks = ktrace_arch_ticks();
	ktrace_context_set(0);
	preempt_enable_notrace();
}

static noinline void leave_at(struct ktrace_task *task, struct pt_regs *regs,
			      const struct ktrace_site *site)
{
	ktrace_context_set(KTRACE_TASK_CONTEXT);
	if (site->at_return != KTRACE_ACTION_GATHER || !ktrace_pieces_record_exit(site, task, regs))
		ktrace_hit_run(site, task, regs, task->call_slots, task->call.ticks, true);
	task->call.newest = 0;
	end_call(task);
}

/* If the map is full, the program runs after all, and counts the fault. */
static noinline void leave_tallying(struct ktrace_task *task, struct pt_regs *regs,
				    const struct ktrace_site *site)
{
	if (unlikely(!tally(site, task, regs, task->call.ticks, site->private,
			    site->program->insns->mode)))
		return leave_at(task, regs, site);
	this_cpu_inc(site->tally->hits);
	task->call.newest = 0;
	task->call.sessions = 0;
	preempt_enable_notrace();
}

static __always_inline void enter_task(struct ktrace_task *task, struct pt_regs *regs, long number)
{
	unsigned long sessions = READ_ONCE(task->sessions) & ktrace_running;
	unsigned int place = ktrace_syscall_place(KTRACE_SYSCALL_NATIVE, number);
	struct ktrace_site *entry, *exit;

	if (unlikely(sessions & ktrace_cgroup_sessions || !ktrace_clock_is_inline() ||
		     ktrace_arch_syscall_abi() != KTRACE_SYSCALL_NATIVE))
		return enter_in_full(task, regs, number);
	entry = ktrace_site_first(&entries[place]);
	exit = ktrace_site_first(&exits[place]);
	if (unlikely((exit && exit->chain.next) || (entry && entry->chain.next)))
		return enter_in_full(task, regs, number);

	task->call.sessions = sessions;
	if (exit && exit->session_bit & sessions) {
		ktrace_syscall_save(task, regs, KTRACE_SYSCALL_NATIVE, number);
		task->call_sites = &exits[place];
		task->call.newest = ktrace_hit_await(exit, 0);
		if (entry && entry->session_bit & sessions)
			return enter_at(task, regs, entry);
		task->call.ticks = ktrace_arch_ticks();
	} else if (entry && entry->session_bit & sessions) {
		ktrace_syscall_save(task, regs, KTRACE_SYSCALL_NATIVE, number);
		return enter_at(task, regs, entry);
	}
	preempt_enable_notrace();
}

static __always_inline void leave_task(struct ktrace_task *task, struct pt_regs *regs)
{
	struct ktrace_site *site;

	if (unlikely((READ_ONCE(task->sessions) & ktrace_running) != task->call.sessions ||
		     task->behind))
		return leave_in_full(task, regs);
	if (task->call.newest) {
		/* The site with that serial is the one that saw the entry. */
		site = ktrace_site_first(task->call_sites);
		if (unlikely(!site || site->serial != task->call.newest || site->chain.next))
			return leave_in_full(task, regs);
		if (!ktrace_hit_inline(site, task, regs, task->call.ticks, KTRACE_PROBE_SYSCALL))
			return site->private ? leave_tallying(task, regs, site) :
					       leave_at(task, regs, site);
		task->call.newest = 0;
	}
	task->call.sessions = 0;
	preempt_enable_notrace();
}

static void on_enter(void *data, struct pt_regs *regs, long number)
{
	struct ktrace_task *task;

	preempt_disable_notrace();
	task = ktrace_task_find(current);
	if (task)
		return enter_task(task, regs, number);
	preempt_enable_notrace();
}
NOKPROBE_SYMBOL(on_enter);

static void on_leave(void *data, struct pt_regs *regs, long value)
{
	struct ktrace_task *task;

	preempt_disable_notrace();
	task = ktrace_task_find(current);
	if (task)
		return leave_task(task, regs);
	preempt_enable_notrace();
}
NOKPROBE_SYMBOL(on_leave);

/* exit and exit_group end here. */
static void on_task_exit(KTRACE_EXIT_PARAMS(dying))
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
		struct hlist_head *chains = site->kind == KTRACE_PROBE_SYSCALL ? exits : entries;

		site->hook = site->address;
		site->private = tallied_map(site);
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
