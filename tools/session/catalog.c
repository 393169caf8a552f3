// SPDX-License-Identifier: GPL-2.0-only
#include "session/catalog.h"

#include <errno.h>

#include "base/file.h"
#include "base/pattern.h"
#include "libktrace/libktrace.h"
#include "syscalls/names.h"

#define TRACEABLE_FUNCTIONS "/sys/kernel/tracing/available_filter_functions"

static void offer(struct ktrace_catalog *catalog, const char *glob, const char *provider,
		  const char *module, const char *name)
{
	char *probe = ktrace_format("%s:%s%s%s", provider, module ?: "", module ? ":" : "", name);
	/* As in a probe, leaving the module out means any module. */
	char *anywhere = ktrace_format("%s:%s", provider, name);
	bool is_match = strchr(glob, ':')
				? ktrace_matches(glob, probe) || ktrace_matches(glob, anywhere)
				: ktrace_matches(glob, name);

	if (is_match)
		*ktrace_array_add(&catalog->offers) =
			(struct ktrace_offer){ probe, module, *provider == 'k' ? name : NULL };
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

static int offer_functions(struct ktrace_catalog *catalog, const char *glob)
{
	const struct ktrace_kallsyms *kallsyms = &catalog->kernel.kallsyms;
	/* Each function has both, so returns are listed only when asked for. */
	const char *provider = strncmp(glob, "kretprobe:", 10) ? "kprobe" : "kretprobe";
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
			offer(catalog, glob, provider, symbol->module, symbol->name);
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
				      ktrace_syscall_name(abi, number));
}

static int compare_offers(const void *one, const void *other)
{
	return strcmp(((const struct ktrace_offer *)one)->probe,
		      ((const struct ktrace_offer *)other)->probe);
}

int ktrace_catalog_search(struct ktrace_catalog *catalog, const char *glob)
{
	int error = strncmp(glob, "syscall:", 8) ? offer_functions(catalog, glob) : 0;
	struct ktrace_offer *offers;
	size_t kept = 1;

	if (error)
		return error;
	offer_syscalls(catalog, glob);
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

void ktrace_catalog_free(struct ktrace_catalog *catalog)
{
	ktrace_array_for_each(offer, &catalog->offers)
		free(offer->probe);
	free(catalog->offers.items);
	ktrace_kernel_free(&catalog->kernel);
}
