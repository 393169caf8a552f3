// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>
#include <trace/events/task.h>

#ifdef NEW
void test(void (*handler)(void *, struct task_struct *, u64))
#else
void test(void (*handler)(void *, struct task_struct *, unsigned long))
#endif
{
	check_trace_callback_type_task_newtask(handler);
}
