// SPDX-License-Identifier: GPL-2.0-only
/*
 * A missing edge would hide a way into a site, and a false one would invent a
 * loop. So besides branches this follows jump tables, the kernel's jump labels,
 * fault fixups and CPU feature tests, and ends at calls that do not return.
 */
#include "symbols/flow.h"

#include <string.h>

#include "symbols/isa.h"
#include "symbols/sorted.h"

/* Calls that the compiler makes up, or that debug info often fails to mark. */
static const char *const never_return[] = {
	"__stack_chk_fail",
	"__assert_fail",
	"abort",
	"exit",
	"_exit",
	"panic",
	"fortify_panic",
	"__fortify_panic",
	"_Unwind_Resume",
	"__cxa_throw",
	"__cxa_rethrow",
	"longjmp",
	"_longjmp",
	"siglongjmp",
	"__longjmp_chk",
};

bool ktrace_flow_decode(struct ktrace_flow *flow, uint64_t start, uint64_t end)
{
	const uint8_t *bytes = ktrace_image_bytes(flow->image, start, end - start);
	const struct ktrace_isa *isa = ktrace_isa_of(flow->image);
	size_t first = flow->nodes.count;
	bool sorted = ktrace_array_rank(&flow->nodes, start) == flow->nodes.count;

	for (uint64_t at = start; bytes && at < end;) {
		struct ktrace_node *node = ktrace_array_add(&flow->nodes);

		isa->decode(flow->image, bytes + (at - start), end - at, at, &node->insn);
		node->first_in = node->first_out = KTRACE_OUTSIDE;
		at += node->insn.size;
	}
	if (isa->relate && bytes)
		isa->relate(flow->image, flow->nodes.items + first, flow->nodes.count - first);
	if (!sorted)
		ktrace_array_sort(&flow->nodes, ktrace_address_compare);
	return bytes;
}

int ktrace_flow_find(const struct ktrace_flow *flow, uint64_t address)
{
	size_t rank = ktrace_array_rank(&flow->nodes, address);

	if (rank == flow->nodes.count || flow->nodes.items[rank].insn.address != address)
		return KTRACE_OUTSIDE;
	return rank;
}

bool ktrace_flow_add_edge(struct ktrace_flow *flow, int from, uint64_t address, bool falls)
{
	int to = ktrace_flow_find(flow, address), index = flow->edges.count;
	struct ktrace_node *nodes = flow->nodes.items;
	struct ktrace_edge edge = { from, to, KTRACE_OUTSIDE, .falls = falls };

	if (to < 0)
		return false;
	if (from >= 0) {
		ktrace_flow_for_each_out(other, flow, from)
			if (flow->edges.items[other].to == to)
				return true;
		edge.next_out = nodes[from].first_out;
		nodes[from].first_out = index;
		nodes[from].outs++;
	}
	edge.next_in = nodes[to].first_in;
	nodes[to].first_in = index;
	nodes[to].ins++;
	*ktrace_array_add(&flow->edges) = edge;
	return true;
}

bool ktrace_flow_names(const struct ktrace_flow *flow, uint64_t address)
{
	size_t rank = ktrace_array_rank(&flow->named, address);

	return rank < flow->named.count && flow->named.items[rank] == address;
}

bool ktrace_flow_follow_table(struct ktrace_flow *flow, int from, uint64_t table)
{
	uint64_t at = table;

	if (!table || ktrace_flow_find(flow, table) >= 0)
		return false;
	for (int size = 8; size >= 4 && at == table; size -= 4)
		while (at == table || !ktrace_flow_names(flow, at)) {
			uint64_t target = size == 8
						  ? ktrace_image_pointer_at(flow->image, at)
						  : ktrace_image_offset_at(flow->image, at, table);
			const struct ktrace_section *section =
				ktrace_image_section_at(flow->image, target);

			if (!section || !section->code ||
			    ktrace_flow_find(flow, target) == flow->entry ||
			    (!ktrace_flow_add_edge(flow, from, target, false) && at == table))
				break;
			at += size;
		}
	return at != table;
}

/* static_cpu_has() jumps to a test outside the function, which comes back at one of two places. */
static bool follow_feature_test(struct ktrace_flow *flow, int from, uint64_t address)
{
	const struct ktrace_section *section = ktrace_image_section_at(flow->image, address);
	struct ktrace_code_insn insn = {};

	if (!section || strcmp(section->name, ".altinstr_aux") != 0)
		return false;
	for (; insn.op != KTRACE_INSN_JUMP && ktrace_insn_read(flow->image, address, &insn);
	     address += insn.size)
		ktrace_flow_add_edge(flow, from, insn.target, false);
	flow->nodes.items[from].refused = true;
	return true;
}

/* No loop starts before the prologue, so a jump there is a call like any other. */
static bool calls_itself(const struct ktrace_flow *flow, const struct ktrace_code_insn *jump)
{
	const struct ktrace_code_insn *first = &flow->nodes.items[flow->entry].insn;

	if (jump->target != first->address)
		return false;
	/* In a kernel, a call there is ftrace's hook. */
	if (first->op == KTRACE_INSN_CALL)
		return flow->image->kernel;
	return first->op == KTRACE_INSN_NOP ||
	       first->writes == 1U << ktrace_arches[flow->image->arch].sp[0];
}

static void follow_jump(struct ktrace_flow *flow, int from)
{
	struct ktrace_node *node = &flow->nodes.items[from];
	const char *callee;

	if (calls_itself(flow, &node->insn)) {
		node->leaves = true;
		return;
	}
	if (ktrace_flow_add_edge(flow, from, node->insn.target, false) ||
	    follow_feature_test(flow, from, node->insn.target))
		return;
	callee = ktrace_insn_callee(flow->image, &node->insn);
	if (callee && strstr(callee, "return_thunk")) {
		node->insn.op = KTRACE_INSN_RETURN;
	} else if (callee ? !!strstr(callee, "indirect_thunk") : !node->insn.target) {
		if (ktrace_isa_of(flow->image)->follow_table(flow, from))
			return;
		/* x86 kprobes refuse these, which the kernel may patch. */
		node->refused |= !!callee;
	}
	node->leaves = true;
}

static bool call_returns(struct ktrace_flow *flow, const struct ktrace_node *node)
{
	const char *callee = ktrace_insn_callee(flow->image, &node->insn);

	for (size_t i = 0; callee && i < ARRAY_SIZE(never_return); i++)
		if (!strcmp(callee, never_return[i]))
			return false;
	return !node->stops;
}

static void follow(struct ktrace_flow *flow, int from)
{
	struct ktrace_node *node = &flow->nodes.items[from];
	enum ktrace_insn_op op = node->insn.op;
	bool falls = op != KTRACE_INSN_JUMP && op != KTRACE_INSN_RETURN && op != KTRACE_INSN_TRAP;

	flow->undecoded |= op == KTRACE_INSN_UNKNOWN;
	node->leaves = op == KTRACE_INSN_RETURN;
	node->refused |= op == KTRACE_INSN_TRAP;
	if (op == KTRACE_INSN_CALL)
		falls = call_returns(flow, node);
	ktrace_array_for_each_at(note, &flow->image->notes, node->insn.address) {
		node->refused |= note->kind != KTRACE_NOTE_FTRACE || from != flow->entry;
		falls |= note->kind == KTRACE_NOTE_WARNING || note->kind == KTRACE_NOTE_JUMP_LABEL;
	}
	if (falls)
		ktrace_flow_add_edge(flow, from, node->insn.address + node->insn.size, true);
	ktrace_array_for_each_at(note, &flow->image->notes, node->insn.address)
		ktrace_flow_add_edge(flow, from, note->target, false);
	if (op == KTRACE_INSN_JUMP || op == KTRACE_INSN_BRANCH)
		follow_jump(flow, from);
}

bool ktrace_flow_connect(struct ktrace_flow *flow, uint64_t entry)
{
	bool *followed = ktrace_calloc(flow->nodes.count, sizeof(*followed));

	ktrace_array_for_each(node, &flow->nodes)
		if (node->insn.data)
			*ktrace_array_add(&flow->named) = node->insn.data;
	ktrace_array_sort(&flow->named, ktrace_address_compare);
	flow->entry = ktrace_flow_find(flow, entry);
	ktrace_flow_add_edge(flow, KTRACE_OUTSIDE, entry, true);
	for (size_t i = 0; i < flow->edges.count; i++) {
		int node = flow->edges.items[i].to;

		if (!followed[node])
			follow(flow, node);
		followed[node] = true;
	}
	free(followed);
	return flow->entry >= 0;
}

void ktrace_flow_free(struct ktrace_flow *flow)
{
	free(flow->nodes.items);
	free(flow->edges.items);
	free(flow->named.items);
}

int ktrace_flow_next(const struct ktrace_flow *flow, int node)
{
	const struct ktrace_node *from = &flow->nodes.items[node];
	int to;

	if (from->outs != 1 || from->leaves)
		return KTRACE_OUTSIDE;
	to = flow->edges.items[from->first_out].to;
	return flow->nodes.items[to].ins == 1 ? to : KTRACE_OUTSIDE;
}

int ktrace_flow_previous(const struct ktrace_flow *flow, int node)
{
	const struct ktrace_node *to = &flow->nodes.items[node];
	int from = to->ins == 1 ? flow->edges.items[to->first_in].from : KTRACE_OUTSIDE;

	return from >= 0 && ktrace_flow_next(flow, from) == node ? from : KTRACE_OUTSIDE;
}

void ktrace_walk_push(struct ktrace_walk *walk, int edge)
{
	*ktrace_array_add(&walk->pending) = edge;
}

bool ktrace_walk_passed(const struct ktrace_walk *walk, int node)
{
	return walk->passed && node >= 0 && walk->passed[node / 8] & 1 << node % 8;
}

void ktrace_walk_through(struct ktrace_walk *walk, int node)
{
	if (node < 0 || ktrace_walk_passed(walk, node))
		return;
	if (!walk->passed)
		walk->passed = ktrace_calloc(walk->flow->nodes.count / 8 + 1, 1);
	walk->passed[node / 8] |= 1 << node % 8;
	if (walk->backward) {
		ktrace_flow_for_each_in(edge, walk->flow, node)
			ktrace_walk_push(walk, edge);
	} else {
		ktrace_flow_for_each_out(edge, walk->flow, node)
			ktrace_walk_push(walk, edge);
	}
}

const struct ktrace_edge *ktrace_walk_next(struct ktrace_walk *walk)
{
	if (!walk->pending.count)
		return NULL;
	return &walk->flow->edges.items[walk->pending.items[--walk->pending.count]];
}

void ktrace_walk_flood(struct ktrace_walk *walk, int node)
{
	const struct ktrace_edge *edge;

	for (ktrace_walk_through(walk, node); (edge = ktrace_walk_next(walk));)
		ktrace_walk_through(walk, walk->backward ? edge->from : edge->to);
}

void ktrace_walk_end(struct ktrace_walk *walk)
{
	free(walk->passed);
	free(walk->pending.items);
}
