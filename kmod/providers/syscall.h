/* SPDX-License-Identifier: GPL-2.0-only */
/* What the two ways of hooking a syscall have in common. */
#ifndef KTRACE_PROVIDERS_SYSCALL_H
#define KTRACE_PROVIDERS_SYSCALL_H

#include "kmod/hit.h"

#define KTRACE_SYSCALL_PLACES KTRACE_SYSCALL_PLACE(KTRACE_SYSCALL_ABIS, 0)

static __always_inline unsigned int ktrace_syscall_place(enum ktrace_syscall_abi abi,
							 unsigned int number)
{
	/* The number is unchecked user input. The remainder bounds it under speculation too. */
	if (unlikely(number >= KTRACE_SYSCALL_OTHER))
		return KTRACE_SYSCALL_PLACE(abi, KTRACE_SYSCALL_OTHER);
	OPTIMIZER_HIDE_VAR(number);
	return KTRACE_SYSCALL_PLACE(abi, number % KTRACE_SYSCALL_OTHER);
}

static __always_inline void ktrace_syscall_save(struct ktrace_task *task, struct pt_regs *regs,
						enum ktrace_syscall_abi abi, unsigned int number)
{
	ktrace_arch_syscall_args(regs, abi, task->call_slots);
	task->call_slots[KTRACE_SYSCALL_NUMBER_SLOT] = number;
}

#endif
