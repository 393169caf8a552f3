// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/packing.h"

/* Of an argument. A register's number takes five bits on arm64. */
#define KIND_BITS 3
#define INDEX_BITS 8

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

void ktrace_survey_pack(struct ktrace_index_builder *builder, const struct ktrace_survey *survey,
			uint64_t text)
{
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
			ktrace_index_add_number(builder, arg->size << (KIND_BITS + INDEX_BITS) |
								 arg->index << KIND_BITS |
								 arg->kind);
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
		*arg = (struct ktrace_arg){ number % (1 << KIND_BITS),
					    (number >> KIND_BITS) % (1 << INDEX_BITS),
					    number >> (KIND_BITS + INDEX_BITS) };
		if (arg->kind)
			arg->value = get_signed(list);
	}
}

void ktrace_survey_unpack(struct ktrace_index_cursor *list, struct ktrace_survey *survey,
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
