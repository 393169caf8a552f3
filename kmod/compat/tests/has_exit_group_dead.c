// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>
#include <trace/events/sched.h>

#ifdef NEW
void test(void (*handler)(void *, struct task_struct *, bool))
#else
void test(void (*handler)(void *, struct task_struct *))
#endif
{
	check_trace_callback_type_sched_process_exit(handler);
}
