// SPDX-License-Identifier: GPL-2.0-only
/*
 * A survey takes time for each function that holds a copy, so one of many copies
 * is kept in the cache. Its list starts with the stamps of all that it was made
 * from: this program, the image, and each source file that was looked for.
 */
#include <string.h>
#include <zlib.h>

#include "symbols/atlas.h"
#include "symbols/cache.h"
#include "symbols/packing.h"

/* Each takes about half a millisecond. */
#define KEEP_FROM_HOSTS 32

#define PROGRAM "/proc/self/exe"

static bool is_costly(const struct ktrace_atlas *atlas, const char *function)
{
	struct ktrace_index_cursor hosts = ktrace_index_find(&atlas->names, function);
	size_t count = 0;

	for (; hosts.at < hosts.end; count++)
		ktrace_index_number(&hosts);
	return count >= KEEP_FROM_HOSTS;
}

static bool is_current(const struct ktrace_atlas *atlas, struct ktrace_index_cursor *list)
{
	const char *path;

	if (list->at == list->end || ktrace_index_number(list) != ktrace_cache_stamp(PROGRAM) ||
	    ktrace_index_number(list) != ktrace_cache_stamp(atlas->image->path))
		return false;
	while ((path = ktrace_index_string(list)))
		if (ktrace_index_number(list) != ktrace_source_stamp(&atlas->sources, path))
			return false;
	return true;
}

static bool recall(struct ktrace_atlas *atlas, const char *file, struct ktrace_survey *survey)
{
	struct ktrace_index_cursor list;
	struct ktrace_index answer;

	if (!ktrace_cache_read(&answer, file, KTRACE_INDEX_ANSWER, &atlas->image->build_id,
			       atlas->names.header->stamp))
		return false;
	list = ktrace_index_find(&answer, survey->name);
	if (!is_current(atlas, &list)) {
		ktrace_index_free(&answer);
		return false;
	}
	survey->folder = ktrace_index_string(&list);
	ktrace_survey_unpack(&list, survey, 0);
	*ktrace_array_add(&atlas->answers) = answer;
	return true;
}

static void keep(const struct ktrace_atlas *atlas, const char *file,
		 const struct ktrace_survey *survey)
{
	struct ktrace_index_builder builder = {};
	struct ktrace_index answer;

	ktrace_index_add_name(&builder, survey->name);
	ktrace_index_add_number(&builder, ktrace_cache_stamp(PROGRAM));
	ktrace_index_add_number(&builder, ktrace_cache_stamp(atlas->image->path));
	ktrace_array_for_each(source, &atlas->sources.files) {
		ktrace_index_add_string(&builder, (*source)->path);
		ktrace_index_add_number(&builder, (*source)->stamp);
	}
	ktrace_index_add_string(&builder, NULL);
	ktrace_index_add_string(&builder, survey->folder);
	ktrace_survey_pack(&builder, survey, 0);
	ktrace_index_build(&answer, &builder, KTRACE_INDEX_ANSWER, &atlas->image->build_id,
			   atlas->names.header->stamp);
	ktrace_cache_write(&answer, file);
	ktrace_index_free(&answer);
}

void ktrace_survey_recall_or_make(struct ktrace_atlas *atlas, struct ktrace_survey *survey)
{
	struct ktrace_surveys one = { survey, 1 };
	char *file;

	if (!atlas->image->build_id.text[0] || !is_costly(atlas, survey->name)) {
		ktrace_surveys_make(atlas, &one);
		return;
	}
	/* A function's name may be too long for a file's, or hold a slash. */
	file = ktrace_format("%s-%08lx", atlas->image->build_id.text,
			     crc32_z(0, (const uint8_t *)survey->name, strlen(survey->name)));
	if (!recall(atlas, file, survey)) {
		ktrace_surveys_make(atlas, &one);
		keep(atlas, file, survey);
	}
	free(file);
}
