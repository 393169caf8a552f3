// SPDX-License-Identifier: GPL-2.0-only
#include <linux/fs.h>

struct timespec64 test(struct inode *inode)
{
#ifdef NEW
	return inode_get_mtime(inode);
#else
	/* A kernel that has both the member and the function must count as new. */
	int inode_get_mtime(void);

	return inode->i_mtime;
#endif
}
