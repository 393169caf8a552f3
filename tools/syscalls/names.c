// SPDX-License-Identifier: GPL-2.0-only
#include "syscalls/names.h"

#include <errno.h>

#include "base/nearest.h"
#include "base/pattern.h"
#include "libktrace/libktrace.h"
#include "syscalls/syscall.h"

#define NAME_BYTES 32

/* In place, so that starting up relocates nothing. */
static const char names[KTRACE_ARCHES][KTRACE_SYSCALL_ABIS][KTRACE_SYSCALL_OTHER][NAME_BYTES] = {
	[KTRACE_X86_64][KTRACE_SYSCALL_NATIVE] = {
#include "generated/names_x86-64.h"
	},
	[KTRACE_X86_64][KTRACE_SYSCALL_COMPAT] = {
#include "generated/names_i386.h"
	},
	[KTRACE_ARM64][KTRACE_SYSCALL_NATIVE] = {
#include "generated/names_arm64.h"
	},
	[KTRACE_ARM64][KTRACE_SYSCALL_COMPAT] = {
#include "generated/names_arm.h"
	},
};

/* A running kernel is often newer than the headers. All ABIs share these numbers. */
#define FIRST_RECENT 451
static const char *const recent[] = {
	"cachestat",	     "fchmodat2",	  "map_shadow_stack", "futex_wake",
	"futex_wait",	     "futex_requeue",	  "statmount",	      "listmount",
	"lsm_get_self_attr", "lsm_set_self_attr", "lsm_list_modules", "mseal",
};

const char *ktrace_syscall_name(enum ktrace_syscall_abi abi, unsigned int number)
{
	if (number - FIRST_RECENT < ARRAY_SIZE(recent))
		return recent[number - FIRST_RECENT];
	if (number >= KTRACE_SYSCALL_OTHER || !*names[ktrace_traced_arch][abi][number])
		return NULL;
	return names[ktrace_traced_arch][abi][number];
}

static void offer_place(const struct ktrace_probe_name *name, enum ktrace_syscall_abi abi,
			unsigned int number, struct ktrace_resolution *resolution)
{
	const char *known = ktrace_syscall_name(abi, number);
	struct ktrace_place place = { .where = KTRACE_SYSCALL_PLACE(abi, number) };
	char *spelt;

	if (number == KTRACE_SYSCALL_OTHER)
		spelt = ktrace_strdup("syscall_");
	else
		spelt = known ? ktrace_strdup(known) : ktrace_format("syscall_%u", number);
	if (!ktrace_matches(name->pattern, spelt)) {
		free(spelt);
		return;
	}
	if (name->kind == KTRACE_PROBE_SYSCALL_ENTRY)
		place.flags = KTRACE_PLACE_SYS_ENTER;
	/* The site for all large numbers records the number too. */
	place.arg_count = number == KTRACE_SYSCALL_OTHER
				  ? KTRACE_SYSCALL_NUMBER_SLOT + 1
				  : ktrace_syscall_registers(ktrace_syscall_get(abi, number));
	ktrace_resolution_add(resolution, place, (struct ktrace_origin){ .name = spelt });
}

int ktrace_resolve_syscall(const struct ktrace_probe_name *name,
			   struct ktrace_resolution *resolution)
{
	struct ktrace_nearest nearest = { .wanted = name->pattern };

	for (int abi = 0; abi < KTRACE_SYSCALL_ABIS; abi++)
		for (unsigned int number = 0; number <= KTRACE_SYSCALL_OTHER; number++)
			offer_place(name, abi, number, resolution);
	if (resolution->places.count)
		return 0;

	for (int abi = 0; abi < KTRACE_SYSCALL_ABIS; abi++)
		for (unsigned int number = 0; number < KTRACE_SYSCALL_OTHER; number++)
			ktrace_nearest_offer(&nearest, ktrace_syscall_name(abi, number) ?: "");
	return ktrace_fail(-ENOENT, "no syscall matches%s", ktrace_nearest_hint(&nearest));
}
