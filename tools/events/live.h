/* SPDX-License-Identifier: GPL-2.0-only */
/* Asks the machine for all that a running session's records need to be named. */
#ifndef KTRACE_EVENTS_LIVE_H
#define KTRACE_EVENTS_LIVE_H

#include "events/stacks.h"
#include "symbols/unwinder.h"
#include "symbols/user.h"

struct ktrace_live_probe {
	struct ktrace_probe_name name;
	struct ktrace_resolution resolution;
	enum ktrace_coverage coverage;
	uint32_t program; /* its own, in place of the one that all are attached with */
	bool is_optional; /* the trace goes on if none of its sites can be armed */
	bool is_trigger;  /* it fires once, and ends the trace */
};

/* The patterns of one kind of return probe. */
struct ktrace_returns {
	struct ktrace_name_table names;
	KTRACE_ARRAY(const char *) globs;
};

/* Starts out zeroed, but for the session. */
struct ktrace_live {
	struct ktrace_session *session;
	struct ktrace_kernel kernel;
	struct ktrace_user_space user;
	bool requires_complete; /* a probe that may miss calls is an error */
	bool wants_stacks;	/* a stack follows the words of each default record */
	KTRACE_ARRAY(struct ktrace_live_probe) probes; /* by their numbers */
	uint32_t surveyed;			       /* sites whose fate the user has been told */
	struct ktrace_stream stream; /* a site's label is made when it is first seen */
	struct ktrace_stacks stacks;
	struct ktrace_returns returns[2]; /* of the kernel, and of user programs */
	size_t sorted;			  /* the probes that those have taken in */
	bool wants_unwinder;		  /* for user stacks. It is there once the target is set. */
	struct ktrace_unwinder *unwinder;
};

/*
 * Puts in the stream all that it lacks to decode *@event, which is a loss or
 * from one of the probes, and replaces the event if it holds addresses to name.
 */
int ktrace_live_define(struct ktrace_live *live, const struct ktrace_event **event);

/* The same, and then decodes it. */
int ktrace_live_name(struct ktrace_live *live, const struct ktrace_event *event,
		     struct ktrace_call *call);

/* The name of a site's function or syscall, which the caller frees. */
char *ktrace_live_site_name(struct ktrace_live *live, uint32_t site,
			    const struct ktrace_site_info *info);

/* Closes the session too. */
void ktrace_live_free(struct ktrace_live *live);

#endif
