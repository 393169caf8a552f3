// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/complete.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "libktrace/libktrace.h"
#include "symbols/atlas.h"

struct ktrace_kernel_atlas {
	char *module;
	struct ktrace_atlas atlas;
};

struct completion {
	struct ktrace_kernel *kernel;
	const struct ktrace_probe_name *name;
	const char *module;
	struct ktrace_atlas *atlas;
	struct ktrace_survey survey;
	struct ktrace_resolution *resolution;
};

static int open_atlas(struct completion *completion)
{
	struct ktrace_kernel *kernel = completion->kernel;
	const char *module = completion->module;
	struct ktrace_kernel_atlas *entry;
	int error;

	ktrace_array_for_each(known, &kernel->atlases) {
		completion->atlas = &known->atlas;
		if (!strcmp(known->module ?: "", module ?: ""))
			return 0;
	}
	entry = ktrace_array_add(&kernel->atlases);
	error = ktrace_atlas_open_running(&entry->atlas, &kernel->kallsyms, module);
	kernel->atlases.count -= !!error;
	entry->module = module && !error ? ktrace_strdup(module) : NULL;
	completion->atlas = &entry->atlas;
	return error;
}

void ktrace_kernel_close_atlases(struct ktrace_kernel *kernel)
{
	ktrace_array_for_each(entry, &kernel->atlases) {
		ktrace_atlas_close(&entry->atlas);
		free(entry->module);
	}
	free(kernel->atlases.items);
	memset(&kernel->atlases, 0, sizeof(kernel->atlases));
}

void ktrace_resolution_limit(struct ktrace_resolution *resolution, enum ktrace_coverage coverage,
			     char *gap)
{
	if (coverage == KTRACE_COVERAGE_COMPLETE ||
	    resolution->coverage == KTRACE_COVERAGE_PARTIAL ||
	    (resolution->gap && coverage == KTRACE_COVERAGE_UNKNOWN)) {
		free(gap);
		return;
	}
	free(resolution->gap);
	resolution->gap = gap;
	resolution->coverage = coverage;
}

static void tell_no_debug_info(const struct completion *completion)
{
	const char *rejected = completion->atlas->rejected;
	char *advice = ktrace_atlas_kernel_advice(completion->module);

	ktrace_resolution_limit(
		completion->resolution, KTRACE_COVERAGE_UNKNOWN,
		ktrace_format(
			"with no debug info%s%s%s, inlined and recursive calls may be missed: %s",
			rejected ? " (" : "", rejected ?: "",
			rejected ? " is of another build)" : "", advice));
	free(advice);
}

/* In a module, a place goes by its function's name, and would land in each that has it. */
static bool is_ambiguous(const struct completion *completion, const struct ktrace_code_site *site)
{
	return completion->module && site->role != KTRACE_ROLE_SYMBOL &&
	       ktrace_image_has_namesake(completion->atlas->image, site->spot.symbol,
					 site->spot.address);
}

/* BTF may describe a clone by what is left of its parameters. */
static const struct ktrace_prototype *find_prototype(const struct completion *completion,
						     unsigned int *count)
{
	const struct ktrace_survey *survey = &completion->survey;
	const struct ktrace_prototype *prototype = NULL;

	*count = 0;
	if (completion->name->line)
		return NULL;
	ktrace_array_for_each(site, &survey->sites)
		*count = MAX(*count, site->arg_count);
	if (!ktrace_survey_find(survey, KTRACE_FACT_DUPLICATE))
		prototype = ktrace_kernel_prototype(completion->kernel, completion->module,
						    survey->name);
	if (prototype && *count && prototype->count != *count)
		prototype = NULL;
	*count = prototype ? prototype->count : *count ?: KTRACE_UNTYPED_ARGS;
	return prototype;
}

static void add_site(const struct completion *completion, const struct ktrace_code_site *site,
		     const struct ktrace_prototype *prototype, unsigned int arg_count)
{
	const struct ktrace_spot *spot = &site->spot;
	struct ktrace_origin origin = {
		.name = ktrace_strdup(spot->symbol),
		.module = completion->module ? ktrace_strdup(completion->module) : NULL,
		.function = completion->name->line ? NULL : completion->survey.name,
		.is_copy = site->role != KTRACE_ROLE_SYMBOL,
		.prototype = prototype,
	};
	struct ktrace_place place = {
		.where = origin.module ? (uintptr_t)origin.name
				       : spot->address + completion->atlas->slide,
		.module = (uintptr_t)origin.module,
		.offset = spot->offset,
		.arg_count = arg_count,
	};

	if (!site->by_convention) {
		origin.args = memcpy(ktrace_calloc(1, sizeof(site->args)), site->args,
				     sizeof(site->args));
		place.args = (uintptr_t)origin.args;
	} else if (prototype && prototype->plain_count < prototype->count) {
		place.args = (uintptr_t)prototype->locations;
	}
	ktrace_resolution_add(completion->resolution, place, origin);
}

void ktrace_resolution_limit_returns(struct ktrace_resolution *resolution,
				     const struct ktrace_survey *survey, const char *file)
{
	const char *enclosing = NULL, *cold;
	size_t count = 0;

	ktrace_array_for_each(site, &survey->sites)
		if (!ktrace_site_has_return(site) && site->role != KTRACE_ROLE_CALLER && !count++)
			enclosing = site->spot.symbol;
	if (!enclosing)
		return;
	cold = strstr(enclosing, ".cold") ?: strchr(enclosing, '\0');
	ktrace_resolution_limit(
		resolution, KTRACE_COVERAGE_PARTIAL,
		ktrace_format(
			"inlined or looping calls at %zu site%s have no return of their own: time the enclosing function, %s %s%s:%.*s",
			count, count == 1 ? "" : "s", count == 1 ? "with" : "such as",
			file ? "uretprobe:" : "kretprobe", file ?: "", (int)(cold - enclosing),
			enclosing));
}

static int add_sites(struct completion *completion)
{
	const struct ktrace_survey *survey = &completion->survey;
	const struct ktrace_prototype *prototype;
	unsigned int arg_count;

	if (completion->name->kind == KTRACE_PROBE_RETURN)
		ktrace_resolution_limit_returns(completion->resolution, survey, NULL);
	ktrace_resolution_limit(completion->resolution, ktrace_survey_coverage(survey, NULL),
				ktrace_survey_gap(survey));
	/* The symbols have the returns; and the kernel says best why it refuses one. */
	if (!ktrace_survey_find(survey, KTRACE_FACT_FOLDED) &&
	    (completion->name->kind == KTRACE_PROBE_RETURN ||
	     (!survey->sites.count && !ktrace_survey_find(survey, KTRACE_FACT_ENTRY_LOOP))))
		return 0;

	prototype = find_prototype(completion, &arg_count);
	ktrace_array_for_each(site, &survey->sites) {
		if (completion->name->kind == KTRACE_PROBE_RETURN && !ktrace_site_has_return(site))
			continue;
		if (is_ambiguous(completion, site))
			ktrace_resolution_limit(
				completion->resolution, KTRACE_COVERAGE_PARTIAL,
				ktrace_format("a copy is in one of several functions named %s",
					      site->spot.symbol));
		else
			add_site(completion, site, prototype, arg_count);
	}
	return 1;
}

int ktrace_resolve_complete(struct ktrace_kernel *kernel, const struct ktrace_probe_name *name,
			    const char *module, struct ktrace_resolution *resolution)
{
	struct completion completion = { kernel, name, module, .resolution = resolution };
	int result = open_atlas(&completion);

	if (result)
		return result;
	if (!ktrace_atlas_has_debug_info(completion.atlas)) {
		tell_no_debug_info(&completion);
		return 0;
	}
	if (name->line)
		result = ktrace_atlas_survey_line(completion.atlas, name->pattern, name->line,
						  &completion.survey);
	else
		result = ktrace_atlas_survey(completion.atlas, name->pattern, &completion.survey);
	result = result ?: add_sites(&completion);
	ktrace_survey_free(&completion.survey);
	return result;
}

bool ktrace_kernel_has_replaced(const struct ktrace_kernel *kernel, const char *module)
{
	struct ktrace_build_id id;

	ktrace_array_for_each(entry, &kernel->atlases) {
		if (!entry->module || strcmp(entry->module, module) != 0)
			continue;
		ktrace_build_id_running(&id, module);
		if (id.text[0] && strcmp(id.text, entry->atlas.image->build_id.text) != 0)
			return true;
	}
	return false;
}
