/* SPDX-License-Identifier: GPL-2.0-only */
/* A function's instructions, and the edges along which control passes among them. */
#ifndef KTRACE_SYMBOLS_FLOW_H
#define KTRACE_SYMBOLS_FLOW_H

#include "symbols/insn.h"

/* As an edge's source, the function's caller; as an index, none. */
#define KTRACE_OUTSIDE (-1)

struct ktrace_edge {
	int from, to;
	int next_out, next_in;
	bool falls; /* from the instruction before, or from the caller */
};

struct ktrace_node {
	struct ktrace_code_insn insn;
	int first_out, first_in;
	int outs, ins; /* an instruction that nothing reaches has no edges */
	bool leaves;   /* returns, or may jump to another function */
	bool stops;    /* a call that does not return */
	bool refused;  /* the kernel takes no kprobe here */
};

struct ktrace_flow {
	struct ktrace_image *image;
	KTRACE_ARRAY(struct ktrace_node) nodes; /* by address */
	KTRACE_ARRAY(struct ktrace_edge) edges;
	KTRACE_ARRAY(uint64_t) named; /* the data that its instructions name, sorted */
	int entry;
	bool undecoded; /* some instruction is unknown, so those after it may be misread */
};

/* Adds a range of code. Returns false if the image lacks it. */
bool ktrace_flow_decode(struct ktrace_flow *flow, uint64_t start, uint64_t end);

/* The instruction that starts at @address, or KTRACE_OUTSIDE. */
int ktrace_flow_find(const struct ktrace_flow *flow, uint64_t address);

/* Draws the edges, once all ranges are in. Returns false if @entry is not among them. */
bool ktrace_flow_connect(struct ktrace_flow *flow, uint64_t entry);
void ktrace_flow_free(struct ktrace_flow *flow);

/* The instruction that always runs just after or before @node, and only then; or none. */
int ktrace_flow_next(const struct ktrace_flow *flow, int node);
int ktrace_flow_previous(const struct ktrace_flow *flow, int node);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ktrace_flow_for_each_in(edge, flow, node)                      \
	for (int edge = (flow)->nodes.items[node].first_in; edge >= 0; \
	     edge = (flow)->edges.items[edge].next_in)

#define ktrace_flow_for_each_out(edge, flow, node)                      \
	for (int edge = (flow)->nodes.items[node].first_out; edge >= 0; \
	     edge = (flow)->edges.items[edge].next_out)
/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * A walk hands out edges, each once. It goes on beyond an edge only if the
 * caller passes through the instruction at its far end.
 */
struct ktrace_walk {
	const struct ktrace_flow *flow;
	bool backward;
	uint8_t *passed;
	KTRACE_ARRAY(int) pending;
};

#define KTRACE_WALK(name, in, back) \
	struct ktrace_walk name __attribute__((cleanup(ktrace_walk_end))) = { in, back }

void ktrace_walk_push(struct ktrace_walk *walk, int edge);
void ktrace_walk_through(struct ktrace_walk *walk, int node);
void ktrace_walk_flood(struct ktrace_walk *walk, int node); /* passes through all it can reach */
const struct ktrace_edge *ktrace_walk_next(struct ktrace_walk *walk);
bool ktrace_walk_passed(const struct ktrace_walk *walk, int node);
void ktrace_walk_end(struct ktrace_walk *walk);

#endif
