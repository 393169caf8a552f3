/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An ftrace_ops, and the addresses that it hooks. With one ops for all probes, a
 * function keeps its private trampoline however many sessions probe it.
 * All calls hold ktrace_sites_lock.
 */
#ifndef KTRACE_PROVIDERS_FILTER_H
#define KTRACE_PROVIDERS_FILTER_H

#include <linux/ftrace.h>

struct ktrace_filter {
	struct ftrace_ops ops;
	unsigned int hooked;
};

/* PERMANENT keeps the ftrace_enabled sysctl from silencing us: it then fails instead. */
#define KTRACE_FILTER(handler) { .ops = { .func = handler, .flags = FTRACE_OPS_FL_PERMANENT } }

int ktrace_filter_vet(unsigned long *ips, unsigned int count);
int ktrace_filter_add(struct ktrace_filter *filter, unsigned long *ips, unsigned int count);
void ktrace_filter_remove(struct ktrace_filter *filter, unsigned long *ips, unsigned int count);

/*
 * Given a function's first byte, ftrace takes any call site in that function,
 * even the leftover of an overridden weak one. Given its second, only that call.
 */
static inline unsigned long ktrace_filter_ip(unsigned long call)
{
	return call + 1;
}

#endif
