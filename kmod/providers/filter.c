// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "kmod/providers/filter.h"
#include "kmod/site.h"

/* ftrace copies what it has vetted, and frees each copy in one RCU callback. */
#define VET_BATCH 256

/* One bad address fails a whole batch without saying which, so halve it until that shows. */
static int bisect(struct ftrace_ops *scratch, unsigned long *ips, unsigned int count)
{
	int error = ftrace_set_filter_ips(scratch, ips, count, 0, 1);
	unsigned int half = count / 2;

	if (error != -EINVAL)
		return error;
	if (count == 1) {
		*ips = 0;
		return 0;
	}
	return bisect(scratch, ips, half) ?: bisect(scratch, ips + half, count - half);
}

/* Zeroes each address that ftrace does not know. */
int ktrace_filter_vet(unsigned long *ips, unsigned int count)
{
	struct ftrace_ops *scratch;
	int error = 0;

	if (!count)
		return 0;
	scratch = kzalloc(sizeof(*scratch), GFP_KERNEL);
	if (!scratch)
		return -ENOMEM;
	for (unsigned int at = 0; at < count && !error; at += VET_BATCH)
		error = bisect(scratch, ips + at, min_t(unsigned int, count - at, VET_BATCH));
	ftrace_free_filter(scratch);
	kfree(scratch);
	return error;
}

/* Freeing its addresses leaves pointers to them in the ops. */
static void empty(struct ktrace_filter *filter)
{
	ftrace_func_t handler = filter->ops.func;

	ftrace_free_filter(&filter->ops);
	*filter = (struct ktrace_filter)KTRACE_FILTER(handler);
}

/* An empty filter would mean every function, so the ops is registered only while it has one. */
int ktrace_filter_add(struct ktrace_filter *filter, unsigned long *ips, unsigned int count)
{
	int error;

	if (!count)
		return 0;
	error = ftrace_set_filter_ips(&filter->ops, ips, count, 0, 0);
	if (!error && !filter->hooked)
		error = register_ftrace_function(&filter->ops);
	if (!error)
		filter->hooked += count;
	else if (!filter->hooked)
		empty(filter);
	return error;
}

/*
 * @ips is NULL if the caller had no memory to list them. A hook that stays for
 * that or any other reason finds no site, and goes with the last one.
 */
void ktrace_filter_remove(struct ktrace_filter *filter, unsigned long *ips, unsigned int count)
{
	if (!count)
		return;
	filter->hooked -= count;
	if (filter->hooked && ips)
		ftrace_set_filter_ips(&filter->ops, ips, count, 1, 0);
	else if (!filter->hooked && !WARN_ON_ONCE(unregister_ftrace_function(&filter->ops)))
		empty(filter);
}
