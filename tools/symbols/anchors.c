// SPDX-License-Identifier: GPL-2.0-only
/*
 * The second step of the search in calls.h, for code without statement markers,
 * such as Clang's. Only instructions have positions, so one of them, with all
 * the copies that rotation and unrolling made of it, must stand for the call:
 * the anchor. It has to run exactly once in each call, which holds if it is in
 * no loop of the source, nothing else of that kind repeats without it, and no
 * path through the copy avoids it.
 *
 * Where no instruction passes, as in a copy that opens with a loop, a call is
 * taken to begin wherever control comes from the enclosing function's code.
 */
#include "symbols/calls.h"

struct copy {
	struct ktrace_calls *calls;
	int scope;
	bool repeatable; /* the source lets one run of the body make the call many times */
	bool has_work;	 /* effects or branches, beside which mere values are not trusted */
};

static const struct ktrace_mark *mark_at(const struct copy *copy, int node)
{
	const struct ktrace_mark *mark = ktrace_calls_last_mark(copy->calls, node);

	return mark && mark->scope == copy->scope ? mark : NULL;
}

static bool has_key(const struct copy *copy, int node, const struct ktrace_mark *other)
{
	return other && mark_at(copy, node) && mark_at(copy, node)->key == other->key;
}

static bool is_trusted(const struct copy *copy, const struct ktrace_mark *mark)
{
	return mark->scope == copy->scope && (mark->kind != KTRACE_MARK_VALUE || !copy->has_work);
}

/* Whether an instruction decides or calls for the code around the copy. */
static bool is_outer(const struct copy *copy, int node)
{
	const struct ktrace_body *body = copy->calls->body;
	enum ktrace_insn_op op = body->flow.nodes.items[node].insn.op;
	const struct ktrace_row *row = ktrace_body_row(body, node);

	return (op == KTRACE_INSN_BRANCH || op == KTRACE_INSN_CALL) && row &&
	       KTRACE_LINE(row->location.position) &&
	       !ktrace_body_within(body, body->node_scopes[node], copy->scope);
}

/* A macro, a call's inlined code or a switch can have several instructions that look alike. */
static bool separates(const struct ktrace_mark *between, const struct ktrace_mark *mark)
{
	if (!mark->opaque)
		return between->position != mark->position;
	return between->position < mark->start || between->position >= mark->end;
}

/* Whether @mark can run again, after other work and with no @anchor in between. */
static bool repeats(const struct copy *copy, const struct ktrace_mark *mark,
		    const struct ktrace_mark *anchor)
{
	KTRACE_WALK(near, copy->calls->flow, false);
	KTRACE_WALK(far, copy->calls->flow, false);
	const struct ktrace_edge *edge;

	for (ktrace_walk_through(&near, mark->node); (edge = ktrace_walk_next(&near));) {
		const struct ktrace_mark *between = mark_at(copy, edge->to);

		if (!has_key(copy, edge->to, anchor))
			ktrace_walk_through(between && separates(between, mark) ? &far : &near,
					    edge->to);
	}
	while ((edge = ktrace_walk_next(&far))) {
		if (has_key(copy, edge->to, anchor))
			continue;
		if (has_key(copy, edge->to, mark))
			return true;
		ktrace_walk_through(&far, edge->to);
	}
	return false;
}

static const struct ktrace_mark *find_repeat(const struct copy *copy,
					     const struct ktrace_mark *anchor)
{
	ktrace_array_for_each(mark, &copy->calls->marks)
		if (is_trusted(copy, mark) && mark->once && !has_key(copy, mark->node, anchor) &&
		    repeats(copy, mark, anchor))
			return mark;
	return NULL;
}

/* Whether the copy of @anchor at @node can be the first to run, or else if it can be a later one. */
static bool is_reached(const struct copy *copy, const struct ktrace_mark *anchor, int node,
		       bool from_entry)
{
	KTRACE_WALK(walk, copy->calls->flow, true);
	const struct ktrace_edge *edge;

	for (ktrace_walk_through(&walk, node); (edge = ktrace_walk_next(&walk));) {
		bool again = has_key(copy, edge->from, anchor);

		if (from_entry ? edge->from < 0 : again)
			return true;
		if (!again)
			ktrace_walk_through(&walk, edge->from);
	}
	return false;
}

/* Whether the symbol can count the first call, and the other copies of @anchor the rest. */
static bool can_keep_entry(const struct copy *copy, const struct ktrace_mark *anchor)
{
	ktrace_array_for_each(mark, &copy->calls->marks)
		if (mark->key == anchor->key && is_reached(copy, anchor, mark->node, true) &&
		    is_reached(copy, anchor, mark->node, false))
			return false;
	return !copy->scope;
}

static bool is_on_every_path(const struct copy *copy, const struct ktrace_mark *anchor)
{
	const struct ktrace_flow *flow = copy->calls->flow;
	bool later_only = can_keep_entry(copy, anchor);
	KTRACE_WALK(before, flow, false);
	KTRACE_WALK(pending, flow, false);
	const struct ktrace_edge *edge;

	/* The first call must come to it, unless the symbol counts that one. */
	if (!later_only)
		ktrace_walk_push(copy->scope ? &before : &pending, 0);
	while ((edge = ktrace_walk_next(&before))) {
		const struct ktrace_mark *mark = mark_at(copy, edge->to);

		if (has_key(copy, edge->to, anchor))
			continue;
		if (mark && is_trusted(copy, mark))
			ktrace_walk_through(&pending, edge->to);
		ktrace_walk_through(&before, edge->to);
	}
	/* So must any call that has run something earlier in the source. */
	ktrace_array_for_each(mark, &copy->calls->marks)
		if (is_trusted(copy, mark) && mark->position < anchor->start &&
		    (!later_only || is_reached(copy, anchor, mark->node, false)))
			ktrace_walk_through(&pending, mark->node);
	while ((edge = ktrace_walk_next(&pending))) {
		if (has_key(copy, edge->to, anchor))
			continue;
		if (flow->nodes.items[edge->to].leaves)
			return false;
		ktrace_walk_through(&pending, edge->to);
	}
	return true;
}

/* Copies of a value may have been merged or folded, so more than one proves nothing. */
static bool is_unique(const struct copy *copy, const struct ktrace_mark *mark)
{
	ktrace_array_for_each(other, &copy->calls->marks)
		if (other != mark && other->key == mark->key)
			return false;
	return true;
}

/* A macro or an inlined call can hide a loop, whose branch is then in the same statement. */
static bool hides_loop(const struct copy *copy, const struct ktrace_mark *anchor)
{
	KTRACE_WALK(walk, copy->calls->flow, false);
	const struct ktrace_edge *edge;

	ktrace_array_for_each(mark, &copy->calls->marks)
		if (mark->scope == copy->scope && mark->kind == KTRACE_MARK_BRANCH &&
		    (mark->opaque || anchor->opaque) && mark->start == anchor->start)
			ktrace_walk_through(&walk, mark->node);
	while ((edge = ktrace_walk_next(&walk))) {
		const struct ktrace_mark *mark = mark_at(copy, edge->to);

		if (has_key(copy, edge->to, anchor))
			return true;
		if (!is_outer(copy, edge->to) &&
		    !(mark && is_trusted(copy, mark) && mark->start != anchor->start))
			ktrace_walk_through(&walk, edge->to);
	}
	return false;
}

/* Unrolled copies of a store to an array differ as the pieces of one wide store do. */
static bool has_lookalikes(const struct copy *copy, const struct ktrace_mark *anchor)
{
	ktrace_array_for_each(mark, &copy->calls->marks)
		if (mark->scope == copy->scope && mark->kind == KTRACE_MARK_EFFECT &&
		    !mark->opaque && mark->position == anchor->position && mark->key != anchor->key)
			return true;
	return false;
}

static const struct ktrace_mark *find_anchor(const struct copy *copy)
{
	const struct ktrace_mark *best = NULL;

	ktrace_array_for_each(mark, &copy->calls->marks) {
		if (!is_trusted(copy, mark) || !mark->sure)
			continue;
		if (best && (mark->start > best->start ||
			     (mark->start == best->start &&
			      (mark->kind > best->kind ||
			       (mark->kind == best->kind && mark->position >= best->position)))))
			continue;
		if ((mark->kind != KTRACE_MARK_VALUE || is_unique(copy, mark)) &&
		    !(copy->repeatable && has_lookalikes(copy, mark)) && !hides_loop(copy, mark) &&
		    is_on_every_path(copy, mark) && !find_repeat(copy, mark))
			best = mark;
	}
	return best;
}

enum {
	FROM_OUTSIDE = 1 << 0,
	FROM_ITSELF = 1 << 1,
	FROM_LOOKALIKE = 1 << 2,
	FROM_WITHIN = FROM_ITSELF | FROM_LOOKALIKE,
};

/* Where control that takes @edge to @mark has come from. */
static unsigned int origins_on(const struct copy *copy, int edge, const struct ktrace_mark *mark)
{
	KTRACE_WALK(walk, copy->calls->flow, true);
	const struct ktrace_edge *step;
	unsigned int origins = 0;

	for (ktrace_walk_push(&walk, edge); (step = ktrace_walk_next(&walk));) {
		if (has_key(copy, step->from, mark))
			origins |= step->from == mark->node ? FROM_ITSELF : FROM_LOOKALIKE;
		else if (step->from < 0 || is_outer(copy, step->from))
			origins |= FROM_OUTSIDE;
		else
			ktrace_walk_through(&walk, step->from);
	}
	return origins;
}

/* Where Clang has rotated or unrolled a loop, a parameter's location can be a round behind. */
static struct ktrace_cut cut_for(const struct copy *copy, const struct ktrace_mark *mark)
{
	return (struct ktrace_cut){ 0,
				    copy->scope ? KTRACE_ROLE_INLINED : KTRACE_ROLE_RECURSION,
				    is_unique(copy, mark) ? copy->scope : KTRACE_OUTSIDE,
				    -1,
				    0,
				    mark->once ? mark->end : KTRACE_POSITION_MAX };
}

/*
 * Cuts the ways to @mark that come from outside. Where those have joined a way
 * from within, which is at the head of a loop, it goes back to the join.
 */
static void cut_ways_in(const struct copy *copy, const struct ktrace_mark *mark,
			struct ktrace_cut cut)
{
	struct ktrace_calls *calls = copy->calls;
	KTRACE_WALK(walk, calls->flow, true);
	const struct ktrace_edge *edge;

	for (ktrace_walk_through(&walk, mark->node); (edge = ktrace_walk_next(&walk));) {
		int index = edge - calls->flow->edges.items;
		unsigned int origins = origins_on(copy, index, mark);

		if (origins == FROM_OUTSIDE)
			ktrace_calls_cut(calls, index, cut);
		else if (origins & FROM_OUTSIDE && calls->flow->nodes.items[edge->from].outs == 1)
			ktrace_walk_through(&walk, edge->from);
		else if (origins & FROM_OUTSIDE)
			ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_COPY, mark->node);
	}
}

/* "a || b" and a switch make several branches in a row, all at one position. */
static bool continues_test(const struct copy *copy, const struct ktrace_mark *mark)
{
	KTRACE_WALK(walk, copy->calls->flow, true);
	const struct ktrace_edge *edge;

	for (ktrace_walk_through(&walk, mark->node); (edge = ktrace_walk_next(&walk));) {
		const struct ktrace_mark *before = mark_at(copy, edge->from);

		if (edge->from < 0 || edge->from == mark->node || is_outer(copy, edge->from) ||
		    (before && before->key != mark->key && is_trusted(copy, before)))
			return false;
		if (!has_key(copy, edge->from, mark))
			ktrace_walk_through(&walk, edge->from);
	}
	return mark->kind == KTRACE_MARK_BRANCH;
}

static void cut_anchor(const struct copy *copy, const struct ktrace_mark *anchor)
{
	struct ktrace_calls *calls = copy->calls;
	bool keep_entry = can_keep_entry(copy, anchor);

	if (!copy->scope && !keep_entry)
		ktrace_calls_withdraw(calls, &calls->cuts.items[0]);

	ktrace_array_for_each(mark, &calls->marks) {
		if (mark->key != anchor->key || continues_test(copy, mark) ||
		    (keep_entry && is_reached(copy, anchor, mark->node, true)))
			continue;
		if (copy->repeatable) {
			ktrace_flow_for_each_in(edge, calls->flow, mark->node)
				ktrace_calls_cut(calls, edge, cut_for(copy, mark));
		} else {
			cut_ways_in(copy, mark, cut_for(copy, mark));
		}
		if (!copy->scope && is_reached(copy, anchor, mark->node, false))
			ktrace_calls_note_recursion(calls, mark->node, 0);
	}
}

/* Counts each way from the enclosing code to the first instruction that the copy runs. */
static void cut_first_instructions(const struct copy *copy)
{
	struct ktrace_calls *calls = copy->calls;
	const struct ktrace_mark *first = NULL;
	KTRACE_WALK(walk, calls->flow, false);
	const struct ktrace_edge *edge;

	for (ktrace_walk_push(&walk, 0); (edge = ktrace_walk_next(&walk));) {
		const struct ktrace_mark *mark = mark_at(copy, edge->to);

		if (!mark || !is_trusted(copy, mark))
			ktrace_walk_through(&walk, edge->to);
		else if (!first || mark->position < first->position)
			first = mark;
	}
	if (!first) {
		ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_COPY, calls->flow->entry);
		return;
	}
	ktrace_array_for_each(mark, &calls->marks) {
		unsigned int origins = 0;
		bool leads = false;

		if (mark->key != first->key)
			continue;
		ktrace_flow_for_each_in(in, calls->flow, mark->node) {
			int from = calls->flow->edges.items[in].from;

			leads |= from < 0 || ktrace_walk_passed(&walk, from);
			origins |= origins_on(copy, in, mark);
		}
		/* A later one may be a new call, or lie past a branch that two copies share. */
		if (leads && !(origins & FROM_LOOKALIKE))
			cut_ways_in(copy, mark, cut_for(copy, mark));
		else if (origins & FROM_OUTSIDE)
			ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_COPY, mark->node);
	}
	if (!is_on_every_path(copy, first) || calls->recursive || find_repeat(copy, first) ||
	    (copy->repeatable && has_lookalikes(copy, first)) ||
	    (!calls->outline.count && !is_unique(copy, first)) ||
	    (first->kind == KTRACE_MARK_VALUE && !is_unique(copy, first)))
		ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_COPY, first->node);
}

/*
 * Without the source any loop may be recursion, unless the way to it has an
 * effect that the loop lacks: each call would have had it.
 */
static void check_loops(const struct copy *copy)
{
	struct ktrace_calls *calls = copy->calls;
	KTRACE_WALK(walk, calls->flow, false);
	const struct ktrace_edge *edge;

	for (ktrace_walk_push(&walk, 0); (edge = ktrace_walk_next(&walk));) {
		const struct ktrace_mark *mark = mark_at(copy, edge->to);

		if (mark && is_trusted(copy, mark) && repeats(copy, mark, NULL)) {
			bool within = !copy->scope;

			ktrace_flow_for_each_in(in, calls->flow, mark->node)
				within |= origins_on(copy, in, mark) & FROM_WITHIN;
			if (within)
				ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_LOOP, mark->node);
		} else if (mark && mark->kind == KTRACE_MARK_EFFECT && is_unique(copy, mark)) {
			continue;
		}
		ktrace_walk_through(&walk, edge->to);
	}
}

static void cut_own_body(const struct copy *copy)
{
	struct ktrace_calls *calls = copy->calls;
	const struct ktrace_mark *repeat = find_repeat(copy, NULL), *anchor = NULL;

	if (calls->recursive)
		anchor = find_anchor(copy);
	if (anchor && (repeat || !is_unique(copy, anchor)))
		cut_anchor(copy, anchor);
	else if (repeat)
		ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_LOOP, repeat->node);
}

/* A mere value can be shared between calls, and one vector instruction can do for several. */
static void check_merging(const struct copy *copy)
{
	ktrace_array_for_each(mark, &copy->calls->marks)
		if (mark->scope == copy->scope &&
		    (!copy->has_work ||
		     (copy->repeatable && copy->calls->flow->nodes.items[mark->node].insn.vector)))
			ktrace_calls_doubt(copy->calls, KTRACE_FACT_UNCLEAR_COPY, mark->node);
}

void ktrace_anchors_cut(struct ktrace_calls *calls)
{
	const struct ktrace_body *body = calls->body;

	ktrace_array_for_each(scope, &body->scopes) {
		struct copy copy = { calls, scope - body->scopes.items };
		const struct ktrace_mark *anchor;

		if (scope->origin != calls->origin || scope->part ||
		    (!copy.scope && !ktrace_body_is_optimized(body)))
			continue;
		ktrace_array_for_each(mark, &calls->marks)
			copy.has_work |=
				mark->scope == copy.scope && mark->kind != KTRACE_MARK_VALUE;
		copy.repeatable = ktrace_calls_may_repeat(calls, copy.scope);

		if (!copy.scope)
			cut_own_body(&copy);
		else if ((anchor = find_anchor(&copy)))
			cut_anchor(&copy, anchor);
		else
			cut_first_instructions(&copy);
		if (!calls->outline.count && ktrace_body_is_optimized(body))
			check_loops(&copy);
		if (copy.scope)
			check_merging(&copy);
	}
}

void ktrace_anchors_cut_line(struct ktrace_calls *calls, unsigned int line)
{
	struct ktrace_cut cut = { .role = KTRACE_ROLE_LINE, .scope = KTRACE_OUTSIDE };

	for (size_t scope = 0; scope < calls->body->scopes.count; scope++) {
		const struct ktrace_mark *first = NULL;
		struct copy copy = { calls, scope, .has_work = true };

		ktrace_array_for_each(mark, &calls->marks)
			if (mark->scope == copy.scope && KTRACE_LINE(mark->position) == line &&
			    (!first || mark->start < first->start ||
			     (mark->start == first->start && mark->kind < first->kind)))
				first = mark;
		ktrace_array_for_each(mark, &calls->marks)
			if (first && mark->key == first->key)
				ktrace_flow_for_each_in(edge, calls->flow, mark->node)
					ktrace_calls_cut(calls, edge, cut);
		if (first && first->kind == KTRACE_MARK_VALUE)
			ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_COPY, first->node);
	}
}
