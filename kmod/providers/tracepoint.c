// SPDX-License-Identifier: GPL-2.0-only
/*
 * Any tracepoint, by name.
 *
 * One handler takes every tracepoint's arguments as words, so none of their
 * prototypes is compiled in. That serves raw tracepoints, and all sites that
 * want no fields.
 *
 * Only the kernel's own code can make a tracepoint's formatted record, and it
 * hands that to perf counters. But perf drops a record if another tool's BPF
 * program says so, or the CPU has no counter yet. So the raw handler runs first,
 * picks the targets and counts each hit as missed; the counter's handler takes
 * that back when the record comes. A task can be preempted between the two, and
 * find its note gone: only then does the counter's handler pick for itself.
 */
#include <linux/kprobes.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/trace_events.h>

#include "kmod/hit.h"
#include "kmod/modules.h"
#include "kmod/places.h"
#include "kmod/probe.h"
#include "kmod/tracepoint.h"

/* What the raw handler leaves for the counter's. */
struct note {
	const struct task_struct *task;
	bool is_due;
};

/* One CPU's share of a site that wants the record. */
struct tap {
	struct perf_event *counter;
	struct note notes[PERF_NR_CONTEXTS];
};

struct subscription {
	struct module *owner;
	struct tap __percpu *taps; /* NULL if the record is not wanted */
};

static struct hlist_head chains[256];

static __always_inline struct hlist_head *chain_of(const struct tracepoint *tracepoint)
{
	return &chains[hash_ptr(tracepoint, ilog2(ARRAY_SIZE(chains)))];
}

static struct tracepoint *tracepoint_of(const struct ktrace_site *site)
{
	return (struct tracepoint *)site->hook;
}

static __always_inline struct tap __percpu *taps_of(const struct ktrace_site *site)
{
	return ((struct subscription *)site->private)->taps;
}

static __always_inline struct note *note_of(const struct ktrace_site *site)
{
	return &raw_cpu_ptr(taps_of(site))->notes[interrupt_context_level()];
}

/* The words past a tracepoint's own are whatever its caller left in registers and on the stack. */
static void on_hit(void *tracepoint, u64 a0, u64 a1, u64 a2, u64 a3, u64 a4, u64 a5, u64 a6, u64 a7,
		   u64 a8, u64 a9, u64 a10, u64 a11)
{
	const u64 slots[KTRACE_MAX_ARGS] = { a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11 };
	unsigned int context, outer;
	struct ktrace_site *site;
	struct ktrace_task *task;
	unsigned long sessions;

	preempt_disable_notrace();
	context = ktrace_context_now();
	outer = ktrace_context_swap(context);
	task = ktrace_task_current();
	sessions = ktrace_target_sessions(task);
	for (site = ktrace_site_first(chain_of(tracepoint)); site; site = ktrace_site_next(site)) {
		bool is_wanted = site->session_bit & sessions;

		if (tracepoint_of(site) != tracepoint)
			continue;
		if (ktrace_site_has_record(site))
			*note_of(site) = (struct note){ current, is_wanted && outer != context };
		if (!is_wanted)
			continue;
		if (unlikely(outer == context))
			ktrace_hit_miss(site, KTRACE_MISSED_RECURSION);
		else if (ktrace_site_has_record(site))
			this_cpu_inc(site->tally->missed[KTRACE_MISSED_HIDDEN]);
		else
			ktrace_hit_fire_event(site, task, NULL, slots);
	}
	ktrace_context_set(outer);
	preempt_enable_notrace();
}
NOKPROBE_SYMBOL(on_hit);

#ifdef CONFIG_PERF_EVENTS
static __always_inline bool is_due(const struct ktrace_site *site)
{
	struct note *note = note_of(site);

	if (likely(note->task == current)) {
		note->task = NULL;
		return note->is_due;
	}
	return in_task() && !raw_cpu_read(ktrace_context_mark) &&
	       !hlist_unhashed_lockless(&site->chain) &&
	       ktrace_target_sessions(ktrace_task_current()) & site->session_bit;
}

static void on_record(struct perf_event *counter, struct perf_sample_data *data, struct pt_regs *regs)
{
	const struct ktrace_site *site = counter->overflow_handler_context;
	u64 slots[KTRACE_MAX_ARGS] = { (unsigned long)data->raw->frag.data, data->raw->frag.size };
	unsigned int outer;

	if (!is_due(site))
		return;
	this_cpu_dec(site->tally->missed[KTRACE_MISSED_HIDDEN]);
	outer = ktrace_context_swap(ktrace_context_now());
	ktrace_hit_fire_event(site, ktrace_task_current(), regs, slots);
	ktrace_context_set(outer);
}
NOKPROBE_SYMBOL(on_record);

static int open_counter(struct ktrace_site *site, unsigned int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attr),
		.config = site->offset,
		/* With the period in the sample, each hit comes once, whatever it counts for. */
		.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD,
		.sample_period = 1,
		.disabled = true,
		.pinned = true,
	};
	struct tap *tap = per_cpu_ptr(taps_of(site), cpu);
	struct perf_event *counter;

	counter = perf_event_create_kernel_counter(&attr, cpu, NULL, on_record, site);
	if (IS_ERR(counter))
		return PTR_ERR(counter);
	if (!(counter->tp_event->flags & TRACE_EVENT_FL_TRACEPOINT) ||
	    counter->tp_event->tp != tracepoint_of(site)) {
		perf_event_release_kernel(counter);
		return -ESTALE;
	}
	perf_event_enable(counter);
	if (tap->counter)
		perf_event_release_kernel(tap->counter);
	tap->counter = counter;
	return 0;
}

/* A CPU that goes offline switches its counters off for good. */
static int open_counters(struct ktrace_site *site)
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		struct perf_event *counter = per_cpu_ptr(taps_of(site), cpu)->counter;
		int error = 0;

		if (!counter || READ_ONCE(counter->state) != PERF_EVENT_STATE_ACTIVE)
			error = open_counter(site, cpu);
		if (error && error != -ENODEV)
			return error;
	}
	return 0;
}
#else
static int open_counters(struct ktrace_site *site)
{
	return -EOPNOTSUPP;
}
#endif

static void renew(void)
{
	struct ktrace_site *site;

	for (size_t i = 0; i < ARRAY_SIZE(chains); i++)
		hlist_for_each_entry(site, &chains[i], chain)
			if (ktrace_site_has_record(site))
				open_counters(site);
}

static bool is_hooked(struct tracepoint *tracepoint)
{
	struct ktrace_site *site;

	hlist_for_each_entry(site, chain_of(tracepoint), chain)
		if (tracepoint_of(site) == tracepoint)
			return true;
	return false;
}

/* Returns whether there were any. perf waits for their handlers only if no other user is left. */
static bool close_counters(struct ktrace_site *site)
{
	unsigned int cpu;

	if (!taps_of(site))
		return false;
	for_each_possible_cpu(cpu)
		if (per_cpu_ptr(taps_of(site), cpu)->counter)
			perf_event_release_kernel(per_cpu_ptr(taps_of(site), cpu)->counter);
	return true;
}

/* No handler of either kind can still see the site. */
static void unsubscribe(struct ktrace_site *site)
{
	struct subscription *subscription = site->private;

	free_percpu(subscription->taps);
	module_put(subscription->owner);
	kfree(subscription);
}

static int subscribe(struct ktrace_site *site, struct subscription *subscription)
{
	const char *name = site->probe->places[site->place].pattern;

	/* The handler's type is not the tracepoint's, which these checks would trap. */
	if (IS_ENABLED(CONFIG_CFI) || IS_ENABLED(CONFIG_CFI_CLANG))
		return -EOPNOTSUPP;
	site->hook = (unsigned long)(ktrace_tracepoint_find(name) ?:
				     ktrace_module_get_tracepoint(name, &subscription->owner));
	if (!site->hook)
		return -ENOENT;
	if (!ktrace_site_has_record(site))
		return 0;
	subscription->taps = alloc_percpu_gfp(struct tap, GFP_KERNEL_ACCOUNT);
	return subscription->taps ? open_counters(site) : -ENOMEM;
}

static void arm_site(struct ktrace_site *site)
{
	int error;

	site->private = kzalloc(sizeof(struct subscription), GFP_KERNEL_ACCOUNT);
	if (!site->private) {
		ktrace_site_fail(site, -ENOMEM);
		return;
	}
	error = subscribe(site, site->private);
	if (!error && !is_hooked(tracepoint_of(site)))
		error = tracepoint_probe_register_prio(tracepoint_of(site), on_hit, tracepoint_of(site),
						       TRACEPOINT_DEFAULT_PRIO + 1);
	if (error)
		ktrace_site_fail(site, error);
	else if (ktrace_site_publish(site, chain_of(tracepoint_of(site))))
		return;
	if (close_counters(site))
		ktrace_sites_wait(false);
	unsubscribe(site);
}

static void arm(struct list_head *batch)
{
	struct ktrace_site *site, *next;

	list_for_each_entry_safe(site, next, batch, batch) {
		arm_site(site);
		cond_resched();
	}
}

static void disarm(struct list_head *batch)
{
	struct ktrace_site *site;
	bool had_counters = false;

	list_for_each_entry(site, batch, batch) {
		ktrace_site_unpublish(site);
		if (!is_hooked(tracepoint_of(site)))
			tracepoint_probe_unregister(tracepoint_of(site), on_hit, tracepoint_of(site));
	}
	/* A hit that the raw handler has seen still gets its record. */
	ktrace_sites_wait(false);
	list_for_each_entry(site, batch, batch)
		had_counters |= close_counters(site);
	if (had_counters)
		ktrace_sites_wait(false);
	list_for_each_entry(site, batch, batch)
		unsubscribe(site);
}

const struct ktrace_provider ktrace_tracepoint_provider = {
	.arm = arm,
	.disarm = disarm,
	.renew = renew,
	.saved = KTRACE_SAVED_NONE,
};
