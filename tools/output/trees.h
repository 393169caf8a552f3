/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Hands calls on a tree at a time, less those that the limits leave out.
 *
 * A thread's calls are held until its outermost one returns, so threads do not
 * interleave, and a call can be judged by its return. A tree that grows large is
 * handed on in parts, and so is one that takes long, which shows where a thread
 * hangs. Both depend only on the events, so a recording gives the same parts.
 */
#ifndef KTRACE_OUTPUT_TREES_H
#define KTRACE_OUTPUT_TREES_H

#include "events/event.h"

struct ktrace_outlet;

struct ktrace_trees *ktrace_trees_open(struct ktrace_outlet *outlet,
				       const struct ktrace_graph_limits *limits);
void ktrace_trees_take(struct ktrace_trees *trees, const struct ktrace_call *call);

/* Hands on what has waited too long by @now. Returns whether more is waiting. */
bool ktrace_trees_release(struct ktrace_trees *trees, uint64_t now);
void ktrace_trees_finish(struct ktrace_trees *trees, uint64_t now);
void ktrace_trees_free(struct ktrace_trees *trees);

/* The errno that a return stands for, as far as its type can tell; or zero. */
int ktrace_call_error(const struct ktrace_call *call);

#endif
