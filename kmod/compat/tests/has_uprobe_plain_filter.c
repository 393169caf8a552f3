// SPDX-License-Identifier: GPL-2.0-only
#include <linux/uprobes.h>

bool test(struct uprobe_consumer *consumer, struct mm_struct *mm)
{
#ifdef NEW
	return consumer->filter(consumer, mm);
#else
	return consumer->filter(consumer, UPROBE_FILTER_MMAP, mm);
#endif
}
