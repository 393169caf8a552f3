// SPDX-License-Identifier: GPL-2.0-only
/* The facts that only the running kernel knows: what it refuses, and what its modules have. */
#include <string.h>

#include "base/file.h"
#include "symbols/sorted.h"
#include "why/subject.h"

#define TRACEABLE "/sys/kernel/tracing/available_filter_functions"
#define BLACKLIST "/sys/kernel/debug/kprobes/blacklist"

struct name_list {
	char *text;
	KTRACE_ARRAY(const char *) names;
};

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Lines are "[RANGE\t]NAME[ [MODULE]]". Without privilege the list stays empty. */
static void read_list(struct name_list *list, const char *path)
{
	char *rest, *line;

	if (ktrace_file_read(path, &list->text))
		return;
	for (rest = list->text; (line = strsep(&rest, "\n")) && *line;) {
		*strchrnul(line, ' ') = '\0';
		*ktrace_array_add(&list->names) =
			strchr(line, '\t') ? strchr(line, '\t') + 1 : line;
	}
	ktrace_array_sort(&list->names, compare_names);
}

static bool is_listed(const struct name_list *list, const char *name)
{
	return list->names.count &&
	       bsearch(&name, list->names.items, list->names.count, sizeof(name), compare_names);
}

static void add_refusals(struct ktrace_surveys *surveys)
{
	struct name_list traceable = {}, blacklist = {};

	read_list(&traceable, TRACEABLE);
	read_list(&blacklist, BLACKLIST);
	ktrace_array_for_each(survey, surveys) {
		size_t kept = 0;

		ktrace_array_for_each(site, &survey->sites) {
			if (is_listed(&blacklist, site->spot.symbol))
				ktrace_survey_add(survey, KTRACE_FACT_BLACKLISTED, &site->spot);
			if (traceable.names.count && !is_listed(&traceable, site->spot.symbol))
				ktrace_survey_add(survey, KTRACE_FACT_NOTRACE, &site->spot);
			else
				survey->sites.items[kept++] = *site;
		}
		survey->sites.count = kept;
	}
	free(traceable.names.items);
	free(traceable.text);
	free(blacklist.names.items);
	free(blacklist.text);
}

static int compare_to_survey(const void *name, const void *survey)
{
	return strcmp(name, ((const struct ktrace_survey *)survey)->name);
}

static void add_namesakes(const struct ktrace_subject *subject, struct ktrace_surveys *surveys)
{
	ktrace_array_for_each(symbol, &subject->kallsyms.symbols) {
		struct ktrace_survey *survey;

		if (!strcmp(symbol->module ?: "", subject->module ?: "") || !symbol->module)
			continue;
		survey = bsearch(symbol->name, surveys->items, surveys->count, sizeof(*survey),
				 compare_to_survey);
		if (survey)
			ktrace_survey_add(survey, KTRACE_FACT_DUPLICATE, NULL)->other =
				symbol->module;
	}
}

void ktrace_subject_add_facts(struct ktrace_subject *subject, struct ktrace_surveys *surveys)
{
	if (!subject->kallsyms.text || !surveys->count)
		return;
	if (subject->unloaded) {
		ktrace_array_for_each(survey, surveys)
			ktrace_survey_add(survey, KTRACE_FACT_NOT_LOADED, NULL)->other =
				subject->module;
		return;
	}
	if (!ktrace_atlas_has_debug_info(&subject->atlas))
		add_refusals(surveys);
	if (!subject->module)
		add_namesakes(subject, surveys);
}
