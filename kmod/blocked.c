// SPDX-License-Identifier: GPL-2.0-only
/*
 * A task empties its spill when its syscall ends, which for a blocked one may be
 * never. So that the reader learns of such a call, a worker finishes the record
 * of its entry, from the task's memory.
 *
 * A page fault can take as long as that task likes. So the worker reads with no
 * lock held, and nothing waits for it: it has its own hold on the session and on
 * the module. If the call has ended meanwhile, it throws its work away.
 */
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "kmod/probe.h"
#include "kmod/spill.h"
#include "kmod/wait.h"

/* Returns the entry that the spill at @index starts with, and has then locked *@spill. */
static struct ktrace_spilled *lock_entry(struct ktrace_session *session, unsigned long index,
					 struct ktrace_spill **spill)
{
	struct ktrace_spilled *record;

	mutex_lock(&session->spills_lock);
	*spill = xa_load(&session->spills, index);
	if (*spill && !READ_ONCE(session->backlog.released) && mutex_trylock(&(*spill)->lock)) {
		record = ktrace_spill_first(*spill);
		if (record && record->probe->kind == KTRACE_PROBE_SYSCALL_ENTRY &&
		    !READ_ONCE((*spill)->ripe))
			return record;
		mutex_unlock(&(*spill)->lock);
	}
	mutex_unlock(&session->spills_lock);
	return NULL;
}

static void unlock_entry(struct ktrace_session *session, struct ktrace_spill *spill)
{
	mutex_unlock(&spill->lock);
	mutex_unlock(&session->spills_lock);
}

/* Returns whether the record is now in the backlog. */
static bool commit(struct ktrace_session *session, unsigned long index,
		   const struct ktrace_spilled *copy, struct ktrace_held *held)
{
	struct ktrace_spill *spill;
	struct ktrace_spilled *record = lock_entry(session, index, &spill);
	bool is_same = record && record->ticks == copy->ticks && record->site == copy->site;

	if (is_same) {
		spill->ticket = ktrace_backlog_add(&session->backlog, held, &record->probe->held);
		spill->taken += ktrace_spilled_size(record);
	} else {
		ktrace_backlog_discard(&session->backlog, held);
	}
	if (record)
		unlock_entry(session, spill);
	return is_same;
}

static bool take_entry(struct ktrace_session *session, unsigned long index)
{
	struct ktrace_spilled *record, *copy;
	struct ktrace_held *held = NULL;
	struct ktrace_spill *spill;
	struct mm_struct *mm;
	bool is_taken;

	record = lock_entry(session, index, &spill);
	if (!record)
		return false;
	copy = kvmalloc(ktrace_spilled_size(record), KTRACE_GFP);
	if (copy)
		memcpy(copy, record, ktrace_spilled_size(record));
	mm = get_task_mm(spill->task);
	unlock_entry(session, spill);

	if (copy && mm && mm == copy->mm) {
		kthread_use_mm(mm);
		held = ktrace_spilled_finish(session, copy, true, false);
		kthread_unuse_mm(mm);
	}
	if (mm)
		mmput(mm);
	is_taken = held && commit(session, index, copy, held);
	kvfree(copy);
	return is_taken;
}

void ktrace_blocked_work(struct work_struct *work)
{
	struct ktrace_session *session = container_of(work, struct ktrace_session, blocked_work);
	struct mem_cgroup *memcg = set_active_memcg(session->memcg);
	struct ktrace_spill *unlocked;
	unsigned long index;

	/* Pairs with the release in ktrace_spill_add(). */
	xchg(&session->has_spilled_entry, false);
	xa_for_each(&session->spills, index, unlocked) {
		/* A reader that is behind has no use for more yet. */
		if (ktrace_session_is_behind(session)) {
			WRITE_ONCE(session->has_spilled_entry, true);
			break;
		}
		while (take_entry(session, index))
			ktrace_rings_age(&session->rings);
		cond_resched();
	}
	set_active_memcg(memcg);
	ktrace_session_put(session);
	/* Module exit waits for a Tasks-RCU grace period, which covers the return from here. */
	module_put(THIS_MODULE);
}

/* The caller's session is open, so neither hold can be the last. */
void ktrace_blocked_look(struct ktrace_session *session)
{
	if (!READ_ONCE(session->has_spilled_entry))
		return;
	__module_get(THIS_MODULE);
	kref_get(&session->ref);
	if (queue_work(system_dfl_wq, &session->blocked_work))
		return;
	ktrace_session_put(session);
	module_put(THIS_MODULE);
}
