// SPDX-License-Identifier: GPL-2.0-only
/* Joins each ABI's numbers to the descriptions, by name. */
#include "base/table.h"
#include "syscalls/names.h"
#include "syscalls/shapes.h"

#define I386_SOCKETCALL 102
#define I386_IPC 117

static const struct ktrace_description *const files[] = {
	ktrace_file_calls,     ktrace_stat_calls,   ktrace_control_calls, ktrace_ioctl_calls,
	ktrace_poll_calls,     ktrace_memory_calls, ktrace_process_calls, ktrace_exec_calls,
	ktrace_resource_calls, ktrace_signal_calls, ktrace_time_calls,	  ktrace_socket_calls,
	ktrace_ipc_calls,      ktrace_system_calls, ktrace_async_calls,	  ktrace_inspection_calls,
};

/* A description whose name ends in one of its ABI's suffixes serves in place of the plain one. */
static const char *const suffixes[KTRACE_ARCHES][KTRACE_SYSCALL_ABIS][4] = {
	[KTRACE_X86_64] = { {}, { "_i386" } },
	[KTRACE_ARM64] = { { "_arm64" }, { "_arm", "_i386", "_arm64" } },
};

static const struct ktrace_description unknown =
	CALL(, 0, ARGS(HEX, HEX, HEX, HEX, HEX, HEX), .result = HEX);

/* A wide version of a call is named after it, with one of these. */
static const char *const wide_suffixes[] = { "_time64", "32", "64" };

static const struct {
	const char *name, *like;
} aliases[] = {
	{ "_newselect", "select" },
	{ "ugetrlimit", "getrlimit" },
};

/* In the order of <linux/net.h>, from 1. */
static const char *const socket_calls[] = {
	"socket",     "bind",	 "connect", "listen",  "accept",   "getsockname", "getpeername",
	"socketpair", "send",	 "recv",    "sendto",  "recvfrom", "shutdown",	  "setsockopt",
	"getsockopt", "sendmsg", "recvmsg", "accept4", "recvmmsg", "sendmmsg",
};

/* ipc(call, first, second, third, pointer, fifth), by <linux/ipc.h> and ksys_ipc(). */
static const struct {
	const char *name;
	uint8_t number, slots[KTRACE_SYSCALL_ARGS];
} ipc_calls[] = {
	{ "semop", 1, { 1, 4, 2 } },	  { "semget", 2, { 1, 2, 3 } },
	{ "semctl", 3, { 1, 2, 3, 4 } },  { "semtimedop", 4, { 1, 4, 2, 5 } },
	{ "msgsnd", 11, { 1, 4, 2, 3 } }, { "msgrcv", 12, { 1, 4, 2, 5, 3 } },
	{ "msgget", 13, { 1, 2 } },	  { "msgctl", 14, { 1, 2, 4 } },
	{ "shmat", 21, { 1, 4, 2, 3 } },  { "shmdt", 22, { 4 } },
	{ "shmget", 23, { 1, 2, 3 } },	  { "shmctl", 24, { 1, 2, 4 } },
};

#define FIRST_IPC_CALL (KTRACE_SYSCALL_PLACES + ARRAY_SIZE(socket_calls))

_Static_assert(FIRST_IPC_CALL + ARRAY_SIZE(ipc_calls) == KTRACE_SYSCALLS, "one index for each");

static struct ktrace_name_table by_name;
static struct ktrace_syscall syscalls[KTRACE_SYSCALL_ABIS][KTRACE_SYSCALL_OTHER + 1];
static struct ktrace_syscall socket_subcalls[ARRAY_SIZE(socket_calls)];
static struct ktrace_syscall ipc_subcalls[ARRAY_SIZE(ipc_calls)];

static const struct ktrace_description *find(const char *name)
{
	uint32_t place;

	for (size_t file = by_name.count ? ARRAY_SIZE(files) : 0; file < ARRAY_SIZE(files); file++)
		for (size_t i = 0; files[file][i].name; i++)
			*ktrace_table_at(&by_name, files[file][i].name) = (file + 1) << 16 | i;
	place = ktrace_table_get(&by_name, name);
	return place ? &files[(place >> 16) - 1][place & 0xffff] : NULL;
}

static const struct ktrace_description *find_respelt(const char *name, size_t kept,
						     const char *suffix)
{
	char spelt[64];

	if (kept + strlen(suffix) >= sizeof(spelt))
		return NULL;
	stpcpy(mempcpy(spelt, name, kept), suffix);
	return find(spelt);
}

static const struct ktrace_description *find_own(const char *name, enum ktrace_syscall_abi abi)
{
	const struct ktrace_description *found = NULL;

	for (const char *const *end = suffixes[ktrace_traced_arch][abi]; *end && !found; end++)
		found = find_respelt(name, strlen(name), *end);
	return found ?: find(name);
}

static const struct ktrace_description *find_compat(struct ktrace_syscall *syscall)
{
	const char *name = syscall->name;
	size_t length = strlen(name);
	const struct ktrace_description *found = find_own(name, KTRACE_SYSCALL_COMPAT);

	for (size_t i = 0; !found && i < ARRAY_SIZE(aliases); i++)
		if (!strcmp(name, aliases[i].name))
			found = find(aliases[i].like);
	for (size_t i = 0; !found && i < ARRAY_SIZE(wide_suffixes); i++) {
		size_t kept = length - strlen(wide_suffixes[i]);

		if (kept < length && !strcmp(name + kept, wide_suffixes[i]))
			found = find_respelt(name, kept, "");
		if (found)
			syscall->model = KTRACE_MODEL_I386_WIDE;
	}
	return found;
}

static void describe(struct ktrace_syscall *syscall, const struct ktrace_description *description)
{
	const struct ktrace_signature *signature = &(description ?: &unknown)->signature;

	if (syscall->name && strlen(syscall->name) < sizeof(syscall->opening)) {
		syscall->opening_length =
			stpcpy(syscall->opening, syscall->name) - syscall->opening;
		syscall->opening[syscall->opening_length++] = '(';
	}
	syscall->signature = signature;
	syscall->traits |= description ? description->traits : 0;
	syscall->is_list = !syscall->model && syscall->opening_length && !signature->print_entry &&
			   !signature->print_exit && !(syscall->traits & KTRACE_CALL_EXECS);
	if (syscall->traits & KTRACE_CALL_WIDE && syscall->model)
		syscall->model = KTRACE_MODEL_I386_WIDE;
	for (unsigned int i = 0; i < KTRACE_SYSCALL_ARGS && signature->args[i]; i++) {
		syscall->slots[syscall->arg_count++] = syscall->slot_count;
		syscall->slot_count +=
			syscall->model && signature->args[i]->size[syscall->model] == 8 ? 2 : 1;
	}
}

static void add_socket_subcalls(struct ktrace_syscall *syscall)
{
	for (size_t i = 0; i < ARRAY_SIZE(socket_calls); i++) {
		socket_subcalls[i] = (struct ktrace_syscall){ .name = socket_calls[i],
							      .index = KTRACE_SYSCALL_PLACES + i,
							      .number = i + 1,
							      .traits = KTRACE_CALL_INDIRECT,
							      .model = KTRACE_MODEL_I386,
							      .first_slot = 1 };
		describe(&socket_subcalls[i], find(socket_calls[i]));
	}
	syscall->subcalls = socket_subcalls;
	syscall->subcall_count = ARRAY_SIZE(socket_subcalls);
}

static void add_ipc_subcalls(struct ktrace_syscall *syscall)
{
	for (size_t i = 0; i < ARRAY_SIZE(ipc_calls); i++) {
		const char *name = ipc_calls[i].name;

		ipc_subcalls[i] = (struct ktrace_syscall){ .name = name,
							   .index = FIRST_IPC_CALL + i,
							   .number = ipc_calls[i].number,
							   .model = KTRACE_MODEL_I386 };
		describe(&ipc_subcalls[i],
			 find_respelt(name, strlen(name), "_ipc") ?: find_compat(&ipc_subcalls[i]));
		memcpy(ipc_subcalls[i].slots, ipc_calls[i].slots, sizeof(ipc_calls[i].slots));
	}
	syscall->subcalls = ipc_subcalls;
	syscall->subcall_count = ARRAY_SIZE(ipc_subcalls);
}

const struct ktrace_syscall *ktrace_syscall_get(enum ktrace_syscall_abi abi, unsigned int number)
{
	struct ktrace_syscall *syscall = &syscalls[abi][number];

	if (syscall->signature)
		return syscall;
	syscall->name = ktrace_syscall_name(abi, number);
	syscall->index = KTRACE_SYSCALL_PLACE(abi, number);
	syscall->number = number;
	syscall->model = abi == KTRACE_SYSCALL_COMPAT ? KTRACE_MODEL_I386 : KTRACE_MODEL_NATIVE;
	if (!syscall->name) {
		describe(syscall, NULL);
	} else if (abi == KTRACE_SYSCALL_NATIVE) {
		describe(syscall, find_own(syscall->name, abi));
	} else {
		describe(syscall, find_compat(syscall));
		if (ktrace_traced_arch == KTRACE_X86_64 && number == I386_SOCKETCALL)
			add_socket_subcalls(syscall);
		if (ktrace_traced_arch == KTRACE_X86_64 && number == I386_IPC)
			add_ipc_subcalls(syscall);
	}
	return syscall;
}

const struct ktrace_syscall *ktrace_syscall_at(unsigned int index)
{
	if (index < KTRACE_SYSCALL_PLACES)
		return ktrace_syscall_get(index / (KTRACE_SYSCALL_OTHER + 1),
					  index % (KTRACE_SYSCALL_OTHER + 1));
	/* Only i386 has subcalls. */
	if (ktrace_traced_arch != KTRACE_X86_64)
		return ktrace_syscall_get(KTRACE_SYSCALL_COMPAT, KTRACE_SYSCALL_OTHER);
	if (index < FIRST_IPC_CALL)
		return &ktrace_syscall_get(KTRACE_SYSCALL_COMPAT, I386_SOCKETCALL)
				->subcalls[index - KTRACE_SYSCALL_PLACES];
	return &ktrace_syscall_get(KTRACE_SYSCALL_COMPAT, I386_IPC)
			->subcalls[index - FIRST_IPC_CALL];
}
