// SPDX-License-Identifier: GPL-2.0-only
#include <linux/freezer.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "kmod/compat/kernel.h"
#include "kmod/engine/capture.h"
#include "kmod/probe.h"
#include "kmod/providers/uprobe.h"
#include "kmod/spill.h"
#include "kmod/wait.h"

/* How long a stopping session gives its tasks to copy their own memory. */
#define FINISH_JIFFIES HZ

unsigned long ktrace_waiting_sessions __read_mostly;

/* Dense, and still unique. A task can be smaller than its type: the FPU's state is cut to fit. */
static unsigned long index_of(const struct task_struct *task)
{
	return (unsigned long)task / offsetof(struct task_struct, thread);
}

struct ktrace_spill *ktrace_spill_find(struct ktrace_session *session)
{
	return xa_load(&session->spills, index_of(current));
}

static void free_spill(struct ktrace_spill *spill)
{
	mutex_destroy(&spill->lock);
	kvfree(spill);
}

int ktrace_spill_provide(struct ktrace_session *session, struct task_struct *task)
{
	/* A syscall has an entry and an exit. */
	u32 room = 2 * (sizeof(struct ktrace_spilled) + session->record_bytes);
	struct ktrace_spill *spill;
	int error;

	if (xa_load(&session->spills, index_of(task)))
		return 0;
	spill = kvmalloc(sizeof(*spill) + room, KTRACE_GFP);
	if (!spill)
		return -ENOMEM;
	*spill = (struct ktrace_spill){ .room = room };
	mutex_init(&spill->lock);
	error = xa_insert(&session->spills, index_of(task), spill, GFP_KERNEL);
	if (error)
		free_spill(spill);
	return error == -EBUSY ? 0 : error;
}

bool ktrace_spill_add(struct ktrace_spill *spill, const struct ktrace_site *site,
		      struct ktrace_task *task, const struct ktrace_draft *draft, u16 flags)
{
	struct ktrace_spilled *record = (void *)spill->records + spill->used;
	struct ktrace_session *session = site->probe->session;
	size_t size = struct_size(record, words, draft->used);

	if (size > spill->room - spill->used)
		return false;
	*record = (struct ktrace_spilled){
		.probe = site->probe,
		.ticks = ktrace_clock_ticks(),
		.mm = current->mm,
		.exec_id = current->self_exec_id,
		.site = site->id,
		.word_count = draft->used,
		.flags = flags,
		.first_reference = draft->first_reference,
	};
	ktrace_task_describe(task, session->pid_namespace, &record->name);
	memcpy(record->words, draft->words, draft->used * sizeof(u64));

	spill->task = current;
	spill->crowded = raw_cpu_ptr(site->ring);
	spill->ripe |= site->kind == KTRACE_PROBE_SYSCALL || ktrace_kind_is_user(site->kind);
	/* Pairs with the acquire in ktrace_spill_first(). */
	smp_store_release(&spill->used, spill->used + size);
	if (site->kind == KTRACE_PROBE_SYSCALL_ENTRY) {
		/* Pairs with the exchange in ktrace_blocked_work(). */
		smp_store_release(&session->has_spilled_entry, true);
	}
	set_bit(session->slot, &task->behind);
	this_cpu_inc(site->tally->spilled);
	return true;
}

struct ktrace_held *ktrace_spilled_finish(struct ktrace_session *session,
					  struct ktrace_spilled *record, bool can_read, bool patient)
{
	struct ktrace_draft draft = {
		.words = record->words,
		.used = record->word_count,
		.first_reference = record->first_reference,
	};
	size_t room = ktrace_draft_measure(&draft, can_read);
	struct ktrace_held *held = ktrace_backlog_admit(&session->backlog, room, patient);

	if (!held)
		return NULL;
	held->name = record->name;
	held->rest = (struct ktrace_message){
		.body = held->body,
		.size = ktrace_draft_finish(&draft, can_read, held->body, room),
		.site = record->site,
		.flags = record->flags,
	};
	return held;
}

static void empty_spill(struct ktrace_session *session, struct ktrace_spill *spill, bool is_own)
{
	bool is_live = is_own && !(current->flags & PF_EXITING);
	struct ktrace_backlog *backlog = &session->backlog;
	struct ktrace_spilled *record;

	lockdep_assert_held(&spill->lock);
	for (; (record = ktrace_spill_first(spill)); spill->taken += ktrace_spilled_size(record)) {
		bool can_read = is_live && record->exec_id == current->self_exec_id;
		struct ktrace_held *held = ktrace_spilled_finish(session, record, can_read, is_live);

		if (held)
			spill->ticket = ktrace_backlog_add(backlog, held, &record->probe->held);
		else
			ktrace_backlog_lose(backlog, &record->probe->dropped);
	}
	spill->taken = 0;
	spill->used = 0;
	WRITE_ONCE(spill->ripe, false);
}

static void hand_over(struct ktrace_session *session, struct ktrace_task *task)
{
	/* The tracer pays for what is held on its behalf. */
	struct mem_cgroup *memcg = set_active_memcg(session->memcg);
	struct ktrace_spill *spill = ktrace_spill_find(session);

	ktrace_strays_drain(session);
	if (spill) {
		mutex_lock(&spill->lock);
		empty_spill(session, spill, true);
		mutex_unlock(&spill->lock);
	} else if (!(current->flags & PF_EXITING)) {
		/* If this fails the task cannot wait, and any loss is counted. */
		ktrace_spill_provide(session, current);
	}
	set_active_memcg(memcg);
	if (READ_ONCE(session->backlog.released))
		wake_up_all(&session->backlog.progress);
}

static bool has_caught_up(struct ktrace_backlog *backlog, struct ktrace_spill *spill)
{
	return READ_ONCE(backlog->released) ||
	       (READ_ONCE(backlog->written) >= spill->ticket &&
		(!spill->crowded || ktrace_ring_is_calm(spill->crowded)));
}

static void catch_up(struct ktrace_session *session, struct ktrace_task *task)
{
	struct ktrace_spill *spill = ktrace_spill_find(session);
	struct ktrace_backlog *backlog = &session->backlog;

	if (!spill)
		return;
	if (test_bit(session->slot, &task->behind))
		spill->ticket = max(spill->ticket, READ_ONCE(session->strays.ticket));
	if (current->flags & PF_EXITING) {
		mutex_lock(&session->spills_lock);
		xa_erase(&session->spills, index_of(current));
		mutex_unlock(&session->spills_lock);
		free_spill(spill);
		return;
	}
	if (!has_caught_up(backlog, spill)) {
		int error = wait_event_freezable_exclusive(backlog->turns,
							   has_caught_up(backlog, spill));

		ktrace_backlog_pass_turn(backlog);
		if (error)
			return;
	}
	spill->crowded = NULL;
	clear_bit(session->slot, &task->behind);
}

static void in_each_session(struct ktrace_task *task,
			     void (*step)(struct ktrace_session *, struct ktrace_task *))
{
	unsigned long sessions = ktrace_task_may_wait(task);
	unsigned int slot;

	for_each_set_bit(slot, &sessions, KTRACE_MAX_SESSIONS) {
		struct ktrace_session *session = ktrace_session_get(slot);

		if (!session)
			continue;
		/* The slot may have changed hands, but not while we hold its session. */
		if (ktrace_task_may_wait(task) & BIT(slot))
			step(session, task);
		ktrace_session_put(session);
	}
}

static void work_in_task(struct callback_head *work)
{
	struct ktrace_task *task = container_of(work, struct ktrace_task, work);

	task->work_queued = false;
	if (task->user_watch)
		ktrace_user_watch_aim(task);
	ktrace_tasks_refill();
	/* Two rounds, so that one slow reader does not keep records from another. */
	in_each_session(task, hand_over);
	if (!ktrace_user_puts_off_wait())
		in_each_session(task, catch_up);
	ktrace_tasks_put();
	/* Module exit waits for a Tasks-RCU grace period, which covers the return from here. */
	module_put(THIS_MODULE);
}

/*
 * @task is the current one, or a child that has not yet run. Work that is queued
 * at a syscall's entry would not run before the call, so nothing queues it there.
 */
void ktrace_wait_queue(struct ktrace_task *task)
{
	if (!KTRACE_HAS_TASK_WORK || task->work_queued)
		return;
	/* These make no syscalls, and might hold the module until they exit. */
	if (task->task->flags & (PF_KTHREAD | PF_USER_WORKER))
		return;
	if (!try_module_get(THIS_MODULE))
		return;
	if (!ktrace_tasks_get_live()) {
		module_put(THIS_MODULE);
		return;
	}
	task->work_queued = true;
	init_task_work(&task->work, work_in_task);
	/* It fails only after exit_task_work(), which comes after all of our callers. */
	WARN_ON_ONCE(ktrace_task_work_add(task->task, &task->work));
}

/*
 * Brings in what the tasks of a stopped session still hold. One that is blocked
 * in its syscall will not do so itself. The records of one that is stuck in a
 * page fault stay behind, and count as lost.
 */
void ktrace_wait_finish(struct ktrace_session *session)
{
	struct ktrace_spill *spill;
	long left = FINISH_JIFFIES;
	unsigned long index;

	ktrace_strays_finish(session);
	mutex_lock(&session->spills_lock);
	xa_for_each(&session->spills, index, spill) {
		if (left)
			left = wait_event_timeout(session->backlog.progress,
						  !READ_ONCE(spill->ripe), left);
		if (mutex_trylock(&spill->lock)) {
			empty_spill(session, spill, false);
			mutex_unlock(&spill->lock);
		}
	}
	mutex_unlock(&session->spills_lock);
	ktrace_backlog_seal(&session->backlog);
}

void ktrace_spills_free(struct ktrace_session *session)
{
	struct ktrace_spill *spill;
	unsigned long index;

	xa_for_each(&session->spills, index, spill)
		free_spill(spill);
	xa_destroy(&session->spills);
}
