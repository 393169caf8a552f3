// SPDX-License-Identifier: GPL-2.0-only
/* Function entries and returns, through ftrace. */
#include "kmod/compat/kernel.h"
#include "kmod/providers/hooks.h"

struct ktrace_frame {
	unsigned long hook;
	struct ktrace_pending call;
	u64 args[KTRACE_ARCH_ARG_WORDS]; /* only if a program will read them */
};

static struct hlist_head chains[KTRACE_HOOK_CHAINS];
static struct ktrace_frames frames;

#define chain_of(ip)			     ktrace_hook_chain(chains, ip)
#define for_each_site_at(site, ip, sessions) ktrace_for_each_site_at(site, chains, ip, sessions)

static noinline void miss_entry(unsigned long ip, unsigned long sessions, enum ktrace_miss cause)
{
	struct ktrace_site *site;

	for_each_site_at(site, ip, sessions)
		ktrace_hit_miss(site, cause);
}

static noinline void miss_return(unsigned long ip, unsigned long sessions, u64 newest,
				 enum ktrace_miss cause)
{
	struct ktrace_site *site;

	for_each_site_at(site, ip, sessions)
		if (ktrace_site_awaits(site, newest))
			this_cpu_inc(site->tally->missed[cause]);
}

static __always_inline void await_return(unsigned long ip, struct pt_regs *regs,
					 unsigned long sessions, u64 newest, bool keeps_args)
{
	struct ktrace_frame *frame;

	/*
	 * The pool cannot take a frame back while an NMI has interrupted it doing
	 * so, and a return in a kprobe's handler can make the kernel forget that kprobe.
	 */
	if (unlikely(ktrace_arch_in_nmi())) {
		miss_return(ip, sessions, newest, KTRACE_MISSED_NMI);
		return;
	}
	frame = ktrace_frames_push(&frames, regs);
	if (unlikely(!frame)) {
		miss_return(ip, sessions, newest, KTRACE_MISSED_FRAMES);
		return;
	}
	frame->hook = ip;
	frame->call = (struct ktrace_pending){ sessions, newest, ktrace_clock_ticks() };
	if (keeps_args)
		memcpy(frame->args, ktrace_arch_arg_words(regs), sizeof(frame->args));
}

/*
 * Goes on from @site. This and the next two turn preemption back on, so that
 * on_entry() can end in a jump to them and needs no stack frame.
 */
static noinline void enter_from(struct ktrace_site *site, unsigned long ip, struct pt_regs *regs,
				struct ktrace_task *task, unsigned long sessions)
{
	unsigned int outer = ktrace_context_swap(ktrace_context_now());
	u8 kept_args = 0;
	u64 newest = 0;

	for (; site; site = ktrace_site_next(site)) {
		if (site->hook != ip || !(site->session_bit & sessions))
			continue;
		if (site->at_entry == KTRACE_ACTION_NONE)
			kept_args |= site->arg_count;
		newest = ktrace_hit_enter(site, task, regs, newest, KTRACE_PROBE_ENTRY);
	}
	if (newest)
		await_return(ip, regs, sessions, newest, kept_args);
	ktrace_context_set(outer);
	preempt_enable_notrace();
}

/* The usual way for a program: its site is the last, and no other hit is in progress. */
static noinline void enter_program(struct ktrace_site *site, struct ktrace_task *task,
				   struct pt_regs *regs)
{
	ktrace_context_set(ktrace_context_now());
	ktrace_hit_run(site, task, regs, ktrace_arch_arg_words(regs), 0, false);
	ktrace_context_set(0);
	preempt_enable_notrace();
}

/* In the idle task, inside another hit, or for a cgroup. */
static noinline void enter_oddly(unsigned long ip, struct pt_regs *regs)
{
	struct ktrace_task *task = ktrace_task_current();

	if (ktrace_is_unwatched()) {
		miss_entry(ip, task->sessions & ktrace_running & ~ktrace_cgroup_sessions,
			   KTRACE_MISSED_IDLE);
	} else if (raw_cpu_read(ktrace_context_mark) == ktrace_context_now()) {
		miss_entry(ip, ktrace_target_sessions(task), KTRACE_MISSED_RECURSION);
	} else {
		enter_from(ktrace_site_first(chain_of(ip)), ip, regs, task,
			   ktrace_target_sessions(task));
		return;
	}
	preempt_enable_notrace();
}

/* This calls no function that could be probed, so it need not mark the CPU. */
static void on_entry(unsigned long ip, unsigned long caller, struct ftrace_ops *ops,
		     struct ftrace_regs *fregs)
{
	struct pt_regs *regs = ktrace_arch_ftrace_regs(fregs);
	struct ktrace_site *site;
	struct ktrace_task *task;
	unsigned long sessions;

	preempt_disable_notrace();
	if (unlikely(!current->pid || raw_cpu_read(ktrace_context_mark)))
		return enter_oddly(ip, regs);
	task = ktrace_task_or_stranger(current);
	sessions = READ_ONCE(task->sessions) & ktrace_running;
	if (unlikely(sessions & ktrace_cgroup_sessions))
		return enter_oddly(ip, regs);

	for_each_site_at(site, ip, sessions) {
		if (ktrace_hit_inline(site, task, regs, 0, KTRACE_PROBE_ENTRY))
			continue;
		if (site->at_entry == KTRACE_ACTION_INTERPRET && !site->chain.next)
			return enter_program(site, task, regs);
		return enter_from(site, ip, regs, task, sessions);
	}
	preempt_enable_notrace();
}
NOKPROBE_SYMBOL(on_entry);

static __always_inline bool is_due(const struct ktrace_site *site, const struct ktrace_frame *frame,
				   unsigned long sessions)
{
	return ktrace_site_awaits(site, frame->call.newest) && site->hook == frame->hook &&
	       site->session_bit & sessions;
}

static noinline void return_from(struct ktrace_site *site, const struct ktrace_frame *frame,
				 struct pt_regs *regs)
{
	unsigned long sessions = frame->call.sessions & READ_ONCE(ktrace_running);
	unsigned int context = ktrace_context_now(), outer = ktrace_context_swap(context);

	for (; site; site = ktrace_site_next(site)) {
		if (!is_due(site, frame, sessions))
			continue;
		if (unlikely(outer == context))
			this_cpu_inc(site->tally->missed[KTRACE_MISSED_RECURSION]);
		else if (ktrace_is_unwatched())
			this_cpu_inc(site->tally->missed[KTRACE_MISSED_IDLE]);
		else
			ktrace_hit_run(site, ktrace_task_current(), regs, frame->args,
				       frame->call.ticks, false);
	}
	ktrace_context_set(outer);
}

/* The usual way for a program: no other hit is in progress, and this is the last return. */
static noinline void return_program(struct ktrace_site *site, struct ktrace_task *task,
				    struct pt_regs *regs, const struct ktrace_frame *frame)
{
	for (struct ktrace_site *other = site; (other = ktrace_site_next(other));)
		if (other->at_return != KTRACE_ACTION_NONE)
			return return_from(site, frame, regs);
	ktrace_context_set(ktrace_context_now());
	ktrace_hit_run(site, task, regs, frame->args, frame->call.ticks, false);
	ktrace_context_set(0);
}

/* The kernel has turned preemption off. */
static __always_inline void leave(const struct ktrace_frame *frame, struct pt_regs *regs)
{
	struct ktrace_site *site = ktrace_site_first(chain_of(frame->hook));
	unsigned long sessions = frame->call.sessions & ktrace_running;
	struct ktrace_task *task;

	if (unlikely(!current->pid || raw_cpu_read(ktrace_context_mark)))
		return return_from(site, frame, regs);
	task = ktrace_task_or_stranger(current);
	for (; site; site = ktrace_site_next(site))
		if (is_due(site, frame, sessions) &&
		    !ktrace_hit_inline(site, task, regs, frame->call.ticks, KTRACE_PROBE_RETURN))
			return return_program(site, task, regs, frame);
}

KTRACE_RETURN_HANDLER(leave)
NOKPROBE_SYMBOL(on_leave);

static struct ktrace_filter filter = KTRACE_FILTER(on_entry);
static struct ktrace_frames frames = KTRACE_FRAMES(struct ktrace_frame, on_leave);
static const struct ktrace_hooks hooks = { chains, &filter, &frames };

static void arm(struct list_head *batch)
{
	ktrace_hooks_arm(&hooks, batch);
}

static void disarm(struct list_head *batch)
{
	ktrace_hooks_disarm(&hooks, batch);
}

const struct ktrace_provider ktrace_function_provider = {
	.arm = arm,
	.disarm = disarm,
	.saved = KTRACE_SAVED_ARGS,
	.runs_when_idle = true,
};
