// SPDX-License-Identifier: GPL-2.0-only
#include <linux/memcontrol.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "kmod/compat/kernel.h"
#include "kmod/maps.h"
#include "kmod/probe.h"
#include "kmod/programs.h"
#include "kmod/session.h"
#include "kmod/target.h"
#include "kmod/tasks.h"
#include "kmod/wait.h"

#define DEFAULT_RING_BYTES	SZ_4M
#define DEFAULT_RECORD_BYTES	3968 /* a spill for two of them is just under 8 KiB */
#define SMALLEST_RECORD_BYTES	128 /* holds any default record */
#define DEFAULT_LATENCY_MS	50

static_assert(KTRACE_MAX_SESSIONS <= BITS_PER_LONG);

unsigned long ktrace_running __read_mostly;

static DEFINE_MUTEX(slots_lock);
static unsigned long used_slots;
static struct ktrace_session __rcu *slots[KTRACE_MAX_SESSIONS];

int ktrace_refuse(struct ktrace_session *session, int error, const char *format, ...)
{
	va_list args;

	session->has_reason = true;
	memset(&session->reason, 0, sizeof(session->reason));
	va_start(args, format);
	vsnprintf(session->reason.text, sizeof(session->reason.text), format, args);
	va_end(args);
	return error;
}

static int take_slot(struct ktrace_session *session)
{
	int error = -EUSERS;

	mutex_lock(&slots_lock);
	if (!used_slots)
		ktrace_clock_choose();
	session->slot = find_first_zero_bit(&used_slots, KTRACE_MAX_SESSIONS);
	if (session->slot < KTRACE_MAX_SESSIONS) {
		__set_bit(session->slot, &used_slots);
		rcu_assign_pointer(slots[session->slot], session);
		error = 0;
	}
	mutex_unlock(&slots_lock);
	return error;
}

static void free_slot(struct ktrace_session *session)
{
	mutex_lock(&slots_lock);
	RCU_INIT_POINTER(slots[session->slot], NULL);
	__clear_bit(session->slot, &used_slots);
	mutex_unlock(&slots_lock);
}

/* For a handler that has seen @slot in ktrace_running. */
struct ktrace_session *ktrace_session_in(unsigned int slot)
{
	return rcu_dereference_raw_check(slots[slot]);
}

struct ktrace_session *ktrace_session_get(unsigned int slot)
{
	struct ktrace_session *session;

	rcu_read_lock();
	session = rcu_dereference(slots[slot]);
	if (session && !kref_get_unless_zero(&session->ref))
		session = NULL;
	rcu_read_unlock();
	return session;
}

/* The cgroup that pays for the session in @slot, with a reference, or NULL. */
struct mem_cgroup *ktrace_session_get_payer(unsigned int slot)
{
	struct ktrace_session *session;
	struct mem_cgroup *memcg;

	rcu_read_lock();
	session = rcu_dereference(slots[slot]);
	memcg = ktrace_memcg_tryget(session ? READ_ONCE(session->memcg) : NULL);
	rcu_read_unlock();
	return memcg;
}

static void tick(struct work_struct *work)
{
	struct ktrace_session *session = container_of(work, struct ktrace_session, tick.work);

	/* A reader that never polls still frees the tasks that wait for it. */
	ktrace_backlog_pump(&session->backlog);
	ktrace_blocked_look(session);
	ktrace_rings_age(&session->rings);
	queue_delayed_work(system_dfl_wq, &session->tick, session->latency);
}

struct ktrace_session *ktrace_session_create(void)
{
	struct ktrace_session *session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);
	int error;

	if (!session)
		return ERR_PTR(-ENOMEM);
	kref_init(&session->ref);
	mutex_init(&session->lock);
	mutex_init(&session->spills_lock);
	xa_init_flags(&session->spills, XA_FLAGS_ACCOUNT);
	xa_init_flags(&session->probes, XA_FLAGS_ACCOUNT);
	xa_init_flags(&session->programs, XA_FLAGS_ACCOUNT);
	INIT_LIST_HEAD(&session->deferred);
	INIT_DELAYED_WORK(&session->tick, tick);
	INIT_WORK(&session->blocked_work, ktrace_blocked_work);
	ktrace_backlog_init(&session->backlog, &session->rings.waited);

	error = take_slot(session);
	if (error) {
		kfree(session);
		return ERR_PTR(error);
	}
	session->owner = get_task_pid(current, PIDTYPE_TGID);
	session->pid_namespace = get_pid_ns(task_active_pid_ns(current));
	WRITE_ONCE(session->memcg, get_mem_cgroup_from_mm(current->mm));
	return session;
}

static int check_setup(struct ktrace_session *session, const struct ktrace_setup *setup)
{
	if (setup->abi != KTRACE_ABI)
		return ktrace_refuse(session, -EPROTO, "the module speaks ABI %u, not %u",
				     KTRACE_ABI, setup->abi);
	if (setup->flags & ~KTRACE_SETUP_NO_WAIT)
		return ktrace_refuse(session, -EINVAL, "unknown setup flags %#x", setup->flags);
	if (setup->ring_bytes > KTRACE_MAX_RING_BYTES)
		return ktrace_refuse(session, -E2BIG, "a ring is at most %u bytes",
				     KTRACE_MAX_RING_BYTES);
	if (setup->ring_bytes < PAGE_SIZE || !is_power_of_2(setup->ring_bytes))
		return ktrace_refuse(session, -EINVAL,
				     "a ring's size must be a power of two of at least %lu bytes",
				     PAGE_SIZE);
	if ((u64)setup->ring_bytes * num_online_cpus() >> PAGE_SHIFT > si_mem_available() / 2)
		return ktrace_refuse(session, -ENOMEM,
				     "the rings would take over half of the memory that is free");
	if (setup->record_bytes > KTRACE_MAX_RECORD_BYTES)
		return ktrace_refuse(session, -E2BIG, "a program's record is at most %u bytes",
				     KTRACE_MAX_RECORD_BYTES);
	if (setup->latency_ms > KTRACE_MAX_LATENCY_MS)
		return ktrace_refuse(session, -E2BIG, "the latency is at most %u ms",
				     KTRACE_MAX_LATENCY_MS);
	return 0;
}

int ktrace_session_setup(struct ktrace_session *session, struct ktrace_setup *setup)
{
	int error;

	setup->ring_bytes = setup->ring_bytes ?: DEFAULT_RING_BYTES;
	setup->record_bytes = setup->record_bytes ?: DEFAULT_RECORD_BYTES;
	setup->latency_ms = setup->latency_ms ?: DEFAULT_LATENCY_MS;
	setup->ring_count = ktrace_rings_count();
	error = check_setup(session, setup);
	if (error)
		return error;

	setup->record_bytes = max_t(u32, ALIGN(setup->record_bytes, 8), SMALLEST_RECORD_BYTES);
	session->record_bytes = setup->record_bytes;
	session->latency = msecs_to_jiffies(setup->latency_ms);
	session->may_wait = KTRACE_HAS_TASK_WORK && !(setup->flags & KTRACE_SETUP_NO_WAIT);

	error = ktrace_strays_create(session) ?: ktrace_tasks_get();
	if (error)
		return error;
	error = ktrace_rings_create(&session->rings, setup->ring_bytes, session->may_wait,
				    session->memcg);
	if (error) {
		ktrace_tasks_put();
		return error;
	}
	/* Pairs with the acquire in ktrace_session_state(). */
	smp_store_release(&session->state, KTRACE_STATE_CREATED);
	queue_delayed_work(system_dfl_wq, &session->tick, session->latency);
	return 0;
}

int ktrace_session_start(struct ktrace_session *session)
{
	if (!session->target)
		return ktrace_refuse(session, -EBADFD, "the session has no target");
	ktrace_probes_forget_misses(session);
	WRITE_ONCE(session->state, KTRACE_STATE_RUNNING);
	set_bit(session->slot, &ktrace_running);
	ktrace_providers_renew();
	return 0;
}

/* Safe in any context. Hits that have begun will finish. */
void ktrace_session_switch_off(struct ktrace_session *session)
{
	clear_bit(session->slot, &ktrace_running);
	if (READ_ONCE(session->state) < KTRACE_STATE_STOPPING) {
		WRITE_ONCE(session->state, KTRACE_STATE_STOPPING);
		irq_work_queue(&session->rings.wake);
	}
}

void ktrace_session_stop(struct ktrace_session *session)
{
	if (session->state == KTRACE_STATE_OPEN || session->state == KTRACE_STATE_STOPPED)
		return;
	ktrace_session_switch_off(session);
	ktrace_backlog_release(&session->backlog);
	ktrace_probes_detach(session);
	ktrace_wait_finish(session);
	cancel_delayed_work_sync(&session->tick);
	WRITE_ONCE(session->state, KTRACE_STATE_STOPPED);
	ktrace_rings_age(&session->rings);
}

static void free_session(struct kref *ref)
{
	struct ktrace_session *session = container_of(ref, struct ktrace_session, ref);

	if (session->state != KTRACE_STATE_OPEN) {
		ktrace_target_clear(session);
		ktrace_spills_free(session);
		ktrace_backlog_destroy(&session->backlog);
		ktrace_probes_free(session);
		ktrace_programs_free(session);
		ktrace_maps_free(session);
		ktrace_rings_destroy(&session->rings);
		ktrace_tasks_put();
	}
	ktrace_strays_free(session);
	put_pid_ns(session->pid_namespace);
	put_pid(session->owner);
	free_slot(session);
	/* Only now, so that whoever finds the session by RCU finds its cgroup too. */
	mem_cgroup_put(session->memcg);
	kfree_rcu(session, rcu);
}

void ktrace_session_put(struct ktrace_session *session)
{
	kref_put(&session->ref, free_session);
}
