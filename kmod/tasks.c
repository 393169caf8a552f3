// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "kmod/compat/kernel.h"
#include "kmod/providers/user_calls.h"
#include "kmod/providers/user_watch.h"
#include "kmod/tasks.h"
#include "kmod/tracepoint.h"
#include "kmod/wait.h"

/* Half of it covers the forks that can come before a refill does. */
#define RESERVE (192 + 8 * num_possible_cpus())

struct hlist_head ktrace_task_table[1 << KTRACE_TASK_HASH_BITS];
unsigned long ktrace_confined_sessions __read_mostly;

DEFINE_PER_CPU(struct ktrace_task, ktrace_idle) = { .name_id = KTRACE_NAME_IDLE };
DEFINE_PER_CPU(struct ktrace_task, ktrace_stranger) = { .name_id = KTRACE_NAME_STRANGER };

static DEFINE_RAW_SPINLOCK(table_lock); /* guards changes to the table, and these: */
static DECLARE_BITMAP(used_buckets, ARRAY_SIZE(ktrace_task_table)); /* ever, so walks are short */
static HLIST_HEAD(reserve);
static unsigned int reserve_count;
static unsigned int payer; /* the slot of a session that last drew on the reserve */
static unsigned long wide_sessions; /* they target every new process */
static unsigned long barren_sessions; /* their targets pass the mark to no child */
static u64 untracked[KTRACE_MAX_SESSIONS];

static atomic64_t last_name_id = ATOMIC64_INIT(KTRACE_NAME_STRANGER);

/* Each session, and each queued piece of task work, is a user. */
static DEFINE_MUTEX(users_lock);
static refcount_t users;

/* As __task_pid_nr_ns(), which may itself be probed. */
u32 ktrace_task_id(struct pid_namespace *namespace, enum pid_type type)
{
	struct pid *pid;

	if (!namespace->level)
		return type == PIDTYPE_PID ? current->pid : current->tgid;
	pid = READ_ONCE(current->thread_pid);
	if (pid && type != PIDTYPE_PID)
		pid = READ_ONCE(current->signal->pids[type]);
	if (!pid || pid->level < namespace->level || pid->numbers[namespace->level].ns != namespace)
		return 0;
	return pid->numbers[namespace->level].nr;
}

/* Describes the current task, and returns the id under which that can be remembered. */
u64 ktrace_task_describe(const struct ktrace_task *task, struct pid_namespace *namespace,
			 struct ktrace_task_name *name)
{
	/* Pairs with the release in set_name(): a torn name has an old id, and is told again. */
	u64 name_id = smp_load_acquire(&task->name_id);

	*name = (struct ktrace_task_name){
		.pid = ktrace_task_id(namespace, PIDTYPE_TGID),
		.tid = ktrace_task_id(namespace, PIDTYPE_PID),
		.cpu = raw_smp_processor_id(),
	};
	memcpy(name->comm, ktrace_task_comm(task), sizeof(name->comm) - 1);
	return name_id == KTRACE_NAME_STRANGER ? KTRACE_NAME_NONE : name_id;
}

static void set_name(struct ktrace_task *entry, const char *comm)
{
	strscpy_pad(entry->comm, comm, sizeof(entry->comm));
	/* Pairs with the acquire in ktrace_task_describe(). */
	smp_store_release(&entry->name_id, atomic64_inc_return(&last_name_id));
}

static struct ktrace_task *find_or_add(struct task_struct *task)
{
	struct ktrace_task *entry = ktrace_task_find(task);

	lockdep_assert_held(&table_lock);
	if (entry || !reserve_count)
		return entry;

	entry = hlist_entry(reserve.first, struct ktrace_task, chain);
	hlist_del(&entry->chain);
	reserve_count--;
	entry->task = task;
	set_name(entry, task->comm);
	__set_bit(ktrace_task_bucket(task) - ktrace_task_table, used_buckets);
	hlist_add_head_rcu(&entry->chain, ktrace_task_bucket(task));
	return entry;
}

/* With __GFP_HIGH a cgroup at its limit still pays, since other sessions need the entries too. */
static void fill_reserve(void)
{
	while (READ_ONCE(reserve_count) < RESERVE) {
		struct ktrace_task *entry = kzalloc(sizeof(*entry), KTRACE_GFP | __GFP_HIGH);

		if (!entry)
			return;
		raw_spin_lock_irq(&table_lock);
		hlist_add_head(&entry->chain, &reserve);
		reserve_count++;
		raw_spin_unlock_irq(&table_lock);
	}
}

void ktrace_tasks_refill(void)
{
	struct mem_cgroup *memcg, *outer;

	if (READ_ONCE(reserve_count) >= RESERVE)
		return;
	memcg = ktrace_session_get_payer(READ_ONCE(payer));
	outer = set_active_memcg(memcg);
	fill_reserve();
	set_active_memcg(outer);
	mem_cgroup_put(memcg);
}

static void refill_in_worker(struct work_struct *work)
{
	ktrace_tasks_refill();
}

static DECLARE_WORK(refill_work, refill_in_worker);

static struct ktrace_task *add_child(struct task_struct *child, unsigned long sessions)
{
	struct ktrace_task *entry = find_or_add(child);
	unsigned int slot;

	if (sessions)
		WRITE_ONCE(payer, __ffs(sessions));
	if (!entry) {
		for_each_set_bit(slot, &sessions, KTRACE_MAX_SESSIONS)
			untracked[slot]++;
		return NULL;
	}
	/* The child's return from fork is not a call of its own. */
	entry->call.sessions = KTRACE_ARCH_CHILD_LEAVES_SYSCALL ? ~0UL : 0;
	WRITE_ONCE(entry->sessions, entry->sessions | sessions);
	return entry;
}

static void on_new_task(KTRACE_NEWTASK_PARAMS(child, clone_flags))
{
	struct ktrace_task *parent, *entry = NULL;
	unsigned long sessions, flags;

	preempt_disable_notrace();
	parent = ktrace_task_find(current);
	if (!parent && !READ_ONCE(wide_sessions))
		goto out;

	raw_spin_lock_irqsave(&table_lock, flags);
	/* A thread of a process that was left out stays out. */
	sessions = (parent ? parent->sessions & ~barren_sessions : 0) |
		   (clone_flags & CLONE_THREAD ? 0 : wide_sessions);
	if (sessions || wide_sessions || (parent && parent->confining))
		entry = add_child(child, sessions);
	if (entry && parent)
		WRITE_ONCE(entry->confining, entry->confining | parent->confining);
	raw_spin_unlock_irqrestore(&table_lock, flags);

	if (entry && ktrace_task_may_wait(entry))
		ktrace_wait_queue(entry);
	if (READ_ONCE(reserve_count) < RESERVE / 2) {
		queue_work(system_highpri_wq, &refill_work);
		if (parent)
			ktrace_wait_queue(parent);
	}
out:
	preempt_enable_notrace();
}

/* This fires before the task has its new name, which is why an entry keeps its own copy. */
static void on_rename(void *data, struct task_struct *task, const char *comm)
{
	struct ktrace_task *entry;

	preempt_disable_notrace();
	entry = ktrace_task_find(task);
	if (entry)
		set_name(entry, comm);
	preempt_enable_notrace();
}

static void on_exit(KTRACE_EXIT_PARAMS(task))
{
	struct ktrace_task *entry;

	preempt_disable_notrace();
	entry = ktrace_task_find(task);
	if (entry && (ktrace_task_may_wait(entry) || entry->user_watch))
		ktrace_wait_queue(entry);
	preempt_enable_notrace();
}

/* The last user's clearing of the table can meet a task's end. */
static void drop(struct ktrace_task *entry)
{
	unsigned long flags;
	bool is_ours;

	raw_spin_lock_irqsave(&table_lock, flags);
	is_ours = !hlist_unhashed(&entry->chain);
	hlist_del_init_rcu(&entry->chain);
	raw_spin_unlock_irqrestore(&table_lock, flags);
	if (!is_ours)
		return;
	if (entry->user_calls)
		kvfree_rcu(entry->user_calls, rcu);
	if (entry->user_watch)
		kfree_rcu(entry->user_watch, rcu);
	kfree_rcu(entry, rcu);
}

/* Probes fire after a task's exit, but not after this. */
static void on_free(void *data, struct task_struct *task)
{
	struct ktrace_task *entry;

	preempt_disable_notrace();
	entry = ktrace_task_find(task);
	if (entry)
		drop(entry);
	preempt_enable_notrace();
}

static struct ktrace_tracepoint life_cycle[] = {
	KTRACE_TRACEPOINT(sched_process_free, on_free),
	KTRACE_TRACEPOINT(sched_process_exit, on_exit),
	KTRACE_TRACEPOINT(task_rename, on_rename),
	KTRACE_TRACEPOINT(task_newtask, on_new_task),
};

int ktrace_tasks_get(void)
{
	int error = 0;

	mutex_lock(&users_lock);
	if (!refcount_inc_not_zero(&users)) {
		error = ktrace_tracepoints_register(life_cycle, ARRAY_SIZE(life_cycle));
		if (!error)
			refcount_set(&users, 1);
	}
	mutex_unlock(&users_lock);
	return error;
}

/* For handlers, which can keep the table alive but not bring it to life. */
bool ktrace_tasks_get_live(void)
{
	return refcount_inc_not_zero(&users);
}

#define for_each_entry(entry, bucket)                                        \
	for_each_set_bit(bucket, used_buckets, ARRAY_SIZE(ktrace_task_table))    \
		hlist_for_each_entry_rcu(entry, &ktrace_task_table[bucket], chain)

/* A handler that was preempted on its way in can still come, so entries go by RCU here too. */
void ktrace_tasks_put(void)
{
	struct ktrace_task *entry;
	struct hlist_node *next;
	size_t bucket;

	if (!refcount_dec_and_mutex_lock(&users, &users_lock))
		return;
	ktrace_tracepoints_unregister(life_cycle, ARRAY_SIZE(life_cycle));
	rcu_read_lock();
	for_each_entry(entry, bucket)
		drop(entry);
	rcu_read_unlock();
	synchronize_rcu_expedited();
	cancel_work_sync(&refill_work);
	bitmap_zero(used_buckets, ARRAY_SIZE(ktrace_task_table));
	hlist_for_each_entry_safe(entry, next, &reserve, chain)
		kfree(entry);
	INIT_HLIST_HEAD(&reserve);
	reserve_count = 0;
	mutex_unlock(&users_lock);
}

/* Puts @task in the table, unless it is dead, and adds to its two sets of sessions. */
int ktrace_task_mark(struct task_struct *task, unsigned long sessions, unsigned long confining)
{
	struct ktrace_task *entry;
	int error = 0;

	/* The caller is the session's own request. */
	fill_reserve();

	/* RCU holds off on_free() for a task that is alive now, and the task's lock a rename. */
	rcu_read_lock();
	task_lock(task);
	raw_spin_lock_irq(&table_lock);
	if (pid_alive(task)) {
		entry = find_or_add(task);
		if (entry) {
			WRITE_ONCE(entry->sessions, entry->sessions | sessions);
			WRITE_ONCE(entry->confining, entry->confining | confining);
		} else {
			error = -ENOMEM;
		}
	}
	raw_spin_unlock_irq(&table_lock);
	task_unlock(task);
	rcu_read_unlock();
	return error;
}

static void set_wide_sessions(unsigned long sessions)
{
	unsigned int cpu;

	lockdep_assert_held(&table_lock);
	WRITE_ONCE(wide_sessions, sessions);
	for_each_possible_cpu(cpu) {
		WRITE_ONCE(per_cpu_ptr(&ktrace_idle, cpu)->sessions, sessions);
		WRITE_ONCE(per_cpu_ptr(&ktrace_stranger, cpu)->sessions, sessions);
	}
}

/* Makes every process that is forked from now on a target. */
void ktrace_tasks_mark_new(unsigned int slot)
{
	raw_spin_lock_irq(&table_lock);
	set_wide_sessions(wide_sessions | BIT(slot));
	raw_spin_unlock_irq(&table_lock);
}

void ktrace_tasks_mark_barren(unsigned int slot)
{
	raw_spin_lock_irq(&table_lock);
	barren_sessions |= BIT(slot);
	raw_spin_unlock_irq(&table_lock);
}

void ktrace_tasks_unmark(unsigned int slot)
{
	struct ktrace_task *entry;
	size_t bucket;
	bool found;

	raw_spin_lock_irq(&table_lock);
	set_wide_sessions(wide_sessions & ~BIT(slot));
	barren_sessions &= ~BIT(slot);
	raw_spin_unlock_irq(&table_lock);

	/* A task can pass the mark to a child in a bucket that the walk has left behind. */
	do {
		found = false;
		rcu_read_lock();
		for_each_entry(entry, bucket) {
			if (!((READ_ONCE(entry->sessions) | READ_ONCE(entry->confining)) & BIT(slot)))
				continue;
			raw_spin_lock_irq(&table_lock);
			WRITE_ONCE(entry->sessions, entry->sessions & ~BIT(slot));
			WRITE_ONCE(entry->confining, entry->confining & ~BIT(slot));
			raw_spin_unlock_irq(&table_lock);
			clear_bit(slot, &entry->behind);
			found = true;
		}
		rcu_read_unlock();
	} while (found);
	WRITE_ONCE(untracked[slot], 0);
}

u64 ktrace_tasks_untracked(unsigned int slot)
{
	return READ_ONCE(untracked[slot]);
}

void ktrace_tasks_clear_words(unsigned int first, unsigned int count)
{
	struct ktrace_task *entry;
	unsigned int cpu;
	size_t bucket;

	rcu_read_lock();
	for_each_entry(entry, bucket)
		memset64(entry->words + first, 0, count);
	rcu_read_unlock();
	for_each_possible_cpu(cpu)
		memset64(per_cpu_ptr(&ktrace_idle, cpu)->words + first, 0, count);
}
