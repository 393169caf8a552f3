// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "kmod/providers/blacklist.h"
#include "kmod/providers/hooks.h"

static bool is_hooked(const struct ktrace_hooks *hooks, unsigned long ip)
{
	struct ktrace_site *site;

	hlist_for_each_entry(site, ktrace_hook_chain(hooks->chains, ip), chain)
		if (site->hook == ip)
			return true;
	return false;
}

unsigned int ktrace_hooks_count(struct list_head *batch, bool only_with_frames)
{
	struct ktrace_site *site;
	unsigned int count = 0;

	list_for_each_entry(site, batch, batch)
		count += !only_with_frames || ktrace_site_takes_frames(site);
	return count;
}

static unsigned long *make_room(struct list_head *batch)
{
	return kvmalloc_array(ktrace_hooks_count(batch, false), sizeof(unsigned long), GFP_KERNEL);
}

static int refuse_untraceable(struct list_head *batch, unsigned long *ips)
{
	struct ktrace_site *site, *next;
	unsigned int count = 0;
	int error;

	list_for_each_entry_safe(site, next, batch, batch) {
		site->hook = ktrace_arch_ftrace_call(site->address);
		if (site->hook)
			ips[count++] = ktrace_filter_ip(site->hook);
		else
			ktrace_site_refuse(site, KTRACE_SITE_NOTRACE);
	}
	error = ktrace_filter_vet(ips, count);
	if (error)
		return error;
	list_for_each_entry_safe(site, next, batch, batch)
		if (!*ips++)
			ktrace_site_refuse(site, KTRACE_SITE_NOTRACE);
	return 0;
}

/* Returns how many hooks are new, with their addresses in @ips. */
static unsigned int publish(const struct ktrace_hooks *hooks, struct list_head *batch,
			    unsigned long *ips)
{
	struct ktrace_site *site, *next;
	unsigned int count = 0;
	int pool_error = 0;

	list_for_each_entry_safe(site, next, batch, batch) {
		bool is_return = ktrace_site_takes_frames(site);
		bool is_new = !is_hooked(hooks, site->hook);

		if (is_return)
			pool_error = pool_error ?: ktrace_frames_get(hooks->frames);
		if (is_return && pool_error)
			ktrace_site_fail(site, pool_error);
		else if (!ktrace_site_publish(site, ktrace_hook_chain(hooks->chains, site->hook)))
			ktrace_frames_put(hooks->frames, is_return);
		else if (is_new)
			ips[count++] = ktrace_filter_ip(site->hook);
	}
	return count;
}

void ktrace_hooks_arm(const struct ktrace_hooks *hooks, struct list_head *batch)
{
	unsigned long *ips = make_room(batch);
	int error = ips ? refuse_untraceable(batch, ips) : -ENOMEM;
	unsigned int returns = 0;
	struct ktrace_site *site, *next;

	if (!error) {
		ktrace_blacklist_vet(batch);
		error = ktrace_filter_add(hooks->filter, ips, publish(hooks, batch, ips));
		returns = ktrace_hooks_count(batch, true);
	}
	kvfree(ips);
	if (!error)
		return;
	list_for_each_entry_safe(site, next, batch, batch)
		ktrace_site_fail(site, error);
	ktrace_frames_put(hooks->frames, returns);
	/* A site that shared a hook was visible for a moment. */
	ktrace_sites_wait(true);
}

void ktrace_hooks_disarm(const struct ktrace_hooks *hooks, struct list_head *batch)
{
	unsigned long *ips = make_room(batch);
	struct ktrace_site *site;
	unsigned int count = 0;

	list_for_each_entry(site, batch, batch) {
		ktrace_site_unpublish(site);
		if (is_hooked(hooks, site->hook))
			continue;
		if (ips)
			ips[count] = ktrace_filter_ip(site->hook);
		count++;
	}
	ktrace_filter_remove(hooks->filter, ips, count);
	kvfree(ips);
	ktrace_frames_put(hooks->frames, ktrace_hooks_count(batch, true));
}
