/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Return frames: one pool for every return probe of every session.
 *
 * The kernel can take over a return safely, keeps the unwinder right, and lets a
 * pool go while tasks still hold frames of it. That is exported only as part of
 * a kretprobe. So a kretprobe is registered disabled, for its pool alone: its
 * pre_handler, which needs only what ftrace saves, hooks a return. The result is
 * what an fprobe does, on kernels with or without them, and with no second hook
 * on the function's entry.
 */
#ifndef KTRACE_PROVIDERS_FRAMES_H
#define KTRACE_PROVIDERS_FRAMES_H

#include "kmod/compat/returns.h"
#include "kmod/site.h"
#include "kmod/tasks.h"

struct ktrace_frame {
	unsigned long hook;
	struct ktrace_pending call;
	u64 args[KTRACE_ARCH_ARG_WORDS]; /* only if a program will read them */
};

extern struct kretprobe ktrace_frame_pool;

/* Hooks the return of the function that @regs has just entered. NULL if no frame is free. */
static __always_inline struct ktrace_frame *ktrace_frame_push(struct pt_regs *regs)
{
	struct llist_node *top = ktrace_returns_top();

	ktrace_arch_hook_return(&ktrace_frame_pool.kp, regs);
	if (unlikely(ktrace_returns_top() == top))
		return NULL;
	return ktrace_returns_data(ktrace_returns_top());
}

/* These hold ktrace_sites_lock. */
int ktrace_frames_get(ktrace_return_handler_t handler);
void ktrace_frames_put(unsigned int count);
void ktrace_frames_vet(struct list_head *batch);

unsigned int ktrace_frames_count(void);

#endif
