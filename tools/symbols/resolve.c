// SPDX-License-Identifier: GPL-2.0-only
/*
 * A name becomes a short list of patterns: its clones, then itself. Here they
 * are matched against the kernel proper. In a module the same patterns go to
 * ktrace.ko, which matches them each time that module is loaded. Where there is
 * debug info, complete.c gives the places of a single function instead.
 */
#include "symbols/resolve.h"

#include <errno.h>
#include <unistd.h>

#include "base/arch.h"
#include "base/nearest.h"
#include "base/pattern.h"
#include "libktrace/libktrace.h"
#include "symbols/complete.h"

/* The compiler has changed a clone's arguments. */
static const struct ktrace_arg missing_args[KTRACE_MAX_ARGS];

struct search {
	struct ktrace_kernel *kernel;
	const struct ktrace_probe_name *name;
	struct ktrace_resolution *resolution;
	KTRACE_ARRAY(char *) patterns;
	KTRACE_ARRAY(const struct ktrace_symbol *) matches;
	struct ktrace_name_table bearers; /* how many of the matches have each name */
};

int ktrace_kernel_read_symbols(struct ktrace_kernel *kernel)
{
	return kernel->kallsyms.text ? 0 : ktrace_kallsyms_get(&kernel->kallsyms);
}

void ktrace_kernel_free(struct ktrace_kernel *kernel)
{
	ktrace_kernel_close_atlases(kernel);
	ktrace_prototypes_free(&kernel->prototypes);
	ktrace_stems_free(&kernel->stems);
	ktrace_kallsyms_free(&kernel->kallsyms);
}

const struct ktrace_prototype *ktrace_kernel_prototype(struct ktrace_kernel *kernel,
						       const char *module, const char *symbol)
{
	char *function = ktrace_format("%.*s", (int)strcspn(symbol, "."), symbol);
	const struct ktrace_prototype *prototype = NULL;

	if (kernel->wants_prototypes)
		prototype = ktrace_prototype_find(&kernel->prototypes, module, function);
	free(function);
	return prototype;
}

const struct ktrace_prototype *
ktrace_tracepoint_prototype(struct ktrace_kernel *kernel,
			    const struct ktrace_tracepoint *tracepoint)
{
	if (!kernel->wants_prototypes)
		return NULL;
	return ktrace_prototype_of_tracepoint(&kernel->prototypes, tracepoint->group,
					      tracepoint->name);
}

static void make_patterns(struct search *search)
{
	const char *pattern = search->name->pattern;

	/* An offset means something in one body of code only. */
	if (!search->name->has_offset && !search->kernel->wants_plain) {
		*ktrace_array_add(&search->patterns) = ktrace_format("%s.isra.*", pattern);
		*ktrace_array_add(&search->patterns) = ktrace_format("%s.constprop.*", pattern);
	}
	*ktrace_array_add(&search->patterns) = ktrace_strdup(pattern);
}

static bool is_in_scope(const struct ktrace_probe_name *name, const struct ktrace_symbol *symbol)
{
	return !name->module || ktrace_matches(name->module, symbol->module ?: KTRACE_VMLINUX);
}

static bool is_match(const struct search *search, const struct ktrace_symbol *symbol)
{
	/* A cold part is jumped into, so it has no entry to hook. */
	ktrace_array_for_each(pattern, &search->patterns)
		if (ktrace_matches(*pattern, symbol->name))
			return is_in_scope(search->name, symbol) &&
			       (search->name->offset || !strstr(symbol->name, ".cold"));
	return false;
}

static inline void offer_symbol(struct search *search, const struct ktrace_symbol *symbol)
{
	if (!is_match(search, symbol))
		return;
	if (ktrace_kallsyms_is_freed(&search->kernel->kallsyms, symbol)) {
		search->resolution->freed++;
		return;
	}
	*ktrace_array_add(&search->matches) = symbol;
	++*ktrace_table_at(&search->bearers, symbol->name);
}

static void find_matches(struct search *search)
{
	const struct ktrace_kallsyms *kallsyms = &search->kernel->kallsyms;
	struct ktrace_stems *stems = &search->kernel->stems;
	const char *pattern = search->name->pattern;

	if (ktrace_is_glob(pattern) || !ktrace_stems_are_ready(stems, kallsyms)) {
		ktrace_array_for_each(symbol, &kallsyms->symbols)
			offer_symbol(search, symbol);
		return;
	}
	for (uint32_t at = ktrace_stems_first(stems, pattern); at; at = stems->next[at - 1])
		offer_symbol(search, &kallsyms->symbols.items[at - 1]);
}

void ktrace_resolution_add(struct ktrace_resolution *resolution, struct ktrace_place place,
			   struct ktrace_origin origin)
{
	*ktrace_array_add(&resolution->places) = place;
	*ktrace_array_add(&resolution->origins) = origin;
}

/* On arm64, an interrupt begins and ends in these with nothing to tell it from its task. */
static bool is_fence(const struct search *search, const char *symbol)
{
	return KTRACE_HOST == KTRACE_ARM64 && search->name->kind == KTRACE_PROBE_GRAPH &&
	       (!strcmp(symbol, "irq_enter_rcu") || !strcmp(symbol, "irq_exit_rcu"));
}

static void add_place(struct search *search, const char *module, const char *symbol,
		      uint64_t address)
{
	struct ktrace_origin origin = {
		.name = ktrace_strdup(symbol),
		.module = module ? ktrace_strdup(module) : NULL,
		.is_shared = ktrace_table_get(&search->bearers, symbol) > 1,
	};
	struct ktrace_place place = {
		.where = module ? (uintptr_t)origin.name : address,
		.module = (uintptr_t)origin.module,
		.offset = search->name->offset,
		.flags = is_fence(search, symbol) ? KTRACE_PLACE_FENCE : 0,
	};

	if (!origin.is_shared && !ktrace_is_glob(symbol) && !place.offset)
		origin.prototype = ktrace_kernel_prototype(search->kernel, module, symbol);
	if (!place.offset)
		place.arg_count = origin.prototype ? origin.prototype->count : KTRACE_UNTYPED_ARGS;
	if (strchr(symbol, '.'))
		place.args = (uintptr_t)missing_args;
	else if (origin.prototype && origin.prototype->plain_count < origin.prototype->count)
		place.args = (uintptr_t)origin.prototype->locations;
	ktrace_resolution_add(search->resolution, place, origin);
}

static void add_module(struct search *search, const char *module)
{
	ktrace_array_for_each(pattern, &search->patterns)
		add_place(search, module, *pattern, 0);
}

static bool means_calls(const struct search *search)
{
	const struct ktrace_probe_name *name = search->name;

	return !name->has_offset && !search->kernel->wants_plain &&
	       !ktrace_is_glob(name->pattern) && !strchr(name->pattern, '.');
}

/* Returns 1 if the places of the function in @module came from its debug info. */
static int add_complete(struct search *search, const char *module)
{
	if (!means_calls(search))
		return 0;
	return ktrace_resolve_complete(search->kernel, search->name, module, search->resolution);
}

static int add_matches(struct search *search)
{
	const char *module = "";
	int complete = 0;

	ktrace_array_for_each(match, &search->matches) {
		const struct ktrace_symbol *symbol = *match;
		bool is_first = strcmp(symbol->module ?: KTRACE_VMLINUX, module) != 0;

		if (!symbol->module && !symbol->address)
			return ktrace_fail(
				-EPERM,
				"the kernel hides its addresses: have CAP_SYSLOG, and set the sysctl kernel.kptr_restrict to 1 or 0");
		module = symbol->module ?: KTRACE_VMLINUX;
		if (is_first)
			complete = add_complete(search, symbol->module);
		if (complete == -ENOENT)
			ktrace_resolution_limit(
				search->resolution, KTRACE_COVERAGE_UNKNOWN,
				ktrace_strdup("the debug info does not describe it"));
		else if (complete < 0)
			return complete;
		if (complete > 0)
			continue;
		if (!symbol->module)
			add_place(search, NULL, symbol->name, symbol->address);
		else if (is_first)
			add_module(search, module);
	}
	return 0;
}

static bool is_absent_module(const char *module)
{
	char *path;
	bool is_absent;

	if (!module || ktrace_is_glob(module) || !strcmp(module, KTRACE_VMLINUX))
		return false;
	/* Built-in code has a folder there too, but never this file. */
	path = ktrace_format("/sys/module/%s/initstate", module);
	is_absent = access(path, F_OK);
	free(path);
	return is_absent;
}

static int explain_no_match(const struct search *search)
{
	const struct ktrace_probe_name *name = search->name;
	struct ktrace_nearest nearest = { .wanted = name->pattern };

	if (search->resolution->freed)
		return ktrace_fail(-ENOENT,
				   "that is init code, which the kernel freed after booting");
	ktrace_array_for_each(symbol, &search->kernel->kallsyms.symbols)
		if (is_in_scope(name, symbol) && !strchr(symbol->name, '.'))
			ktrace_nearest_offer(&nearest, symbol->name);
	return ktrace_fail(-ENOENT, "no function %s%s matches%s",
			   name->module ? "in " : "of the kernel", name->module ?: "",
			   ktrace_nearest_hint(&nearest));
}

/* A line, or a function that was always inlined, has no symbol to tell where it is. */
static int add_without_symbol(struct search *search)
{
	const struct ktrace_probe_name *name = search->name;
	const char *module =
		name->module && strcmp(name->module, KTRACE_VMLINUX) != 0 ? name->module : NULL;
	struct ktrace_resolution *resolution = search->resolution;
	int result = 0;

	if (name->line || (means_calls(search) && !ktrace_is_glob(module ?: "")))
		result = ktrace_resolve_complete(search->kernel, name, module, resolution);
	if (name->line && !result)
		return ktrace_fail(-ENOENT, "that line cannot be probed: %s",
				   resolution->gap ?: "it is init code");
	if (!result && resolution->coverage == KTRACE_COVERAGE_PARTIAL)
		return ktrace_fail(-ENOENT, "%s", resolution->gap);
	if (!result || (result == -ENOENT && !name->line))
		return explain_no_match(search);
	return result < 0 ? result : 0;
}

static int resolve(struct search *search)
{
	const struct ktrace_probe_name *name = search->name;
	struct ktrace_resolution *resolution = search->resolution;
	int error;

	resolution->awaits_module = is_absent_module(name->module);
	if (resolution->awaits_module && name->line)
		return ktrace_fail(-ENOENT, "a line can be probed only in a module that is loaded");
	if (resolution->awaits_module) {
		add_module(search, name->module);
		return 0;
	}
	error = ktrace_kernel_read_symbols(search->kernel);
	if (error)
		return error;

	if (name->line || means_calls(search))
		resolution->coverage = KTRACE_COVERAGE_COMPLETE;
	else if (ktrace_is_glob(name->pattern) && !search->kernel->wants_plain)
		resolution->gap = ktrace_strdup(
			"a glob probes symbols alone, not inlined copies or recursion loops");
	if (!name->line)
		find_matches(search);
	error = search->matches.count ? add_matches(search) : add_without_symbol(search);
	if (!error && !resolution->places.count)
		return ktrace_fail(-ENOENT, "%s; '%s+0' probes the symbol even so",
				   resolution->gap ?: "no site counts its calls", name->typed);
	return error;
}

int ktrace_resolve_function(struct ktrace_kernel *kernel, const struct ktrace_probe_name *name,
			    struct ktrace_resolution *resolution)
{
	struct search search = { .kernel = kernel, .name = name, .resolution = resolution };
	int error;

	make_patterns(&search);
	error = resolve(&search);
	ktrace_array_for_each(pattern, &search.patterns)
		free(*pattern);
	free(search.patterns.items);
	free(search.matches.items);
	ktrace_table_free(&search.bearers);
	return error;
}

void ktrace_resolution_free(struct ktrace_resolution *resolution)
{
	ktrace_array_for_each(origin, &resolution->origins) {
		free(origin->name);
		free(origin->module);
		free(origin->args);
		free(origin->user);
		free(origin->functions);
	}
	ktrace_tracepoints_free(&resolution->tracepoints);
	free(resolution->gap);
	free(resolution->origins.items);
	free(resolution->places.items);
}
