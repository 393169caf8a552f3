// SPDX-License-Identifier: GPL-2.0-only
/*
 * The last step of the search in calls.h. A probe counts an instruction, not an
 * edge, and the kernel refuses some instructions. So a site slides to ones that
 * run exactly as often: forward while nothing else leads there, or backward
 * while they lead nowhere else.
 */
#include "symbols/calls.h"
#include "symbols/isa.h"

#define MAX_SLIDE 6

struct placement {
	struct ktrace_calls *calls;
	bool *taken;		 /* the kernel keeps one site of a probe at an address */
	KTRACE_ARRAY(int) nodes; /* of the sites made so far */
};

static bool has_one_exit(const struct ktrace_flow *flow, int node)
{
	return node >= 0 && flow->nodes.items[node].outs == 1 && !flow->nodes.items[node].leaves;
}

bool ktrace_calls_can_place(const struct ktrace_calls *calls, int edge)
{
	const struct ktrace_edge *way = &calls->flow->edges.items[edge];

	return calls->flow->nodes.items[way->to].ins == 1 || has_one_exit(calls->flow, way->from);
}

/* Drops the arguments that differ on the two sides of @insn. */
static void cross(struct ktrace_code_site *site, const struct ktrace_code_insn *insn)
{
	for (struct ktrace_arg *arg = site->args; arg < site->args + site->arg_count; arg++)
		if ((arg->kind == KTRACE_ARG_REGISTER && insn->writes & 1U << arg->index) ||
		    (arg->kind == KTRACE_ARG_MEMORY && insn->op != KTRACE_INSN_NOP &&
		     insn->op != KTRACE_INSN_JUMP))
			*arg = (struct ktrace_arg){};
}

static bool take(struct placement *placement, int node, const struct ktrace_code_site *site)
{
	struct ktrace_calls *calls = placement->calls;
	struct ktrace_code_site *added;

	if (placement->taken[node] || calls->flow->nodes.items[node].refused)
		return false;
	placement->taken[node] = true;
	*ktrace_array_add(&placement->nodes) = node;
	added = ktrace_array_add(&calls->survey->sites);
	*added = *site;
	added->spot = ktrace_body_spot(calls->body, node);
	if (site->spot.line) {
		added->spot.file = calls->body->origins.items[calls->origin].location.file;
		added->spot.line = site->spot.line;
	}
	return true;
}

static bool undo(struct placement *placement, size_t count)
{
	for (; placement->nodes.count > count; placement->calls->survey->sites.count--)
		placement->taken[placement->nodes.items[--placement->nodes.count]] = false;
	return false;
}

static bool slide_forward(struct placement *placement, int node, struct ktrace_code_site site,
			  int steps)
{
	const struct ktrace_flow *flow = placement->calls->flow;
	const struct ktrace_node *here = &flow->nodes.items[node];
	size_t count = placement->nodes.count;

	if (take(placement, node, &site))
		return true;
	if (!steps || here->leaves || !here->outs)
		return false;
	cross(&site, &here->insn);
	site.by_convention &= here->insn.op == KTRACE_INSN_NOP;
	ktrace_flow_for_each_out(edge, flow, node) {
		int next = flow->edges.items[edge].to;

		if (flow->nodes.items[next].ins != 1 ||
		    !slide_forward(placement, next, site, steps - 1))
			return undo(placement, count);
	}
	return true;
}

static bool slide_back(struct placement *placement, int edge, struct ktrace_code_site site,
		       int steps)
{
	const struct ktrace_flow *flow = placement->calls->flow;
	int node = flow->edges.items[edge].from;
	size_t count = placement->nodes.count;

	if (!steps || !has_one_exit(flow, node))
		return false;
	cross(&site, &flow->nodes.items[node].insn);
	if (take(placement, node, &site))
		return true;
	ktrace_flow_for_each_in(in, flow, node)
		if (!slide_back(placement, in, site, steps - 1))
			return undo(placement, count);
	return true;
}

static bool place_at(struct placement *placement, int node, const struct ktrace_code_site *site)
{
	const struct ktrace_flow *flow = placement->calls->flow;
	size_t count = placement->nodes.count;

	if (slide_forward(placement, node, *site, MAX_SLIDE))
		return true;
	ktrace_flow_for_each_in(edge, flow, node)
		if (!slide_back(placement, edge, *site, MAX_SLIDE))
			return undo(placement, count);
	return true;
}

/* A function whose first instruction is in a loop still leaves once for each call. */
static bool place_at_exits(struct placement *placement)
{
	struct ktrace_calls *calls = placement->calls;
	struct ktrace_code_site site = { .role = KTRACE_ROLE_EXIT };
	const struct ktrace_flow *flow = calls->flow;
	struct ktrace_spot spot = ktrace_body_spot(calls->body, flow->entry);
	struct ktrace_fact *fact = ktrace_survey_add(calls->survey, KTRACE_FACT_ENTRY_LOOP, &spot);
	size_t count = placement->nodes.count;

	ktrace_flow_for_each_in(edge, flow, flow->entry)
		if (flow->edges.items[edge].from >= 0)
			fact->jump = flow->nodes.items[flow->edges.items[edge].from].insn.address;
	ktrace_array_for_each(node, &flow->nodes)
		if (node->leaves &&
		    (node->outs || !place_at(placement, node - flow->nodes.items, &site)))
			return undo(placement, count);
	return placement->nodes.count > count;
}

/* On arm64, GCC starts a function's range after ftrace's hook, where no loop can lead. */
static bool place_at_hook(struct ktrace_calls *calls, struct ktrace_code_site site)
{
	const struct ktrace_isa *isa = ktrace_isa_of(calls->flow->image);
	uint32_t line = site.spot.line;

	site.spot = ktrace_body_spot(calls->body, calls->flow->entry);
	if (!site.spot.offset || site.spot.offset > isa->hook_reach + isa->call_size)
		return false;
	site.spot.offset = 0;
	site.spot.line = line ?: site.spot.line;
	*ktrace_array_add(&calls->survey->sites) = site;
	return true;
}

static struct ktrace_cut *cut_on(const struct ktrace_calls *calls, int edge)
{
	ktrace_array_for_each(cut, &calls->cuts)
		if (cut->edge == edge)
			return cut;
	return NULL;
}

static void place(struct placement *placement, struct ktrace_cut *cut)
{
	struct ktrace_calls *calls = placement->calls;
	int edge = cut->edge, node = calls->flow->edges.items[edge].to;
	struct ktrace_code_site site = { .spot.line = KTRACE_LINE(cut->statement),
					 .role = cut->role };
	bool whole = true, placed;

	ktrace_args_locate(calls, cut, node, &site);
	if (cut->role == KTRACE_ROLE_SYMBOL && place_at_hook(calls, site)) {
		ktrace_calls_withdraw(calls, cut);
		return;
	}
	ktrace_flow_for_each_in(in, calls->flow, node)
		whole &= calls->edge_cuts[in] > 0;
	if (whole) {
		ktrace_flow_for_each_in(in, calls->flow, node)
			ktrace_calls_withdraw(calls, cut_on(calls, in));
		placed = place_at(placement, node, &site);
	} else {
		ktrace_calls_withdraw(calls, cut);
		placed = cut->role == KTRACE_ROLE_SYMBOL
				 ? place_at_exits(placement)
				 : slide_back(placement, edge, site, MAX_SLIDE);
	}
	if (!placed)
		ktrace_calls_doubt(calls, KTRACE_FACT_UNPLACED, node);
}

void ktrace_cuts_place(struct ktrace_calls *calls)
{
	struct placement placement = { calls,
				       ktrace_calloc(calls->flow->nodes.count, sizeof(bool)) };

	ktrace_array_for_each(cut, &calls->cuts)
		if (cut->edge >= 0)
			place(&placement, cut);
	free(placement.nodes.items);
	free(placement.taken);
}
