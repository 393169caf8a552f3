// SPDX-License-Identifier: GPL-2.0-only
#include <linux/uaccess.h>

#include "kmod/report.h"
#include "kmod/tasks.h"

struct ktrace_probe *ktrace_probe_find(struct ktrace_session *session, unsigned long id)
{
	struct ktrace_probe *probe = xa_load(&session->probes, id);

	if (!probe)
		ktrace_refuse(session, -ENOENT, "there is no probe %lu", id);
	return probe;
}

static void sum_tallies(const struct ktrace_probe *probe, struct ktrace_tally *sum)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const u64 *counts = (const u64 *)per_cpu_ptr(probe->tally, cpu);

		for (size_t i = 0; i < sizeof(*sum) / sizeof(u64); i++)
			((u64 *)sum)[i] += READ_ONCE(counts[i]);
	}
	/* This one is taken back, at times on another CPU. */
	sum->missed[KTRACE_MISSED_HIDDEN] = max_t(s64, sum->missed[KTRACE_MISSED_HIDDEN], 0);
}

static u32 flags_of(const struct ktrace_probe *probe)
{
	bool has_starved = READ_ONCE(probe->session->has_starved);

	return (probe->inexact || has_starved ? KTRACE_COUNTERS_INEXACT : 0) |
	       (probe->has_lost_module ? KTRACE_COUNTERS_UNLOADED : 0) |
	       (probe->absent_sites ? KTRACE_COUNTERS_ABSENT : 0) |
	       (has_starved ? KTRACE_COUNTERS_STARVED : 0);
}

int ktrace_report_counters(struct ktrace_session *session, struct ktrace_counters *counters)
{
	struct ktrace_probe *probe = ktrace_probe_find(session, counters->probe);
	struct ktrace_tally sum = {};
	u64 settled;

	if (!probe)
		return -ENOENT;
	sum_tallies(probe, &sum);
	*counters = (struct ktrace_counters){
		.probe = probe->id,
		.hits = sum.hits,
		.filtered = sum.filtered,
		.untracked = ktrace_tasks_untracked(session->slot),
	};
	memcpy(counters->lost, sum.lost, sizeof(sum.lost));
	memcpy(counters->missed, sum.missed, sizeof(sum.missed));

	settled = sum.hits + sum.filtered;
	for (int cause = 0; cause < KTRACE_MISSES; cause++)
		settled += sum.missed[cause];
	/* While the session runs, a return can be summed without its entry. */
	counters->unfinished = sum.entered - min(sum.entered, settled);

	if (session->state == KTRACE_STATE_STOPPED)
		counters->lost[KTRACE_LOST_WAITING] += sum.spilled - probe->held;
	else
		counters->lost[KTRACE_LOST_WAITING] += READ_ONCE(probe->dropped);

	mutex_lock(&ktrace_sites_lock);
	ktrace_probe_take_misses(probe);
	counters->missed[KTRACE_MISSED_KPROBE] += probe->provider_misses;
	counters->unarmed = probe->unarmed;
	counters->flags = flags_of(probe);
	mutex_unlock(&ktrace_sites_lock);
	return 0;
}

static bool describe_site(struct ktrace_session *session, unsigned long id,
			  struct ktrace_site_info *info)
{
	struct ktrace_site *site;

	mutex_lock(&ktrace_sites_lock);
	site = ktrace_site_find(session, id);
	if (site)
		*info = (struct ktrace_site_info){
			.address = site->address,
			.probe = site->probe->id,
			.place = site->place,
			.state = site->state,
			.error = site->error,
		};
	mutex_unlock(&ktrace_sites_lock);
	return site;
}

int ktrace_report_sites(struct ktrace_session *session, struct ktrace_sites *sites)
{
	struct ktrace_site_info __user *to = u64_to_user_ptr(sites->sites);
	struct ktrace_site_info info;
	u32 count = 0;

	if (sites->first < KTRACE_FIRST_SITE)
		return ktrace_refuse(session, -EINVAL, "sites count up from %u", KTRACE_FIRST_SITE);
	while (count < sites->count && describe_site(session, (u64)sites->first + count, &info)) {
		if (copy_to_user(&to[count++], &info, sizeof(info)))
			return -EFAULT;
		cond_resched();
	}
	sites->count = count;
	return 0;
}

int ktrace_report_symbol(struct ktrace_session *session, struct ktrace_symbol_name *symbol)
{
	struct ktrace_site *site;
	bool found;

	if (symbol->reserved)
		return ktrace_refuse(session, -EINVAL, "a reserved field is not zero");
	mutex_lock(&ktrace_sites_lock);
	site = ktrace_site_find(session, symbol->site);
	found = site && site->symbol;
	if (found)
		strscpy_pad(symbol->name, site->symbol, sizeof(symbol->name));
	mutex_unlock(&ktrace_sites_lock);
	return found ? 0 : ktrace_refuse(session, -ENOENT, "no site %u is in a module", symbol->site);
}
