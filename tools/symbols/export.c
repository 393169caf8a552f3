// SPDX-License-Identifier: GPL-2.0-only
/*
 * The index of sites holds each function's survey, so that a host with the same
 * kernel needs no debug info. Addresses count from _stext, wherever that lies.
 */
#include <errno.h>
#include <fcntl.h>

#include "libktrace/libktrace.h"
#include "symbols/atlas.h"
#include "symbols/packing.h"

void ktrace_surveys_import(struct ktrace_atlas *atlas, struct ktrace_surveys *surveys)
{
	uint64_t text = ktrace_image_bound(atlas->image, "_stext") ?: atlas->sites.header->stamp;

	ktrace_array_for_each(survey, surveys) {
		struct ktrace_index_cursor list = ktrace_index_find(&atlas->sites, survey->name);

		ktrace_survey_unpack(&list, survey, text);
	}
}

long ktrace_atlas_export(struct ktrace_atlas *atlas, const char *path)
{
	uint64_t text = ktrace_image_bound(atlas->image, "_stext");
	struct ktrace_index_builder builder = {};
	struct ktrace_surveys surveys;
	struct ktrace_index sites;
	long count;

	if (!atlas->names.header || !text || !atlas->image->build_id.text[0])
		return ktrace_fail(-ENODATA,
				   "only a vmlinux with debug info and a build ID can be exported");
	ktrace_atlas_survey_all(atlas, "*", &surveys);
	ktrace_array_for_each(survey, &surveys) {
		ktrace_index_add_name(&builder, survey->name);
		ktrace_survey_pack(&builder, survey, text);
	}
	ktrace_index_build(&sites, &builder, KTRACE_INDEX_SITES, &atlas->image->build_id, text);
	count = ktrace_index_write(&sites, AT_FDCWD, path, 0644) ?: (long)surveys.count;
	ktrace_index_free(&sites);
	ktrace_surveys_free(&surveys);
	return count;
}
