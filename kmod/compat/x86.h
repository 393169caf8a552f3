/* SPDX-License-Identifier: GPL-2.0-only */
/* x86-64. arch.h describes these. */
#ifndef KTRACE_COMPAT_X86_H
#define KTRACE_COMPAT_X86_H

#include <asm/syscall.h>
#include <asm/tsc.h>

#define KTRACE_ARCH_ARG_REGISTERS 6
#define KTRACE_ARCH_ARG_WORDS 7
#define KTRACE_ARCH_INSN_ALIGN 1
#define KTRACE_ARCH_CALL_BYTES 8
#define KTRACE_ARCH_BREAKPOINT_BYTES sizeof(long)
#define KTRACE_ARCH_PASSES_BREAKPOINT true
#define KTRACE_ARCH_RED_ZONE 128
#define KTRACE_ARCH_CHILD_LEAVES_SYSCALL true

static __always_inline u64 ktrace_arch_ticks(void)
{
	return rdtsc();
}

static inline u32 ktrace_arch_tick_khz(void)
{
	return check_tsc_unstable() ? 0 : tsc_khz;
}

static __always_inline struct pt_regs *ktrace_arch_ftrace_regs(struct ftrace_regs *fregs)
{
#ifdef CONFIG_DYNAMIC_FTRACE
	return &arch_ftrace_regs(fregs)->regs;
#else
	return NULL;
#endif
}

static __always_inline void ktrace_arch_hook_return(struct kprobe *pool, struct pt_regs *regs)
{
	pool->pre_handler(pool, regs);
}

/* A breakpoint's handler counts as an NMI. */
static __always_inline bool ktrace_arch_in_nmi(void)
{
	return in_nmi();
}

#define KTRACE_ARCH_ARG_WORD(name) \
	((offsetof(struct pt_regs, name) - offsetof(struct pt_regs, r9)) / sizeof(u64))

static __always_inline const u64 *ktrace_arch_arg_words(const struct pt_regs *regs)
{
	return (const void *)regs + offsetof(struct pt_regs, r9);
}

static __always_inline unsigned int ktrace_arch_arg_word(unsigned int n)
{
	static const u8 words[KTRACE_ARCH_ARG_REGISTERS] = {
		KTRACE_ARCH_ARG_WORD(di), KTRACE_ARCH_ARG_WORD(si), KTRACE_ARCH_ARG_WORD(dx),
		KTRACE_ARCH_ARG_WORD(cx), KTRACE_ARCH_ARG_WORD(r8), KTRACE_ARCH_ARG_WORD(r9),
	};

	return words[n];
}

static __always_inline u64 ktrace_arch_arg_register(const struct pt_regs *regs, unsigned int n)
{
	return ktrace_arch_arg_words(regs)[ktrace_arch_arg_word(n)];
}

static inline unsigned long ktrace_arch_arg_address(const struct pt_regs *regs,
						    enum ktrace_saved saved, unsigned int n)
{
	return regs->sp + sizeof(long) * (1 + n - KTRACE_ARCH_ARG_REGISTERS);
}

/* Judged for each call: a 64-bit program can make an i386 one with int 0x80. */
static __always_inline enum ktrace_syscall_abi ktrace_arch_syscall_abi(void)
{
	return in_ia32_syscall() ? KTRACE_SYSCALL_COMPAT : KTRACE_SYSCALL_NATIVE;
}

static __always_inline void ktrace_arch_syscall_args(const struct pt_regs *regs,
						     enum ktrace_syscall_abi abi,
						     u64 *args)
{
	bool is_i386 = abi == KTRACE_SYSCALL_COMPAT;

	args[0] = is_i386 ? (u32)regs->bx : regs->di;
	args[1] = is_i386 ? (u32)regs->cx : regs->si;
	args[2] = is_i386 ? (u32)regs->dx : regs->dx;
	args[3] = is_i386 ? (u32)regs->si : regs->r10;
	args[4] = is_i386 ? (u32)regs->di : regs->r8;
	args[5] = is_i386 ? (u32)regs->bp : regs->r9;
}

static inline u64 ktrace_arch_late_syscall_arg(const struct pt_regs *regs, u64 first)
{
	return first;
}

static inline bool ktrace_arch_link(const struct pt_regs *regs, u64 *caller)
{
	return false;
}

static __always_inline u64 ktrace_arch_untag(u64 address)
{
	return address;
}

static inline bool ktrace_arch_is_harmful(unsigned long address, size_t size)
{
	return false;
}

static inline unsigned long ktrace_arch_thread_pointer(void)
{
	return current->thread.fsbase;
}

static inline bool ktrace_arch_is_native(struct pt_regs *regs)
{
	return user_64bit_mode(regs);
}

static inline bool ktrace_arch_is_kernel_image(unsigned long address)
{
	return address >= __START_KERNEL_map && address < MODULES_VADDR;
}

static __always_inline bool ktrace_arch_is_kernel_data(unsigned long address)
{
	return address >= PAGE_OFFSET && address < MODULES_END;
}

#endif
