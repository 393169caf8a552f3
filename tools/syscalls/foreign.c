// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tables of names and the structures are built for every architecture, but
 * constants come from this one's headers. Few differ, and those are mended here.
 */
#include "syscalls/foreign.h"

#include "libktrace/libktrace.h"
#include "syscalls/shapes.h"

#define NONE 0

struct difference {
	struct ktrace_names *set;
	const char *name;
	uint32_t values[KTRACE_ARCHES];
	const char *after; /* the flag that it follows, where only one of them has it */
};

/* clang-format off */
static const struct difference differences[] = {
	{ NAMES(open),		"O_DIRECT",		{ 040000, 0200000 } },
	{ NAMES(open),		"O_LARGEFILE",		{ 0100000, 0400000 } },
	{ NAMES(open),		"O_DIRECTORY",		{ 0200000, 040000 } },
	{ NAMES(open),		"O_NOFOLLOW",		{ 0400000, 0100000 } },
	{ NAMES(open),		"O_TMPFILE",		{ 020200000, 020040000 } },
	{ NAMES(map),		"MAP_32BIT",		{ 0x40, NONE }, "MAP_ANONYMOUS" },
	{ NAMES(protection),	"PROT_BTI",		{ NONE, 0x10 } },
	{ NAMES(protection),	"PROT_MTE",		{ NONE, 0x20 } },
	{ NAMES(ptrace),	"PTRACE_GETREGS",	{ 12, NONE } },
	{ NAMES(ptrace),	"PTRACE_SETREGS",	{ 13, NONE } },
	{ NAMES(ptrace),	"PTRACE_GETFPREGS",	{ 14, NONE } },
	{ NAMES(ptrace),	"PTRACE_SETFPREGS",	{ 15, NONE } },
	{ NAMES(ptrace),	"PTRACE_GETFPXREGS",	{ 18, NONE } },
	{ NAMES(ptrace),	"PTRACE_SETFPXREGS",	{ 19, NONE } },
	{ NAMES(ptrace),	"PTRACE_OLDSETOPTIONS",	{ 21, NONE } },
	{ NAMES(ptrace),	"PTRACE_GET_THREAD_AREA", { 25, NONE } },
	{ NAMES(ptrace),	"PTRACE_SET_THREAD_AREA", { 26, NONE } },
	{ NAMES(ptrace),	"PTRACE_ARCH_PRCTL",	{ 30, NONE } },
	{ NAMES(ptrace),	"PTRACE_SINGLEBLOCK",	{ 33, NONE } },
	{ NAMES(ptrace),	"PTRACE_PEEKMTETAGS",	{ NONE, 33 } },
	{ NAMES(ptrace),	"PTRACE_POKEMTETAGS",	{ NONE, 34 } },
};
/* clang-format on */

/* Each difference gives its set a new list. The last ones are in use until the end. */
static KTRACE_ARRAY(struct ktrace_constant) lists[ARRAY_SIZE(differences)];

static void mend(size_t index, enum ktrace_arch arch)
{
	const struct difference *difference = &differences[index];
	struct ktrace_constant own = { difference->values[arch], strlen(difference->name) };
	__typeof__(&lists[0]) list = &lists[index];
	bool is_due = own.value != NONE;

	memcpy(own.name, difference->name, own.length);
	for (const struct ktrace_constant *old = difference->set->list; old->length; old++) {
		bool is_replaced = !strcmp(old->name, own.name);

		if (!is_replaced)
			*ktrace_array_add(list) = *old;
		if (is_due && (is_replaced || !strcmp(old->name, difference->after ?: ""))) {
			*ktrace_array_add(list) = own;
			is_due = false;
		}
	}
	if (is_due)
		*ktrace_array_add(list) = own;
	*ktrace_array_add(list) = (struct ktrace_constant){};
	difference->set->list = list->items;
}

int ktrace_syscalls_adopt(const char *machine)
{
	enum ktrace_arch arch = 0;

	while (arch < KTRACE_ARCHES && strcmp(machine, ktrace_arches[arch].machine) != 0)
		arch++;
	if (arch == KTRACE_ARCHES)
		return ktrace_fail(-ENOEXEC, "this ktrace does not know the architecture '%s'",
				   machine);
	if (arch == ktrace_traced_arch)
		return 0;
	ktrace_traced_arch = arch;
	for (size_t i = 0; i < ARRAY_SIZE(differences); i++)
		mend(i, arch);
	return 0;
}
