/* SPDX-License-Identifier: GPL-2.0-only */
/* Breakpoints and registers under ptrace, on each architecture. */
#ifndef KTRACE_CORPUS_DEBUGGER_H
#define KTRACE_CORPUS_DEBUGGER_H

#include <stdint.h>
#include <sys/user.h>

#define TRAP_BYTES (sizeof(TRAP) - 1)

#ifdef __x86_64__

#define TRAP "\xcc"

static inline uint64_t back_to_trap(struct user_regs_struct *r)
{
	return --r->rip;
}

static inline uint64_t dwarf_register(const struct user_regs_struct *r, unsigned int index)
{
	const uint64_t registers[] = { r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi,
				       r->rbp, r->rsp, r->r8,  r->r9,  r->r10, r->r11,
				       r->r12, r->r13, r->r14, r->r15 };

	return registers[index];
}

#else

#define TRAP "\x00\x00\x20\xd4"

static inline uint64_t back_to_trap(struct user_regs_struct *r)
{
	return r->pc;
}

static inline uint64_t dwarf_register(const struct user_regs_struct *r, unsigned int index)
{
	return index < 31 ? r->regs[index] : r->sp;
}

#endif

#endif
