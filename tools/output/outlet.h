/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a stream of calls ends, whether it comes from the rings or from a recording. */
#ifndef KTRACE_OUTPUT_OUTLET_H
#define KTRACE_OUTPUT_OUTLET_H

#include "output/printer.h"
#include "output/trees.h"

enum ktrace_form {
	KTRACE_FORM_TEXT,
	KTRACE_FORM_JSON,
	KTRACE_FORM_STRACE,
	KTRACE_FORM_GRAPH,
	KTRACE_FORM_FOLDED,
	KTRACE_FORM_PERFETTO,
	KTRACE_FORM_HTML,
};

struct ktrace_outlet_style {
	enum ktrace_form form;
	struct ktrace_graph_limits limits;
	bool is_graph;	 /* the calls are from --under, so text is a graph */
	bool has_stacks; /* and these count in place of their nesting */
};

/* What is known of a whole trace, at its end. */
struct ktrace_outcome {
	uint64_t ended;
	const struct ktrace_summary *summaries;
	size_t count;
	const char *title, *origin;
	const char *fault; /* why the events end early, or NULL */
};

/* An outlet's own state starts with this. Its opener sets the printer's descriptor. */
struct ktrace_outlet {
	struct ktrace_printer printer;
	struct ktrace_trees *trees; /* which calls go through first, if it is there */
	void (*take)(struct ktrace_outlet *outlet, const struct ktrace_call *call);
	/* The rest are optional. The first is for an entry whose return will not come. */
	void (*abandon)(struct ktrace_outlet *outlet, const struct ktrace_call *entry);
	void (*finish)(struct ktrace_outlet *outlet, const struct ktrace_outcome *outcome);
	void (*free)(struct ktrace_outlet *outlet);
};

struct ktrace_outlet *ktrace_outlet_open(const struct ktrace_outlet_style *style);

static inline void ktrace_outlet_take(struct ktrace_outlet *outlet, const struct ktrace_call *call)
{
	if (outlet->trees)
		ktrace_trees_take(outlet->trees, call);
	else
		outlet->take(outlet, call);
}

/* No call before @now is still to come. Returns whether any is held back. */
bool ktrace_outlet_flush(struct ktrace_outlet *outlet, uint64_t now);
void ktrace_outlet_finish(struct ktrace_outlet *outlet, const struct ktrace_outcome *outcome);
void ktrace_outlet_free(struct ktrace_outlet *outlet);

/* For the forms. */

struct ktrace_outlet *ktrace_syscall_lines_open(void);
struct ktrace_outlet *ktrace_graph_open(void);
struct ktrace_outlet *ktrace_perfetto_open(void);
struct ktrace_outlet *ktrace_folded_open(const struct ktrace_outlet_style *style);
struct ktrace_outlet *ktrace_html_open(const struct ktrace_outlet_style *style);

/*
 * A call as text has it, less its time, its task and its last newline. That holds
 * until the next use of @scratch, which starts out zeroed.
 */
struct ktrace_piece ktrace_call_describe(struct ktrace_printer *scratch,
					 const struct ktrace_call *call);

#endif
