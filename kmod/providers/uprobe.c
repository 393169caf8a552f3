// SPDX-License-Identifier: GPL-2.0-only
#include <linux/file.h>
#include <linux/hashtable.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "kmod/providers/uprobe.h"

static DEFINE_HASHTABLE(hooks, 12);

u64 ktrace_user_functions_reserve(void)
{
	static atomic64_t last;

	return atomic64_add_return(KTRACE_MAX_PLACES, &last);
}

static int take_path(struct ktrace_session *session, int fd, struct path *path)
{
	struct file *file = fget(fd);
	int error = 0;

	if (!file)
		return ktrace_refuse(session, -EBADF, "descriptor %d is not open", fd);
	if (d_is_reg(file->f_path.dentry)) {
		*path = file->f_path;
		path_get(path);
	} else {
		error = ktrace_refuse(session, -EINVAL, "descriptor %d is not a regular file", fd);
	}
	fput(file);
	return error;
}

int ktrace_user_place_copy(struct ktrace_session *session, enum ktrace_probe_kind kind,
			   struct ktrace_checked_place *to, const struct ktrace_place *from,
			   u64 functions)
{
	u32 roles = kind == KTRACE_PROBE_USER_RETURN ? KTRACE_USER_ROLES : KTRACE_USER_ENTRY + 1;
	struct ktrace_user_place given;

	if (copy_from_user(&given, u64_to_user_ptr(from->user), sizeof(given)))
		return -EFAULT;
	if (given.role >= roles || given.function >= KTRACE_MAX_PLACES || given.reserved ||
	    given.semaphore % sizeof(u16) || (from->where | given.semaphore) > S64_MAX / 2)
		return ktrace_refuse(session, -EINVAL, "a place in a file is malformed");
	to->address = from->where;
	to->offset = from->offset;
	to->spot = kmalloc(sizeof(*to->spot), KTRACE_GFP);
	if (!to->spot)
		return -ENOMEM;
	*to->spot = (struct ktrace_user_spot){
		.function = functions + given.function,
		.role = given.role,
		.semaphore = given.semaphore,
	};
	return take_path(session, given.fd, &to->spot->path);
}

void ktrace_user_spot_free(struct ktrace_user_spot *spot)
{
	if (spot)
		path_put(&spot->path);
	kfree(spot);
}

/* In a file that was overwritten, a breakpoint could land inside an instruction. */
static bool is_stale(const struct ktrace_user_hook *hook)
{
	struct timespec64 modified = inode_get_mtime(hook->uprobe.inode);

	return !timespec64_equal(&modified, &hook->modified);
}

static struct task_struct *owner_of(struct mm_struct *mm)
{
#ifdef CONFIG_MEMCG
	return rcu_dereference(mm->owner);
#else
	return NULL;
#endif
}

static bool targets_process(unsigned long sessions, struct task_struct *process)
{
	struct task_struct *thread;

	for_each_thread(process, thread) {
		const struct ktrace_task *task = ktrace_task_or_stranger(thread);

		if (ktrace_user_sessions(task, READ_ONCE(task->sessions)) & sessions)
			return true;
	}
	return false;
}

/* A breakpoint too many only costs time, since each hit asks again. */
static bool wants(const struct ktrace_user_hook *hook, struct mm_struct *mm)
{
	unsigned long sessions = READ_ONCE(hook->sessions);
	struct task_struct *owner;
	bool is_wanted;

	if (!sessions || is_stale(hook))
		return false;
	rcu_read_lock();
	owner = mm == current->mm ? current : owner_of(mm);
	is_wanted = !owner || targets_process(sessions, owner);
	rcu_read_unlock();
	return is_wanted;
}

static bool filter(KTRACE_UPROBE_FILTER_PARAMS(self, mm))
{
	return wants(container_of(self, struct ktrace_user_hook, uprobe.consumer), mm);
}

static bool filter_idly(KTRACE_UPROBE_FILTER_PARAMS(self, mm))
{
	return wants(container_of(self, struct ktrace_user_hook, idle.consumer), mm);
}

static int idle(KTRACE_UPROBE_PARAMS(self, regs))
{
	return 0;
}

/* ktrace_uprobes_sync() must follow before the hook is refreshed again, or freed. */
static int refresh(struct ktrace_user_hook *hook)
{
	int error;

	hook->idle = (struct ktrace_uprobe){
		.consumer = { .handler = idle, .filter = filter_idly },
		.inode = hook->uprobe.inode,
		.offset = hook->uprobe.offset,
		.semaphore = hook->uprobe.semaphore,
	};
	error = ktrace_uprobe_register(&hook->idle);
	if (!error)
		ktrace_uprobe_unregister(&hook->idle);
	return error;
}

static bool is_registered(const struct ktrace_user_hook *hook)
{
	return hook->uprobe.consumer.filter;
}

static int install(struct ktrace_user_hook *hook)
{
	int error;

	if (is_registered(hook))
		return refresh(hook);
	hook->uprobe.consumer.filter = filter;
	error = ktrace_uprobe_register(&hook->uprobe);
	if (error)
		hook->uprobe.consumer.filter = NULL;
	return error;
}

static struct ktrace_user_hook *hook_for(const struct ktrace_site *site)
{
	const struct ktrace_user_spot *spot = site->private;
	struct inode *inode = d_real_inode(spot->path.dentry);
	loff_t offset = site->address + site->offset;
	unsigned long key = ktrace_user_hook_key(inode, offset);
	bool follows = spot->role == KTRACE_USER_FOLLOW;
	struct ktrace_user_hook *hook;

	hash_for_each_possible(hooks, hook, bucket, key)
		if (hook->uprobe.inode == inode && hook->uprobe.offset == offset &&
		    hook->uprobe.semaphore == spot->semaphore &&
		    !hook->uprobe.consumer.handler == follows && !is_stale(hook))
			return hook;
	hook = kzalloc(sizeof(*hook), KTRACE_GFP);
	if (!hook)
		return NULL;
	hook->uprobe = (struct ktrace_uprobe){
		.consumer.handler = follows ? NULL : ktrace_user_on_hit,
		.consumer.ret_handler = follows ? ktrace_user_on_return : NULL,
		.inode = inode,
		.offset = offset,
		.semaphore = spot->semaphore,
	};
	hook->modified = inode_get_mtime(inode);
	INIT_LIST_HEAD(&hook->changed);
	hash_add_rcu(hooks, &hook->bucket, key);
	return hook;
}

bool ktrace_user_hook_exists(const struct ktrace_user_hook *hook, unsigned long key)
{
	struct ktrace_user_hook *each;

	hash_for_each_possible_rcu_notrace(hooks, each, bucket, key)
		if (each == hook)
			return true;
	return false;
}

static void note_hooks(void)
{
	bool has_probes = !hash_empty(hooks);

	ktrace_user_steps_watch(has_probes);
	ktrace_user_watches_allow(has_probes);
}

static void count_sessions(struct ktrace_user_hook *hook)
{
	unsigned long sessions = 0;
	struct ktrace_site *site;

	hlist_for_each_entry(site, &hook->entries, chain)
		sessions |= site->session_bit;
	hlist_for_each_entry(site, &hook->exits, chain)
		sessions |= site->session_bit;
	WRITE_ONCE(hook->sessions, sessions);
}

/* Finishes with hooks that have lost sites. No handler sees those when this returns. */
static void settle(struct list_head *changed)
{
	struct ktrace_user_hook *hook, *next;
	bool has_survivors = false;

	if (list_empty(changed))
		return;
	list_for_each_entry(hook, changed, changed) {
		unsigned long before = hook->sessions;

		count_sessions(hook);
		has_survivors |= !!hook->sessions;
		/* If a refresh fails, some breakpoints are spare. */
		if (hook->sessions && hook->sessions != before)
			refresh(hook);
		else if (!hook->sessions && is_registered(hook))
			ktrace_uprobe_unregister(&hook->uprobe);
		cond_resched();
	}
	ktrace_uprobes_sync();
	if (has_survivors)
		ktrace_user_handlers_wait();
	list_for_each_entry_safe(hook, next, changed, changed) {
		list_del_init(&hook->changed);
		if (hook->sessions)
			continue;
		hash_del_rcu(&hook->bucket);
		kfree_rcu(hook, rcu);
	}
	note_hooks();
}

/* Returns whether it refreshed a hook. One that the site is not on after all joins @failed. */
static bool arm_site(struct ktrace_site *site, struct list_head *failed)
{
	struct ktrace_user_spot *spot = site->private;
	struct ktrace_user_hook *hook = hook_for(site);
	bool is_old;
	int error;

	if (!hook) {
		ktrace_site_fail(site, -ENOMEM);
		return false;
	}
	spot->hook = hook;
	site->hook = site->kind == KTRACE_PROBE_USER_RETURN ? spot->function : 0;
	/* The kernel has refused it to an earlier site of this batch. */
	if (!list_empty(&hook->changed)) {
		ktrace_site_refuse(site, KTRACE_SITE_REFUSED);
		return false;
	}
	if (!ktrace_site_publish(site,
				 spot->role == KTRACE_USER_ENTRY ? &hook->entries : &hook->exits) ||
	    hook->sessions & site->session_bit)
		return false;

	is_old = is_registered(hook);
	count_sessions(hook);
	error = install(hook);
	if (error == -ENOTSUPP || error == -ENOEXEC)
		ktrace_site_refuse(site, KTRACE_SITE_REFUSED);
	else if (error)
		ktrace_site_fail(site, error);
	if (error)
		list_add(&hook->changed, failed);
	return is_old;
}

static void arm(struct list_head *batch)
{
	struct ktrace_site *site, *next;
	bool has_refreshed = false;
	LIST_HEAD(failed);

	list_for_each_entry_safe(site, next, batch, batch) {
		has_refreshed |= arm_site(site, &failed);
		cond_resched();
	}
	if (has_refreshed)
		ktrace_uprobes_sync();
	note_hooks();
	settle(&failed);
}

static void disarm(struct list_head *batch)
{
	struct ktrace_site *site;
	LIST_HEAD(changed);

	list_for_each_entry(site, batch, batch) {
		const struct ktrace_user_spot *spot = site->private;

		ktrace_site_unpublish(site);
		list_move_tail(&spot->hook->changed, &changed);
	}
	settle(&changed);
}

int ktrace_user_retarget(struct ktrace_session *session)
{
	struct ktrace_user_hook *hook;
	bool has_refreshed = false;
	unsigned int index;
	int error = 0;

	mutex_lock(&ktrace_sites_lock);
	hash_for_each(hooks, index, hook, bucket) {
		if (error || !(hook->sessions & BIT(session->slot)))
			continue;
		has_refreshed = true;
		error = refresh(hook);
		if (error)
			error = ktrace_refuse(session, error == -ENOMEM ? error : -EINVAL,
					      "the kernel takes no probe at offset %#llx of a file",
					      hook->uprobe.offset);
		cond_resched();
	}
	if (has_refreshed)
		ktrace_uprobes_sync();
	mutex_unlock(&ktrace_sites_lock);
	return error;
}

const struct ktrace_provider ktrace_user_provider = {
	.arm = arm,
	.disarm = disarm,
	.saved = KTRACE_SAVED_USER,
};
