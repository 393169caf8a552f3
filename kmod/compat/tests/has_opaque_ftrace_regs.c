// SPDX-License-Identifier: GPL-2.0-only
#include <linux/ftrace.h>

void *test(struct ftrace_regs *fregs)
{
#if defined(NEW) && defined(CONFIG_DYNAMIC_FTRACE)
	return &arch_ftrace_regs(fregs)->regs;
#elif defined(NEW)
#error "without ftrace, neither form is used"
#elif !defined(CONFIG_DYNAMIC_FTRACE)
	return fregs;
#else
	return &fregs->regs;
#endif
}
