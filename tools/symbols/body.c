// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/body.h"

#include <dwarf.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/sorted.h"

#define MAX_DEPTH 256

static int find_origin(struct ktrace_body *body, Dwarf_Die *die)
{
	struct ktrace_routine origin = { ktrace_die_origin(die) };

	ktrace_array_for_each(known, &body->origins)
		if (known->die.addr == origin.die.addr)
			return known - body->origins.items;
	origin.name = dwarf_diename(&origin.die) ?: "";
	origin.location = ktrace_unit_declared(body->unit, &origin.die);
	origin.end = ktrace_unit_next_definition(body->unit, &origin.location);
	ktrace_array_for_each(known, &body->origins) {
		if (known->location.file != origin.location.file)
			continue;
		if (known->location.position == origin.location.position)
			known->shares_location = origin.shares_location = true;
		else if (known->location.position > origin.location.position)
			origin.end = MIN(origin.end, known->location.position);
		else
			known->end = MIN(known->end, origin.location.position);
	}
	*ktrace_array_add(&body->origins) = origin;
	return body->origins.count - 1;
}

static int add_scope(struct ktrace_body *body, Dwarf_Die *die, int parent)
{
	struct ktrace_scope scope = { *die, find_origin(body, die), parent,
				      ktrace_unit_called(body->unit, die), ktrace_die_entry(die) };
	const struct ktrace_location *declared = &body->origins.items[scope.origin].location;
	struct ktrace_range range = { .scope = body->scopes.count };
	Dwarf_Addr base;

	/* GCC's call of a split-off part has no location, and takes the function's. */
	if (parent < 0)
		scope.part = ktrace_name_is_part(body->symbol->name);
	else
		scope.part = body->unit->gcc && scope.call.file == declared->file &&
			     scope.call.position == declared->position &&
			     (body->scopes.items[parent].origin == scope.origin ||
			      !body->origins.items[scope.origin].shares_location);
	*ktrace_array_add(&body->scopes) = scope;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;) {
		*ktrace_array_add(&body->ranges) = range;
		for (size_t node = ktrace_array_rank(&body->flow.nodes, range.start);
		     node < body->flow.nodes.count &&
		     body->flow.nodes.items[node].insn.address < range.end;
		     node++)
			body->node_scopes[node] = range.scope;
	}
	return range.scope;
}

/* A call is described by the address after it, or a tail call by its own. */
static void add_call(struct ktrace_body *body, Dwarf_Die *die)
{
	Dwarf_Attribute value, *origin;
	Dwarf_Addr address;
	Dwarf_Die callee;
	int node;

	if (!dwarf_formaddr(dwarf_attr(die, DW_AT_call_pc, &value), &address))
		address++;
	else if (dwarf_formaddr(dwarf_attr(die, DW_AT_call_return_pc, &value), &address) &&
		 dwarf_lowpc(die, &address))
		return;
	node = (int)ktrace_array_rank(&body->flow.nodes, address) - 1;
	origin = dwarf_attr(die, DW_AT_call_origin, &value)
			 ?: dwarf_attr(die, DW_AT_abstract_origin, &value);
	if (node < 0 || !dwarf_formref_die(origin, &callee))
		return;
	body->flow.nodes.items[node].stops = ktrace_die_flag(&callee, DW_AT_noreturn);
	*ktrace_array_add(&body->calls) =
		(struct ktrace_described_call){ node, dwarf_diename(&callee) ?: "" };
}

static void read_scopes(struct ktrace_body *body, Dwarf_Die *die, int scope, int depth)
{
	if (depth == MAX_DEPTH)
		return;
	ktrace_die_for_each_child(child, die)
		switch (dwarf_tag(&child)) {
		case DW_TAG_inlined_subroutine:
			read_scopes(body, &child, add_scope(body, &child, scope), depth + 1);
			break;
		case DW_TAG_lexical_block:
			read_scopes(body, &child, scope, depth + 1);
			break;
		case DW_TAG_call_site:
		case DW_TAG_GNU_call_site:
			add_call(body, &child);
			break;
		}
}

/* Of functions that one macro defines, the innermost has the text that follows the macro. */
static int origin_of(const struct ktrace_body *body, const struct ktrace_location *location)
{
	for (int i = body->origins.count - 1; i >= 0; i--) {
		const struct ktrace_routine *origin = &body->origins.items[i];

		if (origin->location.file == location->file &&
		    location->position >= origin->location.position &&
		    location->position < origin->end)
			return i;
	}
	return KTRACE_OUTSIDE;
}

static void read_rows(struct ktrace_body *body, const struct ktrace_range *range)
{
	struct ktrace_unit *unit = body->unit;
	struct ktrace_row row = {};

	for (size_t i = ktrace_unit_row_at(unit, range->start); i < unit->line_count; i++) {
		Dwarf_Line *raw = dwarf_onesrcline(unit->lines, i);
		Dwarf_Addr address;
		int line, column;
		bool last;

		if (dwarf_lineaddr(raw, &address) || address >= range->end)
			break;
		if (dwarf_lineendsequence(raw, &last) || last)
			continue;
		dwarf_lineno(raw, &line);
		dwarf_linecol(raw, &column);
		dwarf_linebeginstatement(raw, &row.statement);
		row.view = address == row.address ? row.view + 1 : 0;
		row.address = address;
		row.location.file = ktrace_unit_file(unit, dwarf_linesrc(raw, NULL, NULL));
		row.location.position = KTRACE_POSITION(line, column);
		row.origin = origin_of(body, &row.location);
		row.node = ktrace_flow_find(&body->flow, address);
		if (row.node >= 0)
			*ktrace_array_add(&body->rows) = row;
	}
}

static int compare_rows(const void *a, const void *b)
{
	const struct ktrace_row *left = a, *right = b;

	return ktrace_address_compare(a, b) ?: (int)left->view - (int)right->view;
}

bool ktrace_body_load(struct ktrace_body *body, struct ktrace_image *image,
		      struct ktrace_unit *unit, Dwarf_Die *die)
{
	uint64_t entry = ktrace_die_entry(die);
	Dwarf_Addr base, start, end;

	*body = (struct ktrace_body){ unit, { image }, ktrace_image_symbol_at(image, entry) };
	if (!body->symbol)
		return false;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		ktrace_flow_decode(&body->flow, start, end);

	ktrace_unit_load(unit, die);
	body->node_scopes = ktrace_calloc(body->flow.nodes.count, sizeof(*body->node_scopes));
	read_scopes(body, die, add_scope(body, die, KTRACE_OUTSIDE), 0);
	if (!ktrace_flow_connect(&body->flow, entry)) {
		ktrace_body_free(body);
		return false;
	}
	ktrace_array_for_each(range, &body->ranges)
		if (!range->scope)
			read_rows(body, range);
	ktrace_array_sort(&body->rows, compare_rows);
	return true;
}

void ktrace_body_free(struct ktrace_body *body)
{
	ktrace_flow_free(&body->flow);
	free(body->origins.items);
	free(body->scopes.items);
	free(body->ranges.items);
	free(body->rows.items);
	free(body->calls.items);
	free(body->node_scopes);
}

/* Clang does not record its options, but describes calls only when it optimizes. */
bool ktrace_body_is_optimized(const struct ktrace_body *body)
{
	Dwarf_Die *die = &body->scopes.items[0].die;
	Dwarf_Half version = 0;

	if (body->unit->gcc)
		return body->unit->optimized;
	dwarf_cu_info(die->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
	return version < 4 || !dwarf_hasattr(die, DW_AT_frame_base) ||
	       dwarf_hasattr(die, DW_AT_call_all_calls) ||
	       dwarf_hasattr(die, DW_AT_GNU_all_call_sites);
}

bool ktrace_body_within(const struct ktrace_body *body, int scope, int outer)
{
	while (scope > outer)
		scope = body->scopes.items[scope].parent;
	return scope == outer && outer >= 0;
}

int ktrace_body_copy_of(const struct ktrace_body *body, int scope, int origin)
{
	while (scope >= 0 && body->scopes.items[scope].origin != origin)
		scope = body->scopes.items[scope].parent;
	return scope;
}

const struct ktrace_row *ktrace_body_row(const struct ktrace_body *body, int node)
{
	size_t rank = ktrace_array_rank(&body->rows, body->flow.nodes.items[node].insn.address + 1);

	return rank ? &body->rows.items[rank - 1] : NULL;
}
