// SPDX-License-Identifier: GPL-2.0-only
#include "why/subject.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pattern.h"
#include "libktrace/libktrace.h"
#include "symbols/body.h"
#include "symbols/sorted.h"

#define TRACEABLE "/sys/kernel/tracing/available_filter_functions"
#define BLACKLIST "/sys/kernel/debug/kprobes/blacklist"

static bool is_loaded(const struct ktrace_kallsyms *kallsyms, const char *module)
{
	ktrace_array_for_each(symbol, &kallsyms->symbols)
		if (symbol->module && !strcmp(symbol->module, module))
			return true;
	return false;
}

/* depmod lists each exported function as "alias symbol:FUNCTION MODULE". */
static char *find_exporter(const char *function)
{
	char *key = ktrace_format("symbol:%s ", function), *path, *text, *at, *module = NULL;
	struct utsname system;

	uname(&system);
	path = ktrace_format("/lib/modules/%s/modules.symbols", system.release);
	if (!ktrace_file_read(path, &text) && (at = strstr(text, key))) {
		at += strlen(key);
		module = ktrace_format("%.*s", (int)strcspn(at, "\n"), at);
	}
	free(text);
	free(path);
	free(key);
	return module;
}

/* The module that has the function, or NULL if it is the kernel's or nobody's. */
static char *find_owner(const struct ktrace_kallsyms *kallsyms, const char *function)
{
	ktrace_array_for_each(symbol, &kallsyms->symbols)
		if (ktrace_name_derives(symbol->name, function))
			return symbol->module ? ktrace_strdup(symbol->module) : NULL;
	return find_exporter(function);
}

static int open_running(struct ktrace_subject *subject)
{
	int error = ktrace_kallsyms_read(&subject->kallsyms, KTRACE_KALLSYMS);

	if (error)
		return error;
	if (!subject->module)
		subject->module = find_owner(&subject->kallsyms, subject->function);
	for (char *dash = subject->module; dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	subject->unloaded = subject->module && !is_loaded(&subject->kallsyms, subject->module);
	if (subject->unloaded)
		return ktrace_atlas_open_unloaded(&subject->atlas, subject->module);
	error = ktrace_atlas_open_running(&subject->atlas, &subject->kallsyms, subject->module);
	if (!error && !subject->atlas.image->elf)
		ktrace_image_read_live(subject->atlas.image, &subject->kallsyms, subject->module);
	return error;
}

static int open_file(struct ktrace_subject *subject, const char *path)
{
	int error = ktrace_atlas_open(&subject->atlas, path);
	const struct ktrace_image *image = subject->atlas.image;

	if (error)
		return error;
	if (!image->kernel) {
		subject->file = realpath(path, NULL) ?: ktrace_strdup(path);
	} else if (image->relocatable) {
		subject->module =
			ktrace_format("%.*s", (int)strcspn(basename(path), "."), basename(path));
		for (char *dash = subject->module; (dash = strchr(dash, '-'));)
			*dash = '_';
	}
	return 0;
}

static const char *skip_provider(const char *name)
{
	static const char *const providers[] = { "kprobe:", "kretprobe:", "uprobe:", "uretprobe:" };

	for (size_t i = 0; i < ARRAY_SIZE(providers); i++)
		if (!strncmp(name, providers[i], strlen(providers[i])))
			return name + strlen(providers[i]);
	return name;
}

int ktrace_subject_split(const char *name, char **owner, char **function)
{
	const char *rest = skip_provider(name), *colon = strrchr(rest, ':');

	*owner = colon ? ktrace_format("%.*s", (int)(colon - rest), rest) : NULL;
	*function = ktrace_strdup(colon ? colon + 1 : rest);
	if (!**function || **function == '.' || colon == rest)
		return ktrace_fail(-EINVAL,
				   "'%s' is not FUNCTION, MODULE:FUNCTION or FILE:FUNCTION", name);
	return 0;
}

bool ktrace_subject_is_file(const char *owner)
{
	struct stat status;

	return owner &&
	       (strpbrk(owner, "/.") || (!stat(owner, &status) && S_ISREG(status.st_mode)));
}

int ktrace_subject_open(struct ktrace_subject *subject, const char *name, const char *vmlinux)
{
	char *owner;
	int error;

	*subject = (struct ktrace_subject){};
	error = ktrace_subject_split(name, &owner, &subject->function);
	/* A clone's name stands for its function. */
	if (!ktrace_is_glob(subject->function))
		*strchrnul(subject->function, '.') = '\0';

	if (!error && owner && vmlinux) {
		error = ktrace_fail(-EINVAL, "--vmlinux takes a plain FUNCTION, not '%s'", name);
	} else if (!error && (vmlinux || ktrace_subject_is_file(owner))) {
		error = open_file(subject, vmlinux ?: owner);
	} else if (!error) {
		subject->module =
			owner && strcmp(owner, "vmlinux") != 0 ? ktrace_strdup(owner) : NULL;
		error = open_running(subject);
	}
	free(owner);
	if (error)
		ktrace_subject_close(subject);
	return error;
}

void ktrace_subject_close(struct ktrace_subject *subject)
{
	ktrace_atlas_close(&subject->atlas);
	ktrace_kallsyms_free(&subject->kallsyms);
	free(subject->function);
	free(subject->module);
	free(subject->file);
	*subject = (struct ktrace_subject){};
}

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

/* dpkg lists each package's files in PACKAGE[:ARCH].list, some of them without "/usr". */
static char *find_package(const char *file)
{
	char *line = ktrace_format("\n%s\n", file), *package = NULL, *text;
	char *merged = ktrace_format("\n%s\n", file + (strncmp(file, "/usr/", 5) ? 0 : 4));
	glob_t lists = {};

	glob("/var/lib/dpkg/info/*.list", GLOB_NOSORT, NULL, &lists);
	for (size_t i = 0; i < lists.gl_pathc && !package; i++) {
		const char *name = basename(lists.gl_pathv[i]);

		if (!ktrace_file_read(lists.gl_pathv[i], &text) &&
		    (strstr(text, line) || strstr(text, merged)))
			package = ktrace_format(
				"%.*s", (int)((strchr(name, ':') ?: strrchr(name, '.')) - name),
				name);
		free(text);
	}
	globfree(&lists);
	free(merged);
	free(line);
	return package;
}

char *ktrace_subject_advice(const struct ktrace_subject *subject)
{
	char *package, *advice;

	if (subject->kallsyms.text)
		return ktrace_atlas_kernel_advice(subject->module);
	package = subject->file ? find_package(subject->file) : NULL;
	if (!package)
		return ktrace_strdup(
			"build it with -g, install its debug package, or set DEBUGINFOD_URLS");
	advice = ktrace_format("install %s-%s, or set DEBUGINFOD_URLS", package,
			       strcmp(package, "libc6") ? "dbgsym" : "dbg");
	free(package);
	return advice;
}
