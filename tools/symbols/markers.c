// SPDX-License-Identifier: GPL-2.0-only
/*
 * The second step of the search in calls.h, for GCC, which keeps a marker in
 * the line table for each copy of each statement and of each inlined entry.
 *
 * A call begins at an entry, or wherever the statements wrap around: where one
 * that runs once in a call follows itself or a later one. That finds recursion
 * however its loop was rotated, unrolled or entered half-way down.
 */
#include <sys/param.h>

#include "symbols/trail.h"

struct search {
	struct ktrace_calls *calls;
	ktrace_position first; /* statement */
	bool first_known;      /* it directly follows an entry, so none before it was lost */
	size_t statements;     /* after the first, counting each copy */
	bool nested;	/* copies lie in copies, so only the first statement tells of a new call */
	bool *absorbed; /* for each node */
};

/* Parameters are sure to hold the arguments only until the first statement has begun. */
static struct ktrace_cut recursion_at(const struct search *search, const struct ktrace_mark *mark,
				      bool on_all_edges)
{
	struct ktrace_cut cut = { .role = KTRACE_ROLE_RECURSION,
				  .scope = mark->scope,
				  .view = -1,
				  .statement = mark->position };

	ktrace_calls_for_each_mark(other, search->calls, mark->node)
		if (other <= mark && other->position == search->first)
			cut.view = other->view;
	if (cut.view != (int)mark->view || on_all_edges)
		cut.after = ktrace_calls_last_mark(search->calls, mark->node)->position;
	return cut;
}

/*
 * A loop's head is reached both by new calls and by ones that were counted as
 * they entered. If each of the latter must reach it, it can count them all.
 */
static bool absorb(struct search *search, const struct ktrace_mark *mark)
{
	struct ktrace_calls *calls = search->calls;
	KTRACE_WALK(behind, calls->flow, true);
	KTRACE_WALK(ahead, calls->flow, false);
	KTRACE_ARRAY(struct ktrace_cut *) taken = {};
	const struct ktrace_edge *edge;
	bool sound = true;

	for (ktrace_walk_through(&behind, mark->node); (edge = ktrace_walk_next(&behind));)
		if (!ktrace_calls_is_cut(calls, edge) && edge->from >= 0 &&
		    !ktrace_walk_passed(&behind, edge->from))
			ktrace_walk_through(&behind, edge->from);
		else if (!ktrace_calls_is_cut(calls, edge) && edge->from < 0)
			sound = false;

	ktrace_array_for_each(cut, &calls->cuts) {
		if (cut->edge < 0 ||
		    !ktrace_walk_passed(&behind, calls->flow->edges.items[cut->edge].to))
			continue;
		*ktrace_array_add(&taken) = cut;
		sound &= calls->edge_cuts[cut->edge] == 1;
		if (calls->flow->edges.items[cut->edge].to != mark->node)
			ktrace_walk_through(&ahead, calls->flow->edges.items[cut->edge].to);
	}
	while (sound && (edge = ktrace_walk_next(&ahead))) {
		sound = !calls->flow->nodes.items[edge->from].leaves &&
			!ktrace_calls_is_cut(calls, edge);
		if (edge->to != mark->node) {
			sound &= !calls->flow->nodes.items[edge->to].leaves;
			ktrace_walk_through(&ahead, edge->to);
		}
	}
	if (sound)
		ktrace_array_for_each(cut, &taken)
			ktrace_calls_withdraw(calls, *cut);
	free(taken.items);
	return sound;
}

/* Whether @mark can be one of a macro's later statements. */
static bool is_midway(const struct ktrace_calls *calls, const struct ktrace_mark *mark)
{
	KTRACE_WALK(walk, calls->flow, true);
	const struct ktrace_mark *before;

	for (ktrace_walk_through(&walk, mark->node);
	     (before = ktrace_trail_next_behind(calls, &walk));)
		if (mark->opaque && before->position >= mark->position &&
		    before->position < mark->end)
			return true;
	return false;
}

/*
 * Whether a straight line leads from an earlier statement to @mark, with no other
 * copy of it. A later one in between is then a marker that scheduling has moved.
 */
static bool is_overtaken(const struct ktrace_calls *calls, const struct ktrace_mark *mark)
{
	int node = mark->node;

	for (const struct ktrace_mark *before = mark; before-- > calls->marks.items;) {
		while (node > before->node && ktrace_flow_previous(calls->flow, node) == node - 1)
			node--;
		if (node != before->node || before->position == mark->position)
			return false;
		if (before->kind == KTRACE_MARK_STATEMENT && before->position < mark->position)
			return true;
	}
	return false;
}

/* How the statements before @mark relate to it, for control that arrives by @edge. */
static unsigned int judge(const struct search *search, int edge, const struct ktrace_mark *landed,
			  const struct ktrace_mark *mark)
{
	const struct ktrace_calls *calls = search->calls;
	unsigned int orders = mark == landed ? ktrace_trail_orders_on(calls, edge, mark)
					     : ktrace_trail_order(mark - 1, mark);
	bool wraps = orders & KTRACE_AFTER_LATER && mark->once;

	/* Off a cycle, it is two equal ends of the function that were merged. */
	if (wraps && mark->position != search->first)
		wraps = !search->nested && (calls->recursive || !calls->outline.count) &&
			!is_overtaken(calls, mark) &&
			ktrace_trail_repeats(calls, edge, mark,
					     !calls->recursive || is_midway(calls, mark));
	return wraps || !(orders & KTRACE_AFTER_LATER)
		       ? orders
		       : (orders & ~KTRACE_AFTER_LATER) | KTRACE_AFTER_EARLIER;
}

/* Whether the head of a loop runs @mark, or one of its address, on every way in. */
static bool runs_on_all(struct search *search, const struct ktrace_mark *mark, unsigned int *orders)
{
	struct ktrace_calls *calls = search->calls;

	ktrace_flow_for_each_in(edge, calls->flow, mark->node) {
		const struct ktrace_mark *last = ktrace_calls_last_mark(calls, mark->node);

		if (!last->once || ktrace_trail_landing(calls, edge) > last)
			return false;
		*orders |= ktrace_trail_orders_on(calls, edge, mark);
	}
	return !(*orders & KTRACE_AFTER_OUTER);
}

/* Whether a statement that runs once in a call, with work of its own, goes round with @node. */
static bool has_witness(const struct ktrace_calls *calls, int node)
{
	KTRACE_WALK(ahead, calls->flow, false);

	ktrace_walk_flood(&ahead, node);
	ktrace_array_for_each(mark, &calls->marks) {
		if (!mark->sure || mark->opaque || mark->loop ||
		    mark != ktrace_calls_last_mark(calls, mark->node) ||
		    !ktrace_walk_passed(&ahead, mark->node))
			continue;
		ktrace_flow_for_each_in(in, calls->flow, mark->node)
			if (ktrace_trail_repeats(calls, in, mark, false))
				return true;
	}
	return false;
}

/*
 * Markers get lost, and GCC can merge code from before a loop with the loop's
 * own. So unless the source calls itself, only the first statement can wrap: it
 * must be no loop, lie at the outermost indentation, and have a witness.
 */
static bool is_proven(const struct search *search, const struct ktrace_mark *mark)
{
	const struct ktrace_calls *calls = search->calls;
	const char *file = calls->body->origins.items[calls->origin].location.file;

	if (!mark->sure || calls->recursive)
		return mark->sure;
	ktrace_array_for_each(other, &calls->marks)
		if (mark->opaque && other->kind == KTRACE_MARK_STATEMENT &&
		    other->position < mark->end &&
		    KTRACE_LINE(other->position) > KTRACE_LINE(mark->position))
			return false;
	return mark->position == search->first && search->first_known &&
	       (!calls->origin || search->statements) && has_witness(calls, mark->node) &&
	       KTRACE_COLUMN(mark->position) == ktrace_unit_indentation(calls->body->unit, file);
}

/* The last statement before a wrap is the recursive call, unless its marker was lost. */
static ktrace_position latest_before(const struct ktrace_calls *calls, int edge,
				     const struct ktrace_mark *mark)
{
	KTRACE_WALK(walk, calls->flow, true);
	const struct ktrace_mark *before;
	ktrace_position latest = 0;

	ktrace_calls_for_each_mark(other, calls, mark->node)
		if (other < mark && ktrace_trail_order(other, mark) == KTRACE_AFTER_LATER)
			return other->position;
	for (ktrace_walk_push(&walk, edge); (before = ktrace_trail_next_behind(calls, &walk));)
		if (ktrace_trail_order(before, mark) == KTRACE_AFTER_LATER)
			latest = MAX(latest, before->position);
	return latest;
}

static void cut_recursion(struct search *search, int edge, const struct ktrace_mark *mark,
			  unsigned int orders)
{
	struct ktrace_calls *calls = search->calls;
	const struct ktrace_edge *way = &calls->flow->edges.items[edge];
	bool alone = calls->flow->nodes.items[mark->node].ins == 1;
	bool placeable = orders == KTRACE_AFTER_LATER && ktrace_calls_can_place(calls, edge);
	unsigned int all = 0;

	if (!is_proven(search, mark)) {
		if (calls->origin && mark->position == search->first)
			ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_COPY, mark->node);
		else if (!calls->outline.count || calls->recursive)
			ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_LOOP, mark->node);
		return;
	}
	/* In an inlined copy, it can also be the caller's next call, whose entry was lost. */
	if (mark->node != calls->flow->entry &&
	    (!calls->origin || calls->recursive || ktrace_trail_loops_within(calls, edge, mark)))
		ktrace_calls_note_recursion(calls, mark->node, latest_before(calls, edge, mark));

	/* The instruction before a head often computes an argument, which a jump does not. */
	if (!(placeable && (alone || !way->falls)) && mark->node != calls->flow->entry &&
	    runs_on_all(search, mark, &all) && (!placeable || !(all & KTRACE_AFTER_EARLIER)) &&
	    absorb(search, mark)) {
		search->absorbed[mark->node] = true;
		ktrace_flow_for_each_in(in, calls->flow, mark->node)
			ktrace_calls_cut(calls, in, recursion_at(search, mark, !alone));
	} else if (orders == KTRACE_AFTER_LATER) {
		ktrace_calls_cut(calls, edge, recursion_at(search, mark, false));
	} else {
		ktrace_calls_doubt(calls, KTRACE_FACT_UNPLACED, mark->node);
	}
}

/*
 * Of two entries at one address, both run only if the caller's statements are
 * in a row. Otherwise they are those of two branches, whose code was merged.
 */
static bool follows(struct ktrace_calls *calls, const struct ktrace_mark *entry,
		    const struct ktrace_mark *earlier)
{
	const struct ktrace_scope *scopes = calls->body->scopes.items;
	ktrace_position call = scopes[MAX(entry->scope, 0)].call.position;
	ktrace_position earlier_call = scopes[MAX(earlier->scope, 0)].call.position;
	const struct ktrace_mark *outer = earlier;

	while (outer < entry && outer->kind != KTRACE_MARK_OUTER)
		outer++;
	if (outer == entry ||
	    (calls->flow->nodes.items[entry->node].ins == 1 && call >= earlier_call &&
	     KTRACE_LINE(call) <= KTRACE_LINE(earlier_call) + 1))
		return true;
	ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_COPY, entry->node);
	return false;
}

static void cut_entries(struct search *search, int edge)
{
	struct ktrace_calls *calls = search->calls;
	const struct ktrace_mark *landed = ktrace_trail_landing(calls, edge), *earlier = NULL;
	int node = calls->flow->edges.items[edge].to;

	for (const struct ktrace_mark *mark = landed; mark < ktrace_trail_end(calls, node);
	     mark++) {
		struct ktrace_cut cut = { 0, KTRACE_ROLE_INLINED, mark->scope, mark->view };
		unsigned int orders;

		if (mark->kind == KTRACE_MARK_ENTRY) {
			if (!ktrace_trail_continues(calls, edge, mark) &&
			    (!earlier || follows(calls, mark, earlier)))
				ktrace_calls_cut(calls, edge, cut);
			earlier = mark;
		} else if (mark->kind == KTRACE_MARK_STATEMENT) {
			/* A statement right after the caller's shows that the entry's marker was lost. */
			orders = judge(search, edge, landed, mark);
			cut.scope = KTRACE_OUTSIDE; /* the parameters' locations went with it */
			if (orders == KTRACE_AFTER_OUTER && mark->position == search->first &&
			    mark->sure && (search->first_known || calls->outline.count) && !earlier)
				ktrace_calls_cut(calls, edge, cut);
			else if (orders & KTRACE_AFTER_OUTER &&
				 search->first != KTRACE_POSITION_MAX)
				ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_COPY, node);
		}
	}
}

static void cut_wraps(struct search *search, int edge)
{
	struct ktrace_calls *calls = search->calls;
	const struct ktrace_mark *landed = ktrace_trail_landing(calls, edge);
	int node = calls->flow->edges.items[edge].to;

	for (const struct ktrace_mark *mark = landed;
	     mark < ktrace_trail_end(calls, node) && !search->absorbed[node]; mark++) {
		unsigned int orders;

		if (mark->kind != KTRACE_MARK_STATEMENT)
			continue;
		orders = judge(search, edge, landed, mark);
		if (orders & KTRACE_AFTER_LATER)
			cut_recursion(search, edge, mark, orders);
	}
}

/* Without the source, a loop around the very first statement could be either kind. */
static void check_opening_loop(const struct search *search)
{
	struct ktrace_calls *calls = search->calls;

	ktrace_array_for_each(cut, &calls->cuts)
		if (cut->role == KTRACE_ROLE_RECURSION)
			return;
	ktrace_array_for_each(mark, &calls->marks) {
		if (mark->position != search->first || (mark->once && !mark->opaque))
			continue;
		ktrace_flow_for_each_in(edge, calls->flow, mark->node) {
			KTRACE_WALK(walk, calls->flow, true);
			const struct ktrace_mark *before;

			if (ktrace_calls_is_cut(calls, &calls->flow->edges.items[edge]))
				continue;
			for (ktrace_walk_push(&walk, edge);
			     (before = ktrace_trail_next_behind(calls, &walk));)
				if (before->kind == KTRACE_MARK_STATEMENT &&
				    before->position > mark->position &&
				    ktrace_trail_repeats(calls, edge, mark, false))
					ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_LOOP,
							   mark->node);
		}
	}
}

/* Work of a copy that is reached past no cut shows that an entry's marker was lost. */
static void check_entries(struct ktrace_calls *calls)
{
	const struct ktrace_body *body = calls->body;
	KTRACE_WALK(walk, calls->flow, false);
	const struct ktrace_edge *edge;

	for (ktrace_walk_push(&walk, 0); (edge = ktrace_walk_next(&walk));) {
		int copy = ktrace_body_copy_of(body, body->node_scopes[edge->to], calls->origin);
		enum ktrace_insn_op op = calls->flow->nodes.items[edge->to].insn.op;

		if (ktrace_calls_is_cut(calls, edge))
			continue;
		if (copy > 0 && (op == KTRACE_INSN_CALL || op == KTRACE_INSN_BRANCH) &&
		    !body->scopes.items[copy].part)
			ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_COPY, edge->to);
		ktrace_walk_through(&walk, edge->to);
	}
	ktrace_array_for_each(scope, &body->scopes) {
		int node = ktrace_flow_find(calls->flow, scope->entry);
		bool entered = false, has_statements = false;

		if (scope->origin != calls->origin || scope->parent < 0 || scope->part)
			continue;
		ktrace_array_for_each(mark, &calls->marks) {
			bool own = mark->scope == scope - body->scopes.items;

			entered |= own && mark->kind == KTRACE_MARK_ENTRY;
			has_statements |= own && mark->kind == KTRACE_MARK_STATEMENT;
		}
		/* Link-time optimization can drop a copy's statements, and so hide recursion. */
		if (!entered || (calls->recursive && !has_statements))
			ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_COPY,
					   node < 0 ? calls->flow->entry : node);
	}
}

static bool is_first_store(const struct search *search, int node)
{
	const struct ktrace_body *body = search->calls->body;
	const struct ktrace_row *row = ktrace_body_row(body, node);

	return body->flow.nodes.items[node].insn.op == KTRACE_INSN_STORE && row &&
	       row->origin == search->calls->origin &&
	       KTRACE_LINE(row->location.position) == KTRACE_LINE(search->first);
}

/*
 * A store of the first statement that comes again, past a branch or a call and
 * no cut, belongs to a recursive call whose markers were all lost.
 */
static void check_store(const struct search *search, int store)
{
	struct ktrace_calls *calls = search->calls;
	KTRACE_WALK(near, calls->flow, false);
	KTRACE_WALK(far, calls->flow, false);
	const struct ktrace_edge *edge;

	for (ktrace_walk_through(&near, store); (edge = ktrace_walk_next(&near));) {
		enum ktrace_insn_op op = calls->flow->nodes.items[edge->to].insn.op;

		if (!ktrace_calls_is_cut(calls, edge))
			ktrace_walk_through(
				op == KTRACE_INSN_BRANCH || op == KTRACE_INSN_CALL ? &far : &near,
				edge->to);
	}
	while ((edge = ktrace_walk_next(&far))) {
		if (ktrace_calls_is_cut(calls, edge))
			continue;
		if (is_first_store(search, edge->to))
			ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_COPY, edge->to);
		ktrace_walk_through(&far, edge->to);
	}
}

static void check_stores(const struct search *search)
{
	ktrace_array_for_each(mark, &search->calls->marks)
		if (mark->position == search->first && !mark->sure)
			return;
	for (size_t node = 0; node < search->calls->flow->nodes.count; node++)
		if (is_first_store(search, node))
			check_store(search, node);
}

static void describe(struct search *search)
{
	const struct ktrace_calls *calls = search->calls;
	const struct ktrace_body *body = calls->body;
	bool entered = !calls->origin && !body->scopes.items[0].part;

	ktrace_array_for_each(scope, &body->scopes) {
		if (scope->origin != calls->origin || scope->part || scope->parent < 0)
			continue;
		entered = true;
		search->nested |= ktrace_body_copy_of(body, scope->parent, calls->origin) >= 0;
	}
	search->first = KTRACE_POSITION_MAX;
	ktrace_array_for_each(mark, &calls->marks)
		if (entered && mark->kind == KTRACE_MARK_STATEMENT)
			search->first = MIN(search->first, mark->position);
	ktrace_array_for_each(mark, &calls->marks)
		if (mark->position != search->first)
			search->statements += mark->kind == KTRACE_MARK_STATEMENT;
		else
			search->first_known |= mark == calls->marks.items
						       ? !calls->origin
						       : mark[-1].kind == KTRACE_MARK_ENTRY;
}

void ktrace_markers_cut(struct ktrace_calls *calls)
{
	const struct ktrace_flow *flow = calls->flow;
	struct search search = { calls };

	describe(&search);
	search.absorbed = ktrace_calloc(flow->nodes.count, sizeof(*search.absorbed));
	for (size_t edge = 0; edge < flow->edges.count; edge++)
		if (ktrace_calls_last_mark(calls, flow->edges.items[edge].to))
			cut_entries(&search, edge);
	check_entries(calls);
	for (size_t edge = 0; edge < flow->edges.count; edge++)
		if (ktrace_calls_last_mark(calls, flow->edges.items[edge].to))
			cut_wraps(&search, edge);
	if (!calls->outline.count)
		check_opening_loop(&search);
	if (calls->recursive)
		check_stores(&search);
	free(search.absorbed);
}

/* Whether a jump to the address of a line's @mark runs it, or lands after it. */
static bool runs_line(struct ktrace_calls *calls, int edge, const struct ktrace_mark *mark)
{
	const struct ktrace_mark *last = ktrace_calls_last_mark(calls, mark->node);
	const struct ktrace_mark *passed = ktrace_trail_passed_already(calls, edge);
	const struct ktrace_row *row = ktrace_body_row(calls->body, mark->node);

	if (ktrace_trail_landing(calls, edge) <= mark)
		return true;
	if (passed && passed >= mark)
		return false;
	if (KTRACE_LINE(row->location.position) == KTRACE_LINE(mark->position) ||
	    (mark == last && row->origin != calls->origin))
		return true;
	/* Statements with one indentation have no end of a block between them. */
	if (last->kind == KTRACE_MARK_STATEMENT && mark != last && mark->once == last->once)
		return KTRACE_COLUMN(last->position) == KTRACE_COLUMN(mark->position);
	if (mark == last || mark->once == last->once)
		ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_COPY, mark->node);
	return false;
}

void ktrace_markers_cut_line(struct ktrace_calls *calls, unsigned int line)
{
	ktrace_position first = KTRACE_POSITION_MAX;

	ktrace_array_for_each(mark, &calls->marks)
		if (mark->kind == KTRACE_MARK_STATEMENT && KTRACE_LINE(mark->position) == line)
			first = MIN(first, mark->position);

	ktrace_array_for_each(mark, &calls->marks) {
		struct ktrace_cut cut = { .role = KTRACE_ROLE_LINE, .scope = KTRACE_OUTSIDE };

		if (mark->kind != KTRACE_MARK_STATEMENT || mark->position != first)
			continue;
		ktrace_flow_for_each_in(edge, calls->flow, mark->node) {
			bool leads = mark == calls->marks.items + calls->first_marks[mark->node];
			KTRACE_WALK(walk, calls->flow, true);
			const struct ktrace_mark *before = mark - 1;

			ktrace_walk_push(&walk, edge);
			if (leads)
				before = ktrace_trail_next_behind(calls, &walk);
			/* All the statements of a macro have its position. */
			if (mark->opaque && before && before->kind == KTRACE_MARK_STATEMENT &&
			    before->position == first && before != mark)
				continue;
			if (runs_line(calls, edge, mark))
				ktrace_calls_cut(calls, edge, cut);
		}
	}
}
