// SPDX-License-Identifier: GPL-2.0-only
/*
 * The places of a user function. As in the kernel, a plain name means each of its
 * calls, which a survey finds; a glob, an offset or --plain means the symbols.
 */
#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "base/intern.h"
#include "base/nearest.h"
#include "base/pattern.h"
#include "libktrace/libktrace.h"
#include "symbols/body.h"
#include "symbols/breakpoint.h"
#include "symbols/complete.h"
#include "symbols/demangle.h"
#include "symbols/exits.h"
#include "symbols/ifunc.h"
#include "symbols/libraries.h"
#include "symbols/reach.h"
#include "symbols/signature.h"
#include "symbols/sorted.h"
#include "symbols/user_search.h"

#define LIMIT(search, coverage, ...)                                              \
	ktrace_resolution_limit((search)->resolution, KTRACE_COVERAGE_##coverage, \
				ktrace_format(__VA_ARGS__))

#define IN_REGISTER(number)                 \
	{                                   \
		KTRACE_ARG_REGISTER, number \
	}

/* On x86, Go has rax, rbx, rcx, rdi, rsi and r8. */
static const struct ktrace_arg go_args[KTRACE_ARCHES][KTRACE_UNTYPED_ARGS] = {
	[KTRACE_X86_64] = { IN_REGISTER(0), IN_REGISTER(3), IN_REGISTER(2), IN_REGISTER(5),
			    IN_REGISTER(4), IN_REGISTER(8) },
	[KTRACE_ARM64] = { IN_REGISTER(0), IN_REGISTER(1), IN_REGISTER(2), IN_REGISTER(3),
			   IN_REGISTER(4), IN_REGISTER(5) },
};

static const struct ktrace_arch_facts *const machine = &ktrace_arches[KTRACE_HOST];

static bool is_return(const struct ktrace_user_search *search)
{
	return search->name->kind == KTRACE_PROBE_USER_RETURN;
}

static bool has_survived(const struct ktrace_arg *arg, struct ktrace_breakpoint breakpoint)
{
	bool is_on_stack = arg->kind == KTRACE_ARG_SLOT && arg->index >= machine->arg_registers;
	unsigned int index = arg->index;

	if (arg->kind == KTRACE_ARG_SLOT)
		index = is_on_stack ? machine->sp[0] : machine->args[arg->index];
	if (breakpoint.has_stored && (is_on_stack || arg->kind == KTRACE_ARG_MEMORY))
		return false;
	return arg->kind == KTRACE_ARG_CONSTANT || !(breakpoint.changed & 1U << index);
}

static int add_entry(struct ktrace_user_search *search, struct ktrace_user_site site,
		     uint64_t address)
{
	struct ktrace_breakpoint breakpoint =
		address == site.start && !search->name->has_offset
			? ktrace_breakpoint_find_entry(search->image, address)
			: ktrace_breakpoint_find(search->image, address);
	struct ktrace_arg args[KTRACE_MAX_ARGS];

	if (!breakpoint.address) {
		LIMIT(search, PARTIAL, "the kernel cannot probe the instruction at %s+%#" PRIx64,
		      site.symbol, address - site.start);
		return 0;
	}
	if (breakpoint.changed || breakpoint.has_stored) {
		for (unsigned int i = 0; i < site.arg_count; i++) {
			args[i] = site.args ? site.args[i]
					    : (struct ktrace_arg){ KTRACE_ARG_SLOT, i };
			if (!has_survived(&args[i], breakpoint))
				args[i] = (struct ktrace_arg){};
		}
		site.args = args;
	}
	return ktrace_user_add_place(search, &site, breakpoint.address, KTRACE_USER_ENTRY);
}

/* Under a glob, several names can lead to one function, and each would count its returns. */
static bool is_first_visit(struct ktrace_user_search *search, uint64_t start)
{
	char *key = ktrace_format("%d %" PRIx64, search->file->fd, start);
	uint32_t *visits = ktrace_table_at(&search->visited, ktrace_intern(key));

	free(key);
	return !(*visits)++;
}

/* Go moves its stacks, so nothing can pair a return there with its entry. */
static int add_returns(struct ktrace_user_search *search, struct ktrace_user_site site)
{
	struct ktrace_breakpoint entry = ktrace_breakpoint_find_entry(search->image, site.start);
	struct ktrace_exits exits;
	int error = 0;

	if (!is_first_visit(search, site.start))
		return 0;
	site.arg_count = 0;
	ktrace_exits_find(&exits, search->image, site.start,
			  entry.address && !(entry.changed & 1U << machine->sp[0]) &&
				  !ktrace_function_is_go(search->image, site.start));
	ktrace_array_for_each(exit, &exits)
		error = error ?: ktrace_user_add_place(search, &site, exit->address, exit->role);
	if (exits.lacking)
		LIMIT(search, PARTIAL, "a return of %s by way of %#" PRIx64 " cannot be probed",
		      site.function, exits.lacking);
	if (!error && exits.are_paired && exits.count)
		error = ktrace_user_add_place(search, &site, entry.address, KTRACE_USER_ENTRY);
	search->functions++;
	free(exits.items);
	return error;
}

static void use_convention(const struct ktrace_user_search *search, struct ktrace_user_site *site)
{
	const struct ktrace_prototype *prototype = site->prototype;

	if (ktrace_function_is_go(search->image, site->start)) {
		site->prototype = prototype = NULL;
		site->args = go_args[KTRACE_HOST];
	}
	site->arg_count = prototype ? prototype->count : KTRACE_UNTYPED_ARGS;
	if (prototype && prototype->plain_count < prototype->count)
		site->args = prototype->locations;
}

static const struct ktrace_prototype *find_prototype(const struct ktrace_user_search *search,
						     uint64_t address, const char *inlined)
{
	if (!search->kernel->wants_prototypes)
		return NULL;
	return ktrace_signature_find(&search->space->prototypes, &search->file->atlas, address,
				     inlined);
}

static int add_call(struct ktrace_user_search *search, struct ktrace_user_site site)
{
	static const struct ktrace_arg missing[KTRACE_MAX_ARGS];

	site.prototype = find_prototype(search, site.start, NULL);
	use_convention(search, &site);
	if (site.args != go_args[KTRACE_HOST] && !ktrace_name_keeps_arguments(site.symbol))
		site.args = missing;
	return is_return(search) ? add_returns(search, site) : add_entry(search, site, site.start);
}

static int add_implementations(struct ktrace_user_search *search, const char *function,
			       uint64_t resolver)
{
	struct ktrace_choices choices;
	int error = 0;

	ktrace_choices_find(&choices, search->image, function, resolver);
	if (choices.has_vdso)
		LIMIT(search, PARTIAL, "%s is in the vDSO, which takes no probe", function);
	else if (!choices.count)
		LIMIT(search, PARTIAL, "%s is an IFUNC whose implementations cannot be found",
		      function);
	else if (choices.left_out)
		LIMIT(search, UNKNOWN,
		      "one implementation of %s uses another, so a process that chooses the one at %#" PRIx64
		      " is not seen",
		      function, choices.left_out);
	ktrace_array_for_each(choice, &choices) {
		const struct ktrace_image_symbol *symbol =
			ktrace_image_symbol_at(search->image, *choice);
		struct ktrace_user_site site = { function, symbol ? symbol->name : function,
						 *choice, !!symbol };

		error = error ?: add_call(search, site);
	}
	free(choices.items);
	return error;
}

static int add_instruction(struct ktrace_user_search *search, const char *name, uint64_t start,
			   uint64_t offset)
{
	struct ktrace_user_site site = { NULL, name, start };
	struct ktrace_reach reach;
	int node = KTRACE_OUTSIDE;
	bool is_inside = false;

	if (ktrace_reach_find(&reach, search->image, start, 1)) {
		is_inside = ktrace_reach_extent(&reach, start + offset);
		node = ktrace_flow_find(&reach.flow, start + offset);
		/* What follows bytes that cannot be decoded may be misread. */
		for (int i = 0; i < node && !reach.flow.nodes.items[node].ins; i++)
			if (reach.flow.nodes.items[i].insn.op == KTRACE_INSN_UNKNOWN)
				node = KTRACE_OUTSIDE;
		ktrace_reach_free(&reach);
	}
	if (!is_inside)
		return ktrace_fail(-ERANGE, "%s is shorter than the offset", name);
	if (node < 0)
		return ktrace_fail(-EILSEQ,
				   "no instruction starts at %s+%#" PRIx64
				   "; 'ktrace dis %s:%s' lists them",
				   name, offset, search->image->path, name);
	if (!ktrace_breakpoint_fits(search->image, start + offset))
		return ktrace_fail(-EOPNOTSUPP,
				   "the kernel cannot safely step the instruction at %s+%#" PRIx64
				   "; take the next one",
				   name, offset);
	if (!offset) {
		site.prototype = find_prototype(search, start, NULL);
		use_convention(search, &site);
	}
	return ktrace_user_add_place(search, &site, start + offset, KTRACE_USER_ENTRY);
}

static int add_address(struct ktrace_user_search *search, uint64_t address)
{
	const struct ktrace_image_symbol *symbol = ktrace_image_symbol_at(search->image, address);
	uint64_t start = ktrace_extent_at(search->image, address).start;
	char *name =
		symbol ? ktrace_demangle(symbol->name, true) : ktrace_format("%#" PRIx64, start);
	int error;

	if (!start || (is_return(search) && start != address))
		error = ktrace_fail(-ERANGE, "no function of %s %s %#" PRIx64, search->image->path,
				    start ? "starts at" : "holds", address);
	else if (is_return(search))
		error = add_call(search, (struct ktrace_user_site){ name, name, start });
	else
		error = add_instruction(search, name, start, address - start);
	free(name);
	return error;
}

static int add_symbol(struct ktrace_user_search *search, const struct ktrace_image_symbol *symbol)
{
	char *name = ktrace_demangle(symbol->name, false);
	int error;

	if (search->name->has_offset)
		error = add_instruction(search, name, symbol->address, search->name->offset);
	else if (symbol->indirect && !symbol->global &&
		 ktrace_symbol_is_glob(search->name->pattern))
		error = 0; /* its implementations are here under their own names */
	else if (symbol->indirect)
		error = add_implementations(search, name, symbol->address);
	else
		error = add_call(search,
				 (struct ktrace_user_site){ name, symbol->name, symbol->address });
	free(name);
	return error;
}

static int fail_to_find(const struct ktrace_user_search *search)
{
	struct ktrace_nearest nearest = { .wanted = search->name->pattern };

	ktrace_array_for_each(symbol, &search->image->symbols)
		ktrace_nearest_offer(&nearest, symbol->name);
	return ktrace_fail(-ENOENT, "no function in %s matches%s%s", search->image->path,
			   search->file->has_read_debug_info && !search->image->dwarf
				   ? " (it has no debug info, so it may be stripped or inlined)"
				   : "",
			   ktrace_nearest_hint(&nearest));
}

/* No call enters these parts of a function, and the first is entered with no return address. */
static bool is_called(const struct ktrace_user_search *search, const char *symbol)
{
	if (search->name->has_offset)
		return true;
	return !ktrace_name_is_cold(symbol) && !(is_return(search) && !strcmp(symbol, "_start"));
}

static int add_symbols(struct ktrace_user_search *search)
{
	const struct ktrace_image_symbol *last = NULL;
	int error = 0;

	ktrace_array_for_each(symbol, &search->image->symbols) {
		const struct ktrace_image_symbol *best = symbol;

		if (error || (last && last->address == symbol->address) ||
		    !ktrace_symbol_matches(search->name->pattern, symbol->name) ||
		    !is_called(search, symbol->name))
			continue;
		/* Of several names, the public one is the shortest. */
		ktrace_array_for_each_at(alias, &search->image->symbols, symbol->address)
			if (strcspn(alias->name, "@") < strcspn(best->name, "@") &&
			    ktrace_symbol_matches(search->name->pattern, alias->name))
				best = alias;
		error = add_symbol(search, last = best);
	}
	return last ? error : fail_to_find(search);
}

static int add_surveyed(struct ktrace_user_search *search, const struct ktrace_survey *survey,
			const char *function, const struct ktrace_code_site *code)
{
	uint64_t address = code->spot.address + code->spot.offset;
	struct ktrace_user_site site = { function, code->spot.symbol, code->spot.address,
					 code->role != KTRACE_ROLE_SYMBOL };

	if (function && code->role != KTRACE_ROLE_CALLER)
		site.prototype = find_prototype(
			search, address, code->role == KTRACE_ROLE_INLINED ? survey->name : NULL);
	if (is_return(search) && ktrace_site_has_return(code))
		return add_returns(search, site);
	if (is_return(search))
		return 0;
	if (code->by_convention) {
		use_convention(search, &site);
	} else if (function) {
		site.args = code->args;
		site.arg_count = site.prototype ? site.prototype->count
						: code->arg_count ?: KTRACE_UNTYPED_ARGS;
	}
	return add_entry(search, site, address);
}

static bool has_site_at(const struct ktrace_survey *survey, uint64_t address)
{
	ktrace_array_for_each(site, &survey->sites)
		if (site->spot.address == address && ktrace_site_has_return(site))
			return true;
	return false;
}

static int add_survey(struct ktrace_user_search *search, struct ktrace_survey *survey,
		      const char *function)
{
	int error = 0;

	if (is_return(search))
		ktrace_resolution_limit_returns(search->resolution, survey,
						search->name->file ?: "");
	ktrace_array_for_each(site, &survey->sites)
		error = error ?: add_surveyed(search, survey, function, site);
	ktrace_array_for_each(fact, &survey->facts) {
		struct ktrace_user_site site = { function, fact->spot.symbol, fact->spot.address };

		if (!error && fact->kind == KTRACE_FACT_INDIRECT) {
			error = add_implementations(search, function, site.start);
			fact->kind = KTRACE_FACT_ALIAS;
		} else if (!error && is_return(search) && fact->kind == KTRACE_FACT_ENTRY_LOOP &&
			   !has_site_at(survey, site.start)) {
			error = add_call(search, site);
		}
	}
	ktrace_resolution_limit(search->resolution, ktrace_survey_coverage(survey, NULL),
				ktrace_survey_gap(survey));
	ktrace_survey_free(survey);
	return error;
}

static void add_name(struct ktrace_strings *names, const char *pattern, const char *symbol)
{
	size_t length = strcspn(symbol, ".@");

	if (!ktrace_symbol_matches(pattern, symbol))
		return;
	ktrace_array_for_each(known, names)
		if (!strncmp(*known, symbol, length) && !(*known)[length])
			return;
	*ktrace_array_add(names) = ktrace_format("%.*s", (int)length, symbol);
}

/* One name in C++ can stand for many functions, each with a name of its own for the linker. */
static void find_names(const struct ktrace_user_search *search, struct ktrace_strings *names)
{
	const struct ktrace_index *index = &search->file->atlas.names;
	const char *pattern = search->name->pattern;

	ktrace_array_for_each(symbol, &search->image->symbols)
		add_name(names, pattern, symbol->name);
	for (size_t i = 0; index->header && i < index->header->count; i++)
		if (*ktrace_index_name(index, i) == '_')
			add_name(names, pattern, ktrace_index_name(index, i));
	/* A function with no symbol of its name may have clones, or inlined copies. */
	if (!names->count && !strchr(pattern, '('))
		*ktrace_array_add(names) = ktrace_strdup(pattern);
}

static int add_complete(struct ktrace_user_search *search)
{
	struct ktrace_strings names = {};
	int error = 0, found = 0;

	find_names(search, &names);
	ktrace_array_for_each(name, &names) {
		struct ktrace_survey survey;
		char *function;

		if (error || ktrace_atlas_survey(&search->file->atlas, *name, &survey))
			continue;
		function = ktrace_demangle(*name, false);
		error = add_survey(search, &survey, function);
		found++;
		free(function);
	}
	ktrace_strings_free(&names);
	return found ? error : fail_to_find(search);
}

static int add_line(struct ktrace_user_search *search)
{
	struct ktrace_survey survey;
	int error = ktrace_atlas_survey_line(&search->file->atlas, search->name->pattern,
					     search->name->line, &survey);

	return error ?: add_survey(search, &survey, NULL);
}

int ktrace_user_add_functions(struct ktrace_user_search *search)
{
	const struct ktrace_probe_name *name = search->name;
	bool is_glob = ktrace_symbol_is_glob(name->pattern);
	bool means_calls = !is_glob && !name->has_offset && !search->kernel->wants_plain &&
			   !strchr(name->pattern, '.');
	char *end;
	uint64_t address = strtoull(name->pattern, &end, 16);
	int error = 0;

	if (means_calls || name->line || search->kernel->wants_prototypes)
		error = ktrace_user_file_read_debug_info(search->file);
	if (error || name->line)
		return error ?: add_line(search);
	if (!strncmp(name->pattern, "0x", 2) && !*end)
		return add_address(search, address + name->offset);
	if (means_calls)
		return add_complete(search);

	error = add_symbols(search);
	if (!error && is_glob && !search->kernel->wants_plain)
		LIMIT(search, UNKNOWN,
		      "a glob probes symbols alone, not inlined copies or recursion loops");
	else if (!error && search->resolution->coverage == KTRACE_COVERAGE_COMPLETE)
		search->resolution->coverage = KTRACE_COVERAGE_UNKNOWN;
	return error;
}
