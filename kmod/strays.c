// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "kmod/hit.h"
#include "kmod/probe.h"

#define QUEUE_LENGTH 256

struct ktrace_stray {
	struct ktrace_probe *probe;
	struct ktrace_task_name name;
	struct ktrace_message message;
	u64 body[KTRACE_MAX_ARGS];
};

bool ktrace_strays_add(const struct ktrace_hit *hit, const struct ktrace_message *message)
{
	struct ktrace_strays *strays = &hit->session->strays;
	struct ktrace_stray *stray;
	unsigned long flags;
	bool fits;

	raw_spin_lock_irqsave(&strays->add_lock, flags);
	/* Pairs with the release in ktrace_strays_drain(). */
	fits = strays->added - smp_load_acquire(&strays->taken) < QUEUE_LENGTH &&
	       message->size <= sizeof(stray->body);
	if (fits) {
		stray = &strays->queue[strays->added % QUEUE_LENGTH];
		stray->probe = hit->site->probe;
		stray->message = *message;
		memcpy(stray->body, message->body, message->size);
		ktrace_task_describe(hit->task, hit->session->pid_namespace, &stray->name);
		this_cpu_inc(hit->site->tally->spilled);
		/* Pairs with the acquire in ktrace_strays_drain(). */
		smp_store_release(&strays->added, strays->added + 1);
	}
	raw_spin_unlock_irqrestore(&strays->add_lock, flags);
	irq_work_queue(&strays->kick);
	return fits;
}

static void hold(struct ktrace_session *session, const struct ktrace_stray *stray)
{
	struct ktrace_backlog *backlog = &session->backlog;
	struct ktrace_held *held = ktrace_backlog_admit(backlog, stray->message.size, false);

	if (!held) {
		ktrace_backlog_lose(backlog, &stray->probe->dropped);
		return;
	}
	held->name = stray->name;
	held->rest = stray->message;
	held->rest.body = memcpy(held->body, stray->body, stray->message.size);
	WRITE_ONCE(session->strays.ticket, ktrace_backlog_add(backlog, held, &stray->probe->held));
}

void ktrace_strays_drain(struct ktrace_session *session)
{
	struct ktrace_strays *strays = &session->strays;
	struct mem_cgroup *memcg;

	if (READ_ONCE(strays->added) == READ_ONCE(strays->taken))
		return;
	memcg = set_active_memcg(session->memcg);
	mutex_lock(&strays->take_lock);
	/* Pairs with the release in ktrace_strays_add(). */
	while (strays->taken != smp_load_acquire(&strays->added)) {
		hold(session, &strays->queue[strays->taken % QUEUE_LENGTH]);
		/* Pairs with the acquire in ktrace_strays_add(). */
		smp_store_release(&strays->taken, strays->taken + 1);
		cond_resched();
	}
	mutex_unlock(&strays->take_lock);
	set_active_memcg(memcg);
}

static void drain_in_worker(struct work_struct *work)
{
	ktrace_strays_drain(container_of(work, struct ktrace_session, strays.work));
}

/* A handler may hold the scheduler's lock, and so cannot wake a worker itself. */
static void kick_worker(struct irq_work *kick)
{
	queue_work(system_highpri_wq, &container_of(kick, struct ktrace_strays, kick)->work);
}

int ktrace_strays_create(struct ktrace_session *session)
{
	struct ktrace_strays *strays = &session->strays;

	raw_spin_lock_init(&strays->add_lock);
	mutex_init(&strays->take_lock);
	init_irq_work(&strays->kick, kick_worker);
	INIT_WORK(&strays->work, drain_in_worker);
	if (!session->may_wait || strays->queue)
		return 0;
	strays->queue = kvmalloc_array(QUEUE_LENGTH, sizeof(*strays->queue), KTRACE_GFP);
	return strays->queue ? 0 : -ENOMEM;
}

/* No handler of the session is left. */
void ktrace_strays_finish(struct ktrace_session *session)
{
	irq_work_sync(&session->strays.kick);
	cancel_work_sync(&session->strays.work);
	ktrace_strays_drain(session);
}

void ktrace_strays_free(struct ktrace_session *session)
{
	kvfree(session->strays.queue);
}
