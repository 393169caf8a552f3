// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/atlas.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/intern.h"
#include "base/nearest.h"
#include "libktrace/libktrace.h"
#include "symbols/kcore.h"
#include "symbols/names.h"
#include "symbols/sorted.h"
#include "symbols/symbol_name.h"

struct wanted {
	struct ktrace_atlas *atlas;
	struct ktrace_build_id id; /* empty to take any */
	struct ktrace_image *bare; /* the right file, but without debug info */
};

static int map_sites(struct ktrace_index *sites, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), error;

	if (fd < 0)
		return ktrace_fail(-errno, "%s: %m", path);
	error = ktrace_index_map(sites, fd, path, KTRACE_INDEX_SITES);
	close(fd);
	return error;
}

static int load_names(struct ktrace_atlas *atlas)
{
	struct ktrace_image *image = atlas->image;
	int error = image->dwarf ? ktrace_names_load(&atlas->names, image) : 0;

	if (!atlas->rejected && image->rejected)
		atlas->rejected = ktrace_strdup(image->rejected);
	/* Split DWARF leaves units that describe nothing. */
	if (atlas->names.header && !atlas->names.header->count)
		ktrace_index_free(&atlas->names);
	if (error)
		ktrace_atlas_close(atlas);
	return error;
}

int ktrace_atlas_read_debug_info(struct ktrace_atlas *atlas)
{
	ktrace_image_read_dwarf(atlas->image);
	return load_names(atlas);
}

int ktrace_atlas_open(struct ktrace_atlas *atlas, const char *path)
{
	int error;

	*atlas = (struct ktrace_atlas){};
	error = map_sites(&atlas->sites, path);
	if (error == -ENOEXEC)
		return ktrace_image_open(&atlas->image, path) ?: load_names(atlas);
	if (error)
		return error;
	atlas->image = ktrace_image_empty(path, &atlas->sites.header->build_id, 0);
	return 0;
}

static bool is_wanted(struct wanted *wanted, const struct ktrace_build_id *id, const char *path)
{
	if (!wanted->id.text[0] || !strcmp(id->text, wanted->id.text))
		return true;
	if (!wanted->atlas->rejected)
		wanted->atlas->rejected = ktrace_strdup(path);
	return false;
}

static bool accept_image(const char *path, void *context)
{
	struct wanted *wanted = context;
	struct ktrace_image *image;

	if (ktrace_image_open(&image, path))
		return false;
	if (!is_wanted(wanted, &image->build_id, path) || (!image->dwarf && wanted->bare))
		ktrace_image_close(image);
	else if (image->dwarf)
		wanted->atlas->image = image;
	else
		wanted->bare = image;
	return wanted->atlas->image;
}

static bool accept_sites(const char *path, void *context)
{
	struct wanted *wanted = context;
	struct ktrace_index *sites = &wanted->atlas->sites;

	if (!map_sites(sites, path) && !is_wanted(wanted, &sites->header->build_id, path))
		ktrace_index_free(sites);
	return sites->header;
}

static uint64_t running_text(const struct ktrace_kallsyms *kallsyms)
{
	ktrace_array_for_each(symbol, &kallsyms->symbols)
		if (!strcmp(symbol->name, "_stext"))
			return symbol->address;
	return 0;
}

int ktrace_atlas_open_running(struct ktrace_atlas *atlas, const struct ktrace_kallsyms *kallsyms,
			      const char *module)
{
	struct wanted wanted = { atlas };
	struct ktrace_search images = { &wanted.id, accept_image, &wanted };
	struct ktrace_search sites = { &wanted.id, accept_sites, &wanted };

	*atlas = (struct ktrace_atlas){ .has_modules = !module };
	ktrace_build_id_running(&wanted.id, module);
	if (wanted.id.text[0] && !ktrace_search_kernel(&images, module) &&
	    (module || !ktrace_search_sites(&sites)))
		ktrace_search_servers(&images);
	ktrace_image_close(wanted.bare);

	if (!atlas->image)
		atlas->image = ktrace_image_empty(KTRACE_KCORE, &wanted.id, running_text(kallsyms));
	else if (!module)
		atlas->slide = running_text(kallsyms) - ktrace_image_bound(atlas->image, "_stext");
	return load_names(atlas);
}

int ktrace_atlas_open_unloaded(struct ktrace_atlas *atlas, const char *module)
{
	struct wanted wanted = { atlas };
	struct ktrace_search images = { &wanted.id, accept_image, &wanted };

	*atlas = (struct ktrace_atlas){};
	if (ktrace_search_kernel(&images, module))
		ktrace_image_close(wanted.bare);
	else
		atlas->image = wanted.bare;
	if (!atlas->image)
		return ktrace_fail(-ENOENT, "no module '%s' is loaded or installed", module);
	return load_names(atlas);
}

void ktrace_atlas_close(struct ktrace_atlas *atlas)
{
	ktrace_sources_free(&atlas->sources);
	ktrace_array_for_each(answer, &atlas->answers)
		ktrace_index_free(answer);
	free(atlas->answers.items);
	ktrace_index_free(&atlas->names);
	ktrace_index_free(&atlas->sites);
	ktrace_image_close(atlas->image);
	free(atlas->rejected);
	*atlas = (struct ktrace_atlas){};
}

char *ktrace_atlas_kernel_advice(const char *module)
{
	const char *other =
		module ? "name the folder of its .ko in " KTRACE_DEBUG_PATH
		       : "put the file of 'ktrace why --export' in " KTRACE_SITES_FOLDER;
	struct utsname system;

	uname(&system);
	if (!access("/etc/redhat-release", F_OK))
		return ktrace_format("install kernel-debuginfo-%s, or %s", system.release, other);
	return ktrace_format("install linux-image-%s-%s, or %s", system.release,
			     strstr(system.version, "Ubuntu") ? "dbgsym" : "dbg", other);
}

static void fill_in(struct ktrace_atlas *atlas, struct ktrace_surveys *surveys)
{
	if (atlas->sites.header)
		ktrace_surveys_import(atlas, surveys);
	else if (atlas->keeps_answers && surveys->count == 1)
		ktrace_survey_recall_or_make(atlas, surveys->items);
	else
		ktrace_surveys_make(atlas, surveys);
	ktrace_array_for_each(survey, surveys)
		if (atlas->has_modules && survey->file && !fnmatch("*include/*.h", survey->file, 0))
			ktrace_survey_add(survey, KTRACE_FACT_IN_HEADER, NULL);
}

static const struct ktrace_index *index_of(const struct ktrace_atlas *atlas)
{
	return atlas->sites.header ? &atlas->sites : &atlas->names;
}

static int fail_to_find(const struct ktrace_atlas *atlas, const char *function)
{
	const struct ktrace_index *index = index_of(atlas);
	struct ktrace_nearest nearest = { .wanted = function };

	for (size_t i = 0; index->header && i < index->header->count; i++)
		ktrace_nearest_offer(&nearest, ktrace_index_name(index, i));
	if (!index->header)
		ktrace_array_for_each(symbol, &atlas->image->symbols)
			ktrace_nearest_offer(&nearest, symbol->name);
	return ktrace_fail(-ENOENT, "no function '%s' in %s%s%s", function,
			   atlas->image->elf ? atlas->image->path : "the kernel",
			   index->header ? ""
					 : " (only debug info knows one that was always inlined)",
			   ktrace_nearest_hint(&nearest));
}

int ktrace_atlas_survey(struct ktrace_atlas *atlas, const char *function,
			struct ktrace_survey *survey)
{
	struct ktrace_surveys one = { survey, 1 };

	*survey = (struct ktrace_survey){ ktrace_intern(function) };
	fill_in(atlas, &one);
	if (survey->facts.count)
		return 0;
	ktrace_survey_free(survey);
	return fail_to_find(atlas, function);
}

static int compare_surveys(const void *a, const void *b)
{
	return strcmp(((const struct ktrace_survey *)a)->name,
		      ((const struct ktrace_survey *)b)->name);
}

static void add_match(struct ktrace_surveys *surveys, const char *pattern, const char *name)
{
	if (!fnmatch(pattern, name, 0))
		ktrace_array_add(surveys)->name = ktrace_intern(name);
}

void ktrace_atlas_survey_all(struct ktrace_atlas *atlas, const char *pattern,
			     struct ktrace_surveys *surveys)
{
	const struct ktrace_index *index = index_of(atlas);
	size_t count = 0;

	*surveys = (struct ktrace_surveys){};
	for (size_t i = 0; index->header && i < index->header->count; i++)
		add_match(surveys, pattern, ktrace_index_name(index, i));
	ktrace_array_for_each(symbol, &atlas->image->symbols) {
		char *name = ktrace_name_stem(symbol->name);

		add_match(surveys, pattern, name);
		free(name);
	}
	ktrace_array_sort(surveys, compare_surveys);
	ktrace_array_for_each(survey, surveys)
		if (!count || survey->name != surveys->items[count - 1].name)
			surveys->items[count++] = *survey;
	surveys->count = count;

	fill_in(atlas, surveys);
	count = 0;
	ktrace_array_for_each(survey, surveys)
		if (survey->facts.count)
			surveys->items[count++] = *survey;
	surveys->count = count;
}

void ktrace_surveys_free(struct ktrace_surveys *surveys)
{
	ktrace_array_for_each(survey, surveys)
		ktrace_survey_free(survey);
	free(surveys->items);
	*surveys = (struct ktrace_surveys){};
}
