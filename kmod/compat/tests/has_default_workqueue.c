// SPDX-License-Identifier: GPL-2.0-only
#include <linux/workqueue.h>

#ifdef NEW
bool test(struct work_struct *work)
{
	return queue_work(system_dfl_wq, work);
}
#else
/* Some releases have both, so the old form is told by this name being free. */
int system_dfl_wq;

bool test(struct work_struct *work)
{
	return queue_work(system_unbound_wq, work);
}
#endif
