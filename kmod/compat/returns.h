/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A kretprobe rests on a rethook, or on a list of its own where the architecture
 * has none. Either way, each hooked call has an instance on its task's list.
 *
 * KTRACE_RETURN_HANDLER() defines on_BODY(), a ktrace_return_handler_t that
 * hands the instance's data and the registers to @body.
 */
#ifndef KTRACE_COMPAT_RETURNS_H
#define KTRACE_COMPAT_RETURNS_H

#include <linux/kprobes.h>

#include "kmod/compat/kernel.h"

/* Before objpool, all CPUs take a kretprobe's instances from one list, so each gets its own. */
#define KTRACE_RETURN_POOLS (KTRACE_HAS_OBJPOOL ? 1U : 64U)

#ifdef CONFIG_KRETPROBE_ON_RETHOOK

#define ktrace_return_handler_t rethook_handler_t

#define KTRACE_RETURN_HANDLER(body)                                                      \
	static void on_##body(KTRACE_RETHOOK_PARAMS(node, regs))                         \
	{                                                                                \
		body((void *)container_of(node, struct kretprobe_instance, node)->data, regs); \
	}

/* The kretprobe's own handler would clear the CPU's current kprobe, which may be another's. */
static inline void ktrace_returns_divert(struct kretprobe *pool, ktrace_return_handler_t handler)
{
	rcu_assign_pointer(pool->rh->handler, handler);
}

static __always_inline struct llist_node *ktrace_returns_top(void)
{
	return current->rethooks.first;
}

static __always_inline void *ktrace_returns_data(struct llist_node *link)
{
	return container_of(link, struct kretprobe_instance, node.llist)->data;
}

static __always_inline bool ktrace_returns_go_to(const struct kretprobe_instance *instance,
						 ktrace_return_handler_t handler)
{
	return (rethook_handler_t)rcu_access_pointer(instance->node.rethook->handler) == handler;
}

#define ktrace_returns_link(instance)  (&(instance)->node.llist)
#define ktrace_returns_stack(instance) ((instance)->node.frame)

static inline bool ktrace_returns_call(const char *function)
{
	return false;
}

#else

#define ktrace_return_handler_t kretprobe_handler_t

#define KTRACE_RETURN_HANDLER(body)                                             \
	static int on_##body(struct kretprobe_instance *instance, struct pt_regs *regs) \
	{                                                                       \
		body((void *)instance->data, regs);                             \
		return 0;                                                       \
	}

static inline void ktrace_returns_divert(struct kretprobe *pool, ktrace_return_handler_t handler)
{
	WRITE_ONCE(pool->handler, handler);
}

static __always_inline struct llist_node *ktrace_returns_top(void)
{
#ifdef CONFIG_KRETPROBES
	return current->kretprobe_instances.first;
#else
	return NULL;
#endif
}

static __always_inline void *ktrace_returns_data(struct llist_node *link)
{
	return container_of(link, struct kretprobe_instance, llist)->data;
}

static __always_inline bool ktrace_returns_go_to(const struct kretprobe_instance *instance,
						 ktrace_return_handler_t handler)
{
	const struct kretprobe *pool = rcu_dereference_raw(instance->rph->rp);

	return pool && READ_ONCE(pool->handler) == handler;
}

#define ktrace_returns_link(instance)  (&(instance)->llist)
#define ktrace_returns_stack(instance) ((instance)->fp)

/* Whether each return calls @function, although it is not on the kprobe blacklist. */
static inline bool ktrace_returns_call(const char *function)
{
	return strstarts(function, "kprobe_busy_") || !strcmp(function, "arch_kretprobe_fixup_return");
}

#endif

#endif
