// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/trail.h"

#include <sys/param.h>

const struct ktrace_mark *ktrace_trail_end(const struct ktrace_calls *calls, int node)
{
	return calls->marks.items + calls->first_marks[node + 1];
}

const struct ktrace_mark *ktrace_trail_next_behind(const struct ktrace_calls *calls,
						   struct ktrace_walk *walk)
{
	static const struct ktrace_mark entry = { KTRACE_MARK_ENTRY, KTRACE_OUTSIDE };
	static const struct ktrace_mark outer = { KTRACE_MARK_OUTER, KTRACE_OUTSIDE };
	const struct ktrace_edge *edge;

	while ((edge = ktrace_walk_next(walk))) {
		if (edge->from < 0)
			return calls->origin ? &outer : &entry;
		if (ktrace_calls_last_mark(calls, edge->from))
			return ktrace_calls_last_mark(calls, edge->from);
		ktrace_walk_through(walk, edge->from);
	}
	return NULL;
}

unsigned int ktrace_trail_order(const struct ktrace_mark *before, const struct ktrace_mark *mark)
{
	if (before->kind != KTRACE_MARK_STATEMENT)
		return before->kind == KTRACE_MARK_ENTRY ? KTRACE_AFTER_START : KTRACE_AFTER_OUTER;
	return before->position >= (mark->opaque ? mark->end : mark->position)
		       ? KTRACE_AFTER_LATER
		       : KTRACE_AFTER_EARLIER;
}

unsigned int ktrace_trail_orders_on(const struct ktrace_calls *calls, int edge,
				    const struct ktrace_mark *mark)
{
	KTRACE_WALK(walk, calls->flow, true);
	const struct ktrace_mark *before;
	unsigned int orders = 0;

	for (ktrace_walk_push(&walk, edge); (before = ktrace_trail_next_behind(calls, &walk));)
		orders |= ktrace_trail_order(before, mark);
	return orders;
}

bool ktrace_trail_repeats(const struct ktrace_calls *calls, int edge,
			  const struct ktrace_mark *mark, bool this_copy)
{
	KTRACE_WALK(walk, calls->flow, true);
	const struct ktrace_mark *before;

	for (ktrace_walk_push(&walk, edge); (before = ktrace_trail_next_behind(calls, &walk));) {
		int node = before->node;

		for (; before->kind == KTRACE_MARK_STATEMENT; before--) {
			if (this_copy ? before == mark : before->key == mark->key)
				return true;
			if (before == calls->marks.items + calls->first_marks[node]) {
				ktrace_walk_through(&walk, node);
				break;
			}
		}
	}
	return false;
}

const struct ktrace_mark *ktrace_trail_passed_already(const struct ktrace_calls *calls, int edge)
{
	const struct ktrace_edge *jump = &calls->flow->edges.items[edge];
	const struct ktrace_mark *before = NULL, *found = NULL;

	for (int node = jump->from; node >= 0 && node != jump->to && !before;
	     node = ktrace_flow_previous(calls->flow, node)) {
		enum ktrace_insn_op op = calls->flow->nodes.items[node].insn.op;

		if (op == KTRACE_INSN_BRANCH || op == KTRACE_INSN_CALL ||
		    calls->flow->nodes.items[node].outs > 1)
			return NULL;
		before = ktrace_calls_last_mark(calls, node);
	}
	ktrace_calls_for_each_mark(mark, calls, jump->to)
		if (before && before->kind != KTRACE_MARK_OUTER && mark->key == before->key)
			found = mark;
	return found;
}

bool ktrace_trail_loops_within(const struct ktrace_calls *calls, int edge,
			       const struct ktrace_mark *entry)
{
	const struct ktrace_edge *step;
	KTRACE_WALK(walk, calls->flow, true);

	for (ktrace_walk_push(&walk, edge); (step = ktrace_walk_next(&walk));) {
		bool left = step->from < 0;

		if (step->from == entry->node)
			return true;
		if (left)
			continue;
		ktrace_calls_for_each_mark(mark, calls, step->from)
			left |= mark->kind == KTRACE_MARK_OUTER;
		if (calls->flow->nodes.items[step->from].insn.op == KTRACE_INSN_BRANCH)
			left |= !ktrace_body_within(
				calls->body, calls->body->node_scopes[step->from], entry->scope);
		if (!left)
			ktrace_walk_through(&walk, step->from);
	}
	return false;
}

/* Whether the copy opens with a loop of its own, or calls something that does. */
static bool opens_with_loop(const struct ktrace_calls *calls, int edge,
			    const struct ktrace_mark *entry)
{
	const struct ktrace_mark *last = ktrace_calls_last_mark(calls, entry->node);
	int from = calls->flow->edges.items[edge].from;

	return !last->once || calls->body->node_scopes[from] != entry->scope ||
	       !(ktrace_trail_orders_on(calls, edge, last) & KTRACE_AFTER_LATER);
}

bool ktrace_trail_continues(struct ktrace_calls *calls, int edge, const struct ktrace_mark *entry)
{
	if (!ktrace_trail_loops_within(calls, edge, entry))
		return false;
	if (calls->flow->nodes.items[entry->node].ins > 1 && opens_with_loop(calls, edge, entry))
		return true;
	/* Recursion is a wrap, and counted as one. */
	if (calls->recursive)
		return calls->flow->nodes.items[entry->node].ins > 1;
	if (ktrace_calls_may_repeat(calls, entry->scope))
		return false;
	ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_COPY, entry->node);
	return true;
}

/*
 * Whether @edge comes from inside the very copy that @entry starts. A duplicate
 * of the copy's first markers can fall into the middle of the original.
 */
static bool rejoins(struct ktrace_calls *calls, int edge, const struct ktrace_mark *entry)
{
	bool called = entry > calls->marks.items && entry[-1].node == entry->node &&
		      entry[-1].kind == KTRACE_MARK_OUTER;
	KTRACE_WALK(walk, calls->flow, true);
	const struct ktrace_mark *before;

	for (ktrace_walk_push(&walk, edge); (before = ktrace_trail_next_behind(calls, &walk));) {
		if (before->kind == KTRACE_MARK_OUTER || before->scope != entry->scope ||
		    before->node == entry->node)
			continue;
		if (called && ktrace_calls_may_repeat(calls, entry->scope))
			return false;
		if (!calls->outline.count || ktrace_calls_may_repeat(calls, entry->scope) ||
		    ktrace_trail_orders_on(calls, edge, entry) & KTRACE_AFTER_OUTER)
			ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_COPY, entry->node);
		return true;
	}
	return false;
}

/* Whether the block does work for the call, rather than begin after the call is over. */
static bool works_for(const struct ktrace_calls *calls, const struct ktrace_mark *entry)
{
	const struct ktrace_body *body = calls->body;
	const struct ktrace_location *call = &body->scopes.items[MAX(entry->scope, 0)].call;

	for (int node = entry->node; node >= 0; node = ktrace_flow_next(calls->flow, node)) {
		const struct ktrace_row *row = ktrace_body_row(body, node);

		if (ktrace_body_within(body, body->node_scopes[node], entry->scope) ||
		    (row && row->location.file == call->file &&
		     KTRACE_LINE(row->location.position) == KTRACE_LINE(call->position)))
			return true;
	}
	return false;
}

/* Whether a jump that skips other marks of the address still runs the last @statement. */
static bool lands_before(const struct ktrace_calls *calls, int edge,
			 const struct ktrace_mark *statement)
{
	int scope = calls->body->node_scopes[calls->flow->edges.items[edge].from];
	bool last = statement + 1 == ktrace_trail_end(calls, statement->node);
	KTRACE_WALK(walk, calls->flow, true);
	const struct ktrace_mark *before;

	/* Its own operands follow it, and the jump is not that of a loop in something it calls. */
	if (last && !statement->opaque &&
	    (calls->body->scopes.items[scope].origin == calls->origin ||
	     calls->body->node_scopes[statement->node] == statement->scope))
		return true;
	if (!(ktrace_trail_orders_on(calls, edge, statement) & KTRACE_AFTER_LATER))
		return true;
	/* A loop of the source that starts here would hold nothing that runs only once. */
	for (ktrace_walk_push(&walk, edge); (before = ktrace_trail_next_behind(calls, &walk));) {
		if (before->kind != KTRACE_MARK_STATEMENT || before->node == statement->node)
			continue;
		ktrace_calls_for_each_mark(mark, calls, before->node)
			if (mark->once && !(mark->opaque && mark != before) &&
			    ktrace_trail_order(mark, statement) == KTRACE_AFTER_LATER)
				return true;
		ktrace_walk_through(&walk, before->node);
	}
	return false;
}

const struct ktrace_mark *ktrace_trail_landing(struct ktrace_calls *calls, int edge)
{
	int node = calls->flow->edges.items[edge].to;
	const struct ktrace_mark *first = calls->marks.items + calls->first_marks[node];
	const struct ktrace_mark *end = ktrace_trail_end(calls, node), *mark;
	bool fallen_into = false;

	if (calls->flow->edges.items[edge].falls || calls->flow->nodes.items[node].ins == 1)
		return first;
	mark = ktrace_trail_passed_already(calls, edge);
	if (mark)
		return mark + 1;
	ktrace_flow_for_each_in(other, calls->flow, node)
		fallen_into |= calls->flow->edges.items[other].falls;

	for (mark = first; mark < end; mark++) {
		if (mark->kind != KTRACE_MARK_ENTRY || ktrace_trail_continues(calls, edge, mark) ||
		    (fallen_into && !calls->recursive &&
		     !ktrace_trail_loops_within(calls, edge, mark) && rejoins(calls, edge, mark)))
			continue;
		if (!fallen_into || works_for(calls, mark))
			return mark;
		ktrace_calls_doubt(calls, KTRACE_FACT_UNCLEAR_COPY, node);
	}
	for (mark = end; mark-- > first && mark->kind == KTRACE_MARK_STATEMENT;)
		if (mark->once)
			break;
	if (mark < first || mark->kind != KTRACE_MARK_STATEMENT)
		return end;
	/* Coming from outside, it has lost its entry's marker, or else it skips the whole copy. */
	if (ktrace_trail_orders_on(calls, edge, mark) & KTRACE_AFTER_OUTER)
		return mark == first && works_for(calls, mark) ? mark : end;
	return lands_before(calls, edge, mark) ? mark : end;
}
