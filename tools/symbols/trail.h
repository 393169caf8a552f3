/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The trail of GCC's markers that control leaves on its way to an edge.
 *
 * The line table does not say where a label lies among the markers of one
 * address. Control that falls in runs them all; where a jump lands has to be
 * judged from the markers that it has passed.
 */
#ifndef KTRACE_SYMBOLS_TRAIL_H
#define KTRACE_SYMBOLS_TRAIL_H

#include "symbols/calls.h"

/* What may have run just before a mark. */
enum {
	KTRACE_AFTER_START = 1 << 0,
	KTRACE_AFTER_EARLIER = 1 << 1,
	KTRACE_AFTER_LATER = 1 << 2, /* so the statements wrap */
	KTRACE_AFTER_OUTER = 1 << 3,
};

const struct ktrace_mark *ktrace_trail_end(const struct ktrace_calls *calls, int node);

/* The next of the marks that are nearest behind the start of a backward @walk. */
const struct ktrace_mark *ktrace_trail_next_behind(const struct ktrace_calls *calls,
						   struct ktrace_walk *walk);

unsigned int ktrace_trail_order(const struct ktrace_mark *before, const struct ktrace_mark *mark);

unsigned int ktrace_trail_orders_on(const struct ktrace_calls *calls, int edge,
				    const struct ktrace_mark *mark);

/* Whether the statement, or @this_copy of it, can have run since the function was entered. */
bool ktrace_trail_repeats(const struct ktrace_calls *calls, int edge,
			  const struct ktrace_mark *mark, bool this_copy);

/* If @edge has just passed its own copy of a mark at its end, that mark. */
const struct ktrace_mark *ktrace_trail_passed_already(const struct ktrace_calls *calls, int edge);

/* Whether @edge comes round to @entry without leaving the copy. */
bool ktrace_trail_loops_within(const struct ktrace_calls *calls, int edge,
			       const struct ktrace_mark *entry);

/* Whether a way round to @entry is no new call. If the caller loops as well, that is in doubt. */
bool ktrace_trail_continues(struct ktrace_calls *calls, int edge, const struct ktrace_mark *entry);

/* The first of the marks at its end that @edge runs. */
const struct ktrace_mark *ktrace_trail_landing(struct ktrace_calls *calls, int edge);

#endif
