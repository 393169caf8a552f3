// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/nospec.h>
#include <linux/prandom.h>

#include "kmod/engine/host.h"

static DEFINE_PER_CPU(struct rnd_state, random_state);

void __init ktrace_fetches_init(void)
{
	prandom_seed_full_state(&random_state);
}

bool ktrace_host_read(void *to, u64 address, size_t size, unsigned int mode)
{
	address = ktrace_arch_untag(address);
	if (!(mode & KTRACE_USER) && address >= TASK_SIZE_MAX)
		return !ktrace_arch_is_harmful(address, size) &&
		       !copy_from_kernel_nofault(to, (const void *)address, size);
	if (mode & KTRACE_MAY_FAULT)
		return !copy_from_user(to, u64_to_user_ptr(address), size);
	return !copy_from_user_nofault(to, u64_to_user_ptr(address), size);
}

size_t ktrace_host_string_length(u64 address, size_t most)
{
	size_t with_nul = strnlen_user(u64_to_user_ptr(ktrace_arch_untag(address)), most);

	return with_nul ? min(with_nul, most) : most;
}

/* The hook of a return is not the one of its entry. */
static enum ktrace_saved saved_at(const struct ktrace_site *site)
{
	return site->kind == KTRACE_PROBE_RETURN ? KTRACE_SAVED_ALL : site->provider->saved;
}

bool ktrace_host_register(const struct ktrace_hit *hit, u64 dwarf, u64 *value)
{
	*value = 0;
	return hit->regs && hit->site->provider->saved != KTRACE_SAVED_NONE &&
	       ktrace_arch_register(hit->regs, saved_at(hit->site), dwarf, value);
}

static struct ktrace_arg arg_of(const struct ktrace_site *site, unsigned int n)
{
	if (n >= site->arg_count)
		return (struct ktrace_arg){ KTRACE_ARG_MISSING };
	if (!site->args)
		return (struct ktrace_arg){ KTRACE_ARG_SLOT, n };
	return site->args[array_index_nospec(n, site->arg_count)];
}

/* Where the hit's slots have the argument as it is, or -1. */
static int position_of(const struct ktrace_site *site, const struct ktrace_arg *arg)
{
	bool is_function = ktrace_kind_is_function(site->kind);
	unsigned int slots = KTRACE_MAX_ARGS, index;

	if (is_function && arg->kind == KTRACE_ARG_REGISTER && !arg->value)
		return ktrace_arch_register_word(arg->index);
	if (is_function)
		slots = KTRACE_ARCH_ARG_REGISTERS;
	else if (ktrace_kind_is_syscall(site->kind))
		slots = KTRACE_SYSCALL_NUMBER_SLOT + 1;
	if (arg->kind != KTRACE_ARG_SLOT || arg->index >= slots || ktrace_kind_is_user(site->kind))
		return -1;
	index = array_index_nospec(arg->index, slots);
	return is_function ? ktrace_arch_arg_word(index) : index;
}

void ktrace_fetches_prepare(struct ktrace_site *site)
{
	for (unsigned int n = 0; n < site->arg_count; n++) {
		struct ktrace_arg arg = arg_of(site, n);

		site->arg_positions[n] = position_of(site, &arg) + 1;
	}
}

/* For an argument that has no position. */
bool ktrace_fetch_arg(const struct ktrace_hit *hit, u64 n, u64 *value)
{
	const struct ktrace_site *site = hit->site;
	struct ktrace_arg arg = arg_of(site, n);
	u64 base;

	if (ktrace_kind_is_user(site->kind)) {
		bool is_known = n < site->arg_count && !(hit->slots[KTRACE_MAX_ARGS] & BIT(n));

		*value = is_known ? hit->slots[n] : 0;
		return is_known;
	}
	*value = arg.kind == KTRACE_ARG_CONSTANT ? arg.value : 0;
	/* By the return, the registers and the stack have changed. */
	if (arg.kind == KTRACE_ARG_CONSTANT || site->kind == KTRACE_PROBE_RETURN)
		return arg.kind == KTRACE_ARG_CONSTANT;
	if (arg.kind == KTRACE_ARG_SLOT)
		return ktrace_kind_is_function(site->kind) &&
		       ktrace_host_read(value,
					ktrace_arch_arg_address(hit->regs, saved_at(site), arg.index),
					sizeof(*value), 0);
	if (arg.kind == KTRACE_ARG_MISSING || !ktrace_host_register(hit, arg.index, &base))
		return false;
	if (arg.kind == KTRACE_ARG_MEMORY)
		return ktrace_host_read(value, base + arg.value, arg.size,
					site->provider->saved == KTRACE_SAVED_USER ? KTRACE_USER : 0);
	*value = base + arg.value;
	return true;
}

bool ktrace_fetch_duration(const struct ktrace_hit *hit, u64 *ticks)
{
	u64 now = hit->entered ? ktrace_clock_ticks() : 0;

	*ticks = now - min(now, hit->entered);
	return hit->entered;
}

/* The raw dereferences keep lockdep's checks, which can be probed, out of a handler. */
bool ktrace_fetch_context(const struct ktrace_hit *hit, enum ktrace_context which, u64 *value)
{
	bool known = true;

	switch (which) {
	case KTRACE_CONTEXT_VALUE:
		known = hit->regs && ktrace_kind_awaits(hit->site->kind);
		*value = known ? regs_return_value(hit->regs) : 0;
		break;
	case KTRACE_CONTEXT_DURATION:
		known = ktrace_fetch_duration(hit, value);
		*value = ktrace_clock_nanoseconds(*value);
		break;
	case KTRACE_CONTEXT_CPU_TIME:
		known = ktrace_fetch_duration(hit, value);
		if (hit->task->absence.call == hit->entered)
			*value -= min(*value, hit->task->absence.total);
		*value = ktrace_clock_nanoseconds(*value);
		break;
	case KTRACE_CONTEXT_PID:
		*value = ktrace_task_id(hit->session->pid_namespace, PIDTYPE_TGID);
		break;
	case KTRACE_CONTEXT_TID:
		*value = ktrace_task_id(hit->session->pid_namespace, PIDTYPE_PID);
		break;
	case KTRACE_CONTEXT_UID:
		*value = __kuid_val(rcu_dereference_raw_check(current->cred)->uid);
		break;
	case KTRACE_CONTEXT_GID:
		*value = __kgid_val(rcu_dereference_raw_check(current->cred)->gid);
		break;
	case KTRACE_CONTEXT_CPU:
		*value = raw_smp_processor_id();
		break;
	case KTRACE_CONTEXT_CGROUP:
		*value = cgroup_id(ktrace_current_cgroup());
		break;
	case KTRACE_CONTEXT_RANDOM:
		*value = prandom_u32_state(raw_cpu_ptr(&random_state));
		break;
	default:
		known = hit->site->id >= KTRACE_FIRST_SITE;
		*value = known ? hit->site->id : 0;
		break;
	}
	return known;
}

unsigned int ktrace_host_stack(const struct ktrace_hit *hit, u64 *frames, unsigned int room)
{
	const struct ktrace_site *site = hit->site;
	struct pt_regs *regs = hit->regs;

	/* A tracepoint's handler keeps its slots on the stack. perf says where its own frames end. */
	if (site->provider->saved == KTRACE_SAVED_NONE && hit->slots)
		return ktrace_arch_stack_above(regs, hit->slots, frames, room);
	if (ktrace_kind_is_function(site->kind) && site->kind != KTRACE_PROBE_RETURN)
		return ktrace_arch_stack(regs, saved_at(site), site->hook, frames, room);
	if (!regs || site->provider->saved == KTRACE_SAVED_USER ||
	    (site->provider->saved == KTRACE_SAVED_ALL && user_mode(regs)))
		return 0;
	return ktrace_arch_stack(regs, saved_at(site), instruction_pointer(regs), frames, room);
}

void ktrace_host_stop(const struct ktrace_hit *hit)
{
	ktrace_session_switch_off(hit->session);
}
