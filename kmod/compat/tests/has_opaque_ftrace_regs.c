// SPDX-License-Identifier: GPL-2.0-only
#include <linux/ftrace.h>

void *test(struct ftrace_regs *fregs)
{
#ifdef NEW
	return &arch_ftrace_regs(fregs)->regs;
#else
	return &fregs->regs;
#endif
}
