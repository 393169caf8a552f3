/* SPDX-License-Identifier: GPL-2.0-only */
/* The course that every subcommand's trace takes, and the steps that each supplies. */
#ifndef KTRACE_SESSION_RUN_H
#define KTRACE_SESSION_RUN_H

#include "events/live.h"
#include "output/printer.h"
#include "session/blind_spots.h"
#include "session/command.h"
#include "session/trace.h"
#include "session/user.h"

/* A subcommand's own state starts with this, which is zeroed but for the first three. */
struct ktrace_trace {
	const struct ktrace_trace_options *options;
	const struct ktrace_trace_steps *steps;
	const int *output_error; /* an errno here ends the trace */
	struct ktrace_live live;
	struct ktrace_command command;
	struct ktrace_lookout lookout;
	struct ktrace_user_watch user_watch;
	int site_count; /* of the named probes */
	bool is_over;	/* before it started, so only its last step is left */
};

/* In the order of their first calls. */
struct ktrace_trace_steps {
	int (*size)(struct ktrace_trace *trace, struct ktrace_options *setup);
	int (*attach)(struct ktrace_trace *trace);
	int (*open_output)(struct ktrace_trace *trace);
	/* The session runs, and the command is about to. */
	void (*begin)(struct ktrace_trace *trace);
	int (*take)(struct ktrace_trace *trace, const struct ktrace_event *event);
	/* No event is ready. Returns the milliseconds to wait for one, or -1 for ever. */
	int (*idle)(struct ktrace_trace *trace);
	int (*finish)(struct ktrace_trace *trace);
};

/* Returns the status to exit with, or a negative errno. */
int ktrace_trace_run(struct ktrace_trace *trace);

/* Returns a descriptor. */
int ktrace_trace_open_file(const char *path, bool append);

/* The first steps of a trace of named probes, whether it prints or records. */
int ktrace_trace_size(struct ktrace_trace *trace, struct ktrace_options *setup);
int ktrace_trace_attach(struct ktrace_trace *trace);
void ktrace_trace_begin(struct ktrace_trace *trace);

/* Reads the counters of each named probe. The caller frees *@summaries. */
int ktrace_trace_count(struct ktrace_trace *trace, struct ktrace_summary **summaries);

/* Prints the summaries of the named probes if the options ask for them, and tells of losses. */
int ktrace_trace_summarize(struct ktrace_trace *trace, struct ktrace_printer *printer);

#endif
