/* SPDX-License-Identifier: GPL-2.0-only */
/* Events with their names: all that an output needs, wherever they come from. */
#ifndef KTRACE_EVENTS_EVENT_H
#define KTRACE_EVENTS_EVENT_H

#include <stdint.h>

#include "events/fields.h"
#include "symbols/coverage.h"
#include "symbols/prototype.h"

/* What all events of one site have in common. label.c says how a recording keeps each member. */
struct ktrace_label {
	uint32_t site;
	enum ktrace_probe_kind kind;
	const char *probe; /* as the user typed it */
	const char *name;  /* of the function or the syscall */
	const char *module;
	uint32_t offset;
	const char *copy;  /* "symbol+offset" of an inlined copy, a clone or a loop; or NULL */
	bool is_compat;	   /* an i386 syscall */
	bool takes_number; /* the name ends in the syscall's number, which each event has */
	const struct ktrace_prototype *prototype;
	unsigned int arg_count;
	uint32_t never;		 /* KTRACE_RECORD_NO_ARG() of those that this site cannot have */
	unsigned int word_count; /* that each event has, before its stack */
	struct ktrace_fields fields; /* a tracepoint has these in place of arguments */
	bool has_record;	     /* its word is a struct ktrace_field, whose bytes follow */
	bool has_stack;
	bool is_paired; /* an entry whose return is traced too */
	bool in_graph;	/* its words start with the call's position, and it fires at both ends */
	const struct ktrace_label *at_return; /* the stream's, for the far end of such a site */
};

static inline bool ktrace_label_is_return(const struct ktrace_label *label)
{
	return label->kind == KTRACE_PROBE_RETURN || label->kind == KTRACE_PROBE_USER_RETURN;
}

/* A small number that no other label of its stream has. */
static inline size_t ktrace_label_index(const struct ktrace_label *label)
{
	return 2 * label->site + (label->in_graph && !label->at_return);
}

/* To an output, a user function is like any other, and its file like a module. */
static inline enum ktrace_probe_kind ktrace_kind_as_shown(enum ktrace_probe_kind kind)
{
	if (kind == KTRACE_PROBE_USER)
		return KTRACE_PROBE_ENTRY;
	return kind == KTRACE_PROBE_USER_RETURN ? KTRACE_PROBE_RETURN : kind;
}

/* Whether its events have a value and a duration. */
static inline bool ktrace_label_returns(const struct ktrace_label *label)
{
	return ktrace_label_is_return(label) || label->kind == KTRACE_PROBE_SYSCALL;
}

static inline bool ktrace_label_is_syscall(const struct ktrace_label *label)
{
	return label->kind == KTRACE_PROBE_SYSCALL || label->kind == KTRACE_PROBE_SYSCALL_ENTRY;
}

static inline bool ktrace_label_is_timer(const struct ktrace_label *label)
{
	return label->kind == KTRACE_PROBE_PROFILE || label->kind == KTRACE_PROBE_INTERVAL;
}

/* How many of an event's words come before its stack. A damaged event has fewer than that. */
static inline size_t ktrace_label_words(const struct ktrace_label *label, const uint64_t *words,
					size_t count)
{
	if (!label->has_record || !count)
		return label->word_count;
	return 1 + ((size_t)((const struct ktrace_field *)words)->size + 7) / sizeof(*words);
}

/* The site of an event that stands for those that a flight recorder has let go. */
#define KTRACE_NOTICE_DROPPED (KTRACE_FIRST_SITE - 1)

struct ktrace_call {
	const struct ktrace_label *label; /* NULL where events were lost */
	const struct ktrace_task_name *task;
	uint64_t time;
	uint32_t missing; /* KTRACE_RECORD_NO_* */
	const uint64_t *args;
	size_t word_count; /* of an event with fields, which start at @args */
	uint64_t value;
	uint64_t duration; /* in nanoseconds */
	uint32_t number;
	uint64_t lost;
	const char *const
		*frames; /* innermost first; a name has one address while its stream lasts */
	size_t frame_count;
	bool is_dropped; /* the events were not lost, but too old to keep */

	/* In a call graph. */
	bool is_tail;
	bool is_closing; /* a return whose entry has been seen */
	bool is_leaf;	 /* an entry that its return follows at once */
	bool is_origin;	 /* a return that was the first with its errno */
	uint32_t depth;
	const struct ktrace_label *origin; /* of that return, at a root that failed */
};

/* Which calls of a graph are shown. Zero is no limit. */
struct ktrace_graph_limits {
	uint32_t depth; /* in levels, the root's included */
	uint64_t min_duration;
	bool errors_only;
};

static inline bool ktrace_graph_is_limited(const struct ktrace_graph_limits *limits)
{
	return limits->depth || limits->min_duration || limits->errors_only;
}

struct ktrace_summary {
	const char *probe;
	enum ktrace_probe_kind kind;
	enum ktrace_coverage coverage;
	struct ktrace_counters counters;
};

static inline uint64_t ktrace_summary_lost(const struct ktrace_summary *summary)
{
	uint64_t sum = 0;

	for (int cause = 0; cause < KTRACE_LOSSES; cause++)
		sum += summary->counters.lost[cause];
	return sum;
}

static inline uint64_t ktrace_summary_missed(const struct ktrace_summary *summary)
{
	uint64_t sum = 0;

	for (int cause = 0; cause < KTRACE_MISSES; cause++)
		sum += summary->counters.missed[cause];
	return sum;
}

static inline bool ktrace_summary_is_exact(const struct ktrace_summary *summary)
{
	const struct ktrace_counters *counters = &summary->counters;

	return !(counters->flags & KTRACE_COUNTERS_INEXACT) && !counters->untracked &&
	       !counters->unarmed;
}

#endif
