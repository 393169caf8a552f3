/* SPDX-License-Identifier: GPL-2.0-only */
/* Gives older kernels the interfaces that the rest of the module is written for. */
#ifndef KTRACE_COMPAT_KERNEL_H
#define KTRACE_COMPAT_KERNEL_H

#include <linux/fs_struct.h>
#include <linux/ftrace.h>
#include <linux/hrtimer.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/task_work.h>

#include "kmod/compat/features.h"

#if KTRACE_HAS_HRTIMER_BASES
#include <linux/hrtimer_bases.h>
#endif

#if !KTRACE_HAS_VM_FLAGS_MOD
static inline void vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set, vm_flags_t clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#endif

#if !KTRACE_HAS_OPAQUE_FTRACE_REGS
#define arch_ftrace_regs(fregs) (fregs)
#endif

#if !KTRACE_HAS_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *), clockid_t clock,
				 enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#if !KTRACE_HAS_DEFAULT_WORKQUEUE
#define system_dfl_wq system_unbound_wq
#endif

#if KTRACE_HAS_FS_SEQLOCK
#define ktrace_fs_lock(fs)   read_seqlock_excl(&(fs)->seq)
#define ktrace_fs_unlock(fs) read_sequnlock_excl(&(fs)->seq)
#else
#define ktrace_fs_lock(fs)   spin_lock(&(fs)->lock)
#define ktrace_fs_unlock(fs) spin_unlock(&(fs)->lock)
#endif

/* Only ftrace's handlers run where RCU is not watching. */
#ifndef CONFIG_TASKS_RUDE_RCU
#define synchronize_rcu_tasks_rude() ((void)0)
#endif

#ifndef PF_USER_WORKER
#define PF_USER_WORKER PF_IO_WORKER
#endif

/* The parameters of a rethook_handler_t. */
#if KTRACE_HAS_RETHOOK_RETURN_ADDRESS
#define KTRACE_RETHOOK_PARAMS(node, regs) \
	struct rethook_node *node, void *data, unsigned long caller, struct pt_regs *regs
#else
#define KTRACE_RETHOOK_PARAMS(node, regs) \
	struct rethook_node *node, void *data, struct pt_regs *regs
#endif

/* The parameters of a handler on sched_process_exit, and on task_newtask. */
#if KTRACE_HAS_EXIT_GROUP_DEAD
#define KTRACE_EXIT_PARAMS(task) void *data, struct task_struct *task, bool group_dead
#else
#define KTRACE_EXIT_PARAMS(task) void *data, struct task_struct *task
#endif

#if KTRACE_HAS_WIDE_CLONE_FLAGS
#define KTRACE_NEWTASK_PARAMS(task, flags) void *data, struct task_struct *task, u64 flags
#else
#define KTRACE_NEWTASK_PARAMS(task, flags) void *data, struct task_struct *task, unsigned long flags
#endif

static inline struct mem_cgroup *ktrace_memcg_tryget(struct mem_cgroup *memcg)
{
#ifdef CONFIG_MEMCG
	return memcg && css_tryget(&memcg->css) ? memcg : NULL;
#else
	return NULL;
#endif
}

/* Debian exports task_work_add(); other kernels may not. */
static inline int ktrace_task_work_add(struct task_struct *task, struct callback_head *work)
{
#if KTRACE_HAS_TASK_WORK
	return task_work_add(task, work, TWA_RESUME);
#else
	return -EOPNOTSUPP;
#endif
}

#endif
