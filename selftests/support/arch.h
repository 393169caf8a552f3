/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests in C know of the architecture that they are built for. */
#ifndef KTRACE_SUPPORT_ARCH_H
#define KTRACE_SUPPORT_ARCH_H

#include <errno.h>

#ifdef __x86_64__

#define IS_X86 1
#define SYSCALL_FUNCTION(name) "__x64_sys_" name

/* An i386 syscall, from 64-bit code. */
static inline long int80(long number, long first, long second)
{
	asm volatile("int $0x80"
		     : "+a"(number)
		     : "b"(first), "c"(second)
		     : "memory", "r8", "r9", "r10", "r11");
	return number;
}

#else

#define IS_X86 0
#define SYSCALL_FUNCTION(name) "__arm64_sys_" name

static inline long int80(long number, long first, long second)
{
	return -ENOSYS;
}

#endif

#endif
