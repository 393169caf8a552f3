/* SPDX-License-Identifier: GPL-2.0-only */
/* Chooses the tasks that a session sees. */
#ifndef KTRACE_TARGET_H
#define KTRACE_TARGET_H

#include <linux/cgroup.h>

#include "kmod/session.h"
#include "kmod/tasks.h"

/* Tasks move between cgroups, so these sessions mark every task and ask at each hit. */
extern unsigned long ktrace_cgroup_sessions;

/* Not task_dfl_cgroup(): its lockdep check calls functions that can be probed. */
static inline struct cgroup *ktrace_current_cgroup(void)
{
	return rcu_dereference_raw_check(current->cgroups)->dfl_cgrp;
}

unsigned long ktrace_target_check_cgroups(unsigned long sessions);

/* The running sessions that want the current task's events. */
static __always_inline unsigned long ktrace_target_sessions(const struct ktrace_task *task)
{
	unsigned long sessions = READ_ONCE(task->sessions) & READ_ONCE(ktrace_running);

	if (unlikely(sessions & ktrace_cgroup_sessions))
		return ktrace_target_check_cgroups(sessions);
	return sessions;
}

int ktrace_target_add(struct ktrace_session *session, struct ktrace_target *target);
u64 ktrace_target_census(const struct ktrace_session *session);
void ktrace_target_clear(struct ktrace_session *session);

#endif
