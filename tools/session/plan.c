// SPDX-License-Identifier: GPL-2.0-only
#include "session/plan.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "output/diagnostic.h"
#include "session/hooks.h"
#include "session/syscall_functions.h"
#include "symbols/user_file.h"
#include "syscalls/names.h"

#define FREED_INIT KTRACE_SITE_STATES
#define REASONS (FREED_INIT + 1)

static const char *const reasons[REASONS] = {
	[KTRACE_SITE_NOTRACE] = "notrace",
	[KTRACE_SITE_BLACKLISTED] = "on the kprobe blacklist",
	[KTRACE_SITE_OUTSIDE] = "shorter than the offset",
	[KTRACE_SITE_MISALIGNED] = "without an instruction that starts at the offset",
	[KTRACE_SITE_REFUSED] = "blacklisted, or with an instruction there that takes no kprobe",
	[KTRACE_SITE_FAILED] = "refused by the kernel",
	[FREED_INIT] = "in init code that the kernel has freed",
};

/* What became of some of a probe's sites. */
struct survey {
	size_t armed, skipped;
	size_t counts[REASONS];
	char *examples[REASONS];
	int error;
};

static int resolve(struct ktrace_live *live, const struct ktrace_probe_name *name,
		   struct ktrace_resolution *resolution)
{
	switch (name->kind) {
	case KTRACE_PROBE_SYSCALL_ENTRY:
	case KTRACE_PROBE_SYSCALL:
		resolution->coverage = KTRACE_COVERAGE_COMPLETE;
		return ktrace_resolve_syscall(name, resolution);
	case KTRACE_PROBE_TRACEPOINT:
	case KTRACE_PROBE_RAW_TRACEPOINT:
		return ktrace_resolve_tracepoint(&live->kernel, name, resolution);
	case KTRACE_PROBE_PROFILE:
	case KTRACE_PROBE_INTERVAL:
		ktrace_resolve_timer(name, resolution);
		return 0;
	case KTRACE_PROBE_USER:
	case KTRACE_PROBE_USER_RETURN:
		return ktrace_resolve_user(&live->user, &live->kernel, name, resolution);
	default:
		return ktrace_resolve_function(&live->kernel, name, resolution);
	}
}

int ktrace_plan_add(struct ktrace_live *live, const char *typed)
{
	struct ktrace_live_probe *probe = ktrace_array_add(&live->probes);
	int error = ktrace_probe_name_parse(&probe->name, typed);

	error = error ?: resolve(live, &probe->name, &probe->resolution);
	probe->coverage = probe->resolution.coverage;
	if (!error)
		return 0;
	ktrace_resolution_free(&probe->resolution);
	ktrace_probe_name_free(&probe->name);
	live->probes.count--;
	return ktrace_fail(error, "%.200s: %s", typed, ktrace_error());
}

static void count_site(struct ktrace_live *live, struct survey *survey, uint32_t site,
		       const struct ktrace_site_info *info)
{
	char *name;

	survey->armed += info->state == KTRACE_SITE_ARMED || info->state == KTRACE_SITE_GONE;
	if (info->state >= KTRACE_SITE_STATES || !reasons[info->state])
		return;
	name = ktrace_live_site_name(live, site, info);
	/* A module's pattern takes in cold parts, which are not functions. */
	if (info->state == KTRACE_SITE_NOTRACE && strstr(name, ".cold")) {
		free(name);
		return;
	}
	survey->skipped++;
	survey->error = survey->error ?: (int)info->error;
	if (survey->counts[info->state]++)
		free(name);
	else
		survey->examples[info->state] = name;
}

/* Surveys the sites that are new since the last call, by probe. */
static struct survey *survey_new_sites(struct ktrace_live *live)
{
	struct survey *surveys = ktrace_calloc(live->probes.count, sizeof(*surveys));
	struct ktrace_site_info sites[256];
	int count;

	while ((count = ktrace_sites(live->session, KTRACE_FIRST_SITE + live->surveyed, sites,
				     ARRAY_SIZE(sites))) > 0)
		for (const struct ktrace_site_info *info = sites; count--; info++, live->surveyed++)
			if (info->probe < live->probes.count)
				count_site(live, &surveys[info->probe],
					   KTRACE_FIRST_SITE + live->surveyed, info);
	return surveys;
}

static const char *kernel_refusal(int error)
{
	if (error == EMLINK)
		return "too many probes are there already";
	if (error == EDQUOT)
		return "all timers together would fire too often";
	return error == EBUSY
		       ? "ftrace is switched off or the function is taken; see 'ktrace status'"
		       : strerror(error);
}

/* Tells of the skipped sites, if any, and forgets their names. */
static void tell_skipped(struct ktrace_live_probe *probe, struct survey *survey)
{
	const char *separator = "";
	char *text = NULL;
	size_t size;
	FILE *out;

	/* Nobody named the functions of a graph, so those that no tracer can hook are no news. */
	if (probe->name.kind == KTRACE_PROBE_GRAPH && !survey->counts[KTRACE_SITE_FAILED]) {
		for (int reason = 0; reason < REASONS; reason++)
			free(survey->examples[reason]);
		return;
	}
	if (!survey->skipped)
		return;
	out = open_memstream(&text, &size);
	for (int reason = 0; out && reason < REASONS; reason++) {
		const char *example = survey->examples[reason];

		if (!survey->counts[reason])
			continue;
		if (survey->counts[reason] == 1 && example)
			fprintf(out, "%s%s is %s", separator, example, reasons[reason]);
		else
			fprintf(out, "%s%zu %s", separator, survey->counts[reason],
				reasons[reason]);
		if (survey->counts[reason] > 1 && example)
			fprintf(out, ", such as %s", example);
		if (reason == KTRACE_SITE_FAILED)
			fprintf(out, " (%s)", kernel_refusal(survey->error));
		free(survey->examples[reason]);
		separator = "; ";
	}
	if (out)
		fclose(out);
	ktrace_say("%s: skipped %zu of %zu %s: %s", probe->name.typed, survey->skipped,
		   survey->skipped + survey->armed,
		   probe->name.kind <= KTRACE_PROBE_RETURN ? "functions" : "sites", text ?: "");
	free(text);
	probe->coverage = KTRACE_COVERAGE_PARTIAL;
}

/* Probes with the same gap share a line, which the last of them writes. */
static void tell_gaps(const struct ktrace_live *live)
{
	struct ktrace_name_table all = {}, seen = {};

	ktrace_array_for_each(probe, &live->probes)
		if (probe->resolution.gap)
			++*ktrace_table_at(&all, probe->resolution.gap);
	ktrace_array_for_each(probe, &live->probes) {
		const char *gap = probe->resolution.gap;
		uint32_t count = gap ? ++*ktrace_table_at(&seen, gap) : 0;

		if (!gap || count < ktrace_table_get(&all, gap))
			continue;
		if (count > 1)
			ktrace_say("%s and %u more: %s", probe->name.typed, count - 1, gap);
		else
			ktrace_say("%s: %s", probe->name.typed, gap);
	}
	ktrace_table_free(&all);
	ktrace_table_free(&seen);
}

static int check_coverage(const struct ktrace_live *live, const struct ktrace_live_probe *probe)
{
	const char *gap = probe->resolution.gap;

	if (!live->requires_complete || probe->coverage == KTRACE_COVERAGE_COMPLETE)
		return 0;
	return ktrace_fail(-ERANGE, "%s: coverage is %s, and --require-complete was given%s%s",
			   probe->name.typed, ktrace_coverage_name(probe->coverage),
			   gap ? ": " : "", gap ?: "");
}

static int judge(const struct ktrace_live *live, struct ktrace_live_probe *probe,
		 struct survey *survey)
{
	survey->counts[FREED_INIT] = probe->resolution.freed;
	survey->skipped += probe->resolution.freed;
	tell_skipped(probe, survey);
	if (survey->armed)
		probe->resolution.awaits_module = false;
	/* Its module was unloaded between the search for its functions and the attach. */
	else if (!survey->skipped && probe->name.module && probe->name.kind <= KTRACE_PROBE_RETURN)
		probe->resolution.awaits_module = true;
	if (probe->resolution.awaits_module)
		ktrace_say("%s: waiting for module %s to be loaded", probe->name.typed,
			   probe->name.module);
	else if (!survey->armed && probe->is_optional)
		ktrace_say("%s: there is nothing that can be probed, so it will never fire",
			   probe->name.typed);
	else if (!survey->armed)
		return ktrace_fail(-ENOENT, "%s: there is nothing that can be probed",
				   probe->name.typed);
	return check_coverage(live, probe);
}

int ktrace_plan_attach(struct ktrace_live *live, uint32_t program)
{
	struct survey *surveys;
	int armed = 0, error = 0;

	ktrace_syscall_functions_find(live);
	ktrace_array_for_each(probe, &live->probes) {
		int id = ktrace_attach(live->session, probe->name.kind, probe->program ?: program,
				       probe->resolution.places.items,
				       probe->resolution.places.count);

		if (id < 0)
			return ktrace_fail(id, "%s: %s", probe->name.typed, ktrace_error());
	}
	surveys = survey_new_sites(live);
	for (size_t i = 0; i < live->probes.count; i++) {
		error = judge(live, &live->probes.items[i], &surveys[i]) ?: error;
		armed += surveys[i].armed;
	}
	free(surveys);
	if (error != -ERANGE)
		tell_gaps(live);
	return error ?: armed;
}

/* Offsets that debug info gave mean nothing in another build. */
static void tell_replaced(const struct ktrace_live *live, struct ktrace_live_probe *probe)
{
	ktrace_array_for_each(origin, &probe->resolution.origins) {
		if (origin->file && ktrace_user_file_has_changed(origin->file)) {
			ktrace_say(
				"%s: %s was replaced or rewritten, and its new code has no probes",
				probe->name.typed, origin->file->atlas.image->path);
			probe->coverage = KTRACE_COVERAGE_UNKNOWN;
			return;
		}
		if (!origin->module || origin->file || !origin->is_copy ||
		    !ktrace_kernel_has_replaced(&live->kernel, origin->module))
			continue;
		ktrace_say("%s: another build of %s was loaded, and its counts cannot be trusted",
			   probe->name.typed, origin->module);
		probe->coverage = KTRACE_COVERAGE_UNKNOWN;
		return;
	}
}

void ktrace_plan_review(struct ktrace_live *live)
{
	struct survey *surveys = survey_new_sites(live);

	for (size_t i = 0; i < live->probes.count; i++) {
		struct ktrace_live_probe *probe = &live->probes.items[i];

		tell_skipped(probe, &surveys[i]);
		tell_replaced(live, probe);
		if (probe->resolution.awaits_module && !surveys[i].armed && !surveys[i].skipped)
			ktrace_say(
				"%s: never armed: module %s was not loaded, or has no such function",
				probe->name.typed, probe->name.module);
	}
	free(surveys);
}
