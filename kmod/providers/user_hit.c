// SPDX-License-Identifier: GPL-2.0-only
/* The handlers of user probes. uprobe.h says when they may sleep. */
#include <linux/kprobes.h>
#include <linux/sched/mm.h>
#include <linux/uaccess.h>

#include "kmod/engine/engine.h"
#include "kmod/hit.h"
#include "kmod/probe.h"
#include "kmod/providers/uprobe.h"
#include "kmod/providers/user_calls.h"
#include "kmod/wait.h"

static const u64 no_args[KTRACE_MAX_ARGS + 1] = { [KTRACE_MAX_ARGS] = U64_MAX };

/* Between these two, a handler is like any other. The task's entry lasts only that long. */
static __always_inline struct ktrace_task *begin(void)
{
	preempt_disable_notrace();
	ktrace_context_set(KTRACE_TASK_CONTEXT);
	return ktrace_task_find(current) ?: raw_cpu_ptr(&ktrace_stranger);
}

static __always_inline void end(struct ktrace_task *task)
{
	if (unlikely(task->behind))
		ktrace_wait_queue(task);
	ktrace_context_set(0);
	preempt_enable_notrace();
}

/* A variable that only a probe reads is often in a page that the program has not touched. */
static bool read_memory(struct ktrace_task **task, u64 *value, u64 address, size_t size)
{
	bool is_read;

	*value = 0;
	if (likely(!copy_from_user_nofault(value, u64_to_user_ptr(address), size)))
		return true;
	end(*task);
	is_read = !copy_from_user(value, u64_to_user_ptr(address), size);
	*task = begin();
	return is_read;
}

static bool read_slot(struct ktrace_task **task, struct pt_regs *regs, unsigned int n, u64 *value)
{
	if (n >= KTRACE_ARCH_ARG_REGISTERS)
		return read_memory(task, value, ktrace_arch_arg_address(regs, KTRACE_SAVED_USER, n),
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

static bool read_arg(struct ktrace_task **task, struct pt_regs *regs, const struct ktrace_arg *arg,
		     u64 *value)
{
	unsigned int spare = arg->size ? BITS_PER_TYPE(u64) - arg->size * BITS_PER_BYTE : 0;
	u64 word = arg->value;

	if (arg->kind == KTRACE_ARG_MISSING)
		return false;
	if (arg->kind == KTRACE_ARG_SLOT)
		return read_slot(task, regs, arg->index, value);
	if (arg->kind != KTRACE_ARG_CONSTANT && !read_sum(regs, arg, &word))
		return false;
	if (arg->kind == KTRACE_ARG_MEMORY && !read_memory(task, &word, word, arg->size))
		return false;
	word = word >> arg->shift << spare;
	*value = arg->is_signed ? (u64)((s64)word >> spare) : word >> spare;
	return true;
}

static noinline struct ktrace_task *fire_with_args(const struct ktrace_site *site,
						   struct ktrace_task *task, struct pt_regs *regs)
{
	u64 slots[KTRACE_MAX_ARGS + 1], missing = 0;

	for (unsigned int i = 0; i < site->arg_count; i++)
		if (!(site->args ? read_arg(&task, regs, &site->args[i], &slots[i]) :
				   read_slot(&task, regs, i, &slots[i])))
			missing |= BIT(i);
	slots[KTRACE_MAX_ARGS] = missing;
	ktrace_hit_run(site, task, regs, slots, 0, true);
	return task;
}

static __always_inline struct ktrace_task *fire(const struct ktrace_site *site,
						struct ktrace_task *task, struct pt_regs *regs)
{
	if (ktrace_hit_inline(site, task, regs, 0, KTRACE_PROBE_USER))
		return task;
	if (!site->stations || site->program->reads_args || site->program->may_record)
		return fire_with_args(site, task, regs);
	ktrace_hit_run(site, task, regs, no_args, 0, true);
	return task;
}

static noinline struct ktrace_task *note_call(const struct ktrace_site *site,
					      struct ktrace_task *task, struct pt_regs *regs)
{
	struct ktrace_user_call call = { site->hook, user_stack_pointer(regs) };
	u64 caller;

	if (ktrace_task_is_stranger(task))
		return task;
	if (unlikely(!ktrace_user_calls_have_room(task->user_calls))) {
		struct mem_cgroup *memcg;

		end(task);
		/* The tracer pays for it. */
		memcg = set_active_memcg(site->probe->session->memcg);
		ktrace_user_calls_grow(&task->user_calls);
		set_active_memcg(memcg);
		begin();
	}
	if (!ktrace_arch_link(regs, &caller))
		read_memory(&task, &caller, call.stack, sizeof(caller));
	call.caller = caller;
	call.ticks = ktrace_clock_ticks();
	this_cpu_inc(site->tally->entered);
	if (ktrace_user_calls_have_room(task->user_calls))
		ktrace_user_calls_add(task->user_calls, &call);
	return task;
}

/* A return probe of the kernel's puts the start of its page in place of a caller. */
static bool is_same_caller(unsigned long one, unsigned long other)
{
	return one == other || PAGE_ALIGNED(one) || PAGE_ALIGNED(other);
}

static noinline struct ktrace_task *end_call(const struct ktrace_site *site,
					     struct ktrace_task *task, struct pt_regs *regs)
{
	enum ktrace_user_role role = ((const struct ktrace_user_spot *)site->private)->role;
	struct ktrace_user_call call = { site->hook, user_stack_pointer(regs) };
	u64 caller = instruction_pointer(regs);

	if (role == KTRACE_USER_FOLLOW)
		call.stack -= KTRACE_ARCH_CALL_BYTES;
	if (!ktrace_user_calls_take(task->user_calls, &call)) {
		if (role != KTRACE_USER_EXIT)
			return task;
		/* It began before the session, before a fork, or on another thread. */
		this_cpu_inc(site->tally->entered);
		ktrace_hit_run(site, task, regs, no_args, 0, true);
		return task;
	}
	if ((role == KTRACE_USER_SHARED_EXIT || role == KTRACE_USER_LEAVE) &&
	    !ktrace_arch_link(regs, &caller))
		read_memory(&task, &caller, call.stack, sizeof(caller));
	/* A call that longjmp() or an exception ended is still in the table. */
	if (role != KTRACE_USER_EXIT && !is_same_caller(caller, call.caller))
		return task;
	if (role == KTRACE_USER_LEAVE)
		ktrace_hit_run(site, task, NULL, no_args, 0, true);
	else if (!ktrace_hit_inline(site, task, regs, call.ticks, KTRACE_PROBE_USER_RETURN))
		ktrace_hit_run(site, task, regs, no_args, call.ticks, true);
	return task;
}

int ktrace_user_on_hit(KTRACE_UPROBE_PARAMS(self, regs))
{
	const struct ktrace_user_hook *hook = container_of(self, typeof(*hook), uprobe.consumer);
	struct ktrace_task *task = begin();
	unsigned long sessions = ktrace_user_sessions(task, ktrace_target_sessions(task));
	const struct ktrace_site *site;

	ktrace_for_each_site(site, &hook->entries, sessions) {
		if (site->at_entry == KTRACE_ACTION_NONE)
			task = note_call(site, task, regs);
		else
			task = fire(site, task, regs);
	}
	ktrace_for_each_site(site, &hook->exits, sessions)
		task = end_call(site, task, regs);
	end(task);
	return 0;
}
NOKPROBE_SYMBOL(ktrace_user_on_hit);

int ktrace_user_on_return(KTRACE_URETPROBE_PARAMS(self, regs))
{
	const struct ktrace_user_hook *hook = container_of(self, typeof(*hook), uprobe.consumer);
	struct ktrace_task *task = begin();
	unsigned long sessions = ktrace_user_sessions(task, ktrace_target_sessions(task));
	const struct ktrace_site *site;

	ktrace_for_each_site(site, &hook->exits, sessions)
		task = end_call(site, task, regs);
	end(task);
	return 0;
}
NOKPROBE_SYMBOL(ktrace_user_on_return);
