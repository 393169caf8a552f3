// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "kmod/machine.h"

static void free_workspaces(struct ktrace_workspace __percpu *workspaces)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		for (int depth = 0; depth < KTRACE_MACHINE_DEPTH; depth++)
			kvfree(per_cpu_ptr(workspaces, cpu)->machines[depth]);
	free_percpu(workspaces);
}

static struct ktrace_machine *create_machine(struct ktrace_session *session, unsigned int cpu)
{
	struct ktrace_machine *machine;

	machine = kvzalloc_node(sizeof(*machine) + session->record_bytes, KTRACE_GFP,
				cpu_to_node(cpu));
	if (!machine)
		return NULL;
	machine->maps = session->maps;
	machine->cpu = cpu;
	machine->draft.words = machine->record;
	machine->draft.room = session->record_bytes / sizeof(u64);
	return machine;
}

int ktrace_machines_create(struct ktrace_session *session)
{
	struct ktrace_workspace __percpu *workspaces;
	unsigned int cpu;

	if (session->workspace)
		return 0;
	workspaces = alloc_percpu_gfp(struct ktrace_workspace, KTRACE_GFP);
	if (!workspaces)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct ktrace_machine **machines = per_cpu_ptr(workspaces, cpu)->machines;

		for (int depth = 0; depth < KTRACE_MACHINE_DEPTH; depth++) {
			machines[depth] = create_machine(session, cpu);
			if (!machines[depth]) {
				free_workspaces(workspaces);
				return -ENOMEM;
			}
		}
	}
	session->workspace = workspaces;
	return 0;
}

void ktrace_machines_free(struct ktrace_session *session)
{
	if (session->workspace)
		free_workspaces(session->workspace);
}

bool ktrace_host_read(void *to, u64 address, size_t size, unsigned int mode)
{
	if (!(mode & KTRACE_USER))
		return !copy_from_kernel_nofault(to, (const void *)address, size);
	if (mode & KTRACE_MAY_FAULT)
		return !copy_from_user(to, u64_to_user_ptr(address), size);
	return !copy_from_user_nofault(to, u64_to_user_ptr(address), size);
}

size_t ktrace_host_string_length(u64 address, size_t most)
{
	size_t with_nul = strnlen_user(u64_to_user_ptr(address), most);

	return with_nul ? min(with_nul, most) : most;
}

bool ktrace_host_register(const struct ktrace_hit *hit, u64 dwarf, u64 *value)
{
	*value = 0;
	return hit->regs &&
	       ktrace_arch_register(hit->regs, hit->site->provider->saved, dwarf, value);
}

static bool read_slot(const struct ktrace_hit *hit, unsigned int slot, u64 *value)
{
	const unsigned int call_slots = ARRAY_SIZE(hit->task->call_slots);

	if (ktrace_kind_is_syscall(hit->site->kind)) {
		if (slot >= call_slots)
			return false;
		*value = hit->task->call_slots[array_index_nospec(slot, call_slots)];
		return true;
	}
	if (hit->slots) {
		if (slot >= KTRACE_MAX_ARGS)
			return false;
		*value = hit->slots[array_index_nospec(slot, KTRACE_MAX_ARGS)];
		return true;
	}
	if (slot >= KTRACE_ARCH_ARG_REGISTERS)
		return ktrace_host_read(value, ktrace_arch_arg_address(hit->regs, slot),
					sizeof(*value), 0);
	*value = ktrace_arch_arg_register(hit->regs,
					  array_index_nospec(slot, KTRACE_ARCH_ARG_REGISTERS));
	return true;
}

bool ktrace_host_arg(const struct ktrace_hit *hit, u64 n, u64 *value)
{
	const struct ktrace_site *site = hit->site;
	const struct ktrace_arg *arg;
	u64 base;

	*value = 0;
	if (!site || n >= site->arg_count)
		return false;
	if (!site->args)
		return read_slot(hit, n, value);

	arg = &site->args[array_index_nospec(n, site->arg_count)];
	switch (arg->kind) {
	case KTRACE_ARG_SLOT:
		return read_slot(hit, arg->index, value);
	case KTRACE_ARG_CONSTANT:
		*value = arg->value;
		return true;
	case KTRACE_ARG_REGISTER:
		if (!ktrace_host_register(hit, arg->index, &base))
			return false;
		*value = base + arg->value;
		return true;
	case KTRACE_ARG_MEMORY:
		return ktrace_host_register(hit, arg->index, &base) &&
		       ktrace_host_read(value, base + arg->value, arg->size,
					site->provider->saved == KTRACE_SAVED_USER ? KTRACE_USER : 0);
	default:
		return false;
	}
}

bool ktrace_hit_duration(const struct ktrace_hit *hit, u64 *ticks)
{
	u64 now = hit->entered ? ktrace_clock_ticks() : 0;

	*ticks = now - min(now, hit->entered);
	return hit->entered;
}

/* The raw dereferences keep lockdep's checks, which can be probed, out of a handler. */
bool ktrace_host_context(const struct ktrace_hit *hit, enum ktrace_context which, u64 *value)
{
	bool known = true;

	switch (which) {
	case KTRACE_CONTEXT_VALUE:
		known = hit->regs && ktrace_kind_awaits(hit->site->kind);
		*value = known ? regs_return_value(hit->regs) : 0;
		break;
	case KTRACE_CONTEXT_DURATION:
		known = ktrace_hit_duration(hit, value);
		*value = ktrace_clock_nanoseconds(*value);
		break;
	case KTRACE_CONTEXT_CPU_TIME:
		known = ktrace_hit_duration(hit, value);
		if (hit->task->absence.call == hit->entered)
			*value -= min(*value, hit->task->absence.total);
		*value = ktrace_clock_nanoseconds(*value);
		break;
	case KTRACE_CONTEXT_TIME:
		*value = ktime_get_mono_fast_ns();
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
	case KTRACE_CONTEXT_TASK:
		*value = (unsigned long)current;
		break;
	default:
		known = hit->site;
		*value = known ? hit->site->id : 0;
		break;
	}
	return known;
}

void ktrace_host_comm(const struct ktrace_hit *hit, u64 *words)
{
	memcpy(words, ktrace_task_comm(hit->task), TASK_COMM_LEN);
}

unsigned int ktrace_host_stack(const struct ktrace_hit *hit, u64 *frames, unsigned int room)
{
	const struct ktrace_site *site = hit->site;

	if (!site || site->provider->saved == KTRACE_SAVED_USER)
		return 0;
	return ktrace_arch_stack(hit->regs,
				 site->kind == KTRACE_PROBE_RETURN ? instruction_pointer(hit->regs) :
								     site->hook,
				 frames, room);
}

u64 *ktrace_host_task_words(const struct ktrace_hit *hit)
{
	return ktrace_task_is_stranger(hit->task) ? NULL : hit->task->words;
}

void ktrace_host_stop(const struct ktrace_hit *hit)
{
	ktrace_session_switch_off(hit->session);
}
