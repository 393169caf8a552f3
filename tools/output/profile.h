/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds calls up, by the path that led to them and by their duration. */
#ifndef KTRACE_OUTPUT_PROFILE_H
#define KTRACE_OUTPUT_PROFILE_H

#include "base/table.h"
#include "base/text.h"
#include "output/nesting.h"
#include "output/outlet.h"

/* Number 0 is the root, and its children are the names of tasks. Zero links to none. */
struct ktrace_path {
	char *key;
	const char *name;
	uint32_t parent, first_child, next_sibling;
	uint64_t own, total; /* without its children, and with them */
};

#define KTRACE_LATENCY_BUCKETS 65

/* Bucket N has the durations of N bits. */
struct ktrace_latencies {
	const struct ktrace_label *label;
	uint64_t count, errors, total, longest;
	uint64_t buckets[KTRACE_LATENCY_BUCKETS];
};

struct ktrace_profile {
	struct ktrace_outlet outlet;
	struct ktrace_nesting nesting;
	bool weighs_time; /* paths add up nanoseconds, else events */
	bool has_stacks;
	KTRACE_ARRAY(struct ktrace_path) paths;
	struct ktrace_name_table numbers;
	struct ktrace_text key;
	KTRACE_ARRAY(struct ktrace_latencies *) latencies; /* by label */
	uint64_t events, lost, dropped, first_time;
};

/* Returns an outlet that still lacks its finish(). */
struct ktrace_profile *ktrace_profile_open(const struct ktrace_outlet_style *style);

/* Sets the paths' totals, and links each one's children in the order of their names. */
void ktrace_profile_settle(struct ktrace_profile *profile);

/* The next path in depth-first order, or zero. It adjusts *@depth. */
uint32_t ktrace_profile_walk(const struct ktrace_profile *profile, uint32_t path, bool descends,
			     uint32_t *depth);

#endif
