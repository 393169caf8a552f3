// SPDX-License-Identifier: GPL-2.0-only
/*
 * Profiles and intervals, through high-resolution timers.
 *
 * A profile has a timer on each CPU. One whose CPU goes offline is moved by the
 * kernel, and ends itself there; it is started again when the CPU is back.
 */
#include <linux/hrtimer.h>
#include <linux/slab.h>
#include <asm/irq_regs.h>

#include "kmod/compat/kernel.h"
#include "kmod/hit.h"

#define ANY_CPU (-1)

struct timer {
	struct hrtimer hrtimer;
	const struct ktrace_site *site;
	int cpu;
};

static HLIST_HEAD(sites);

static bool is_running(const struct ktrace_site *site)
{
	return READ_ONCE(ktrace_running) & site->session_bit;
}

/* A timer rests for at least as long as it ran, so a slow program cannot take its CPU over. */
static u64 move_on(struct timer *timer, ktime_t began)
{
	ktime_t now = ktime_get();

	return hrtimer_forward(&timer->hrtimer, ktime_add(now, ktime_sub(now, began)),
			       timer->site->address);
}

static enum hrtimer_restart on_expiry(struct hrtimer *hrtimer)
{
	static const u64 no_slots[KTRACE_MAX_ARGS];
	struct timer *timer = container_of(hrtimer, struct timer, hrtimer);
	const struct ktrace_site *site = timer->site;
	struct ktrace_task *task = ktrace_task_current();
	ktime_t began = ktime_get();
	unsigned int outer;
	bool is_wanted;
	u64 periods;

	if (!is_running(site) || (timer->cpu != ANY_CPU && timer->cpu != smp_processor_id()))
		return HRTIMER_NORESTART;
	outer = ktrace_context_swap(ktrace_context_now());
	is_wanted = timer->cpu == ANY_CPU || ktrace_target_sessions(task) & site->session_bit;
	if (is_wanted)
		ktrace_hit_fire_event(site, task, get_irq_regs(), no_slots);
	ktrace_context_set(outer);

	periods = move_on(timer, began);
	if (is_wanted && periods > 1)
		this_cpu_add(site->tally->missed[KTRACE_MISSED_OVERRUN], periods - 1);
	return HRTIMER_RESTART;
}

static unsigned int timer_count(const struct ktrace_site *site)
{
	return site->kind == KTRACE_PROBE_PROFILE ? nr_cpu_ids : 1;
}

static void start_here(void *data)
{
	struct timer *timer = data;

	hrtimer_start(&timer->hrtimer, timer->site->address, HRTIMER_MODE_REL_PINNED_HARD);
}

static void start(const struct ktrace_site *site)
{
	struct timer *timers = site->private;

	if (!is_running(site))
		return;
	if (site->kind == KTRACE_PROBE_INTERVAL) {
		if (!hrtimer_active(&timers->hrtimer))
			hrtimer_start(&timers->hrtimer, site->address, HRTIMER_MODE_REL_HARD);
		return;
	}
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++) {
		struct hrtimer *hrtimer = &timers[cpu].hrtimer;

		if (hrtimer_active(hrtimer) && READ_ONCE(hrtimer->base)->cpu_base->cpu == cpu)
			continue;
		hrtimer_cancel(hrtimer);
		/* It does nothing for a CPU that is offline. */
		smp_call_function_single(cpu, start_here, &timers[cpu], true);
	}
}

static void renew(void)
{
	struct ktrace_site *site;

	hlist_for_each_entry(site, &sites, chain)
		start(site);
}

static void arm_site(struct ktrace_site *site)
{
	struct timer *timers;

	site->hook = site->address;
	if (!ktrace_site_publish(site, &sites))
		return;
	timers = kvcalloc(timer_count(site), sizeof(*timers), GFP_KERNEL_ACCOUNT);
	if (!timers) {
		ktrace_site_fail(site, -ENOMEM);
		return;
	}
	for (unsigned int i = 0; i < timer_count(site); i++) {
		hrtimer_setup(&timers[i].hrtimer, on_expiry, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
		timers[i].site = site;
		timers[i].cpu = site->kind == KTRACE_PROBE_PROFILE ? i : ANY_CPU;
	}
	site->private = timers;
	start(site);
}

/* Expiries in a second on one CPU, from all timers. */
static u64 total_rate(void)
{
	struct ktrace_site *site;
	u64 rate = 0;

	hlist_for_each_entry(site, &sites, chain)
		rate += DIV_ROUND_UP(NSEC_PER_SEC, site->address);
	return rate;
}

static void arm(struct list_head *batch)
{
	struct ktrace_site *site, *next;
	u64 rate = total_rate();

	list_for_each_entry_safe(site, next, batch, batch) {
		u64 added = DIV_ROUND_UP(NSEC_PER_SEC, site->address);

		if (rate + added > KTRACE_MAX_TIMER_RATE) {
			ktrace_site_fail(site, -EDQUOT);
			continue;
		}
		rate += added;
		arm_site(site);
		cond_resched();
	}
}

static void disarm(struct list_head *batch)
{
	struct ktrace_site *site;

	list_for_each_entry(site, batch, batch) {
		struct timer *timers = site->private;

		ktrace_site_unpublish(site);
		for (unsigned int i = 0; i < timer_count(site); i++)
			hrtimer_cancel(&timers[i].hrtimer);
		kvfree(timers);
	}
}

const struct ktrace_provider ktrace_timer_provider = {
	.arm = arm,
	.disarm = disarm,
	.renew = renew,
	.saved = KTRACE_SAVED_ALL,
};
