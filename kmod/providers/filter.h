/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The module's one ftrace_ops, and the addresses that it hooks. With one ops a
 * function keeps its private trampoline however many sessions probe it.
 * All calls hold ktrace_sites_lock.
 */
#ifndef KTRACE_PROVIDERS_FILTER_H
#define KTRACE_PROVIDERS_FILTER_H

#include <linux/ftrace.h>

int ktrace_filter_vet(unsigned long *ips, unsigned int count);
int ktrace_filter_add(unsigned long *ips, unsigned int count, ftrace_func_t handler);
void ktrace_filter_remove(unsigned long *ips, unsigned int count);
void ktrace_filter_exit(void);

/*
 * Given a function's first byte, ftrace takes any call site in that function,
 * even the leftover of an overridden weak one. Given its second, only that call.
 */
static inline unsigned long ktrace_filter_ip(unsigned long call)
{
	return call + 1;
}

#endif
