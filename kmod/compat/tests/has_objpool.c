// SPDX-License-Identifier: GPL-2.0-only
#include <linux/bug.h>
#include <linux/rethook.h>

void *test(struct rethook *hook)
{
#ifdef NEW
	return hook->pool.cpu_slots;
#else
	return hook->pool.head;
#endif
}
