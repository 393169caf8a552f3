/* SPDX-License-Identifier: GPL-2.0-only */
/* One trace from start to end: plan, attach, launch, read and report. */
#ifndef KTRACE_SESSION_TRACE_H
#define KTRACE_SESSION_TRACE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "events/event.h"

struct ktrace_trace_options {
	char **probes;
	size_t probe_count;
	bool plain;
	bool require_complete;
	const char *condition; /* of each hit of the named probes */
	bool wants_stacks;
	const char *under; /* the function whose call graph is wanted */
	struct ktrace_graph_limits limits;

	/* With none of these three, the target is the whole system. */
	char **command;
	const pid_t *pids;
	size_t pid_count;
	const char *cgroup;
	bool all; /* the whole system even so; the command or process only sets the end */
	bool confines_user_probes; /* with @all: but those go only into the command or process */
	enum ktrace_target_kind tree_kind; /* how much of each tree; zero for all */
	bool until_empty;		   /* the trace goes on while any task of the trees does */
	bool ends_command;		   /* with SIGTERM, if the trace ends first */
	const char *user;
	char *const *variables; /* as in struct ktrace_command */

	const char *output; /* NULL for standard output */
	bool json;
	bool count_only;
	bool no_wait;
	uint32_t ring_bytes;

	/* Of a recording. */
	size_t window;	     /* the bytes that a flight recorder keeps */
	const char *trigger; /* a probe and a condition that end it */
};

/* Returns the status to exit with, or a negative errno. */
int ktrace_trace(const struct ktrace_trace_options *options);

#endif
