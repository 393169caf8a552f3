// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "kmod/providers/uprobe.h"
#include "kmod/wait.h"

/* Making and releasing a breakpoint write it. Moving one only reads it. */
static DECLARE_RWSEM(lock);
static LIST_HEAD(watches);
static bool is_allowed;

static struct ktrace_user_jump *innermost(struct ktrace_user_watch *watch)
{
	return watch->count ? &watch->jumps[watch->count - 1] : NULL;
}

/* longjmp() or an exception has ended these. Their calls count as unfinished. */
static void forget_deeper(struct ktrace_user_watch *watch, unsigned long stack)
{
	while (watch->count && innermost(watch)->stack < stack)
		watch->count--;
}

void ktrace_user_watch_create(struct ktrace_task *task)
{
	if (KTRACE_HAS_TASK_WORK)
		task->user_watch = kzalloc(sizeof(*task->user_watch), KTRACE_GFP);
}

bool ktrace_user_watch_add(struct ktrace_task *task, const struct ktrace_user_jump *jump)
{
	struct ktrace_user_watch *watch = task->user_watch;

	if (!watch)
		return false;
	forget_deeper(watch, jump->stack);
	/* Functions that jump to each other return as one, and a hook can have several sites. */
	for (unsigned int i = watch->count; i-- && watch->jumps[i].stack == jump->stack;) {
		if (watch->jumps[i].caller != jump->caller)
			watch->count = i;
		else if (watch->jumps[i].hook == jump->hook)
			goto queue;
	}
	if (watch->count == KTRACE_USER_JUMPS)
		return false;
	watch->jumps[watch->count++] = *jump;
queue:
	ktrace_wait_queue(task);
	return true;
}

/* It interrupts the task's own user code. */
static void on_breakpoint(struct perf_event *breakpoint, struct perf_sample_data *data,
			  struct pt_regs *regs)
{
	unsigned long stack = user_stack_pointer(regs) - KTRACE_ARCH_CALL_BYTES;
	struct ktrace_task *task = breakpoint->overflow_handler_context;
	struct ktrace_user_watch *watch = task->user_watch;
	struct ktrace_user_jump *jump;

	forget_deeper(watch, stack);
	while ((jump = innermost(watch)) && jump->caller == instruction_pointer(regs)) {
		/* If not, a deeper call was made from the same place. */
		if (jump->stack == stack)
			ktrace_user_on_arrival(jump, regs);
		else if (KTRACE_ARCH_PASSES_BREAKPOINT)
			break;
		watch->count--;
	}
	ktrace_wait_queue(task);
}

static struct perf_event_attr aimed_at(const struct ktrace_user_jump *jump)
{
	struct perf_event_attr attr;

	hw_breakpoint_init(&attr);
	attr.bp_type = HW_BREAKPOINT_X;
	attr.bp_len = KTRACE_ARCH_BREAKPOINT_BYTES;
	attr.bp_addr = jump ? jump->caller : 0;
	attr.disabled = !jump;
	attr.exclude_kernel = 1;
	return attr;
}

static void release(struct ktrace_user_watch *watch)
{
	lockdep_assert_held_write(&lock);
	if (!watch->breakpoint)
		return;
	unregister_hw_breakpoint(watch->breakpoint);
	watch->breakpoint = NULL;
	list_del(&watch->link);
}

static bool move(struct ktrace_user_watch *watch, struct perf_event_attr *attr)
{
	struct perf_event *breakpoint = watch->breakpoint;

	if (!breakpoint)
		return attr->disabled;
	/* perf ends it for good when the task runs a privileged program. */
	if (READ_ONCE(breakpoint->state) < PERF_EVENT_STATE_OFF)
		return false;
	if (breakpoint->attr.bp_addr == attr->bp_addr && breakpoint->attr.disabled == attr->disabled)
		return true;
	return !modify_user_hw_breakpoint(breakpoint, attr);
}

static bool replace(struct ktrace_task *task, struct perf_event_attr *attr)
{
	struct ktrace_user_watch *watch = task->user_watch;
	struct perf_event *breakpoint;

	release(watch);
	if (attr->disabled || !is_allowed)
		return attr->disabled;
	breakpoint = register_user_hw_breakpoint(attr, on_breakpoint, task, current);
	if (IS_ERR_OR_NULL(breakpoint))
		return false;
	watch->breakpoint = breakpoint;
	list_add(&watch->link, &watches);
	return true;
}

static bool aim(struct ktrace_task *task)
{
	bool is_exiting = current->flags & PF_EXITING, is_aimed;
	struct perf_event_attr attr = aimed_at(is_exiting ? NULL : innermost(task->user_watch));

	down_read(&lock);
	is_aimed = !is_exiting && move(task->user_watch, &attr);
	up_read(&lock);
	if (is_aimed)
		return true;
	down_write(&lock);
	is_aimed = replace(task, &attr);
	up_write(&lock);
	return is_aimed;
}

void ktrace_user_watch_aim(struct ktrace_task *task)
{
	struct ktrace_user_watch *watch = task->user_watch;

	/* A debugger may have all the breakpoints. */
	for (; !aim(task); watch->count--)
		ktrace_user_on_arrival(innermost(watch), NULL);
}

void ktrace_user_watches_allow(bool has_probes)
{
	struct ktrace_user_watch *watch, *next;

	down_write(&lock);
	is_allowed = has_probes;
	if (!is_allowed)
		list_for_each_entry_safe(watch, next, &watches, link)
			release(watch);
	up_write(&lock);
}
