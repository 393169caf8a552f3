/* SPDX-License-Identifier: GPL-2.0-only */
/* What programs most often fetch of their hit. engine/host.h describes these. */
#ifndef KTRACE_FETCHES_H
#define KTRACE_FETCHES_H

#include <linux/pid_namespace.h>
#include <linux/uaccess.h>

#include "kmod/hit.h"

bool ktrace_fetch_arg(const struct ktrace_hit *hit, u64 n, u64 *value);
bool ktrace_fetch_context(const struct ktrace_hit *hit, enum ktrace_context which, u64 *value);
bool ktrace_fetch_duration(const struct ktrace_hit *hit, u64 *ticks);
void ktrace_fetches_prepare(struct ktrace_site *site);
void ktrace_fetches_init(void);

/* @n is below KTRACE_MAX_ARGS. */
static __always_inline bool ktrace_host_arg(const struct ktrace_hit *hit, u64 n, u64 *value)
{
	unsigned int position = hit->site->arg_positions[n];

	if (unlikely(!position))
		return ktrace_fetch_arg(hit, n, value);
	*value = hit->slots[position - 1];
	return true;
}

static __always_inline bool ktrace_host_context(const struct ktrace_hit *hit,
						enum ktrace_context which, u64 *value)
{
	if (which == KTRACE_CONTEXT_TIME)
		*value = ktrace_clock_now();
	else if (which == KTRACE_CONTEXT_TID && likely(!hit->session->pid_namespace->level))
		*value = current->pid;
	else if (which == KTRACE_CONTEXT_PID && likely(!hit->session->pid_namespace->level))
		*value = current->tgid;
	else if (which == KTRACE_CONTEXT_TASK)
		*value = (unsigned long)current;
	else
		return ktrace_fetch_context(hit, which, value);
	return true;
}

static __always_inline void ktrace_host_comm(const struct ktrace_hit *hit, u64 *words)
{
	__builtin_memcpy(words, ktrace_task_comm(hit->task), TASK_COMM_LEN);
}

static __always_inline u64 *ktrace_host_task_words(const struct ktrace_hit *hit)
{
	return unlikely(ktrace_task_is_stranger(hit->task)) ? NULL : hit->task->words;
}

#define KTRACE_PEEK_AS(type)                                              \
	({                                                                \
		type peeked;                                              \
									  \
		__get_kernel_nofault(&peeked, address, type, unreadable); \
		peeked;                                                   \
	})

/* A fault at a kernel address goes straight to its fixup, so faults need not be disabled. */
static __always_inline bool ktrace_host_peek(u64 address, unsigned int mode, u64 *value)
{
	if (unlikely(!ktrace_arch_is_kernel_data(address)))
		return false;
	if (likely((mode & ~KTRACE_SIGNED) == 3))
		*value = KTRACE_PEEK_AS(u64);
	else if (mode == 2)
		*value = KTRACE_PEEK_AS(u32);
	else if (mode == (2 | KTRACE_SIGNED))
		*value = (s32)KTRACE_PEEK_AS(u32);
	else if (mode == 1)
		*value = KTRACE_PEEK_AS(u16);
	else if (mode == 0)
		*value = KTRACE_PEEK_AS(u8);
	else
		return false;
	return true;

unreadable:
	return false;
}

#endif
