// SPDX-License-Identifier: GPL-2.0-only
/*
 * Call graphs: the entry and the return of each function that runs beneath a root.
 *
 * A task's return frames are all the state there is. A root takes one, and any
 * other function only if the innermost frame of its session was taken in the same
 * context, which leaves interrupts out. So this serves tasks that are in no table,
 * and one with no frame is turned away at once. Nearly every function is hooked,
 * which is why the provider has an ftrace_ops and a pool of its own.
 */
#include <linux/sched/task_stack.h>

#include "kmod/compat/kernel.h"
#include "kmod/engine/engine.h"
#include "kmod/probe.h"
#include "kmod/providers/hooks.h"

#define ROOT_BUCKETS 512
#define RETURN_WORDS 3
/* The start and the end of an interrupt count as its task's, but run on a stack of their own. */
#define OTHER_STACK  (KTRACE_TASK_CONTEXT << 1)

struct frame {
	unsigned long hook;
	u64 serial; /* of its site */
	void *graph; /* as in its site's @private */
	u64 ticks;
	unsigned int context;
	u32 position;
	u32 levels; /* that may follow beneath it */
};

static struct hlist_head chains[KTRACE_HOOK_CHAINS];
static unsigned int roots[ROOT_BUCKETS];
static struct ktrace_frames frames;

/* A frame can outlast its session, so each user of a slot has a number of its own. */
static struct {
	unsigned long number;
	unsigned int sites;
} graphs[KTRACE_MAX_SESSIONS];

static __always_inline unsigned int *roots_near(unsigned long ip)
{
	return &roots[(ip >> 4) % ROOT_BUCKETS];
}

static __always_inline const struct frame *find_parent(const struct ktrace_site *site,
						       unsigned int context)
{
	const struct frame *frame = NULL;

	while ((frame = ktrace_frames_next(&frames, frame)))
		if (frame->graph == site->private)
			return frame->context == context ? frame : NULL;
	return NULL;
}

static noinline u64 record_slowly(const struct ktrace_site *site, struct ktrace_task *task,
				  struct pt_regs *regs, u32 position, u64 entered)
{
	u64 words[1 + KTRACE_MAX_ARGS] = { position }, ticks = ktrace_clock_ticks();
	struct ktrace_draft draft = { .words = words, .used = 1 };
	struct ktrace_hit hit = { site, task, regs, ktrace_arch_arg_words(regs), 0,
				  site->probe->session };
	u16 flags = 0;

	if (position & KTRACE_GRAPH_RETURN) {
		words[draft.used++] = regs_return_value(regs);
		words[draft.used++] = ticks - entered;
	} else {
		for (unsigned int i = 0; i < site->arg_count; i++)
			if (!ktrace_host_arg(&hit, i, &words[draft.used++]))
				flags |= KTRACE_RECORD_NO_ARG(i);
	}
	ktrace_hit_deliver(&hit, &draft, flags, false);
	return ticks;
}

/* Returns the time of the record. */
static __always_inline u64 record(const struct ktrace_site *site, struct ktrace_task *task,
				  struct pt_regs *regs, u32 position, u64 entered,
				  const bool is_return)
{
	const unsigned int count = is_return ? RETURN_WORDS : 1 + site->arg_count;
	const unsigned int size = sizeof(struct ktrace_record) + count * sizeof(u64);
	struct ktrace_ring *ring = raw_cpu_ptr(site->ring);
	struct ktrace_record *record;
	u64 ticks, *words;

	if (unlikely(!is_return && site->at_entry != KTRACE_ACTION_RECORD) ||
	    unlikely(!ktrace_hit_reserve(site, task, ring, size, &record, &ticks)))
		return record_slowly(site, task, regs, position, entered);
	record->size = size;
	words = (u64 *)(record + 1);
	*words++ = position;
	if (is_return) {
		words[0] = regs_return_value(regs);
		words[1] = ticks - entered;
	} else {
#pragma GCC unroll 8
		for (unsigned int i = 0; i < KTRACE_ARCH_ARG_REGISTERS; i++) {
			if (i + 1 >= count)
				break;
			words[i] = ktrace_arch_arg_register(regs, i);
		}
	}
	ktrace_ring_commit(ring);
	this_cpu_inc(site->tally->hits);
	return ticks;
}

static noinline void miss(const struct ktrace_site *site, enum ktrace_miss cause)
{
	this_cpu_inc(site->tally->entered);
	this_cpu_inc(site->tally->missed[cause]);
}

static __always_inline void begin_call(const struct ktrace_site *site, struct ktrace_task *task,
				       struct pt_regs *regs, const struct frame *parent,
				       unsigned int context)
{
	struct frame *frame;

	/* The pool cannot take a frame back while an NMI has interrupted it doing so. */
	if (unlikely(ktrace_arch_in_nmi()))
		return miss(site, KTRACE_MISSED_NMI);
	if (ktrace_is_unwatched())
		return miss(site, KTRACE_MISSED_IDLE);
	frame = ktrace_frames_push(&frames, regs);
	if (unlikely(!frame))
		return miss(site, KTRACE_MISSED_FRAMES);

	frame->hook = site->hook;
	frame->serial = site->serial;
	frame->graph = site->private;
	frame->context = context;
	if (parent) {
		frame->levels = parent->levels - 1;
		frame->position = (parent->position & KTRACE_GRAPH_DEPTH) + 1;
		if (ktrace_frames_coincide(frame, parent))
			frame->position |= KTRACE_GRAPH_TAIL;
	} else {
		frame->levels = (site->offset ?: KTRACE_GRAPH_DEPTH) - 1;
		frame->position = 0;
	}
	/* Each end is a hit, so what is left unsettled is the calls that have not returned. */
	this_cpu_add(site->tally->entered, 2);
	frame->ticks = record(site, task, regs, frame->position, 0, false);
}

/* No context is a fence's, and no site has its serial. */
static noinline void raise_fence(const struct ktrace_site *site, struct pt_regs *regs)
{
	struct frame *frame;

	if (ktrace_arch_in_nmi() || ktrace_is_unwatched())
		return;
	frame = ktrace_frames_push(&frames, regs);
	if (frame)
		*frame = (struct frame){ .hook = site->hook, .graph = site->private };
}

/* What a handler calls is not beneath anything, but a root is missed there. */
static noinline void enter_in_handler(unsigned long ip)
{
	unsigned long sessions = ktrace_task_current()->sessions & ktrace_running;
	struct ktrace_site *site;

	ktrace_for_each_site_at(site, chains, ip, sessions)
		if (site->kind == KTRACE_PROBE_GRAPH_ROOT)
			miss(site, KTRACE_MISSED_RECURSION);
}

static __always_inline void enter_sites(unsigned long ip, struct pt_regs *regs,
					unsigned int context)
{
	struct ktrace_task *task = ktrace_task_current();
	unsigned long sessions = ktrace_is_unwatched() ?
					 task->sessions & ktrace_running & ~ktrace_cgroup_sessions :
					 ktrace_target_sessions(task);
	struct ktrace_site *site;

	ktrace_for_each_site_at(site, chains, ip, sessions) {
		const struct frame *parent = find_parent(site, context);

		if (unlikely(site->is_fence)) {
			raise_fence(site, regs);
			continue;
		}
		if (site->kind == KTRACE_PROBE_GRAPH_ROOT ? !!parent : !parent || !parent->levels)
			continue;
		if (!parent && site->stations && !ktrace_is_unwatched() &&
		    !ktrace_hit_passes(site, task, regs)) {
			this_cpu_inc(site->tally->entered);
			continue;
		}
		begin_call(site, task, regs, parent, context);
		/* A root has a site of the other kind too, which would find this frame. */
		sessions &= ~site->session_bit;
		if (!sessions)
			break;
	}
}

static noinline void enter(unsigned long ip, struct pt_regs *regs)
{
	unsigned int context, outer;

	preempt_disable_notrace();
	context = ktrace_context_now();
	outer = ktrace_context_swap(context);
	if (unlikely(outer == context))
		enter_in_handler(ip);
	else
		enter_sites(ip, regs, context | (object_is_on_stack(regs) ? 0 : OTHER_STACK));
	ktrace_context_set(outer);
	preempt_enable_notrace();
}
NOKPROBE_SYMBOL(enter);

static void on_entry(unsigned long ip, unsigned long caller, struct ftrace_ops *ops,
		     struct ftrace_regs *fregs)
{
	if (ktrace_returns_top() || READ_ONCE(*roots_near(ip)))
		enter(ip, ktrace_arch_ftrace_regs(fregs));
}
NOKPROBE_SYMBOL(on_entry);

/* The kernel has turned preemption off. */
static __always_inline void leave(const struct frame *frame, struct pt_regs *regs)
{
	unsigned int outer = ktrace_context_swap(ktrace_context_now());
	struct ktrace_site *site;

	ktrace_for_each_site(site, ktrace_hook_chain(chains, frame->hook), ktrace_running) {
		if (site->serial != frame->serial)
			continue;
		if (ktrace_is_unwatched())
			this_cpu_inc(site->tally->missed[KTRACE_MISSED_IDLE]);
		else
			record(site, ktrace_task_current(), regs,
			       frame->position | KTRACE_GRAPH_RETURN, frame->ticks, true);
		break;
	}
	ktrace_context_set(outer);
}

KTRACE_RETURN_HANDLER(leave)
NOKPROBE_SYMBOL(on_leave);

static struct ktrace_filter filter = KTRACE_FILTER(on_entry);
static struct ktrace_frames frames = KTRACE_FRAMES(struct frame, on_leave);
static const struct ktrace_hooks hooks = { chains, &filter, &frames };

static void count_sites(struct list_head *batch, int step)
{
	struct ktrace_site *site;

	list_for_each_entry(site, batch, batch) {
		unsigned int *near = roots_near(site->hook);

		graphs[site->probe->session->slot].sites += step;
		if (site->kind == KTRACE_PROBE_GRAPH_ROOT)
			WRITE_ONCE(*near, *near + step);
	}
}

static void arm(struct list_head *batch)
{
	static unsigned long last_number;
	struct ktrace_site *site;

	for (unsigned int slot = 0; slot < KTRACE_MAX_SESSIONS; slot++)
		if (!graphs[slot].sites)
			graphs[slot].number = ++last_number;
	list_for_each_entry(site, batch, batch)
		site->private = (void *)graphs[site->probe->session->slot].number;
	ktrace_hooks_arm(&hooks, batch);
	count_sites(batch, 1);
}

static void disarm(struct list_head *batch)
{
	count_sites(batch, -1);
	ktrace_hooks_disarm(&hooks, batch);
}

const struct ktrace_provider ktrace_graph_provider = {
	.arm = arm,
	.disarm = disarm,
	.saved = KTRACE_SAVED_ARGS,
	.runs_when_idle = true,
};
