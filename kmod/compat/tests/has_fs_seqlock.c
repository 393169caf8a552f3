// SPDX-License-Identifier: GPL-2.0-only
#include <linux/fs_struct.h>

void test(struct fs_struct *fs)
{
#ifdef NEW
	read_seqlock_excl(&fs->seq);
#else
	spin_lock(&fs->lock);
#endif
}
