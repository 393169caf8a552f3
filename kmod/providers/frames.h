/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Return frames: one pool for every return probe of every session.
 *
 * The kernel's rethook can take over a return safely, keeps the unwinder right,
 * and lets a pool go while tasks still hold frames of it. It is not exported,
 * but a kretprobe owns one. So a kretprobe is registered disabled, for its pool
 * alone: its pre_handler, which needs only the stack pointer, hooks a return,
 * and the rethook gets our handler in place of the kretprobe's. That one would
 * clear the CPU's current kprobe, which may be another tracer's. The result is
 * what an fprobe does, on kernels with or without them, and with no second hook
 * on the function's entry.
 */
#ifndef KTRACE_PROVIDERS_FRAMES_H
#define KTRACE_PROVIDERS_FRAMES_H

#include <linux/kprobes.h>
#include <linux/rethook.h>

#include "kmod/site.h"
#include "kmod/tasks.h"

struct ktrace_frame {
	unsigned long hook;
	struct ktrace_pending call;
	u64 args[KTRACE_ARCH_ARG_WORDS]; /* only if a program will read them */
};

extern struct kretprobe ktrace_frame_pool;

static __always_inline struct ktrace_frame *ktrace_frame_of(struct rethook_node *node)
{
	return (void *)container_of(node, struct kretprobe_instance, node)->data;
}

/* Hooks the return of the function that @regs has just entered. NULL if no frame is free. */
static __always_inline struct ktrace_frame *ktrace_frame_push(struct pt_regs *regs)
{
	struct llist_node *top = current->rethooks.first;

	ktrace_frame_pool.kp.pre_handler(&ktrace_frame_pool.kp, regs);
	if (unlikely(current->rethooks.first == top))
		return NULL;
	return ktrace_frame_of(container_of(current->rethooks.first, struct rethook_node, llist));
}

/* These hold ktrace_sites_lock. */
int ktrace_frames_get(rethook_handler_t handler);
void ktrace_frames_put(unsigned int count);
void ktrace_frames_vet(struct list_head *batch);

unsigned int ktrace_frames_count(void);

#endif
