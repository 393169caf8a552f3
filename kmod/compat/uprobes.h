/* SPDX-License-Identifier: GPL-2.0-only */
/* One interface to uprobes, whose own has changed from release to release. */
#ifndef KTRACE_COMPAT_UPROBES_H
#define KTRACE_COMPAT_UPROBES_H

#include <linux/fs.h>
#include <linux/sched.h>
#include <linux/uprobes.h>

#include "kmod/compat/features.h"

/* The parameters of a consumer's three functions. */
#if KTRACE_HAS_UPROBE_COOKIE
#define KTRACE_UPROBE_PARAMS(self, regs) \
	struct uprobe_consumer *self, struct pt_regs *regs, __u64 *cookie
#define KTRACE_URETPROBE_PARAMS(self, regs) \
	struct uprobe_consumer *self, unsigned long from, struct pt_regs *regs, __u64 *cookie
#else
#define KTRACE_UPROBE_PARAMS(self, regs) struct uprobe_consumer *self, struct pt_regs *regs
#define KTRACE_URETPROBE_PARAMS(self, regs) \
	struct uprobe_consumer *self, unsigned long from, struct pt_regs *regs
#endif

#if KTRACE_HAS_UPROBE_PLAIN_FILTER
#define KTRACE_UPROBE_FILTER_PARAMS(self, mm) struct uprobe_consumer *self, struct mm_struct *mm
#else
#define KTRACE_UPROBE_FILTER_PARAMS(self, mm) \
	struct uprobe_consumer *self, enum uprobe_filter_ctx context, struct mm_struct *mm
#endif

/* What the die notifiers hear when a task has stepped an instruction, or zero for nothing. */
#ifdef CONFIG_X86
#define KTRACE_STEP_TRAP DIE_DEBUG
#else
#define KTRACE_STEP_TRAP 0
#endif

static inline bool ktrace_uprobe_is_stepping(void)
{
#ifdef CONFIG_UPROBES
	return current->utask && current->utask->active_uprobe;
#else
	return false;
#endif
}

struct ktrace_uprobe {
	struct uprobe_consumer consumer;
	struct inode *inode;
	loff_t offset, semaphore;
	struct uprobe *handle;
};

/* After ktrace_uprobe_unregister(), handlers can run on until ktrace_uprobes_sync() returns. */
#if KTRACE_HAS_UPROBE_HANDLES
static inline int ktrace_uprobe_register(struct ktrace_uprobe *uprobe)
{
	uprobe->handle = uprobe_register(uprobe->inode, uprobe->offset, uprobe->semaphore,
					 &uprobe->consumer);
	return PTR_ERR_OR_ZERO(uprobe->handle);
}

static inline void ktrace_uprobe_unregister(struct ktrace_uprobe *uprobe)
{
	uprobe_unregister_nosync(uprobe->handle, &uprobe->consumer);
}

static inline void ktrace_uprobes_sync(void)
{
	uprobe_unregister_sync();
}
#else
static inline int ktrace_uprobe_register(struct ktrace_uprobe *uprobe)
{
	return uprobe_register_refctr(uprobe->inode, uprobe->offset, uprobe->semaphore,
				      &uprobe->consumer);
}

static inline void ktrace_uprobe_unregister(struct ktrace_uprobe *uprobe)
{
	uprobe_unregister(uprobe->inode, uprobe->offset, &uprobe->consumer);
}

static inline void ktrace_uprobes_sync(void)
{
}
#endif

#if !KTRACE_HAS_INODE_GET_MTIME
static inline struct timespec64 inode_get_mtime(const struct inode *inode)
{
	return inode->i_mtime;
}
#endif

#endif
