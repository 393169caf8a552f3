/* SPDX-License-Identifier: GPL-2.0-only */
/* arm64. arch.h describes these. */
#ifndef KTRACE_COMPAT_ARM64_H
#define KTRACE_COMPAT_ARM64_H

#include <linux/compat.h>
#include <asm/arch_timer.h>
#include <asm/syscall.h>

#define KTRACE_ARCH_ARG_REGISTERS 8
#define KTRACE_ARCH_ARG_WORDS 8
#define KTRACE_ARCH_INSN_ALIGN AARCH64_INSN_SIZE
#define KTRACE_ARCH_CALL_BYTES 0
#define KTRACE_ARCH_BREAKPOINT_BYTES 4
#define KTRACE_ARCH_PASSES_BREAKPOINT false
#define KTRACE_ARCH_RED_ZONE 0
#define KTRACE_ARCH_CHILD_LEAVES_SYSCALL false

#define KTRACE_ARM64_FP 29
#define KTRACE_ARM64_LR 30

/*
 * ftrace saves a sparse struct pt_regs, or else a smaller structure that also
 * starts with x0 to x8. This names one of the other registers in either.
 */
#ifdef CONFIG_DYNAMIC_FTRACE_WITH_ARGS
#define KTRACE_ARM64_SAVED(saved, name, in_pt_regs) \
	(arch_ftrace_regs((struct ftrace_regs *)(saved))->name)
#else
#define KTRACE_ARM64_SAVED(saved, name, in_pt_regs) ((saved)->in_pt_regs)
#endif

#define KTRACE_ARM64_SAVED_FP(saved) KTRACE_ARM64_SAVED(saved, fp, regs[KTRACE_ARM64_FP])
#define KTRACE_ARM64_SAVED_LR(saved) KTRACE_ARM64_SAVED(saved, lr, regs[KTRACE_ARM64_LR])
#define KTRACE_ARM64_SAVED_SP(saved) KTRACE_ARM64_SAVED(saved, sp, sp)
#define KTRACE_ARM64_SAVED_PC(saved) KTRACE_ARM64_SAVED(saved, pc, pc)

u32 ktrace_arm64_counter_khz(void);
bool ktrace_arm64_is_device(unsigned long address);
bool ktrace_arm64_is_image(unsigned long address);

static __always_inline u64 ktrace_arch_ticks(void)
{
	return arch_timer_read_cntvct_el0();
}

static inline u32 ktrace_arch_tick_khz(void)
{
	return ktrace_arm64_counter_khz();
}

static __always_inline struct pt_regs *ktrace_arch_ftrace_regs(struct ftrace_regs *fregs)
{
	return (struct pt_regs *)fregs;
}

/* A kretprobe reads these two registers, and changes the second. */
static __always_inline void ktrace_arch_hook_return(struct kprobe *pool, struct pt_regs *regs)
{
	struct pt_regs partial __attribute__((uninitialized));

	partial.regs[KTRACE_ARM64_FP] = KTRACE_ARM64_SAVED_FP(regs);
	partial.regs[KTRACE_ARM64_LR] = KTRACE_ARM64_SAVED_LR(regs);
	pool->pre_handler(pool, &partial);
	KTRACE_ARM64_SAVED_LR(regs) = partial.regs[KTRACE_ARM64_LR];
}

/* A breakpoint's handler is not counted as an NMI, but runs with debug exceptions masked. */
static __always_inline bool ktrace_arch_in_nmi(void)
{
	return in_nmi() || read_sysreg(daif) & PSR_D_BIT;
}

static __always_inline const u64 *ktrace_arch_arg_words(const struct pt_regs *regs)
{
	return regs->regs;
}

static __always_inline unsigned int ktrace_arch_arg_word(unsigned int n)
{
	return n;
}

static __always_inline u64 ktrace_arch_arg_register(const struct pt_regs *regs, unsigned int n)
{
	return regs->regs[n];
}

static inline unsigned long ktrace_arch_arg_address(const struct pt_regs *regs,
						    enum ktrace_saved saved, unsigned int n)
{
	unsigned long sp = saved == KTRACE_SAVED_ARGS ? KTRACE_ARM64_SAVED_SP(regs) : regs->sp;

	return sp + sizeof(long) * (n - KTRACE_ARCH_ARG_REGISTERS);
}

/* Only user code is asked about, and it may have signed the address by now. */
static inline bool ktrace_arch_link(const struct pt_regs *regs, u64 *caller)
{
	*caller = regs->regs[KTRACE_ARM64_LR] & (TASK_SIZE_64 - 1);
	return true;
}

static __always_inline enum ktrace_syscall_abi ktrace_arch_syscall_abi(void)
{
	return is_compat_task() ? KTRACE_SYSCALL_COMPAT : KTRACE_SYSCALL_NATIVE;
}

/*
 * The call will use x0, which a debugger may have changed since it was saved.
 * The number -1 has had its value put there already.
 */
static __always_inline void ktrace_arch_syscall_args(const struct pt_regs *regs,
						     enum ktrace_syscall_abi abi, u64 *args)
{
	u64 mask = abi == KTRACE_SYSCALL_COMPAT ? U32_MAX : U64_MAX;

	args[0] = (regs->syscallno == NO_SYSCALL ? regs->orig_x0 : regs->regs[0]) & mask;
	args[1] = regs->regs[1] & mask;
	args[2] = regs->regs[2] & mask;
	args[3] = regs->regs[3] & mask;
	args[4] = regs->regs[4] & mask;
	args[5] = regs->regs[5] & mask;
}

static inline u64 ktrace_arch_late_syscall_arg(const struct pt_regs *regs, u64 first)
{
	return is_compat_task() ? (u32)regs->orig_x0 : regs->orig_x0;
}

static inline unsigned long ktrace_arch_thread_pointer(void)
{
	return read_sysreg(tpidr_el0);
}

static inline bool ktrace_arch_is_native(struct pt_regs *regs)
{
	return !compat_user_mode(regs);
}

static __always_inline u64 ktrace_arch_untag(u64 address)
{
	return untagged_addr(address);
}

/* Only the linear map is sure to hold no device. */
static __always_inline bool ktrace_arch_is_kernel_data(unsigned long address)
{
	return __is_lm_address(address);
}

/* A device can answer a read with an SError, which ends in a panic. */
static inline bool ktrace_arch_is_harmful(unsigned long address, size_t size)
{
	for (size_t at = 0; at < offset_in_page(address) + size; at += PAGE_SIZE)
		if (!__is_lm_address(address + at) && ktrace_arm64_is_device(address + at))
			return true;
	return false;
}

static inline bool ktrace_arch_is_kernel_image(unsigned long address)
{
	return ktrace_arm64_is_image(address);
}

#endif
