// SPDX-License-Identifier: GPL-2.0-only
/*
 * A syscall's entry, through ftrace on its own function, so that all other
 * syscalls cost nothing. A site that cannot be had so goes to the tracepoints.
 *
 * One function can serve several numbers and both ABIs, so a site is found by
 * the call's number, as it is there.
 */
#include "kmod/probe.h"
#include "kmod/providers/filter.h"
#include "kmod/providers/frames.h"
#include "kmod/providers/syscall.h"
#include "kmod/wait.h"

/* It bounds the search for a hook's other users. */
#define MOST_SITES 1024

static struct hlist_head entries[KTRACE_SYSCALL_PLACES];
static struct ktrace_frames frames;

/* These are under ktrace_sites_lock. */
static struct ktrace_site *armed[MOST_SITES];
static unsigned int armed_count;
static unsigned long changed[MOST_SITES * KTRACE_MAX_SYSCALL_FUNCTIONS];

/* The list ends with a zero. */
static __always_inline unsigned long *hooks_of(const struct ktrace_site *site)
{
	return site->private;
}

static __always_inline bool has_hook(const struct ktrace_site *site, unsigned long ip)
{
	for (const unsigned long *hook = hooks_of(site); *hook; hook++)
		if (*hook == ip)
			return true;
	return false;
}

static __always_inline void leave(const void *frame, struct pt_regs *regs)
{
	unsigned int outer = ktrace_context_swap(ktrace_context_now());
	struct ktrace_task *task = ktrace_task_find(current);

	if (task && task->behind)
		ktrace_wait_queue(task);
	ktrace_context_set(outer);
}

KTRACE_RETURN_HANDLER(leave)
NOKPROBE_SYMBOL(on_leave);

/* Work that was queued now would hold the module for as long as the call blocks. */
static noinline void wait_at_return(struct ktrace_task *task, struct pt_regs *function_regs)
{
	if (!ktrace_frames_push(&frames, function_regs))
		ktrace_wait_queue(task);
}

static __always_inline void enter(struct ktrace_task *task, unsigned long ip,
				  struct pt_regs *function_regs, struct pt_regs *regs)
{
	enum ktrace_syscall_abi abi = ktrace_arch_syscall_abi();
	unsigned long sessions = ktrace_target_sessions(task);
	int number = syscall_get_nr(current, regs);
	struct ktrace_site *site;
	bool waits = false;

	ktrace_for_each_site(site, &entries[ktrace_syscall_place(abi, number)], sessions) {
		if (!has_hook(site, ip))
			continue;
		ktrace_syscall_save(task, regs, abi, number);
		ktrace_hit_fire(site, task, regs, 0, KTRACE_PROBE_SYSCALL_ENTRY);
		if (unlikely(task->behind))
			waits |= site->holds_frames;
	}
	if (unlikely(waits))
		wait_at_return(task, function_regs);
}

static void on_entry(unsigned long ip, unsigned long caller, struct ftrace_ops *ops,
		     struct ftrace_regs *fregs)
{
	struct pt_regs *function_regs = ktrace_arch_ftrace_regs(fregs), *regs = current_pt_regs();
	struct ktrace_task *task;

	/* User space named the function, so it may be no syscall's. */
	if (unlikely(ktrace_arch_arg_register(function_regs, 0) != (unsigned long)regs ||
		     !in_task() || !current->pid))
		return;
	preempt_disable_notrace();
	task = ktrace_task_find(current);
	if (task && likely(!raw_cpu_read(ktrace_context_mark))) {
		ktrace_context_set(KTRACE_TASK_CONTEXT);
		enter(task, ip, function_regs, regs);
		ktrace_context_set(0);
	}
	preempt_enable_notrace();
}
NOKPROBE_SYMBOL(on_entry);

static struct ktrace_filter filter = KTRACE_FILTER(on_entry);
static struct ktrace_frames frames = { .handler = on_leave };

static bool is_hooked(unsigned long ip)
{
	for (unsigned int i = 0; i < armed_count; i++)
		if (has_hook(armed[i], ip))
			return true;
	return false;
}

/* Adds to the @count addresses in @changed those that only @site hooks, and returns the sum. */
static unsigned int list_own_hooks(const struct ktrace_site *site, unsigned int count)
{
	for (const unsigned long *hook = hooks_of(site); *hook; hook++)
		if (!is_hooked(*hook))
			changed[count++] = ktrace_filter_ip(*hook);
	return count;
}

/* Turns the site's functions into their hooks. Returns false unless each has its own. */
static bool find_hooks(const struct ktrace_site *site)
{
	unsigned long *hooks = hooks_of(site), ips[KTRACE_MAX_SYSCALL_FUNCTIONS];
	unsigned int count;

	for (count = 0; hooks[count]; count++) {
		unsigned long hook = ktrace_arch_ftrace_call(hooks[count]);

		hooks[count] = 0;
		if (!hook || has_hook(site, hook))
			return false;
		hooks[count] = hook;
		ips[count] = ktrace_filter_ip(hook);
	}
	if (ktrace_filter_vet(ips, count))
		return false;
	while (count--)
		if (!ips[count])
			return false;
	return true;
}

/* Returns how many hooks have lost their last site, with their addresses in @changed. */
static unsigned int unpublish(struct list_head *batch)
{
	unsigned int count = 0, waiting = 0;
	struct ktrace_site *site;

	list_for_each_entry(site, batch, batch) {
		unsigned int at = 0;

		ktrace_site_unpublish(site);
		while (armed[at] != site)
			at++;
		armed[at] = armed[--armed_count];
		count = list_own_hooks(site, count);
		waiting += site->holds_frames;
	}
	ktrace_frames_put(&frames, waiting);
	return count;
}

static void arm(struct list_head *batch)
{
	struct ktrace_site *site, *next;
	unsigned int count = 0;
	LIST_HEAD(rest);

	list_for_each_entry_safe(site, next, batch, batch) {
		site->hook = site->address;
		site->holds_frames = site->at_entry != KTRACE_ACTION_COUNT &&
				     site->probe->session->may_wait;
		if (armed_count == MOST_SITES || !find_hooks(site) ||
		    (site->holds_frames && ktrace_frames_get(&frames))) {
			list_move_tail(&site->batch, &rest);
		} else if (ktrace_site_publish(site, &entries[site->hook])) {
			count = list_own_hooks(site, count);
			armed[armed_count++] = site;
		} else {
			ktrace_frames_put(&frames, site->holds_frames);
		}
	}
	if (ktrace_filter_add(&filter, changed, count)) {
		unpublish(batch);
		ktrace_sites_wait(false);
		list_splice_init(batch, &rest);
	}
	list_for_each_entry(site, &rest, batch)
		site->provider = &ktrace_syscall_provider;
	ktrace_sites_arm(&rest);
}

static void disarm(struct list_head *batch)
{
	ktrace_filter_remove(&filter, changed, unpublish(batch));
}

const struct ktrace_provider ktrace_syscall_function_provider = {
	.arm = arm,
	.disarm = disarm,
	.saved = KTRACE_SAVED_USER,
};
