/* SPDX-License-Identifier: GPL-2.0-only */
/* What the providers that hook functions through ftrace have in common. */
#ifndef KTRACE_PROVIDERS_HOOKS_H
#define KTRACE_PROVIDERS_HOOKS_H

#include "kmod/hit.h"
#include "kmod/providers/filter.h"
#include "kmod/providers/frames.h"

#define KTRACE_HOOK_CHAINS (1 << 15)

struct ktrace_hooks {
	struct hlist_head *chains;
	struct ktrace_filter *filter;
	struct ktrace_frames *frames;
};

/* Functions are aligned and dense, so their addresses need no mixing. */
static __always_inline struct hlist_head *ktrace_hook_chain(struct hlist_head *chains,
							    unsigned long ip)
{
	return &chains[(ip >> 4) % KTRACE_HOOK_CHAINS];
}

#define ktrace_for_each_site_at(site, chains, ip, sessions)                 \
	ktrace_for_each_site(site, ktrace_hook_chain(chains, ip), sessions) \
		if ((site)->hook == (ip))

/* Only the idle task runs where RCU is not watching, or on a CPU that it takes for offline. */
static __always_inline bool ktrace_is_unwatched(void)
{
	return unlikely(!current->pid) && (!rcu_is_watching() || !cpu_online(raw_smp_processor_id()));
}

static inline bool ktrace_site_takes_frames(const struct ktrace_site *site)
{
	return site->kind != KTRACE_PROBE_ENTRY;
}

unsigned int ktrace_hooks_count(struct list_head *batch, bool only_with_frames);

/* As in struct ktrace_provider. */
void ktrace_hooks_arm(const struct ktrace_hooks *hooks, struct list_head *batch);
void ktrace_hooks_disarm(const struct ktrace_hooks *hooks, struct list_head *batch);

#endif
