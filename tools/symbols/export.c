// SPDX-License-Identifier: GPL-2.0-only
/*
 * The index of sites holds each function's survey, so that a host with the same
 * kernel needs no debug info. Addresses count from _stext, wherever that lies.
 */
#include <errno.h>
#include <fcntl.h>

#include "libktrace/libktrace.h"
#include "symbols/atlas.h"

/* Small negative numbers stay short. */
static void put_signed(struct ktrace_index_builder *builder, int64_t number)
{
	ktrace_index_add_number(builder, (uint64_t)number << 1 ^ -(number < 0));
}

static int64_t get_signed(struct ktrace_index_cursor *list)
{
	uint64_t number = ktrace_index_number(list);

	return number >> 1 ^ -(number & 1);
}

static void put_spot(struct ktrace_index_builder *builder, const struct ktrace_spot *spot,
		     uint64_t text)
{
	ktrace_index_add_string(builder, spot->symbol);
	if (spot->symbol) {
		put_signed(builder, spot->address - text);
		ktrace_index_add_number(builder, spot->offset);
	}
	ktrace_index_add_string(builder, spot->file);
	ktrace_index_add_number(builder, spot->line);
}

static void get_spot(struct ktrace_index_cursor *list, struct ktrace_spot *spot, uint64_t text)
{
	spot->symbol = ktrace_index_string(list);
	if (spot->symbol) {
		spot->address = text + get_signed(list);
		spot->offset = ktrace_index_number(list);
	}
	spot->file = ktrace_index_string(list);
	spot->line = ktrace_index_number(list);
}

static void put_survey(struct ktrace_index_builder *builder, const struct ktrace_survey *survey,
		       uint64_t text)
{
	ktrace_index_add_name(builder, survey->name);
	put_spot(builder, &(struct ktrace_spot){ .line = survey->line, .file = survey->file }, 0);
	ktrace_index_add_number(builder, survey->facts.count);
	ktrace_array_for_each(fact, &survey->facts) {
		ktrace_index_add_number(builder, fact->kind);
		put_spot(builder, &fact->spot, text);
		put_signed(builder, fact->jump ? fact->jump - fact->spot.address : 0);
		ktrace_index_add_string(builder, fact->other);
	}
	ktrace_array_for_each(site, &survey->sites) {
		ktrace_index_add_number(builder, site->role << 1 | site->by_convention);
		put_spot(builder, &site->spot, text);
		ktrace_index_add_number(builder, site->arg_count);
		for (const struct ktrace_arg *arg = site->args; arg < site->args + site->arg_count;
		     arg++) {
			ktrace_index_add_number(builder,
						arg->size << 7 | arg->kind << 4 | arg->index);
			if (arg->kind)
				put_signed(builder, arg->value);
		}
	}
}

static void get_site(struct ktrace_index_cursor *list, struct ktrace_code_site *site, uint64_t text)
{
	uint64_t number = ktrace_index_number(list);

	site->role = (number >> 1) % KTRACE_ROLES;
	site->by_convention = number & 1;
	get_spot(list, &site->spot, text);
	site->spot.symbol = site->spot.symbol ?: "";
	site->arg_count = ktrace_index_number(list) % (KTRACE_MAX_ARGS + 1);
	for (struct ktrace_arg *arg = site->args; arg < site->args + site->arg_count; arg++) {
		number = ktrace_index_number(list);
		*arg = (struct ktrace_arg){ number >> 4 & 7, number & 0xf, number >> 7 };
		if (arg->kind)
			arg->value = get_signed(list);
	}
}

static void get_survey(struct ktrace_index_cursor *list, struct ktrace_survey *survey,
		       uint64_t text)
{
	struct ktrace_spot definition = {};

	get_spot(list, &definition, 0);
	survey->file = definition.file;
	survey->line = definition.line;
	for (uint64_t left = ktrace_index_number(list); left && list->at < list->end; left--) {
		struct ktrace_fact *fact = ktrace_survey_add(
			survey, ktrace_index_number(list) % KTRACE_FACT_KINDS, NULL);

		get_spot(list, &fact->spot, text);
		fact->jump = get_signed(list);
		fact->jump += fact->jump ? fact->spot.address : 0;
		fact->other = ktrace_index_string(list);
	}
	while (list->at < list->end)
		get_site(list, ktrace_array_add(&survey->sites), text);
}

void ktrace_surveys_import(struct ktrace_atlas *atlas, struct ktrace_surveys *surveys)
{
	uint64_t text = ktrace_image_bound(atlas->image, "_stext") ?: atlas->sites.header->stamp;

	ktrace_array_for_each(survey, surveys) {
		struct ktrace_index_cursor list = ktrace_index_find(&atlas->sites, survey->name);

		get_survey(&list, survey, text);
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
	ktrace_array_for_each(survey, &surveys)
		put_survey(&builder, survey, text);
	ktrace_index_build(&sites, &builder, KTRACE_INDEX_SITES, &atlas->image->build_id, text);
	count = ktrace_index_write(&sites, AT_FDCWD, path, 0644) ?: (long)surveys.count;
	ktrace_index_free(&sites);
	ktrace_surveys_free(&surveys);
	return count;
}
