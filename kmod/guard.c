// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "kmod/engine/engine.h"
#include "kmod/guard.h"
#include "kmod/hit.h"
#include "kmod/probe.h"

/* The most that a hook runs unwatched: so many sites, each of this cost. */
#define EXEMPT_SITES 8
#define EXEMPT_COST  128

/* Hits between watches. A prime keeps in step with no workload. */
#define PAUSE 509
/* After a hit as long as this, timing the next costs nothing that shows. */
#define LONG_HIT_NS (100 * NSEC_PER_USEC)
/* A longer one was held up, as when a virtual CPU is stopped. */
#define LONGEST_HIT_NS (50 * NSEC_PER_MSEC)

/*
 * The start of a gap is taken for the work of the probed code, which must be
 * slowed a hundredfold. The rest is other tasks', which must have under a quarter.
 */
#define OWN_GAP_NS   (50 * NSEC_PER_USEC)
#define OWN_WEIGHT   100
#define OTHER_WEIGHT 3

static unsigned int starve_ms = 2000;
module_param(starve_ms, uint, 0644);
MODULE_PARM_DESC(starve_ms, "How long a session's handlers may starve a CPU; 0 is for ever");

struct watch {
	bool is_on;
	bool is_busy; /* an interrupt must leave it alone */
	u64 last; /* the ticks at a hit's last start or end */
	unsigned long running; /* the session whose hit is in progress, as a bit */
	const struct ktrace_site *expected; /* the same call's next site; only compared */
	s64 credit;
	u64 total, last_hit;
	unsigned long seen; /* the sessions that have a valid entry in @spent */
	u64 spent[KTRACE_MAX_SESSIONS];
};

DEFINE_PER_CPU(int, ktrace_guard_countdown);
static DEFINE_PER_CPU(struct watch, watches);

bool ktrace_guard_exempts(const struct ktrace_program *program)
{
	/* The module's own programs have no costs. */
	if (program->cost_before && program->cost_before[program->count] > EXEMPT_COST)
		return false;
	for (u32 at = 0; at < program->count; at++) {
		const struct ktrace_insn *insn = &program->insns[at];

		if (insn->op == KTRACE_OP_CAPTURE || (insn->op == KTRACE_OP_JUMP && insn->dst <= at))
			return false;
	}
	return true;
}

void ktrace_guard_place(struct ktrace_site *site, unsigned int others)
{
	if (others < EXEMPT_SITES)
		return;
	site->unguarded = NULL;
	if (site->at_entry != KTRACE_ACTION_NONE)
		site->at_entry = KTRACE_ACTION_INTERPRET;
	if (site->at_return != KTRACE_ACTION_NONE)
		site->at_return = KTRACE_ACTION_INTERPRET;
}

static void set_busy(struct watch *watch, bool is_busy)
{
	barrier();
	WRITE_ONCE(watch->is_busy, is_busy);
	barrier();
}

static u64 lap(struct watch *watch)
{
	u64 then = watch->last;

	watch->last = ktrace_clock_ticks();
	return ktrace_clock_nanoseconds(watch->last - min(then, watch->last));
}

static void restart(struct watch *watch)
{
	watch->credit = 0;
	watch->total = 0;
	watch->seen = 0;
}

static void charge(struct watch *watch, unsigned long session_bit, u64 span)
{
	u64 *spent = &watch->spent[__ffs(session_bit)];

	span = min_t(u64, span, LONGEST_HIT_NS);
	*spent = span + (watch->seen & session_bit ? *spent : 0);
	watch->seen |= session_bit;
	watch->total += span;
	watch->credit += span;
}

static void rest(struct watch *watch, u64 gap)
{
	watch->credit -= min_t(u64, gap, OWN_GAP_NS) * OWN_WEIGHT + gap * OTHER_WEIGHT;
	if (watch->credit >= 0)
		return;
	restart(watch);
	watch->is_on = watch->last_hit >= LONG_HIT_NS;
}

bool ktrace_guard_enter(const struct ktrace_site *site, unsigned long *outer)
{
	struct watch *watch = raw_cpu_ptr(&watches);
	bool is_timed;
	u64 span;

	if (watch->is_busy)
		return false;
	set_busy(watch, true);
	span = lap(watch);
	if (!watch->is_on)
		watch->is_on = true;
	else if (watch->running || site == watch->expected)
		charge(watch, watch->running ?: site->session_bit, span);
	else
		rest(watch, span);

	is_timed = watch->is_on;
	*outer = watch->running;
	if (is_timed)
		watch->running = site->session_bit;
	raw_cpu_write(ktrace_guard_countdown, is_timed ? 0 : PAUSE);
	set_busy(watch, false);
	return is_timed;
}

/* Of several sessions, only one that took at least its share is to blame. */
static void judge(struct watch *watch, struct ktrace_session *session)
{
	u64 limit = (u64)READ_ONCE(starve_ms) * NSEC_PER_MSEC;

	if (!limit || watch->total < limit ||
	    watch->spent[session->slot] * hweight_long(watch->seen) < watch->total)
		return;
	restart(watch);
	WRITE_ONCE(session->has_starved, true);
	ktrace_session_switch_off(session);
}

static bool fire_together(const struct ktrace_site *one, const struct ktrace_site *other)
{
	return one->hook == other->hook && one->kind == other->kind &&
	       one->session_bit == other->session_bit;
}

void ktrace_guard_leave(const struct ktrace_site *site, unsigned long outer)
{
	const struct ktrace_site *next = ktrace_site_next(site);
	struct watch *watch = raw_cpu_ptr(&watches);

	set_busy(watch, true);
	watch->last_hit = lap(watch);
	charge(watch, site->session_bit, watch->last_hit);
	watch->running = outer;
	watch->expected = next && fire_together(site, next) ? next : NULL;
	judge(watch, site->probe->session);
	set_busy(watch, false);
}
