// SPDX-License-Identifier: GPL-2.0-only
/* The first step of the search in calls.h. */
#include <dwarf.h>
#include <sys/param.h>

#include "symbols/calls.h"
#include "symbols/sorted.h"

/* The copy of the function that a marker belongs to. It may have no instruction of its own. */
static int copy_at(const struct ktrace_calls *calls, const struct ktrace_row *row)
{
	const struct ktrace_body *body = calls->body;
	int copy = ktrace_body_copy_of(body, body->node_scopes[row->node], calls->origin);

	ktrace_array_for_each(range, &body->ranges)
		if (copy < 0 && body->scopes.items[range->scope].origin == calls->origin &&
		    row->address >= range->start && row->address <= range->end)
			copy = range->scope;
	return copy;
}

static struct ktrace_mark *add_mark(struct ktrace_calls *calls, enum ktrace_mark_kind kind,
				    const struct ktrace_row *row, int scope)
{
	struct ktrace_mark *mark = ktrace_array_add(&calls->marks);
	ktrace_position position = row->location.position;

	*mark = (struct ktrace_mark){ kind,	row->node, scope,    row->view,
				      position, position,  position, position + 1 };
	return mark;
}

/* Flags the functions that this one is inlined in, but not those that are also inlined in it. */
static bool *find_outer(const struct ktrace_calls *calls)
{
	const struct ktrace_body *body = calls->body;
	const struct ktrace_scope *scopes = body->scopes.items;
	bool *outer = ktrace_calloc(body->origins.count, sizeof(*outer));

	ktrace_array_for_each(scope, &body->scopes)
		for (int up = scope->parent; up >= 0 && scope->origin == calls->origin;
		     up = scopes[up].parent)
			outer[scopes[up].origin] = true;
	for (size_t i = 0; i < body->scopes.count; i++)
		if (ktrace_body_copy_of(body, i, calls->origin) >= 0)
			outer[scopes[i].origin] = false;
	return outer;
}

/* BUG() has statements after its trap, and their markers take the next block's address. */
static bool is_dead(const struct ktrace_body *body, const struct ktrace_row *row)
{
	const struct ktrace_node *node = &body->flow.nodes.items[row->node];
	const struct ktrace_row *before;

	if (!node->ins || !row->node || node[-1].outs || node[-1].leaves)
		return !node->ins;
	before = ktrace_body_row(body, row->node - 1);
	return before && before->location.file == row->location.file &&
	       before->location.position == row->location.position;
}

/* Whether a row at the function's name is the start of an inlined copy, and of which. */
static bool starts_copy(const struct ktrace_calls *calls, const struct ktrace_row *row,
			bool by_macro, int *copy)
{
	const struct ktrace_body *body = calls->body;
	bool inlined = false;

	/* A part or a clone has no brace to start at. */
	if (row->node == body->flow.entry && !row->view)
		return false;
	ktrace_array_for_each(scope, &body->scopes) {
		if (scope->origin != calls->origin || scope->parent < 0)
			continue;
		inlined |= !scope->part;
		*copy = scope - body->scopes.items;
		if (scope->entry == row->address &&
		    ktrace_die_number(&scope->die, DW_AT_GNU_entry_view) == row->view)
			return !scope->part;
	}
	/* A copy can be duplicated later, and points at only one of its starts. */
	*copy = copy_at(calls, row);
	return inlined && !by_macro && (*copy <= 0 || !body->scopes.items[*copy].part);
}

/*
 * GCC marks the start of an inlined copy with a row at the function's name. But
 * in a function that a macro wrote, every row is there.
 */
static void add_markers(struct ktrace_calls *calls)
{
	const struct ktrace_body *body = calls->body;
	const struct ktrace_routine *function = &body->origins.items[calls->origin];
	bool *outer = find_outer(calls), by_macro = true;
	ktrace_position brace = 0;
	int copy;

	ktrace_array_for_each(row, &body->rows) {
		if (!row->statement || row->origin != calls->origin)
			continue;
		by_macro &= row->location.position == function->location.position;
		if (!brace && !calls->origin && row->node == calls->flow->entry)
			brace = row->location.position;
	}
	by_macro |= function->shares_location;

	ktrace_array_for_each(row, &body->rows) {
		if (!row->statement || row->origin < 0 || is_dead(body, row))
			continue;
		if (row->location.file == function->location.file &&
		    row->location.position == function->location.position) {
			if (starts_copy(calls, row, by_macro, &copy))
				add_mark(calls, KTRACE_MARK_ENTRY, row, copy);
		} else if (row->origin == calls->origin) {
			if (row->location.position != brace)
				add_mark(calls, KTRACE_MARK_STATEMENT, row, copy_at(calls, row));
		} else if (outer[row->origin]) {
			add_mark(calls, KTRACE_MARK_OUTER, row, KTRACE_OUTSIDE);
		}
	}
	free(outer);
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
	return (hash ^ hash >> 29 ^ value) * 0x9e3779b97f4a7c15;
}

/*
 * Clang drops the location of an instruction that it moves to where the source
 * would not have run it, and the line table then lets the one before stand. So
 * a mere value counts only if it starts a row. What comes from a deeper copy
 * takes the position of the call that led there.
 */
static void add_instruction(struct ktrace_calls *calls, int node)
{
	const struct ktrace_body *body = calls->body;
	const struct ktrace_code_insn *insn = &calls->flow->nodes.items[node].insn;
	int scope = body->node_scopes[node], copy = ktrace_body_copy_of(body, scope, calls->origin);
	const struct ktrace_row *row = ktrace_body_row(body, node);
	enum ktrace_mark_kind kind = KTRACE_MARK_VALUE;
	struct ktrace_mark *mark;

	if (copy < 0 || !row || !KTRACE_LINE(row->location.position))
		return;
	if (insn->op == KTRACE_INSN_STORE || insn->op == KTRACE_INSN_CALL ||
	    (insn->op == KTRACE_INSN_JUMP && calls->flow->nodes.items[node].leaves))
		kind = KTRACE_MARK_EFFECT;
	else if (insn->op == KTRACE_INSN_BRANCH)
		kind = KTRACE_MARK_BRANCH;
	else if (row->node != node || insn->op == KTRACE_INSN_NOP)
		return;

	mark = add_mark(calls, kind, row, copy);
	mark->node = node;
	mark->key = mix(mix(mix(0, copy), mark->position),
			kind == KTRACE_MARK_VALUE ? insn->opcode : kind);
	if (kind == KTRACE_MARK_EFFECT)
		mark->key = mix(mix(mix(mark->key, insn->target), insn->data + insn->displacement),
				(uintptr_t)insn->import);
	for (; scope != copy; scope = body->scopes.items[scope].parent) {
		mark->key = mix(mark->key, scope);
		mark->position = body->scopes.items[scope].call.position;
	}
}

static bool is_nested(const struct ktrace_calls *calls, const struct ktrace_mark *mark)
{
	return mark->kind >= KTRACE_MARK_EFFECT &&
	       calls->body->node_scopes[mark->node] != mark->scope;
}

/* Returns false if the marks do not fit the text, which must have changed since the build. */
static bool describe_by_source(struct ktrace_calls *calls)
{
	const struct ktrace_outline *outline = &calls->outline;

	ktrace_array_for_each(mark, &calls->marks)
		if (mark->kind != KTRACE_MARK_OUTER && KTRACE_COLUMN(mark->position) &&
		    mark->position > outline->tokens[0].position &&
		    (mark->kind == KTRACE_MARK_STATEMENT || mark->kind == KTRACE_MARK_BRANCH) &&
		    !ktrace_outline_at(outline, mark->position))
			return false;

	ktrace_array_for_each(mark, &calls->marks) {
		const struct ktrace_phrase *phrase = ktrace_outline_at(outline, mark->position);

		if (!phrase || !phrase->start || mark->kind == KTRACE_MARK_OUTER)
			continue;
		mark->start = phrase->start;
		mark->end = phrase->end;
		mark->loop = phrase->loop;
		mark->opaque = phrase->opaque || is_nested(calls, mark);
		/* Clang gives a loop's branches the position of its keyword. */
		mark->once = !phrase->in_loop &&
			     (mark->kind == KTRACE_MARK_STATEMENT ? mark->position == phrase->start
								  : !phrase->loop);
		mark->sure = mark->once;
	}
	return true;
}

static ktrace_position first_label(const struct ktrace_calls *calls, Dwarf_Die *die, int depth)
{
	ktrace_position first = KTRACE_POSITION_MAX;

	ktrace_die_for_each_child(child, die) {
		ktrace_position found = first;

		if (dwarf_tag(&child) == DW_TAG_label)
			found = ktrace_unit_declared(calls->body->unit, &child).position;
		else if (dwarf_tag(&child) == DW_TAG_lexical_block && depth)
			found = first_label(calls, &child, depth - 1);
		first = MIN(first, found);
	}
	return first;
}

/*
 * A plain statement has operands, at columns of their own, before the next one
 * starts. One without may be a macro, or a "do" or "for (;;)".
 */
static bool is_bare(const struct ktrace_calls *calls, ktrace_position position)
{
	const char *file = calls->body->origins.items[calls->origin].location.file;
	ktrace_position next = KTRACE_POSITION(KTRACE_LINE(position) + 1, 0), operand = next;
	const struct ktrace_row *last = NULL;

	ktrace_array_for_each(row, &calls->body->rows) {
		ktrace_position found = row->location.position;

		if (row->origin != calls->origin)
			continue;
		/* Only a macro has two statements in one place. */
		if (found == position && row->statement && last && last + 1 == row)
			return true;
		last = found == position && row->statement ? row : NULL;
		if (found > position && row->statement)
			next = MIN(next, found);
		else if (found > position)
			operand = MIN(operand, found);
	}
	ktrace_array_for_each(scope, &calls->body->scopes)
		if (scope->call.file == file && scope->call.position > position)
			operand = MIN(operand, scope->call.position);
	return operand >= next;
}

/* Describes statement @at from those before it, which are in the order of the source. */
static void infer(const struct ktrace_calls *calls, struct ktrace_mark *statements, size_t count,
		  size_t at, ktrace_position label)
{
	struct ktrace_mark *mark = &statements[at], *opener = NULL;
	uint32_t column = KTRACE_COLUMN(mark->position);
	size_t next = at + 1;

	while (next < count && KTRACE_COLUMN(statements[next].position) > column)
		next++;
	mark->end = next < count ? statements[next].position : KTRACE_POSITION_MAX;
	for (size_t i = at; i-- && !opener;)
		if (statements[i].end > mark->position)
			opener = &statements[i];

	mark->opaque = is_bare(calls, mark->position);
	mark->once = mark->position < label;
	mark->sure = mark->once && !opener;
	/* A loop's condition is a statement too, on the line of its keyword. */
	mark->loop = at + 1 < count && KTRACE_LINE(mark[1].position) == KTRACE_LINE(mark->position);
	if (opener)
		mark->once &= opener->once && !opener->opaque && !opener->loop;
	/* One that is further in than a later line is such a condition, whose keyword was lost. */
	if (next < count && KTRACE_COLUMN(statements[next].position) + 1 < column &&
	    KTRACE_COLUMN(statements[next].position) > KTRACE_COLUMN(opener ? opener->position : 0))
		mark->once = mark->sure = false;
}

static int compare_positions(const void *a, const void *b)
{
	return ktrace_address_compare(&((const struct ktrace_mark *)a)->position,
				      &((const struct ktrace_mark *)b)->position);
}

static void describe_by_columns(struct ktrace_calls *calls)
{
	ktrace_position label =
		first_label(calls, &calls->body->origins.items[calls->origin].die, 8);
	KTRACE_ARRAY(struct ktrace_mark) statements = {};
	size_t count = 0;

	ktrace_array_for_each(mark, &calls->marks)
		if (mark->kind == KTRACE_MARK_STATEMENT && KTRACE_COLUMN(mark->position))
			*ktrace_array_add(&statements) = *mark;
	if (!statements.items)
		return;
	ktrace_array_sort(&statements, compare_positions);
	ktrace_array_for_each(mark, &statements)
		if (!count || mark->position != statements.items[count - 1].position)
			statements.items[count++] = *mark;
	for (size_t i = 0; i < count; i++)
		infer(calls, statements.items, count, i, label);

	ktrace_array_for_each(mark, &calls->marks) {
		const struct ktrace_mark *known =
			bsearch(mark, statements.items, count, sizeof(*mark), compare_positions);

		if (!known || mark->kind != KTRACE_MARK_STATEMENT)
			continue;
		mark->end = known->end;
		mark->loop = known->loop;
		mark->once = known->once;
		mark->sure = known->sure;
		mark->opaque = known->opaque;
	}
	free(statements.items);
}

void ktrace_marks_collect(struct ktrace_calls *calls)
{
	size_t nodes = calls->flow->nodes.count;

	if (calls->body->unit->markers)
		add_markers(calls);
	else
		for (size_t node = 0; node < nodes; node++)
			if (calls->flow->nodes.items[node].ins)
				add_instruction(calls, node);

	if (calls->outline.count && !describe_by_source(calls)) {
		ktrace_outline_free(&calls->outline);
		calls->recursive = false;
	}
	if (!calls->outline.count)
		describe_by_columns(calls);

	calls->first_marks = ktrace_calloc(nodes + 1, sizeof(*calls->first_marks));
	ktrace_array_for_each(mark, &calls->marks)
		calls->first_marks[mark->node + 1]++;
	for (size_t node = 0; node < nodes; node++)
		calls->first_marks[node + 1] += calls->first_marks[node];
}
