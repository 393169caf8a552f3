/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The path from a provider's hook to the ring.
 *
 * A handler runs in any context, with preemption off. It allocates nothing,
 * takes no sleeping lock and does a bounded amount of work. It marks its CPU
 * with the context that it runs in: a hit that finds the same mark comes from a
 * function that the handler called, and is counted as missed; one that finds
 * another comes from an interrupt, and nests.
 *
 * What a plain count or record needs is inline, with the kind of probe as a
 * constant. All else, and anything unusual, goes to ktrace_hit_run().
 */
#ifndef KTRACE_HIT_H
#define KTRACE_HIT_H

#include <linux/preempt.h>

#include "kmod/site.h"
#include "kmod/target.h"

struct ktrace_draft;

struct ktrace_hit {
	const struct ktrace_site *site;
	struct ktrace_task *task;
	struct pt_regs *regs; /* NULL where the hook has none, or the syscall ended its task */
	/*
	 * A function's ktrace_arch_arg_words(), a syscall's slots, or else
	 * KTRACE_MAX_ARGS of them. A user probe's are followed by a mask of the missing.
	 */
	const u64 *slots;
	u64 entered; /* the ticks at a returning call's entry, or zero */
	struct ktrace_session *session;
};

DECLARE_PER_CPU(unsigned int, ktrace_context_mark);

#define KTRACE_TASK_CONTEXT 1

/* Every architecture has so many arguments of a function, and of a syscall, in registers. */
#define KTRACE_INLINE_ARGS 6

static __always_inline unsigned int ktrace_context_now(void)
{
	return (preempt_count() & (NMI_MASK | HARDIRQ_MASK | SOFTIRQ_OFFSET)) | KTRACE_TASK_CONTEXT;
}

/* Returns the mark to put back afterwards. */
static __always_inline unsigned int ktrace_context_swap(unsigned int context)
{
	unsigned int outer;

	barrier();
	outer = raw_cpu_read(ktrace_context_mark);
	raw_cpu_write(ktrace_context_mark, context);
	barrier();
	return outer;
}

static __always_inline void ktrace_context_set(unsigned int context)
{
	barrier();
	raw_cpu_write(ktrace_context_mark, context);
	barrier();
}

void ktrace_hit_prepare(struct ktrace_site *site);
/* With @may_wait, the event is the current task's own, and it will run task work soon. */
void ktrace_hit_run(const struct ktrace_site *site, struct ktrace_task *task, struct pt_regs *regs,
		    const u64 *slots, u64 entered, bool may_wait);
int ktrace_hit_run_once(struct ktrace_session *session, const struct ktrace_program *program);

/* Runs a function's program for its verdict alone, and counts the call unless that is yes. */
bool ktrace_hit_passes(const struct ktrace_site *site, struct ktrace_task *task,
		       struct pt_regs *regs);

/* For a provider that drafts a record by itself. It is counted as a hit. */
void ktrace_hit_deliver(const struct ktrace_hit *hit, const struct ktrace_draft *draft, u16 flags,
			bool waits);

/* Begins a record with the site's header, if nothing stands in the way. The caller commits. */
static __always_inline bool ktrace_hit_reserve(const struct ktrace_site *site,
					       const struct ktrace_task *task,
					       struct ktrace_ring *ring, size_t size,
					       struct ktrace_record **record, u64 *ticks)
{
	unsigned long head = local_read(&ring->reserved), end = head + size;

	if (unlikely(!ktrace_clock_is_inline() || ring->named != task->name_id ||
		     end > ring->limit))
		return false;

	ktrace_ring_enter(ring);
	*ticks = ktrace_arch_ticks();
	if (unlikely(!ktrace_ring_claim(ring, head, end))) {
		ktrace_ring_commit(ring);
		return false;
	}
	*record = ktrace_ring_at(ring, head);
	(*record)->ticks = *ticks;
	memcpy((void *)*record + sizeof(*ticks), &site->header, sizeof(site->header));
	return true;
}

/* Writes the default record and @more straight into the ring, if nothing stands in the way. */
static __always_inline bool ktrace_hit_record_with(const struct ktrace_site *site,
						   const struct ktrace_task *task,
						   const struct pt_regs *regs, u64 entered,
						   const enum ktrace_probe_kind kind,
						   const u64 *more, size_t more_count)
{
	struct ktrace_ring *ring = raw_cpu_ptr(site->ring);
	size_t size = site->record_size + more_count * sizeof(u64);
	struct ktrace_record *record;
	u64 ticks, *words;

	if ((ktrace_kind_is_syscall(kind) || ktrace_kind_is_user(kind)) && unlikely(task->behind))
		return false;
	if (!ktrace_hit_reserve(site, task, ring, size, &record, &ticks))
		return false;
	words = (u64 *)(record + 1);
	if (ktrace_kind_awaits(kind)) {
		*words++ = regs_return_value((struct pt_regs *)regs);
		*words++ = ticks - entered;
	}
	if (!ktrace_kind_is_return(kind)) {
		const unsigned int count = site->arg_count;

#pragma GCC unroll 6
		for (unsigned int i = 0; i < KTRACE_INLINE_ARGS; i++) {
			if (i >= count)
				break;
			words[i] = ktrace_kind_is_syscall(kind) ? task->call_slots[i] :
								  ktrace_arch_arg_register(regs, i);
		}
	}
	if (more_count) {
		record->size = size;
		words = (void *)record + site->record_size;
		while (more_count--)
			words[more_count] = more[more_count];
	}
	ktrace_ring_commit(ring);
	return true;
}

static __always_inline bool ktrace_hit_record(const struct ktrace_site *site,
					      const struct ktrace_task *task,
					      const struct pt_regs *regs, u64 entered,
					      const enum ktrace_probe_kind kind)
{
	return ktrace_hit_record_with(site, task, regs, entered, kind, NULL, 0);
}

/* Returns false if the site needs ktrace_hit_run() after all. */
static __always_inline bool ktrace_hit_inline(const struct ktrace_site *site,
					      const struct ktrace_task *task,
					      const struct pt_regs *regs, u64 entered,
					      const enum ktrace_probe_kind kind)
{
	u8 action = ktrace_kind_awaits(kind) ? site->at_return : site->at_entry;

	if (action != KTRACE_ACTION_COUNT &&
	    (action != KTRACE_ACTION_RECORD || !ktrace_hit_record(site, task, regs, entered, kind)))
		return false;
	this_cpu_inc(site->tally->hits);
	return true;
}

static __always_inline void ktrace_hit_fire(const struct ktrace_site *site,
					    struct ktrace_task *task, struct pt_regs *regs,
					    u64 entered, const enum ktrace_probe_kind kind)
{
	bool is_syscall = ktrace_kind_is_syscall(kind);

	if (!ktrace_hit_inline(site, task, regs, entered, kind))
		ktrace_hit_run(site, task, regs,
			       is_syscall ? task->call_slots : ktrace_arch_arg_words(regs), entered,
			       is_syscall);
}

/* For a hook that has its arguments in @slots. */
static __always_inline void ktrace_hit_fire_event(const struct ktrace_site *site,
						  struct ktrace_task *task, struct pt_regs *regs,
						  const u64 *slots)
{
	if (site->at_entry == KTRACE_ACTION_COUNT)
		this_cpu_inc(site->tally->hits);
	else
		ktrace_hit_run(site, task, regs, slots, 0, false);
}

/* Counts a call that did not get as far as the site's entry. */
static inline void ktrace_hit_miss(const struct ktrace_site *site, enum ktrace_miss cause)
{
	if (ktrace_kind_awaits(site->kind))
		this_cpu_inc(site->tally->entered);
	this_cpu_inc(site->tally->missed[cause]);
}

/* These two are for a call's entry, and return the serial to leave with it. */
static __always_inline u64 ktrace_hit_await(const struct ktrace_site *site, u64 newest)
{
	this_cpu_inc(site->tally->entered);
	return newest ?: site->serial;
}

static __always_inline u64 ktrace_hit_enter(const struct ktrace_site *site,
					    struct ktrace_task *task, struct pt_regs *regs,
					    u64 newest, const enum ktrace_probe_kind entry_kind)
{
	if (site->at_entry == KTRACE_ACTION_NONE)
		return ktrace_hit_await(site, newest);
	ktrace_hit_fire(site, task, regs, 0, entry_kind);
	return newest;
}

/*
 * Whether a return belongs to a site. One that was armed during the call never
 * saw the entry, and its session may even have another's old slot.
 */
static __always_inline bool ktrace_site_awaits(const struct ktrace_site *site, u64 newest)
{
	return site->at_return != KTRACE_ACTION_NONE && site->serial <= newest;
}

/* RCU's checks are left out: they call functions that can be probed. */
static __always_inline struct ktrace_site *ktrace_site_first(const struct hlist_head *chain)
{
	return hlist_entry_safe(READ_ONCE(chain->first), struct ktrace_site, chain);
}

static __always_inline struct ktrace_site *ktrace_site_next(const struct ktrace_site *site)
{
	return hlist_entry_safe(READ_ONCE(site->chain.next), struct ktrace_site, chain);
}

#define ktrace_for_each_site(site, chain, sessions)                                \
	for ((site) = ktrace_site_first(chain); site; (site) = ktrace_site_next(site)) \
		if ((site)->session_bit & (sessions))

#endif
