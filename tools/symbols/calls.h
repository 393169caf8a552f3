/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finding each source-level call of one function in one body.
 *
 * A call is not an instruction. Inlining dissolves it in the caller, and tail
 * recursion turns it into a jump. What remains is the order of the source: in
 * one call, a statement that is in no loop runs at most once. So the search has
 * three steps.
 *
 * 1. marks.c ties instructions to the function's statements, and learns which
 *    run at most once: from the source text, or else from the indentation that
 *    the line table's columns show.
 * 2. markers.c, for GCC, or anchors.c, for other code, cuts the edges of the
 *    flow on which a call begins. Edges, because a statement that took no
 *    instruction shares its address with whatever comes next, which may be the
 *    head of a loop.
 * 3. place.c turns cuts into instructions that run exactly as often.
 *
 * Each step may leave out what it cannot prove, and records a fact that says so.
 * None may add what it cannot prove: a count can be too low, with a warning,
 * but never too high.
 */
#ifndef KTRACE_SYMBOLS_CALLS_H
#define KTRACE_SYMBOLS_CALLS_H

#include "symbols/body.h"
#include "symbols/outline.h"
#include "symbols/survey.h"

enum ktrace_mark_kind {
	/* GCC's markers */
	KTRACE_MARK_ENTRY,
	KTRACE_MARK_STATEMENT,
	KTRACE_MARK_OUTER, /* a statement of a function that this one is inlined in */
	/* Instructions, from the most to the least likely to survive in each copy */
	KTRACE_MARK_EFFECT,
	KTRACE_MARK_BRANCH,
	KTRACE_MARK_VALUE,
};

struct ktrace_mark {
	enum ktrace_mark_kind kind;
	int node, scope;
	unsigned int view;
	uint64_t key; /* equal among the copies of one statement or instruction */
	ktrace_position position;
	ktrace_position start, end; /* of its statement */
	bool once;		    /* runs at most once in a call, as far as is known */
	bool sure;		    /* of that */
	bool opaque, loop;	    /* see struct ktrace_phrase */
};

struct ktrace_cut {
	int edge; /* KTRACE_OUTSIDE once it is placed or withdrawn */
	enum ktrace_role role;
	int scope; /* whose parameters are the arguments */
	int view;  /* the one at the call's very start, or -1 if that is not at this address */
	ktrace_position statement; /* zero, or the one to show for it */
	ktrace_position after;	   /* zero, or the text before this may already have run */
};

struct ktrace_calls {
	const struct ktrace_body *body;
	const struct ktrace_flow *flow;
	struct ktrace_sources *sources;
	struct ktrace_survey *survey;
	int origin;
	struct ktrace_outline outline; /* empty without the source */
	bool recursive; /* its source calls it, or that of a function inlined in it does */
	KTRACE_ARRAY(struct ktrace_mark) marks; /* by node, then view */
	int *first_marks;			/* for each node, and one past the last */
	KTRACE_ARRAY(struct ktrace_cut) cuts;
	uint8_t *edge_cuts; /* how many each edge has */
	size_t first_fact;  /* of the survey's, the first that this search added */
};

/* Adds the sites and facts for @origin of @body to @survey. */
void ktrace_calls_find(const struct ktrace_body *body, int origin, struct ktrace_sources *sources,
		       struct ktrace_survey *survey);

/* Adds a site for each direct call of the function that @body makes. */
void ktrace_calls_find_direct(const struct ktrace_body *body, struct ktrace_survey *survey);

/* Adds a site for each copy of the statement at @line of @file. */
void ktrace_calls_find_line(const struct ktrace_body *body, const char *file, unsigned int line,
			    struct ktrace_sources *sources, struct ktrace_survey *survey);

/* Adds a fact for each call in the function's own file that no instruction stands for. */
void ktrace_calls_find_vanished(const struct ktrace_body *body,
				const struct ktrace_routine *function,
				struct ktrace_sources *sources, struct ktrace_survey *survey);

/* The steps, and what they share. */
void ktrace_marks_collect(struct ktrace_calls *calls);
void ktrace_markers_cut(struct ktrace_calls *calls);
void ktrace_anchors_cut(struct ktrace_calls *calls);
void ktrace_markers_cut_line(struct ktrace_calls *calls, unsigned int line);
void ktrace_anchors_cut_line(struct ktrace_calls *calls, unsigned int line);
void ktrace_cuts_place(struct ktrace_calls *calls);

/* Fills in where the arguments are when control crosses @cut to @node. */
void ktrace_args_locate(const struct ktrace_calls *calls, const struct ktrace_cut *cut, int node,
			struct ktrace_code_site *site);

void ktrace_calls_cut(struct ktrace_calls *calls, int edge, struct ktrace_cut cut);
void ktrace_calls_withdraw(struct ktrace_calls *calls, struct ktrace_cut *cut);
bool ktrace_calls_can_place(const struct ktrace_calls *calls, int edge);
struct ktrace_spot ktrace_body_spot(const struct ktrace_body *body, int node);

/* Records a fact about @node, unless this search has one of that kind. */
void ktrace_calls_doubt(struct ktrace_calls *calls, enum ktrace_fact_kind kind, int node);

/* Records that a recursive call begins at @node. @call is where the source makes it, or zero. */
void ktrace_calls_note_recursion(struct ktrace_calls *calls, int node, ktrace_position call);

/* Whether the source shows that one run of the body can run @copy many times. */
bool ktrace_calls_may_repeat(const struct ktrace_calls *calls, int copy);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ktrace_calls_for_each_mark(mark, calls, node)                                            \
	for (const struct ktrace_mark *mark = (calls)->marks.items + (calls)->first_marks[node]; \
	     mark < (calls)->marks.items + (calls)->first_marks[(node) + 1]; mark++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline const struct ktrace_mark *ktrace_calls_last_mark(const struct ktrace_calls *calls,
							       int node)
{
	if (node < 0 || calls->first_marks[node] == calls->first_marks[node + 1])
		return NULL;
	return &calls->marks.items[calls->first_marks[node + 1] - 1];
}

static inline bool ktrace_calls_is_cut(const struct ktrace_calls *calls,
				       const struct ktrace_edge *edge)
{
	return calls->edge_cuts[edge - calls->flow->edges.items];
}

#endif
