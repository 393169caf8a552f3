/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Return frames: each provider that hooks returns has its own, for all sessions.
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

struct ktrace_frames {
	struct kprobe *__percpu *own; /* that of one of the @pools */
	unsigned int pool_count;
	struct kretprobe pools[KTRACE_RETURN_POOLS];
	ktrace_return_handler_t handler;
	size_t frame_bytes;
	unsigned int users;
};

#define KTRACE_FRAMES(type, on_return) { .handler = on_return, .frame_bytes = sizeof(type) }

/* Returns whether @pool had a frame. */
static __always_inline bool ktrace_frames_take(struct kprobe *pool, struct pt_regs *regs)
{
	struct llist_node *top = ktrace_returns_top();

	ktrace_arch_hook_return(pool, regs);
	return ktrace_returns_top() != top;
}

bool ktrace_frames_borrow(struct ktrace_frames *frames, struct pt_regs *regs);

/* Hooks the return of the function that @regs has just entered. NULL if no frame is free. */
static __always_inline void *ktrace_frames_push(struct ktrace_frames *frames, struct pt_regs *regs)
{
	if (unlikely(!ktrace_frames_take(raw_cpu_read(*frames->own), regs)) &&
	    !ktrace_frames_borrow(frames, regs))
		return NULL;
	return ktrace_returns_data(ktrace_returns_top());
}

static __always_inline struct kretprobe_instance *ktrace_frame_instance(const void *frame)
{
	return (void *)frame - offsetof(struct kretprobe_instance, data);
}

/* The current task's frames of one provider, innermost first. NULL is before and after them. */
static __always_inline void *ktrace_frames_next(const struct ktrace_frames *frames,
						const void *frame)
{
	struct llist_node *link = frame ? ktrace_returns_link(ktrace_frame_instance(frame))->next :
					  ktrace_returns_top();

	for (; link; link = link->next)
		if (ktrace_returns_go_to(ktrace_frame_instance(ktrace_returns_data(link)),
					 frames->handler))
			return ktrace_returns_data(link);
	return NULL;
}

/* Whether two calls return as one, since the outer has jumped to the inner. */
static __always_inline bool ktrace_frames_coincide(const void *one, const void *other)
{
	return ktrace_returns_stack(ktrace_frame_instance(one)) ==
	       ktrace_returns_stack(ktrace_frame_instance(other));
}

/* These hold ktrace_sites_lock. */
int ktrace_frames_get(struct ktrace_frames *frames);
void ktrace_frames_put(struct ktrace_frames *frames, unsigned int count);

unsigned int ktrace_frames_count(void);

#endif
