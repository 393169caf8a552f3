// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpu.h>
#include <linux/rculist.h>

#include "kmod/guard.h"

DEFINE_MUTEX(ktrace_sites_lock);

static u64 last_serial;

void ktrace_site_unpublish(struct ktrace_site *site)
{
	hlist_del_init_rcu(&site->chain);
}

void ktrace_site_refuse(struct ktrace_site *site, enum ktrace_site_state state)
{
	ktrace_site_unpublish(site);
	list_del(&site->batch);
	site->state = state;
}

void ktrace_site_fail(struct ktrace_site *site, int error)
{
	ktrace_site_refuse(site, KTRACE_SITE_FAILED);
	site->error = -error;
}

/* Refuses a site whose probe is already on the hook, where it would count each call twice. */
bool ktrace_site_publish(struct ktrace_site *site, struct hlist_head *chain)
{
	struct ktrace_site *other;
	unsigned int count = 0;

	hlist_for_each_entry(other, chain, chain) {
		if (other->hook == site->hook && other->probe == site->probe) {
			ktrace_site_refuse(site, KTRACE_SITE_ALIAS);
			return false;
		}
		count += other->hook == site->hook;
	}
	if (count >= KTRACE_MAX_HOOK_SITES) {
		ktrace_site_fail(site, -EMLINK);
		return false;
	}
	ktrace_guard_place(site, count);
	site->serial = ++last_serial;
	site->state = KTRACE_SITE_ARMED;
	site->error = 0;
	hlist_add_head_rcu(&site->chain, chain);
	return true;
}

/* Moves the sites that share the first one's provider from @batch to @part. */
static const struct ktrace_provider *take_part(struct list_head *batch, struct list_head *part)
{
	struct ktrace_site *next, *site = list_first_entry(batch, struct ktrace_site, batch);
	const struct ktrace_provider *provider = site->provider;

	list_for_each_entry_safe(site, next, batch, batch)
		if (site->provider == provider)
			list_move_tail(&site->batch, part);
	return provider;
}

/* Each site's state says how it went. */
void ktrace_sites_arm(struct list_head *batch)
{
	lockdep_assert_held(&ktrace_sites_lock);
	while (!list_empty(batch)) {
		LIST_HEAD(part);

		take_part(batch, &part)->arm(&part);
	}
}

/* Waits for the handlers that may have seen a site that is now unpublished. */
void ktrace_sites_wait(bool runs_when_idle)
{
	synchronize_rcu_expedited();
	if (!runs_when_idle)
		return;
	/* No grace period waits for a CPU that is on its way online or offline. */
	cpus_read_lock();
	cpus_read_unlock();
	synchronize_rcu_tasks_rude();
}

/* When this returns, no handler is using any of the sites. */
void ktrace_sites_disarm(struct list_head *batch)
{
	struct ktrace_site *site;
	bool runs_when_idle = false;

	lockdep_assert_held(&ktrace_sites_lock);
	if (list_empty(batch))
		return;
	list_for_each_entry(site, batch, batch) {
		site->state = KTRACE_SITE_GONE;
		runs_when_idle |= site->provider->runs_when_idle;
	}
	while (!list_empty(batch)) {
		LIST_HEAD(part);

		take_part(batch, &part)->disarm(&part);
	}
	ktrace_sites_wait(runs_when_idle);
}
