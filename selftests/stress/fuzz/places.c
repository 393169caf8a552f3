// SPDX-License-Identifier: GPL-2.0-only
/* Random places, of every kind of probe. */
#include <elf.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "stress/fuzz/fuzz.h"

#define EVENTS "/sys/kernel/tracing/events/"

/* The workload reaches these, in all contexts, and some with locks held. */
static const char *const busy_functions[] = {
	"vfs_read",	  "vfs_write",	    "kfree",	       "schedule",
	"try_to_wake_up", "do_exit",	    "handle_mm_fault", "task_work_run",
	"irq_work_run",	  "_raw_spin_lock", "kernel_clone",    "hrtimer_forward",
};
static const char *const busy_tracepoints[] = {
	"sched/sched_switch",	    "sched/sched_wakeup",
	"raw_syscalls/sys_enter",   "kmem/kfree",
	"signal/signal_generate",   "timer/hrtimer_expire_entry",
	"sched/sched_process_exit", "power/cpu_idle",
};

/* The last two are no syscall's, but have the same argument. */
static const char *const syscall_functions[] = {
	"__x64_sys_read",  "__x64_sys_write", "__x64_sys_ioctl",	   "__x64_sys_execve",
	"__x64_sys_close", "__x64_sys_wait4", "arch_do_signal_or_restart", "x64_sys_call",
};

static KTRACE_ARRAY(uint64_t) functions, busy_addresses, syscall_addresses;
static glob_t tracepoints;
static uint64_t victim_entry;
static int victim_fd;

static void learn_functions(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	char line[KTRACE_SYMBOL_BYTES + 100], *rest;

	must_sys(-!symbols);
	while (fgets(line, sizeof(line), symbols)) {
		uint64_t address = strtoull(line, &rest, 16);

		if (rest[1] != 't' && rest[1] != 'T')
			continue;
		*ktrace_array_add(&functions) = address;
		rest[strcspn(rest, "\n")] = '\0';
		for (size_t i = 0; i < ARRAY_SIZE(busy_functions); i++)
			if (!strcmp(rest + 3, busy_functions[i]))
				*ktrace_array_add(&busy_addresses) = address;
		for (size_t i = 0; i < ARRAY_SIZE(syscall_functions); i++)
			if (!strcmp(rest + 3, syscall_functions[i]))
				*ktrace_array_add(&syscall_addresses) = address;
	}
	fclose(symbols);
}

static void learn_victim(void)
{
	Elf64_Ehdr header;
	Elf64_Phdr first;

	victim_fd = must_sys(open(VICTIM, O_RDONLY | O_CLOEXEC));
	must_sys(pread(victim_fd, &header, sizeof(header), 0));
	must_sys(pread(victim_fd, &first, sizeof(first), header.e_phoff));
	victim_entry = header.e_entry - first.p_vaddr + first.p_offset;
}

void learn_places(void)
{
	learn_functions();
	learn_victim();
	must_sys(-!!glob(EVENTS "[a-r,t-z]*/*", GLOB_ONLYDIR, NULL, &tracepoints));
}

static void choose_function(struct ktrace_place *place, bool is_entry)
{
	static const char *const modules[] = { FIXTURE_MODULE, FIXTURE_MODULE, "ktrace_visitor",
					       "ktrace", KTRACE_LATER_MODULES };
	static const char *const patterns[] = { "fixture_target", "*_target", "*", "[", "?*t*\\" };

	if (one_in(3)) {
		place->module = scratch_text(modules[below(ARRAY_SIZE(modules))]);
		place->where = scratch_text(patterns[below(ARRAY_SIZE(patterns))]);
	} else if (one_in(2)) {
		place->where = busy_addresses.items[below(busy_addresses.count)];
	} else {
		place->where = functions.items[below(functions.count)];
	}
	if (is_entry && one_in(4))
		place->offset = below(24);
}

static void choose_tracepoint(struct ktrace_place *place, bool has_id)
{
	char *folder =
		one_in(4) ? ktrace_format("%s", tracepoints.gl_pathv[below(tracepoints.gl_pathc)])
			  : ktrace_format(EVENTS "%s",
					  busy_tracepoints[below(ARRAY_SIZE(busy_tracepoints))]);
	char *path = ktrace_format("%s/id", folder), *id;

	place->where = scratch_text(strrchr(folder, '/') + 1);
	if (has_id && !ktrace_file_read(path, &id)) {
		place->offset = strtoul(id, NULL, 10);
		free(id);
	}
	free(path);
	free(folder);
}

static void choose_instruction(struct ktrace_place *place, bool is_return)
{
	struct ktrace_user_place *user = scratch(sizeof(*user));

	user->fd = victim_fd;
	user->role = is_return ? below(KTRACE_USER_ROLES) : KTRACE_USER_ENTRY;
	user->function = below(2);
	user->semaphore = one_in(8) ? 2 * below(1 << 20) : 0;
	place->user = (uintptr_t)user;
	place->where = victim_entry;
	place->offset = one_in(4) ? below(64) : 0;
}

static void choose_args(struct ktrace_place *place, bool is_user)
{
	struct ktrace_arg *args;

	place->arg_count = ONE_OF(0, 1, 2, 6, 7, KTRACE_MAX_ARGS);
	if (!place->arg_count || !one_in(3))
		return;
	args = scratch(place->arg_count * sizeof(*args));
	place->args = (uintptr_t)args;
	for (struct ktrace_arg *arg = args; arg < args + place->arg_count; arg++) {
		arg->kind = below(KTRACE_ARG_CONSTANT + 1);
		arg->index = one_in(8) ? chance_word() : below(18);
		arg->size = arg->kind == KTRACE_ARG_MEMORY ? 1 << below(4) : 0;
		arg->value = ONE_OF(0, 0, 8, -8, chance_word());
		if (is_user && one_in(2)) {
			arg->scaled = below(20);
			arg->scale = below(9);
			arg->shift = below(64);
			arg->is_signed = below(2);
		}
	}
}

static void choose_pieces(struct ktrace_place *place)
{
	struct ktrace_place_piece *pieces;

	place->piece_count = below(KTRACE_MAX_PIECES + 1);
	if (!place->piece_count)
		return;
	pieces = scratch(place->piece_count * sizeof(*pieces));
	place->pieces = (uintptr_t)pieces;
	for (uint32_t i = 0; i < place->piece_count; i++)
		pieces[i] = (struct ktrace_place_piece){
			.address = below(3),
			.length = below(KTRACE_SYSCALL_NUMBER_SLOT),
			.flags = below(2 * KTRACE_PIECE_IF_FAILED),
			.stride = ONE_OF(1, 1, 8, UINT8_MAX),
			.most = ONE_OF(0, 1, 7, 32, 360, 5000, UINT32_MAX),
		};
}

static void choose_functions(struct ktrace_place *place)
{
	uint32_t count = below(KTRACE_MAX_SYSCALL_FUNCTIONS + 1), first = below(64);
	uint64_t *addresses = scratch(KTRACE_MAX_SYSCALL_FUNCTIONS * sizeof(*addresses));

	place->functions = (uintptr_t)addresses;
	place->function_count = count;
	for (uint32_t i = 0; i < count; i++)
		addresses[i] =
			syscall_addresses.count && !one_in(20)
				? syscall_addresses.items[(first + i) % syscall_addresses.count]
				: functions.items[below(functions.count)];
}

static void choose_place(struct ktrace_place *place, enum ktrace_probe_kind kind)
{
	if (kind == KTRACE_PROBE_TRACEPOINT && one_in(4)) {
		place->flags = ONE_OF(KTRACE_PLACE_SYS_ENTER, KTRACE_PLACE_SYS_EXIT);
		kind = KTRACE_PROBE_SYSCALL;
	}
	if (kind == KTRACE_PROBE_SYSCALL_ENTRY && one_in(2))
		place->flags = KTRACE_PLACE_SYS_ENTER;
	switch (kind) {
	case KTRACE_PROBE_SYSCALL_ENTRY:
	case KTRACE_PROBE_SYSCALL:
		place->where = ONE_OF(SYS_read, SYS_write, SYS_ioctl, SYS_execve, SYS_exit_group,
				      SYS_openat, SYS_wait4, SYS_rt_sigreturn, SYS_close,
				      below(KTRACE_SYSCALL_PLACE(KTRACE_SYSCALL_ABIS, 0)));
		if (place->flags == KTRACE_PLACE_SYS_ENTER)
			choose_functions(place);
		else
			choose_pieces(place);
		break;
	case KTRACE_PROBE_TASK:
		place->where = below(KTRACE_TASK_EVENTS);
		break;
	case KTRACE_PROBE_TRACEPOINT:
	case KTRACE_PROBE_RAW_TRACEPOINT:
		choose_tracepoint(place, kind == KTRACE_PROBE_TRACEPOINT);
		break;
	case KTRACE_PROBE_PROFILE:
	case KTRACE_PROBE_INTERVAL:
		place->where = ONE_OF(5000000, 20000000, 50000000, KTRACE_MAX_PERIOD_NS);
		break;
	case KTRACE_PROBE_USER:
	case KTRACE_PROBE_USER_RETURN:
		choose_instruction(place, kind == KTRACE_PROBE_USER_RETURN);
		break;
	case KTRACE_PROBE_GRAPH_ROOT:
		choose_function(place, false);
		place->depth = below(4);
		break;
	default:
		choose_function(place, kind == KTRACE_PROBE_ENTRY);
	}
	choose_args(place, kind == KTRACE_PROBE_USER || kind == KTRACE_PROBE_USER_RETURN);
}

void choose_places(struct ktrace_attach *attach)
{
	struct ktrace_place *places;

	attach->kind = 1 + below(KTRACE_PROBE_KINDS - 1);
	if (attach->kind == KTRACE_PROBE_GRAPH && !one_in(8))
		attach->program = KTRACE_PROGRAM_RECORD;
	attach->place_count = ONE_OF(1, 2, 4, 8);
	places = scratch(attach->place_count * sizeof(*places));
	attach->places = (uintptr_t)places;
	for (uint32_t i = 0; i < attach->place_count; i++)
		choose_place(&places[i], attach->kind);
}
