// SPDX-License-Identifier: GPL-2.0-only
/*
 * Puts a task's wait off until it has stepped the probed instruction.
 *
 * The kernel steps a copy, in one of a few slots that a process has, and task work
 * runs before that. If the threads that have the slots slept, the others would
 * wait for one: unkillably, and where they hold up the removal of any uprobe.
 */
#include <linux/kdebug.h>

#include "kmod/providers/uprobe.h"
#include "kmod/wait.h"

static DEFINE_MUTEX(lock);
static bool is_allowed, is_registered;

/* The work runs after the kernel has freed the slot. */
static int on_trap(struct notifier_block *block, unsigned long trap, void *data)
{
	struct ktrace_task *task;

	if (trap != KTRACE_STEP_TRAP || !user_mode(((struct die_args *)data)->regs) ||
	    !ktrace_uprobe_is_stepping())
		return NOTIFY_DONE;
	task = ktrace_task_find(current);
	if (task && task->behind)
		ktrace_wait_queue(task);
	return NOTIFY_DONE;
}

/* It comes just before that of uprobes, which ends the chain. */
static struct notifier_block notifier = { .notifier_call = on_trap, .priority = INT_MAX };

/* Each trap pays for the notifier, so it is there only once a task has had to wait. */
bool ktrace_user_puts_off_wait(void)
{
	bool is_put_off;

	if (!KTRACE_STEP_TRAP || !ktrace_uprobe_is_stepping() || current->flags & PF_EXITING)
		return false;
	mutex_lock(&lock);
	if (is_allowed && !is_registered)
		is_registered = !register_die_notifier(&notifier);
	is_put_off = is_registered;
	mutex_unlock(&lock);
	return is_put_off;
}

void ktrace_user_steps_watch(bool has_probes)
{
	mutex_lock(&lock);
	is_allowed = has_probes;
	if (!is_allowed && is_registered)
		unregister_die_notifier(&notifier);
	is_registered &= is_allowed;
	mutex_unlock(&lock);
}
