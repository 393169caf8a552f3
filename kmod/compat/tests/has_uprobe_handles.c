// SPDX-License-Identifier: GPL-2.0-only
#include <linux/uprobes.h>

void test(struct uprobe *uprobe, struct inode *inode, struct uprobe_consumer *consumer)
{
#ifdef NEW
	uprobe_unregister_nosync(uprobe, consumer);
#else
	uprobe_unregister(inode, 0, consumer);
#endif
}
