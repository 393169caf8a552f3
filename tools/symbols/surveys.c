// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes surveys from an image's symbols and debug info. Loading a body costs
 * far more than searching it, so any number of surveys share one pass.
 */
#include <dwarf.h>
#include <errno.h>
#include <string.h>

#include "libktrace/libktrace.h"
#include "symbols/atlas.h"
#include "symbols/calls.h"
#include "symbols/folding.h"
#include "symbols/names.h"
#include "symbols/notes.h"
#include "symbols/sorted.h"

/* A function to look for in a body. An alias knows its function by another name, and by line. */
struct visit {
	Dwarf_Off host;
	struct ktrace_survey *survey;
	const char *name;
	uint64_t line;
	bool direct_calls; /* look for calls of it instead */
};

struct pass {
	struct ktrace_atlas *atlas;
	struct ktrace_image *image;
	struct ktrace_unit unit;
	KTRACE_ARRAY(struct visit) visits;
	bool has_ftrace;
};

static int compare_symbol_to_survey(const void *symbol, const void *survey)
{
	const char *name = ((const struct ktrace_survey *)survey)->name;
	size_t length;

	if (*(const unsigned char *)symbol != *(const unsigned char *)name)
		return *(const unsigned char *)symbol - *(const unsigned char *)name;
	length = ktrace_name_stem_length(symbol);
	return strncmp(symbol, name, length) ?: -(unsigned char)name[length];
}

static bool has_fact_at(const struct ktrace_survey *survey, enum ktrace_fact_kind kind,
			uint64_t address)
{
	ktrace_array_for_each(fact, &survey->facts)
		if (fact->kind == kind && fact->spot.address == address)
			return true;
	return false;
}

static void add_symbols(struct pass *pass, struct ktrace_surveys *surveys)
{
	ktrace_array_for_each(symbol, &pass->image->symbols) {
		struct ktrace_spot spot = { symbol->name, symbol->address };
		enum ktrace_fact_kind kind = KTRACE_FACT_SYMBOL;
		struct ktrace_survey *survey = bsearch(symbol->name, surveys->items, surveys->count,
						       sizeof(*survey), compare_symbol_to_survey);

		if (!survey || ktrace_name_is_cold(symbol->name) ||
		    strstr(symbol->name, ".localalias"))
			continue;
		if (symbol->name[strlen(survey->name)] == '.')
			kind = ktrace_name_is_part(symbol->name) ? KTRACE_FACT_PART
								 : KTRACE_FACT_CLONE;
		if (!symbol->address || !has_fact_at(survey, kind, symbol->address))
			ktrace_survey_add(survey, kind, &spot);
		if (symbol->indirect)
			ktrace_survey_add(survey, KTRACE_FACT_INDIRECT, &spot);
	}
}

static void plan_visits(struct pass *pass, struct visit visit)
{
	struct ktrace_index_cursor list = ktrace_index_find(&pass->atlas->names, visit.name);

	while (list.at < list.end) {
		visit.host = ktrace_index_number(&list);
		*ktrace_array_add(&pass->visits) = visit;
	}
}

/* Of the calls that reach shared code, only the callers' debug info tells which are whose. */
static void plan_direct_calls(struct pass *pass, struct ktrace_survey *survey, uint64_t address)
{
	struct ktrace_transfers transfers = {};
	Dwarf_Die caller;

	ktrace_transfers_find(pass->image, address, &transfers);
	ktrace_array_for_each(transfer, &transfers)
		if (ktrace_names_function_at(&pass->atlas->names, pass->image,
					     transfer->insn.address, &caller))
			*ktrace_array_add(&pass->visits) =
				(struct visit){ dwarf_dieoffset(&caller), survey, survey->name,
						.direct_calls = true };
	free(transfers.items);
}

static void plan_symbol(struct pass *pass, struct ktrace_survey *survey, struct ktrace_spot spot,
			const struct ktrace_foldings *foldings)
{
	const char *shared = ktrace_folding_shared(foldings, spot.address, survey->name);
	const char *wrapper = ktrace_folding_wrapper(foldings, spot.address), *name, *linkage;
	Dwarf_Die die;

	if (shared || wrapper) {
		ktrace_survey_add(survey, KTRACE_FACT_FOLDED, &spot)->other = shared ?: wrapper;
		/* Callers that have inlined a wrapper seem to call the function that it wraps. */
		if (!wrapper)
			plan_direct_calls(pass, survey, spot.address);
		return;
	}
	ktrace_array_for_each_at(alias, &pass->image->symbols, spot.address)
		if (spot.address && compare_symbol_to_survey(alias->name, survey))
			ktrace_survey_add(survey, KTRACE_FACT_ALIAS, &spot)->other = alias->name;
	if (!ktrace_names_function_at(&pass->atlas->names, pass->image, spot.address, &die))
		return;
	name = dwarf_diename(&die);
	linkage = ktrace_names_linkage(&die);
	if (name && strcmp(name, survey->name) != 0 && strcmp(linkage ?: "", survey->name) != 0 &&
	    !ktrace_survey_find(survey, KTRACE_FACT_INDIRECT))
		plan_visits(pass, (struct visit){ 0, survey, name,
						  ktrace_die_number(&die, DW_AT_decl_line) });
}

/* Why the kernel takes no probe at @spot of the function @host, or zero. */
static enum ktrace_fact_kind refusal(const struct pass *pass,
				     const struct ktrace_image_symbol *host,
				     const struct ktrace_spot *spot)
{
	if (ktrace_notes_freed(pass->image, spot->address))
		return KTRACE_FACT_FREED;
	if (ktrace_notes_blacklisted(pass->image, spot->address + spot->offset))
		return KTRACE_FACT_BLACKLISTED;
	if (pass->has_ftrace && host && !ktrace_notes_ftrace(pass->image, host))
		return KTRACE_FACT_NOTRACE;
	return 0;
}

/* Drops the sites from @first on that the kernel would refuse. */
static void vet_sites(const struct pass *pass, const struct ktrace_image_symbol *host,
		      struct ktrace_survey *survey, size_t first)
{
	size_t kept = first;

	for (size_t i = first; i < survey->sites.count; i++) {
		const struct ktrace_spot *spot = &survey->sites.items[i].spot;
		enum ktrace_fact_kind kind = refusal(pass, host, spot);

		if (kind)
			ktrace_survey_add(survey, kind, spot);
		if (!kind || (kind == KTRACE_FACT_BLACKLISTED && !spot->offset && host &&
			      ktrace_notes_ftrace(pass->image, host)))
			survey->sites.items[kept++] = survey->sites.items[i];
	}
	survey->sites.count = kept;
}

static bool is_wanted(const struct visit *visit, struct ktrace_routine *origin)
{
	if (visit->line && visit->line != KTRACE_LINE(origin->location.position))
		return false;
	return !strcmp(origin->name, visit->name) ||
	       !strcmp(ktrace_names_linkage(&origin->die) ?: "", visit->name);
}

static void note_definition(struct pass *pass, struct ktrace_survey *survey,
			    const struct ktrace_body *body, struct ktrace_routine *origin)
{
	struct ktrace_spot spot = { .line = KTRACE_LINE(origin->location.position),
				    .file = origin->location.file };

	if (!survey->file) {
		survey->file = spot.file;
		survey->line = spot.line;
		survey->folder = body->unit->folder;
		if (ktrace_body_is_optimized(body) &&
		    (!body->unit->gcc || dwarf_hasattr(&origin->die, DW_AT_inline)))
			ktrace_calls_find_vanished(body, origin, &pass->atlas->sources, survey);
	}
	/* A header's function is one function, wherever it is included from. */
	if (spot.line == survey->line && !strcmp(basename(spot.file), basename(survey->file)))
		return;
	ktrace_array_for_each(fact, &survey->facts)
		if (fact->kind == KTRACE_FACT_DUPLICATE && fact->spot.line == spot.line &&
		    !strcmp(basename(fact->spot.file), basename(spot.file)))
			return;
	ktrace_survey_add(survey, KTRACE_FACT_DUPLICATE, &spot);
}

/* Gives the symbol of a body the line of its definition, which shows that it was searched. */
static void note_body(struct ktrace_survey *survey, const struct ktrace_body *body)
{
	struct ktrace_routine *origin = &body->origins.items[0];
	uint64_t inlined = ktrace_die_number(&origin->die, DW_AT_inline);

	ktrace_array_for_each(fact, &survey->facts) {
		if (fact->spot.address != body->symbol->address || fact->spot.file)
			continue;
		fact->spot.file = origin->location.file;
		fact->spot.line = KTRACE_LINE(origin->location.position);
	}
	/* A part that was split off and inlined again explains it. */
	ktrace_array_for_each(scope, &body->scopes)
		if (scope->part && !scope->origin)
			return;
	if (inlined == DW_INL_inlined || inlined == DW_INL_declared_inlined)
		ktrace_survey_add(survey, KTRACE_FACT_VANISHED, NULL);
}

static void search_body(struct pass *pass, const struct ktrace_body *body,
			const struct visit *visit)
{
	struct ktrace_survey *survey = visit->survey;
	size_t first = survey->sites.count;

	if (visit->direct_calls)
		ktrace_calls_find_direct(body, survey);
	for (size_t i = 0; i < body->origins.count && !visit->direct_calls; i++) {
		if (!is_wanted(visit, &body->origins.items[i]))
			continue;
		note_definition(pass, survey, body, &body->origins.items[i]);
		if (!i)
			note_body(survey, body);
		if (i || !has_fact_at(survey, KTRACE_FACT_FOLDED, body->symbol->address))
			ktrace_calls_find(body, i, &pass->atlas->sources, survey);
	}
	vet_sites(pass, body->symbol, survey, first);
}

static int compare_visits(const void *a, const void *b)
{
	const struct visit *left = a, *right = b;

	return ktrace_address_compare(a, b) ?: (left->survey > right->survey) - (left->survey < right->survey) ?:
					       left->direct_calls - right->direct_calls;
}

static void make_visits(struct pass *pass)
{
	struct visit *visit = pass->visits.items, *end = visit + pass->visits.count;

	ktrace_array_sort(&pass->visits, compare_visits);
	while (visit < end) {
		const struct visit *first = visit;
		struct ktrace_body body;
		Dwarf_Die die;
		bool loaded = dwarf_offdie(pass->image->dwarf, first->host, &die) &&
			      ktrace_body_load(&body, pass->image, &pass->unit, &die);

		for (; visit < end && visit->host == first->host; visit++)
			if (loaded && (visit == first || compare_visits(visit - 1, visit)))
				search_body(pass, &body, visit);
		if (loaded)
			ktrace_body_free(&body);
	}
}

/* All that can be done for a symbol that no debug info describes is to probe it. */
static void add_bare_symbol(struct pass *pass, struct ktrace_survey *survey,
			    struct ktrace_fact fact)
{
	struct ktrace_code_site site = { fact.spot, KTRACE_ROLE_SYMBOL, true };

	if (fact.kind == KTRACE_FACT_CLONE) {
		site.role = KTRACE_ROLE_CLONE;
		site.by_convention = ktrace_name_keeps_arguments(fact.spot.symbol);
	}
	if (!ktrace_survey_find(survey, KTRACE_FACT_NO_DEBUGINFO))
		ktrace_survey_add(survey, KTRACE_FACT_NO_DEBUGINFO,
				  pass->atlas->names.header ? &fact.spot : NULL);
	*ktrace_array_add(&survey->sites) = site;
	vet_sites(pass, ktrace_image_symbol_at(pass->image, fact.spot.address), survey,
		  survey->sites.count - 1);
}

/* Lists each symbol of the name, in place of a definition that it stands for. */
static void list_duplicates(struct ktrace_survey *survey)
{
	for (size_t i = 0, count = survey->facts.count; i < count; i++) {
		struct ktrace_fact symbol = survey->facts.items[i], *listed = NULL;

		if (symbol.kind != KTRACE_FACT_SYMBOL)
			continue;
		ktrace_array_for_each(fact, &survey->facts)
			if (fact->kind == KTRACE_FACT_DUPLICATE && !fact->spot.symbol &&
			    fact->spot.file == symbol.spot.file &&
			    fact->spot.line == symbol.spot.line)
				listed = fact;
		(listed ?: ktrace_survey_add(survey, KTRACE_FACT_DUPLICATE, NULL))->spot =
			symbol.spot;
	}
}

/* GCC says "inlined", with no line, also of a function that it only cloned or split. */
static bool is_explained(const struct ktrace_survey *survey, const struct ktrace_fact *vanished)
{
	ktrace_array_for_each(fact, &survey->facts)
		if (vanished->spot.file ? fact->kind == KTRACE_FACT_INLINED &&
						  fact->spot.line == vanished->spot.line
					: fact->kind == KTRACE_FACT_INLINED ||
						  fact->kind == KTRACE_FACT_CLONE ||
						  fact->kind == KTRACE_FACT_PART)
			return true;
	return false;
}

static void conclude(struct pass *pass, struct ktrace_survey *survey)
{
	size_t kept = 0;

	ktrace_array_for_each(fact, &survey->facts)
		if (fact->kind == KTRACE_FACT_VANISHED && is_explained(survey, fact))
			fact->kind = KTRACE_FACT_KINDS;
	ktrace_array_for_each(fact, &survey->facts)
		if (fact->kind != KTRACE_FACT_KINDS)
			survey->facts.items[kept++] = *fact;
	survey->facts.count = kept;

	for (size_t i = 0; i < kept; i++) {
		struct ktrace_fact fact = survey->facts.items[i];

		if ((fact.kind == KTRACE_FACT_SYMBOL || fact.kind == KTRACE_FACT_CLONE) &&
		    !fact.spot.file &&
		    !has_fact_at(survey, KTRACE_FACT_FOLDED, fact.spot.address) &&
		    !has_fact_at(survey, KTRACE_FACT_INDIRECT, fact.spot.address))
			add_bare_symbol(pass, survey, fact);
	}
	if (ktrace_survey_count(survey, KTRACE_FACT_SYMBOL) > 1)
		list_duplicates(survey);
	if (survey->facts.count && !ktrace_survey_find(survey, KTRACE_FACT_SYMBOL))
		ktrace_survey_add(survey, KTRACE_FACT_NO_SYMBOL, NULL);
}

static void begin(struct pass *pass, struct ktrace_atlas *atlas)
{
	*pass = (struct pass){ atlas, atlas->image };
	ktrace_array_for_each(note, &pass->image->notes)
		pass->has_ftrace |= note->kind == KTRACE_NOTE_FTRACE;
}

static void finish(struct pass *pass)
{
	ktrace_unit_free(&pass->unit);
	free(pass->visits.items);
}

void ktrace_surveys_make(struct ktrace_atlas *atlas, struct ktrace_surveys *surveys)
{
	struct ktrace_foldings foldings;
	struct pass pass;

	if (!surveys->count)
		return;
	begin(&pass, atlas);
	ktrace_foldings_find(&foldings, atlas->image, &atlas->names);
	add_symbols(&pass, surveys);
	ktrace_array_for_each(survey, surveys) {
		for (size_t i = 0, count = survey->facts.count; i < count; i++)
			if (survey->facts.items[i].kind != KTRACE_FACT_INDIRECT &&
			    survey->facts.items[i].kind != KTRACE_FACT_PART)
				plan_symbol(&pass, survey, survey->facts.items[i].spot, &foldings);
		plan_visits(&pass, (struct visit){ 0, survey, survey->name });
	}
	make_visits(&pass);
	ktrace_array_for_each(survey, surveys)
		conclude(&pass, survey);
	free(foldings.wrappers.items);
	finish(&pass);
}

int ktrace_atlas_survey_line(struct ktrace_atlas *atlas, const char *file, unsigned int line,
			     struct ktrace_survey *survey)
{
	struct ktrace_index_cursor hosts;
	struct pass pass;
	Dwarf_Die die;
	int error;

	*survey = (struct ktrace_survey){ .line = line };
	if (!atlas->names.header)
		return ktrace_fail(-ENOENT, "a line can be found only with debug info");
	error = ktrace_names_function_on(atlas->image, file, line, &survey->name, &survey->file);
	if (error)
		return error;

	begin(&pass, atlas);
	hosts = ktrace_index_find(&atlas->names, survey->name);
	while (ktrace_names_next(&hosts, pass.image->dwarf, &die)) {
		size_t first = survey->sites.count;
		struct ktrace_body body;

		if (!ktrace_body_load(&body, pass.image, &pass.unit, &die))
			continue;
		ktrace_calls_find_line(&body, survey->file, line, &atlas->sources, survey);
		vet_sites(&pass, body.symbol, survey, first);
		ktrace_body_free(&body);
	}
	finish(&pass);
	if (survey->sites.count || survey->facts.count)
		return 0;
	return ktrace_fail(-ENOENT, "no statement starts at %s:%u, or it left no code",
			   survey->file, line);
}
