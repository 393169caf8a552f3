/* SPDX-License-Identifier: GPL-2.0-only */
/* Names the default records of a running session. */
#ifndef KTRACE_EVENTS_LIVE_H
#define KTRACE_EVENTS_LIVE_H

#include "events/event.h"
#include "libktrace/libktrace.h"
#include "symbols/resolve.h"

struct ktrace_live_probe {
	struct ktrace_probe_name name;
	struct ktrace_resolution resolution;
	enum ktrace_coverage coverage;
};

/* Starts out zeroed, but for the session. */
struct ktrace_live {
	struct ktrace_session *session;
	struct ktrace_kernel kernel;
	bool requires_complete;			       /* a probe that may miss calls is an error */
	KTRACE_ARRAY(struct ktrace_live_probe) probes; /* by their numbers */
	KTRACE_ARRAY(struct ktrace_label *) labels;    /* by site, made when first seen */
	uint32_t surveyed;			       /* sites whose fate the user has been told */
};

/* @event is a loss, or from one of the probes. */
int ktrace_live_name(struct ktrace_live *live, const struct ktrace_event *event,
		     struct ktrace_call *call);

/* The name of a site's function or syscall, which the caller frees. */
char *ktrace_live_site_name(struct ktrace_live *live, uint32_t site,
			    const struct ktrace_site_info *info);

/* Closes the session too. */
void ktrace_live_free(struct ktrace_live *live);

#endif
