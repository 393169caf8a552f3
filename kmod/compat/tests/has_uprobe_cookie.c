// SPDX-License-Identifier: GPL-2.0-only
#include <linux/uprobes.h>

int test(struct uprobe_consumer *consumer, struct pt_regs *regs)
{
#ifdef NEW
	return consumer->handler(consumer, regs, NULL);
#else
	return consumer->handler(consumer, regs);
#endif
}
