// SPDX-License-Identifier: GPL-2.0-only
/* The handlers of user probes. uprobe.h says when they may sleep. */
#include <linux/kprobes.h>
#include <linux/sched/mm.h>
#include <linux/srcu.h>
#include <linux/uaccess.h>

#include "kmod/engine/engine.h"
#include "kmod/hit.h"
#include "kmod/probe.h"
#include "kmod/providers/uprobe.h"
#include "kmod/providers/user_calls.h"
#include "kmod/wait.h"

static const u64 no_args[KTRACE_MAX_ARGS + 1] = { [KTRACE_MAX_ARGS] = U64_MAX };

DEFINE_STATIC_SRCU(sleepers);

/* One run of a handler. */
struct visit {
	struct ktrace_task *task; /* which can be another after a sleep, if it is a stand-in */
	int pin; /* its index in @sleepers, or -1 until it sleeps */
};

void ktrace_user_handlers_wait(void)
{
	synchronize_rcu_expedited();
	synchronize_srcu_expedited(&sleepers);
}

static __always_inline void resume(struct visit *visit)
{
	preempt_disable_notrace();
	ktrace_context_set(KTRACE_TASK_CONTEXT);
	visit->task = ktrace_task_or_stranger(current);
}

/* Returns the sessions whose sites are to fire. */
static __always_inline unsigned long begin(struct visit *visit)
{
	visit->pin = -1;
	resume(visit);
	return ktrace_user_sessions(visit->task, ktrace_target_sessions(visit->task));
}

/* The pin is held until end(), but only by some visits, which sparse cannot follow. */
static void allow_sleep(struct visit *visit)
{
	if (visit->pin < 0) {
		visit->pin = srcu_read_lock(&sleepers);
		__release(&sleepers);
	}
	ktrace_context_set(0);
	preempt_enable_notrace();
}

static __always_inline void end(struct visit *visit)
{
	if (unlikely(visit->task->behind))
		ktrace_wait_queue(visit->task);
	ktrace_context_set(0);
	preempt_enable_notrace();
	if (unlikely(visit->pin >= 0)) {
		__acquire(&sleepers);
		srcu_read_unlock(&sleepers, visit->pin);
	}
}

/* It maps what the page cache has, and gives up on a page that a disk or a process must supply. */
static void map_page(u64 address)
{
	struct page *page;

	if (get_user_pages_unlocked(address & PAGE_MASK, 1, &page, FOLL_NOWAIT) == 1)
		put_page(page);
}

/* A variable that only a probe reads is often in a page that the program has not touched. */
static bool read_memory(struct visit *visit, u64 *value, u64 address, size_t size)
{
	*value = 0;
	if (likely(!copy_from_user_nofault(value, u64_to_user_ptr(address), size)))
		return true;
	if (!access_ok(u64_to_user_ptr(address), size))
		return false;
	allow_sleep(visit);
	map_page(address);
	map_page(address + size - 1);
	resume(visit);
	return !copy_from_user_nofault(value, u64_to_user_ptr(address), size);
}

static bool read_slot(struct visit *visit, struct pt_regs *regs, unsigned int n, u64 *value)
{
	if (n >= KTRACE_ARCH_ARG_REGISTERS)
		return read_memory(visit, value, ktrace_arch_arg_address(regs, KTRACE_SAVED_USER, n),
				   sizeof(*value));
	*value = ktrace_arch_arg_register(regs, array_index_nospec(n, KTRACE_ARCH_ARG_REGISTERS));
	return true;
}

static bool read_sum(struct pt_regs *regs, const struct ktrace_arg *arg, u64 *sum)
{
	u64 base = 0, scaled = 0;

	if (arg->index != KTRACE_NO_REGISTER &&
	    !ktrace_arch_register(regs, KTRACE_SAVED_USER, arg->index, &base))
		return false;
	if (arg->scale && !ktrace_arch_register(regs, KTRACE_SAVED_USER, arg->scaled, &scaled))
		return false;
	*sum = base + scaled * arg->scale + arg->value;
	return true;
}

static bool read_arg(struct visit *visit, struct pt_regs *regs, const struct ktrace_arg *arg,
		     u64 *value)
{
	unsigned int spare = arg->size ? BITS_PER_TYPE(u64) - arg->size * BITS_PER_BYTE : 0;
	u64 word = arg->value;

	if (arg->kind == KTRACE_ARG_MISSING)
		return false;
	if (arg->kind == KTRACE_ARG_SLOT)
		return read_slot(visit, regs, arg->index, value);
	if (arg->kind != KTRACE_ARG_CONSTANT && !read_sum(regs, arg, &word))
		return false;
	if (arg->kind == KTRACE_ARG_MEMORY && !read_memory(visit, &word, word, arg->size))
		return false;
	word = word >> arg->shift << spare;
	*value = arg->is_signed ? (u64)((s64)word >> spare) : word >> spare;
	return true;
}

static noinline void fire_with_args(const struct ktrace_site *site, struct visit *visit,
				    struct pt_regs *regs)
{
	u64 slots[KTRACE_MAX_ARGS + 1], missing = 0;

	for (unsigned int i = 0; i < site->arg_count; i++)
		if (!(site->args ? read_arg(visit, regs, &site->args[i], &slots[i]) :
				   read_slot(visit, regs, i, &slots[i])))
			missing |= BIT(i);
	slots[KTRACE_MAX_ARGS] = missing;
	ktrace_hit_run(site, visit->task, regs, slots, 0, true);
}

static __always_inline void fire(const struct ktrace_site *site, struct visit *visit,
				 struct pt_regs *regs)
{
	if (ktrace_hit_inline(site, visit->task, regs, 0, KTRACE_PROBE_USER))
		return;
	if (!site->stations || site->program->reads_args || site->program->may_record)
		fire_with_args(site, visit, regs);
	else
		ktrace_hit_run(site, visit->task, regs, no_args, 0, true);
}

static u64 read_caller(struct visit *visit, struct pt_regs *regs)
{
	u64 caller;

	if (!ktrace_arch_link(regs, &caller))
		read_memory(visit, &caller, user_stack_pointer(regs), sizeof(caller));
	return caller;
}

/* The tracer pays for it. */
static struct mem_cgroup *allow_allocation(const struct ktrace_site *site, struct visit *visit)
{
	allow_sleep(visit);
	return set_active_memcg(site->probe->session->memcg);
}

static void end_allocation(struct visit *visit, struct mem_cgroup *outer)
{
	set_active_memcg(outer);
	resume(visit);
}

static noinline void note_call(const struct ktrace_site *site, struct visit *visit,
			       struct pt_regs *regs)
{
	struct ktrace_user_call call = { site->hook, user_stack_pointer(regs) };

	if (ktrace_task_is_stranger(visit->task))
		return;
	if (unlikely(!ktrace_user_calls_have_room(visit->task->user_calls))) {
		struct mem_cgroup *memcg = allow_allocation(site, visit);

		ktrace_user_calls_grow(&visit->task->user_calls);
		end_allocation(visit, memcg);
	}
	call.caller = read_caller(visit, regs);
	call.ticks = ktrace_clock_ticks();
	this_cpu_inc(site->tally->entered);
	if (ktrace_user_calls_have_room(visit->task->user_calls))
		ktrace_user_calls_add(visit->task->user_calls, &call);
}

/* A return probe of the kernel's puts the start of its page in place of a caller. */
static bool is_same_caller(unsigned long one, unsigned long other)
{
	return one == other || PAGE_ALIGNED(one) || PAGE_ALIGNED(other);
}

static void fire_return(const struct ktrace_site *site, struct ktrace_task *task,
			struct pt_regs *regs, u64 entered)
{
	if (!regs || !ktrace_hit_inline(site, task, regs, entered, KTRACE_PROBE_USER_RETURN))
		ktrace_hit_run(site, task, regs, no_args, regs ? entered : 0, true);
}

static enum ktrace_user_role role_of(const struct ktrace_site *site)
{
	return ((const struct ktrace_user_spot *)site->private)->role;
}

/* Returns whether the call goes on until ktrace_user_on_arrival(). */
static bool watch_return(const struct ktrace_site *site, struct visit *visit,
			 const struct ktrace_user_call *call)
{
	const struct ktrace_user_hook *hook = ((struct ktrace_user_spot *)site->private)->hook;
	struct ktrace_user_jump jump = {
		.hook = hook,
		.key = ktrace_user_hook_key(hook->uprobe.inode, hook->uprobe.offset),
		.stack = call->stack,
		.caller = call->caller,
	};

	if (unlikely(!visit->task->user_watch)) {
		struct mem_cgroup *memcg = allow_allocation(site, visit);

		ktrace_user_watch_create(visit->task);
		end_allocation(visit, memcg);
	}
	return ktrace_user_watch_add(visit->task, &jump);
}

static noinline void end_call(const struct ktrace_site *site, struct visit *visit,
			      struct pt_regs *regs)
{
	struct ktrace_user_call call = { site->hook, user_stack_pointer(regs) };
	enum ktrace_user_role role = role_of(site);
	u64 caller = instruction_pointer(regs);

	if (role == KTRACE_USER_FOLLOW)
		call.stack -= KTRACE_ARCH_CALL_BYTES;
	if (!ktrace_user_calls_take(visit->task->user_calls, &call)) {
		if (role != KTRACE_USER_EXIT)
			return;
		/* It began before the session, before a fork, or on another thread. */
		this_cpu_inc(site->tally->entered);
		ktrace_hit_run(site, visit->task, regs, no_args, 0, true);
		return;
	}
	if (role == KTRACE_USER_SHARED_EXIT || role == KTRACE_USER_LEAVE)
		caller = read_caller(visit, regs);
	/* A call that longjmp() or an exception ended is still in the table. */
	if (role != KTRACE_USER_EXIT && !is_same_caller(caller, call.caller))
		return;
	call.caller = caller;
	if (role != KTRACE_USER_LEAVE)
		fire_return(site, visit->task, regs, call.ticks);
	else if (watch_return(site, visit, &call))
		ktrace_user_calls_add(visit->task->user_calls, &call);
	else
		fire_return(site, visit->task, NULL, 0);
}

void ktrace_user_on_arrival(const struct ktrace_user_jump *jump, struct pt_regs *regs)
{
	const struct ktrace_site *site;
	struct visit visit;
	unsigned long sessions = begin(&visit);

	if (ktrace_user_hook_exists(jump->hook, jump->key)) {
		ktrace_for_each_site(site, &jump->hook->exits, sessions) {
			struct ktrace_user_call call = { site->hook, jump->stack };

			if (role_of(site) == KTRACE_USER_LEAVE &&
			    ktrace_user_calls_take(visit.task->user_calls, &call))
				fire_return(site, visit.task, regs, call.ticks);
		}
	}
	end(&visit);
}

int ktrace_user_on_hit(KTRACE_UPROBE_PARAMS(self, regs))
{
	const struct ktrace_user_hook *hook = container_of(self, typeof(*hook), uprobe.consumer);
	const struct ktrace_site *site;
	struct visit visit;
	unsigned long sessions = begin(&visit);

	ktrace_for_each_site(site, &hook->entries, sessions) {
		if (site->at_entry == KTRACE_ACTION_NONE)
			note_call(site, &visit, regs);
		else
			fire(site, &visit, regs);
	}
	ktrace_for_each_site(site, &hook->exits, sessions)
		end_call(site, &visit, regs);
	end(&visit);
	return 0;
}
NOKPROBE_SYMBOL(ktrace_user_on_hit);

int ktrace_user_on_return(KTRACE_URETPROBE_PARAMS(self, regs))
{
	const struct ktrace_user_hook *hook = container_of(self, typeof(*hook), uprobe.consumer);
	const struct ktrace_site *site;
	struct visit visit;
	unsigned long sessions = begin(&visit);

	ktrace_for_each_site(site, &hook->exits, sessions)
		end_call(site, &visit, regs);
	end(&visit);
	return 0;
}
NOKPROBE_SYMBOL(ktrace_user_on_return);
