// SPDX-License-Identifier: GPL-2.0-only
/*
 * A syscall's function bears its name, but for marks of age and width, as in newstat
 * and ia32_pread64. A place gets all functions with its stem: the module tells calls
 * apart by their number, so one too many does no harm.
 */
#include "session/syscall_functions.h"

#include <string.h>

#include "symbols/isa.h"
#include "syscalls/names.h"

/* Thirty-two syscalls in both ABIs. Patching takes longer with each. */
#define MOST_PLACES 64

static const char *const wrappers[KTRACE_ARCHES][KTRACE_SYSCALL_ABIS][2] = {
	[KTRACE_X86_64] = { { "__x64_sys_" }, { "__ia32_sys_", "__ia32_compat_sys_" } },
	[KTRACE_ARM64] = { { "__arm64_sys_" }, { "__arm64_sys_", "__arm64_compat_sys_" } },
};
static const char *const prefixes[] = { "_", "ia32", "aarch32", "arm64", "old", "new" };
static const char *const suffixes[] = { "_time32", "_time64", "_", "16", "32", "64" };

/* Some ABI leaves these out, though the kernel has a function of that name. */
static const char *const unwired[] = { "uselib", "set_thread_area", "get_thread_area",
				       "vm86",	 "vm86old",	    "map_shadow_stack" };

struct stem {
	const char *start;
	size_t length;
};

struct wanted {
	struct ktrace_place *place;
	struct ktrace_origin *origin;
	enum ktrace_syscall_abi abi;
	struct stem stem;
	uint64_t functions[KTRACE_MAX_SYSCALL_FUNCTIONS];
	size_t count; /* which can be more than that has room for */
};

struct search {
	struct wanted wanted[MOST_PLACES];
	size_t count;
};

static bool strip(struct stem *stem, const char *affix, bool at_end)
{
	size_t length = strlen(affix);

	if (stem->length <= length ||
	    memcmp(stem->start + (at_end ? stem->length - length : 0), affix, length) != 0)
		return false;
	stem->start += at_end ? 0 : length;
	stem->length -= length;
	return true;
}

static struct stem stem_of(const char *name)
{
	struct stem stem = { name, strlen(name) };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes);)
		i = strip(&stem, prefixes[i], false) ? 0 : i + 1;
	for (size_t i = 0; i < ARRAY_SIZE(suffixes);)
		i = strip(&stem, suffixes[i], true) ? 0 : i + 1;
	return stem;
}

/* Returns false if there are too many. */
static bool want(struct search *search, struct ktrace_place *place, struct ktrace_origin *origin)
{
	enum ktrace_syscall_abi abi = place->where / KTRACE_SYSCALL_PLACE(1, 0);
	const char *name = ktrace_syscall_name(abi, place->where % KTRACE_SYSCALL_PLACE(1, 0));

	if (search->count == MOST_PLACES)
		return false;
	for (size_t i = 0; name && i < ARRAY_SIZE(unwired); i++)
		name = strcmp(name, unwired[i]) != 0 ? name : NULL;
	if (name)
		search->wanted[search->count++] =
			(struct wanted){ place, origin, abi, stem_of(name) };
	return true;
}

/* Returns false if the tracepoints are the better way for all. */
static bool want_all(struct search *search, struct ktrace_live *live)
{
	ktrace_array_for_each(probe, &live->probes) {
		struct ktrace_resolution *resolution = &probe->resolution;

		if (probe->name.kind == KTRACE_PROBE_SYSCALL)
			return false;
		for (size_t i = 0; i < resolution->places.count; i++) {
			struct ktrace_place *place = &resolution->places.items[i];

			if (place->flags == KTRACE_PLACE_SYS_EXIT ||
			    (place->flags == KTRACE_PLACE_SYS_ENTER &&
			     !want(search, place, &resolution->origins.items[i])))
				return false;
		}
	}
	return true;
}

static void add_function(struct wanted *wanted, uint64_t address)
{
	for (size_t i = 0; i < wanted->count && i < ARRAY_SIZE(wanted->functions); i++)
		if (wanted->functions[i] == address)
			return;
	if (wanted->count < ARRAY_SIZE(wanted->functions))
		wanted->functions[wanted->count] = address;
	wanted->count++;
}

static void offer(struct search *search, const struct ktrace_symbol *symbol,
		  enum ktrace_syscall_abi abi, const char *wrapper)
{
	struct stem stem;

	if (!wrapper || strncmp(symbol->name, wrapper, strlen(wrapper)) != 0)
		return;
	stem = stem_of(symbol->name + strlen(wrapper));
	for (struct wanted *wanted = search->wanted; wanted < search->wanted + search->count;
	     wanted++)
		if (wanted->abi == abi && wanted->stem.length == stem.length &&
		    !memcmp(wanted->stem.start, stem.start, stem.length))
			add_function(wanted, symbol->address);
}

static void find_all(struct search *search, const struct ktrace_kallsyms *kallsyms)
{
	ktrace_array_for_each(symbol, &kallsyms->symbols) {
		if (symbol->name[0] != '_' || symbol->module || !symbol->address)
			continue;
		for (int abi = 0; abi < KTRACE_SYSCALL_ABIS; abi++)
			for (size_t i = 0; i < ARRAY_SIZE(**wrappers); i++)
				offer(search, symbol, abi, wrappers[KTRACE_HOST][abi][i]);
	}
}

static void give_functions(const struct wanted *wanted)
{
	if (!wanted->count || wanted->count > ARRAY_SIZE(wanted->functions))
		return;
	wanted->origin->functions = ktrace_calloc(wanted->count, sizeof(uint64_t));
	memcpy(wanted->origin->functions, wanted->functions, wanted->count * sizeof(uint64_t));
	wanted->place->functions = (uintptr_t)wanted->origin->functions;
	wanted->place->function_count = wanted->count;
}

void ktrace_syscall_functions_find(struct ktrace_live *live)
{
	struct search search = {};

	if (!want_all(&search, live) || !search.count || ktrace_kernel_read_symbols(&live->kernel))
		return;
	find_all(&search, &live->kernel.kallsyms);
	for (size_t i = 0; i < search.count; i++)
		give_functions(&search.wanted[i]);
}
