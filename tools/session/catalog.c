// SPDX-License-Identifier: GPL-2.0-only
#include "session/catalog.h"

#include <errno.h>

#include "base/file.h"
#include "base/pattern.h"
#include "libktrace/libktrace.h"
#include "syscalls/names.h"

#define TRACEABLE_FUNCTIONS "/sys/kernel/tracing/available_filter_functions"

static void offer(struct ktrace_catalog *catalog, const char *glob, const char *provider,
		  const char *scope, const char *name, struct ktrace_offer details)
{
	char *probe = ktrace_format("%s:%s%s%s", provider, scope ?: "", scope ? ":" : "", name);
	/* As in a probe, leaving the module out means any module. */
	char *anywhere = ktrace_format("%s:%s", provider, name);
	bool is_match = strchr(glob, ':')
				? ktrace_matches(glob, probe) || ktrace_matches(glob, anywhere)
				: ktrace_matches(glob, name);

	details.probe = probe;
	if (is_match)
		*ktrace_array_add(&catalog->offers) = details;
	else
		free(probe);
	free(anywhere);
}

/* Only root can ask ftrace, where tracefs is mounted. Others get notrace functions too. */
static char *read_traceable(struct ktrace_name_table *traceable)
{
	char *text, *rest;

	ktrace_file_read(TRACEABLE_FUNCTIONS, &text);
	for (rest = text; rest && *rest;) {
		char *line = strsep(&rest, "\n");

		*ktrace_table_at(traceable, strsep(&line, " ")) = true;
	}
	return text;
}

static int offer_functions(struct ktrace_catalog *catalog, const char *glob, const char *provider)
{
	const struct ktrace_kallsyms *kallsyms = &catalog->kernel.kallsyms;
	struct ktrace_name_table traceable = {};
	int error = ktrace_kernel_read_symbols(&catalog->kernel);
	char *text;

	if (error)
		return error;
	text = read_traceable(&traceable);
	ktrace_array_for_each(symbol, &kallsyms->symbols) {
		if (text ? ktrace_table_get(&traceable, symbol->name)
			 : !ktrace_kallsyms_is_freed(kallsyms, symbol) &&
				    !strstr(symbol->name, ".cold"))
			offer(catalog, glob, provider, symbol->module, symbol->name,
			      (struct ktrace_offer){ NULL, symbol->module, symbol->name });
	}
	ktrace_table_free(&traceable);
	free(text);
	return 0;
}

static void offer_syscalls(struct ktrace_catalog *catalog, const char *glob)
{
	for (int abi = 0; abi < KTRACE_SYSCALL_ABIS; abi++)
		for (unsigned int number = 0; number < KTRACE_SYSCALL_OTHER; number++)
			if (ktrace_syscall_name(abi, number))
				offer(catalog, glob, "syscall", NULL,
				      ktrace_syscall_name(abi, number), (struct ktrace_offer){});
}

static int offer_tracepoints(struct ktrace_catalog *catalog, const char *glob, bool is_raw)
{
	struct ktrace_probe_name all = {
		.kind = is_raw ? KTRACE_PROBE_RAW_TRACEPOINT : KTRACE_PROBE_TRACEPOINT,
		.pattern = "*",
	};
	int error = ktrace_tracepoints_match(&all, &catalog->tracepoints);

	ktrace_array_for_each(each, &catalog->tracepoints.all)
		offer(catalog, glob, is_raw ? "rawtracepoint" : "tracepoint",
		      is_raw ? NULL : (*each)->group, (*each)->name,
		      (struct ktrace_offer){ .tracepoint = *each });
	return error;
}

/* Those that repeat another's names, such as returns, are listed only when they are asked for. */
static int offer_by_name(struct ktrace_catalog *catalog, const char *glob,
			 const struct ktrace_probe_name *name)
{
	char *spelt = ktrace_format("%s%s", name->provider, strchr(glob, ':'));
	int error = 0;

	if (name->kind == KTRACE_PROBE_ENTRY || name->kind == KTRACE_PROBE_RETURN)
		error = offer_functions(catalog, spelt, name->provider);
	else if (name->kind == KTRACE_PROBE_TRACEPOINT || name->kind == KTRACE_PROBE_RAW_TRACEPOINT)
		error = offer_tracepoints(catalog, spelt,
					  name->kind == KTRACE_PROBE_RAW_TRACEPOINT);
	else if (name->kind == KTRACE_PROBE_SYSCALL)
		offer_syscalls(catalog, spelt);
	free(spelt);
	return error;
}

static int offer_all(struct ktrace_catalog *catalog, const char *glob)
{
	struct ktrace_probe_name name;
	int error;

	if (strchr(glob, ':') && !ktrace_probe_name_parse(&name, glob)) {
		error = offer_by_name(catalog, glob, &name);
		ktrace_probe_name_free(&name);
		return error;
	}
	offer_syscalls(catalog, glob);
	/* Only root can see these, and the rest is worth listing without them. */
	offer_tracepoints(catalog, glob, false);
	return offer_functions(catalog, glob, "kprobe");
}

static int compare_offers(const void *one, const void *other)
{
	return strcmp(((const struct ktrace_offer *)one)->probe,
		      ((const struct ktrace_offer *)other)->probe);
}

int ktrace_catalog_search(struct ktrace_catalog *catalog, const char *glob)
{
	int error = ktrace_catalog_search_user(catalog, glob) ?: offer_all(catalog, glob);
	struct ktrace_offer *offers;
	size_t kept = 1;

	if (error < 0)
		return error;
	offers = catalog->offers.items;
	if (!offers)
		return ktrace_fail(-ENOENT, "no probe matches '%s'", glob);

	qsort(offers, catalog->offers.count, sizeof(*offers), compare_offers);
	for (size_t i = 1; i < catalog->offers.count; i++) {
		if (compare_offers(&offers[kept - 1], &offers[i]))
			offers[kept++] = offers[i];
		else
			free(offers[i].probe);
	}
	catalog->offers.count = kept;
	return 0;
}

bool ktrace_catalog_describe(struct ktrace_catalog *catalog, const struct ktrace_offer *offer,
			     ktrace_declarations_t *declarations)
{
	const struct ktrace_prototype *prototype = offer->prototype;

	if (offer->tracepoint && offer->probe[0] == 't') {
		if (ktrace_tracepoint_describe(offer->tracepoint))
			return false;
		ktrace_array_for_each(member, &offer->tracepoint->members)
			*ktrace_array_add(declarations) = ktrace_member_declaration(member);
		return true;
	}
	if (offer->tracepoint)
		prototype = ktrace_tracepoint_prototype(&catalog->kernel, offer->tracepoint);
	else if (offer->function)
		prototype =
			ktrace_kernel_prototype(&catalog->kernel, offer->module, offer->function);
	for (unsigned int i = 0; prototype && i < prototype->count; i++)
		*ktrace_array_add(declarations) =
			ktrace_strdup(prototype->parameters[i].declaration);
	return prototype;
}

void ktrace_catalog_free(struct ktrace_catalog *catalog)
{
	ktrace_tracepoints_free(&catalog->tracepoints);
	ktrace_array_for_each(offer, &catalog->offers)
		free(offer->probe);
	free(catalog->offers.items);
	ktrace_user_space_free(&catalog->user);
	ktrace_kernel_free(&catalog->kernel);
}
