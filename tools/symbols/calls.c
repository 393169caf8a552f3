// SPDX-License-Identifier: GPL-2.0-only
/* calls.h has the theory. */
#include "symbols/calls.h"

#include <string.h>

struct ktrace_spot ktrace_body_spot(const struct ktrace_body *body, int node)
{
	uint64_t address = body->flow.nodes.items[node].insn.address;
	const struct ktrace_image_symbol *symbol = body->symbol;
	const struct ktrace_row *row = ktrace_body_row(body, node);

	if (address - symbol->address >= symbol->size)
		symbol = ktrace_image_symbol_at(body->flow.image, address) ?: symbol;
	return (struct ktrace_spot){ symbol->name, symbol->address, address - symbol->address,
				     row ? KTRACE_LINE(row->location.position) : 0,
				     row ? row->location.file : NULL };
}

void ktrace_calls_cut(struct ktrace_calls *calls, int edge, struct ktrace_cut cut)
{
	if (calls->edge_cuts[edge] == UINT8_MAX) {
		ktrace_calls_doubt(calls, KTRACE_FACT_UNPLACED, calls->flow->edges.items[edge].to);
		return;
	}
	cut.edge = edge;
	calls->edge_cuts[edge]++;
	*ktrace_array_add(&calls->cuts) = cut;
}

void ktrace_calls_withdraw(struct ktrace_calls *calls, struct ktrace_cut *cut)
{
	calls->edge_cuts[cut->edge]--;
	cut->edge = KTRACE_OUTSIDE;
}

static struct ktrace_fact *find_fact(const struct ktrace_calls *calls, enum ktrace_fact_kind kind)
{
	for (size_t i = calls->first_fact; i < calls->survey->facts.count; i++)
		if (calls->survey->facts.items[i].kind == kind)
			return &calls->survey->facts.items[i];
	return NULL;
}

void ktrace_calls_doubt(struct ktrace_calls *calls, enum ktrace_fact_kind kind, int node)
{
	struct ktrace_spot spot = ktrace_body_spot(calls->body, node);

	if (!find_fact(calls, kind))
		ktrace_survey_add(calls->survey, kind, &spot);
}

/* Of the backward jumps on a cycle through @node, the one that spans most; or NULL. */
static const struct ktrace_edge *find_loop(const struct ktrace_flow *flow, int node)
{
	const struct ktrace_edge *edge, *best = NULL;
	KTRACE_WALK(ahead, flow, false);
	KTRACE_WALK(behind, flow, true);

	ktrace_walk_flood(&ahead, node);
	for (ktrace_walk_through(&behind, node); (edge = ktrace_walk_next(&behind));) {
		if (!ktrace_walk_passed(&ahead, edge->from))
			continue;
		ktrace_walk_through(&behind, edge->from);
		if (edge->to <= edge->from && (!best || edge->to < best->to ||
					       (edge->to == best->to && edge->from < best->from)))
			best = edge;
	}
	return best;
}

void ktrace_calls_note_recursion(struct ktrace_calls *calls, int node, ktrace_position call)
{
	const struct ktrace_routine *function = &calls->body->origins.items[calls->origin];
	const struct ktrace_edge *loop;
	struct ktrace_fact *fact;

	if (find_fact(calls, KTRACE_FACT_LOOP))
		return;
	/* Copies beside a loop were peeled off it, which is no news. */
	loop = find_loop(calls->flow, node);
	fact = find_fact(calls, KTRACE_FACT_UNROLLED) ?: ktrace_array_add(&calls->survey->facts);
	*fact = (struct ktrace_fact){ loop ? KTRACE_FACT_LOOP : KTRACE_FACT_UNROLLED,
				      ktrace_body_spot(calls->body, loop ? loop->to : node),
				      loop ? calls->flow->nodes.items[loop->from].insn.address
					   : 0 };

	for (size_t at = calls->outline.count; at-- && !call;)
		if (ktrace_outline_calls(&calls->outline, at, function->name))
			call = calls->outline.tokens[at].position;
	fact->spot.file = call ? function->location.file : NULL;
	fact->spot.line = KTRACE_LINE(call);
}

static bool read_outline(const struct ktrace_calls *calls, int origin,
			 struct ktrace_outline *outline)
{
	const struct ktrace_routine *function = &calls->body->origins.items[origin];
	const struct ktrace_source *source = ktrace_source_find(
		calls->sources, calls->body->unit->folder, function->location.file);

	*outline = (struct ktrace_outline){};
	return source &&
	       ktrace_outline_read(outline, source, function->name, function->location.position);
}

static bool source_recurses(const struct ktrace_calls *calls)
{
	const struct ktrace_body *body = calls->body;
	bool *asked = ktrace_calloc(body->origins.count, sizeof(*asked)), found = false;

	for (size_t i = 0; i < body->scopes.count && !found; i++) {
		int origin = body->scopes.items[i].origin;
		struct ktrace_outline outline;

		if (asked[origin] || ktrace_body_copy_of(body, i, calls->origin) < 0)
			continue;
		asked[origin] = true;
		read_outline(calls, origin, &outline);
		for (size_t at = 0; at < outline.count && !found; at++)
			found = ktrace_outline_calls(&outline, at,
						     body->origins.items[calls->origin].name);
		ktrace_outline_free(&outline);
	}
	free(asked);
	return found;
}

static bool is_called_in_loop(const struct ktrace_calls *calls, int copy)
{
	const struct ktrace_scope *scopes = calls->body->scopes.items;
	const struct ktrace_phrase *phrase;
	struct ktrace_outline outline;
	bool in_loop;

	read_outline(calls, scopes[scopes[copy].parent].origin, &outline);
	phrase = ktrace_outline_at(&outline, scopes[copy].call.position);
	in_loop = phrase && phrase->in_loop;
	ktrace_outline_free(&outline);
	return in_loop;
}

bool ktrace_calls_may_repeat(const struct ktrace_calls *calls, int copy)
{
	const struct ktrace_body *body = calls->body;
	bool found = calls->recursive;

	for (int at = copy; at > 0 && !found; at = body->scopes.items[at].parent) {
		struct ktrace_outline outline;

		found = is_called_in_loop(calls, at);
		read_outline(calls, body->scopes.items[body->scopes.items[at].parent].origin,
			     &outline);
		for (size_t i = 0; i < outline.count; i++)
			found |= ktrace_outline_calls(&outline, i, body->origins.items[0].name);
		ktrace_outline_free(&outline);
	}
	return found;
}

static void note_copies(struct ktrace_calls *calls)
{
	const struct ktrace_body *body = calls->body;

	ktrace_array_for_each(scope, &body->scopes) {
		int node = ktrace_flow_find(calls->flow, scope->entry);
		struct ktrace_spot spot;

		if (scope->origin != calls->origin || scope->parent < 0 || scope->part)
			continue;
		spot = ktrace_body_spot(body, node < 0 ? calls->flow->entry : node);
		spot.file = scope->call.file;
		spot.line = KTRACE_LINE(scope->call.position);
		ktrace_survey_add(calls->survey, KTRACE_FACT_INLINED, &spot)->other =
			body->origins.items[body->scopes.items[scope->parent].origin].name;
	}
}

/* How many calls of itself the code still makes, or has inlined, within @phrase. */
static size_t surviving_calls(const struct ktrace_calls *calls, const struct ktrace_phrase *phrase)
{
	const struct ktrace_body *body = calls->body;
	size_t count = 0;

	for (size_t i = 0; i < calls->flow->nodes.count; i++) {
		const struct ktrace_code_insn *insn = &calls->flow->nodes.items[i].insn;
		const struct ktrace_row *row = ktrace_body_row(body, i);
		const char *callee = ktrace_insn_transfers(insn)
					     ? ktrace_insn_callee(calls->flow->image, insn)
					     : NULL;

		if (!callee ||
		    !ktrace_name_derives(callee, body->origins.items[calls->origin].name))
			continue;
		/* The call can be in the part that was split off. */
		if (ktrace_name_is_part(callee))
			return SIZE_MAX;
		count += row && row->location.position >= phrase->start &&
			 row->location.position < phrase->end;
	}
	ktrace_array_for_each(scope, &body->scopes)
		count += scope->origin == calls->origin && scope->call.position >= phrase->start &&
			 scope->call.position < phrase->end;
	return count;
}

/* A recursive call that became neither a call, a copy nor a loop was worked out in advance. */
static void find_lost_calls(struct ktrace_calls *calls)
{
	const struct ktrace_routine *function = &calls->body->origins.items[calls->origin];
	const struct ktrace_outline *outline = &calls->outline;
	struct ktrace_spot spot = ktrace_body_spot(calls->body, calls->flow->entry);
	ktrace_position statement = 0;
	size_t written = 0;

	if (find_fact(calls, KTRACE_FACT_LOOP) || find_fact(calls, KTRACE_FACT_UNROLLED))
		return;
	for (size_t at = 0; at < outline->count; at++) {
		if (!ktrace_outline_calls(outline, at, function->name))
			continue;
		written = outline->phrases[at].start == statement ? written + 1 : 1;
		statement = outline->phrases[at].start;
		if (written <= surviving_calls(calls, &outline->phrases[at]))
			continue;
		spot.line = KTRACE_LINE(outline->tokens[at].position);
		spot.file = function->location.file;
		ktrace_survey_add(calls->survey, KTRACE_FACT_LOST_CALL, &spot);
	}
}

/* A copy that the source runs in a loop, and the code only once, does the work of many calls. */
static void find_collapsed_loops(struct ktrace_calls *calls)
{
	ktrace_array_for_each(cut, &calls->cuts) {
		int node = cut->edge < 0 ? KTRACE_OUTSIDE : calls->flow->edges.items[cut->edge].to;
		bool alone = node >= 0 && cut->scope > 0;

		ktrace_array_for_each(other, &calls->cuts)
			alone &= other->scope != cut->scope || other->edge < 0 ||
				 calls->flow->edges.items[other->edge].to == node;
		if (alone && is_called_in_loop(calls, cut->scope) && !find_loop(calls->flow, node))
			ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_COPY, node);
	}
}

/*
 * A copy that calls the function around it is half of a mutual recursion. Code
 * with no markers shows neither whether that became a loop nor how often it turns.
 */
static void find_mutual_recursion(struct ktrace_calls *calls)
{
	const struct ktrace_body *body = calls->body;

	ktrace_array_for_each(scope, &body->scopes) {
		int node = ktrace_flow_find(calls->flow, scope->entry);
		const char *caller;

		if (scope->origin != calls->origin || scope->parent < 0)
			continue;
		caller = body->origins.items[body->scopes.items[scope->parent].origin].name;
		for (size_t at = 0; at < calls->outline.count; at++)
			if (ktrace_outline_calls(&calls->outline, at, caller))
				ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_COPY,
						   node < 0 ? calls->flow->entry : node);
	}
}

static void begin(struct ktrace_calls *calls, const struct ktrace_body *body, int origin,
		  struct ktrace_sources *sources, struct ktrace_survey *survey)
{
	*calls = (struct ktrace_calls){ body,	&body->flow, sources,
					survey, origin,	     .first_fact = survey->facts.count };
	calls->edge_cuts = ktrace_calloc(body->flow.edges.count, sizeof(*calls->edge_cuts));
	if (origin < 0)
		return;
	if (read_outline(calls, origin, &calls->outline))
		calls->recursive = source_recurses(calls);
	ktrace_marks_collect(calls);
}

static void finish(struct ktrace_calls *calls)
{
	ktrace_cuts_place(calls);
	ktrace_outline_free(&calls->outline);
	free(calls->marks.items);
	free(calls->first_marks);
	free(calls->cuts.items);
	free(calls->edge_cuts);
}

/* Past an unknown instruction, what looks like the start of another may be its middle. */
static bool is_decoded(struct ktrace_calls *calls)
{
	ktrace_array_for_each(node, &calls->flow->nodes)
		if (node->insn.op == KTRACE_INSN_UNKNOWN && node->ins)
			ktrace_calls_doubt(calls, KTRACE_FACT_UNDECODED,
					   node - calls->flow->nodes.items);
	return !calls->flow->undecoded;
}

void ktrace_calls_find(const struct ktrace_body *body, int origin, struct ktrace_sources *sources,
		       struct ktrace_survey *survey)
{
	bool entered = !origin && !body->scopes.items[0].part;
	struct ktrace_calls calls;

	begin(&calls, body, origin, sources, survey);
	note_copies(&calls);
	/* The caller's edge is the flow's first. */
	if (entered)
		ktrace_calls_cut(&calls, 0, (struct ktrace_cut){ .role = KTRACE_ROLE_SYMBOL });
	if (is_decoded(&calls))
		(body->unit->markers ? ktrace_markers_cut : ktrace_anchors_cut)(&calls);
	if (calls.recursive && calls.cuts.count)
		find_lost_calls(&calls);
	if (calls.outline.count && !calls.recursive)
		find_collapsed_loops(&calls);
	if (!calls.recursive && !body->unit->markers)
		find_mutual_recursion(&calls);
	finish(&calls);
}

void ktrace_calls_find_direct(const struct ktrace_body *body, struct ktrace_survey *survey)
{
	struct ktrace_cut cut = { .role = KTRACE_ROLE_CALLER, .scope = KTRACE_OUTSIDE };
	struct ktrace_calls calls;

	begin(&calls, body, KTRACE_OUTSIDE, NULL, survey);
	ktrace_array_for_each(call, &body->calls)
		if (!strcmp(call->callee, survey->name) && is_decoded(&calls) &&
		    body->flow.nodes.items[call->node].insn.op != KTRACE_INSN_BRANCH)
			ktrace_flow_for_each_in(edge, &body->flow, call->node)
				ktrace_calls_cut(&calls, edge, cut);
	finish(&calls);
}

void ktrace_calls_find_line(const struct ktrace_body *body, const char *file, unsigned int line,
			    struct ktrace_sources *sources, struct ktrace_survey *survey)
{
	for (size_t origin = 0; origin < body->origins.count; origin++) {
		struct ktrace_calls calls;

		if (body->origins.items[origin].location.file != file)
			continue;
		begin(&calls, body, origin, sources, survey);
		if (is_decoded(&calls))
			(body->unit->markers ? ktrace_markers_cut_line
					     : ktrace_anchors_cut_line)(&calls, line);
		finish(&calls);
	}
}
