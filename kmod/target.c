// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "kmod/providers/uprobe.h"
#include "kmod/target.h"
#include "kmod/wait.h"

#define BATCH 1024

unsigned long ktrace_cgroup_sessions __read_mostly;

struct selection {
	struct ktrace_session *session;
	struct task_struct *root; /* NULL for all tasks */
	enum ktrace_target_kind kind;
	bool not_self;
	bool confines; /* it chooses only where user probes go */
};

unsigned long ktrace_target_check_cgroups(unsigned long sessions)
{
	struct cgroup *cgroup = ktrace_current_cgroup();

	for (unsigned long left = sessions & ktrace_cgroup_sessions; left; left &= left - 1) {
		unsigned int slot = __ffs(left);

		if (!cgroup_is_descendant(cgroup, ktrace_session_in(slot)->cgroup))
			sessions &= ~BIT(slot);
	}
	return sessions;
}

static bool is_in_tree(struct task_struct *task, struct task_struct *root)
{
	for (; task->pid; task = rcu_dereference(task->real_parent)) {
		if (same_thread_group(task, root))
			return true;
		/* The parent of a task that has been reaped may be long gone. */
		if (!pid_alive(task))
			break;
	}
	return false;
}

static bool is_left_out(const struct selection *selection, struct task_struct *task)
{
	return selection->not_self && same_thread_group(task, current);
}

static bool is_selected(const struct selection *selection, struct task_struct *task)
{
	if (selection->kind == KTRACE_TARGET_THREAD)
		return task == selection->root;
	if (selection->kind == KTRACE_TARGET_PROCESS)
		return same_thread_group(task, selection->root);
	return !selection->root || is_in_tree(task, selection->root);
}

static bool is_marked(const struct ktrace_session *session, struct task_struct *task, bool confines)
{
	struct ktrace_task *entry = ktrace_task_find(task);

	return entry && (confines ? READ_ONCE(entry->confining) : READ_ONCE(entry->sessions)) &
				BIT(session->slot);
}

static bool is_wanted(const struct selection *selection, struct task_struct *task)
{
	if (is_marked(selection->session, task, selection->confines))
		return false;
	/* Without an entry that lacks the mark, it would be traced as a stranger. */
	if (is_left_out(selection, task))
		return !ktrace_task_find(task) && !selection->root;
	return is_selected(selection, task);
}

static unsigned int gather(const struct selection *selection, struct task_struct **tasks)
{
	struct task_struct *process, *task;
	unsigned int count = 0;

	rcu_read_lock();
	for_each_process_thread(process, task) {
		if (is_wanted(selection, task))
			tasks[count++] = get_task_struct(task);
		if (count == BATCH)
			goto full;
	}
full:
	rcu_read_unlock();
	return count;
}

static int mark(const struct selection *selection, struct task_struct *task)
{
	struct ktrace_session *session = selection->session;
	unsigned long bit = BIT(session->slot), confining = selection->confines ? bit : 0;
	int error = 0;

	if (is_left_out(selection, task))
		return ktrace_task_mark(task, 0, 0);
	if (selection->root && ktrace_session_waits(session))
		error = ktrace_spill_provide(session, task);
	return error ?: ktrace_task_mark(task, bit & ~confining, confining);
}

/*
 * A child is on the task list before the fork handler runs. So it either gets
 * the mark from its parent or shows in a later pass, and a pass that finds
 * nothing is the last.
 */
static int mark_all(const struct selection *selection)
{
	struct task_struct **tasks = kmalloc_array(BATCH, sizeof(*tasks), KTRACE_GFP);
	unsigned int count;
	int error = 0;

	if (!tasks)
		return -ENOMEM;
	while (!error && (count = gather(selection, tasks))) {
		for (unsigned int i = 0; i < count; i++) {
			error = error ?: mark(selection, tasks[i]);
			put_task_struct(tasks[i]);
		}
		if (fatal_signal_pending(current))
			error = -EINTR;
		cond_resched();
	}
	kfree(tasks);
	return error;
}

static int add_tree(struct selection *selection, pid_t pid)
{
	struct ktrace_session *session = selection->session;
	int error;

	rcu_read_lock();
	selection->root = get_pid_task(find_vpid(pid), PIDTYPE_PID);
	if (selection->root && is_selected(selection, current))
		session->may_wait = false;
	rcu_read_unlock();
	if (!selection->root)
		return ktrace_refuse(session, -ESRCH, "there is no process %d", pid);

	if (selection->confines)
		set_bit(session->slot, &ktrace_confined_sessions);
	else
		session->target = selection->kind;
	if (selection->kind == KTRACE_TARGET_THREAD)
		ktrace_tasks_mark_barren(session->slot);
	assign_bit(session->slot, &ktrace_waiting_sessions, session->may_wait);
	error = mark_all(selection);
	put_task_struct(selection->root);
	return error;
}

static int add_wide(struct selection *selection, const struct ktrace_target *target)
{
	struct ktrace_session *session = selection->session;

	if (target->kind == KTRACE_TARGET_CGROUP) {
		struct cgroup *cgroup = cgroup_get_from_fd(target->id);

		if (IS_ERR(cgroup))
			return ktrace_refuse(session, -EBADF, "not a directory of cgroup v2");
		session->cgroup = cgroup;
		set_bit(session->slot, &ktrace_cgroup_sessions);
	} else if (target->id) {
		return ktrace_refuse(session, -EINVAL, "the whole system takes no id");
	}
	session->target = target->kind;
	ktrace_tasks_mark_new(session->slot);
	return mark_all(selection);
}

int ktrace_target_add(struct ktrace_session *session, struct ktrace_target *target)
{
	struct selection selection = {
		.session = session,
		.kind = target->kind,
		.not_self = target->flags & KTRACE_TARGET_NOT_SELF,
		.confines = target->flags & KTRACE_TARGET_USER_PROBES,
	};
	bool is_tree = target->kind != KTRACE_TARGET_CGROUP && target->kind != KTRACE_TARGET_SYSTEM;
	bool is_first = !session->target;
	int error;

	if (target->kind < KTRACE_TARGET_TREE || target->kind > KTRACE_TARGET_THREAD)
		return ktrace_refuse(session, -EINVAL, "unknown kind of target %u", target->kind);
	if (target->flags &
	    ~(KTRACE_TARGET_NOT_SELF | KTRACE_TARGET_WILL_EXEC | KTRACE_TARGET_USER_PROBES))
		return ktrace_refuse(session, -EINVAL, "unknown target flags %#x", target->flags);
	if (!is_first && !(is_tree && session->target == target->kind))
		return ktrace_refuse(session, -EBUSY, "only process trees can share a session");
	if (selection.confines ? !is_first || target->kind != KTRACE_TARGET_TREE :
				 is_tree && test_bit(session->slot, &ktrace_confined_sessions))
		return ktrace_refuse(session, -EBUSY,
				     "trees for user probes come before a wider target");

	error = is_tree ? add_tree(&selection, target->id) : add_wide(&selection, target);
	if (!error && !selection.confines && !(target->flags & KTRACE_TARGET_WILL_EXEC))
		error = ktrace_user_retarget(session);
	/* A session must not start on half a target. */
	if (error && is_first)
		ktrace_target_clear(session);
	target->waits = ktrace_session_waits(session);
	return error;
}

/* A task has an exit state only after its last task work, and a child is listed after its parent. */
u64 ktrace_target_census(const struct ktrace_session *session)
{
	struct task_struct *process, *task;
	u64 count = 0;

	rcu_read_lock();
	for_each_process_thread(process, task)
		count += !READ_ONCE(task->exit_state) && is_marked(session, task, false);
	rcu_read_unlock();
	return count;
}

/* Only while the session does not run. */
void ktrace_target_clear(struct ktrace_session *session)
{
	if (!session->target && !test_bit(session->slot, &ktrace_confined_sessions))
		return;
	ktrace_tasks_unmark(session->slot);
	clear_bit(session->slot, &ktrace_confined_sessions);
	clear_bit(session->slot, &ktrace_waiting_sessions);
	clear_bit(session->slot, &ktrace_cgroup_sessions);
	if (session->cgroup)
		cgroup_put(session->cgroup);
	session->cgroup = NULL;
	session->target = 0;
}
