/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Making a task wait for the reader, so that none of its syscalls is lost.
 *
 * A handler cannot sleep. When a record finds its ring crowded, or refers to
 * user memory that it could not copy, the handler leaves it in the task's spill
 * and marks the task as behind. At the end of the syscall, task work copies that
 * memory, moves the record to the backlog and sleeps until the reader has caught
 * up. While a task is behind, its later records take the same way, in order.
 *
 * The sleep comes after the syscall has its result, so the task never sees
 * EINTR. Any signal ends it, so the task can be stopped, frozen and killed.
 */
#ifndef KTRACE_WAIT_H
#define KTRACE_WAIT_H

#include "kmod/session.h"
#include "kmod/tasks.h"

struct ktrace_draft;
struct ktrace_site;
struct ktrace_spill;

extern unsigned long ktrace_waiting_sessions;

static inline bool ktrace_session_waits(const struct ktrace_session *session)
{
	return test_bit(session->slot, &ktrace_waiting_sessions);
}

static inline unsigned long ktrace_task_may_wait(const struct ktrace_task *task)
{
	return ktrace_user_sessions(task, READ_ONCE(task->sessions)) &
	       (READ_ONCE(ktrace_waiting_sessions) | READ_ONCE(task->behind));
}

/* For handlers. */
struct ktrace_spill *ktrace_spill_find(struct ktrace_session *session);
bool ktrace_spill_add(struct ktrace_spill *spill, const struct ktrace_site *site,
		      struct ktrace_task *task, const struct ktrace_draft *draft, u16 flags);
void ktrace_wait_queue(struct ktrace_task *task);

/* blocked.c */
void ktrace_blocked_look(struct ktrace_session *session);
void ktrace_blocked_work(struct work_struct *work);

int ktrace_spill_provide(struct ktrace_session *session, struct task_struct *task);
void ktrace_wait_finish(struct ktrace_session *session);
void ktrace_spills_free(struct ktrace_session *session);

#endif
