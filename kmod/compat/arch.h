/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that the module knows about the architecture. x86.[ch] and arm64.[ch]
 * each define what is declared here, and:
 *
 * KTRACE_ARCH_ARG_REGISTERS	how many of a function's arguments are in registers
 * KTRACE_ARCH_ARG_WORDS	the length of ktrace_arch_arg_words()
 * KTRACE_ARCH_INSN_ALIGN	what the address of each instruction is a multiple of
 * KTRACE_ARCH_CALL_BYTES	what a call pushes on the stack
 * KTRACE_ARCH_BREAKPOINT_BYTES	the length of a hardware breakpoint on an instruction
 * KTRACE_ARCH_PASSES_BREAKPOINT	whether a task gets past one that stays in place
 * KTRACE_ARCH_RED_ZONE		bytes below its stack pointer that user code may use
 * KTRACE_ARCH_CHILD_LEAVES_SYSCALL	whether a new task passes sys_exit
 */
#ifndef KTRACE_COMPAT_ARCH_H
#define KTRACE_COMPAT_ARCH_H

#include <linux/kprobes.h>
#include <linux/sched.h>

#include "kmod/compat/kernel.h"
#include "uapi/ktrace.h"

/* What a hook saved of the CPU's registers. */
enum ktrace_saved {
	KTRACE_SAVED_NONE,
	/* ftrace: only those that a call uses, in a layout that only these functions know */
	KTRACE_SAVED_ARGS,
	KTRACE_SAVED_ALL,
	KTRACE_SAVED_USER, /* a syscall: all, but those of user space */
};

static u64 ktrace_arch_ticks(void);
/* Zero unless the counter is steady and in step on all CPUs. */
static u32 ktrace_arch_tick_khz(void);

/* These are KTRACE_SAVED_ARGS. */
static struct pt_regs *ktrace_arch_ftrace_regs(struct ftrace_regs *fregs);
/* Has a kretprobe take over the return of the function that such registers have entered. */
static void ktrace_arch_hook_return(struct kprobe *pool, struct pt_regs *regs);
/* Whether this may have interrupted anything at all, another kprobe's handler included. */
static bool ktrace_arch_in_nmi(void);

/* The words that hold a function's arguments. A return keeps a copy of them. */
static const u64 *ktrace_arch_arg_words(const struct pt_regs *regs);
static unsigned int ktrace_arch_arg_word(unsigned int n);
static u64 ktrace_arch_arg_register(const struct pt_regs *regs, unsigned int n);
/* Where a function that has just been called finds a word that no register holds. */
static unsigned long ktrace_arch_arg_address(const struct pt_regs *regs, enum ktrace_saved saved,
					     unsigned int n);
/* Where such a function will return to. False if that is on top of the stack. */
static bool ktrace_arch_link(const struct pt_regs *regs, u64 *caller);

static enum ktrace_syscall_abi ktrace_arch_syscall_abi(void);
static void ktrace_arch_syscall_args(const struct pt_regs *regs, enum ktrace_syscall_abi abi,
				     u64 *args);
/* Mends the @first of those arguments, if they were read after the call had got its value. */
static u64 ktrace_arch_late_syscall_arg(const struct pt_regs *regs, u64 first);

static unsigned long ktrace_arch_thread_pointer(void);
static bool ktrace_arch_is_native(struct pt_regs *regs);

/* Drops the bits of a user address that the CPU ignores. */
static u64 ktrace_arch_untag(u64 address);
/* Whether a word there can be read with nothing worse than a fault that has a fixup. */
static bool ktrace_arch_is_kernel_data(unsigned long address);
/* Whether reading these kernel bytes could raise an error that has no fixup. */
static bool ktrace_arch_is_harmful(unsigned long address, size_t size);
static bool ktrace_arch_is_kernel_image(unsigned long address);

bool ktrace_arch_register(const struct pt_regs *regs, enum ktrace_saved saved, u64 dwarf,
			  u64 *value);
/* Which of ktrace_arch_arg_words() holds the register, or -1. */
int ktrace_arch_register_word(unsigned int dwarf);

/* The callers of a tracepoint's handler: the one that filled in @regs, or else has @local. */
unsigned int ktrace_arch_stack_above(struct pt_regs *regs, const void *local, u64 *frames,
				     unsigned int room);
/* Unwinds from the probed instruction @ip, so that the tracer's own frames never show. */
unsigned int ktrace_arch_stack(const struct pt_regs *regs, enum ktrace_saved saved,
			       unsigned long ip, u64 *frames, unsigned int room);

/*
 * Returns the address at which @function calls ftrace, or zero if it plainly
 * does not. Only ftrace can tell whether what looks like that call is one.
 */
unsigned long ktrace_arch_ftrace_call(unsigned long function);

#ifdef CONFIG_ARM64
#include "kmod/compat/arm64.h"
#else
#include "kmod/compat/x86.h"
#endif

#endif
