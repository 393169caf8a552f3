/* SPDX-License-Identifier: GPL-2.0-only */
/* What can silence a probe in the middle of a trace, with no loss to count. */
#ifndef KTRACE_SESSION_BLIND_SPOTS_H
#define KTRACE_SESSION_BLIND_SPOTS_H

#include "events/live.h"

/* The kernel's two switches, for kprobes and for ftrace. */
#define KTRACE_SWITCHES 2

/* Starts out zeroed. */
struct ktrace_lookout {
	bool is_open;
	int inotify;
	struct ktrace_switch_watch {
		bool is_needed; /* a probe depends on the switch */
		int fd, id;	/* its file, and inotify's name for that */
		bool is_off, was_off, was_written;
	} watches[KTRACE_SWITCHES];
};

/* Watches the switches that the probes depend on. SIGIO comes when one is written to. */
int ktrace_lookout_open(struct ktrace_lookout *lookout, const struct ktrace_live *live);

/* Tells of any such write since the last call. */
void ktrace_lookout_check(struct ktrace_lookout *lookout);

/*
 * For a session that has stopped: tells of all its blind spots, and lowers the
 * coverage of the probes that had one. Returns whether the module cut the session short.
 */
bool ktrace_lookout_review(struct ktrace_lookout *lookout, struct ktrace_live *live);

void ktrace_lookout_close(struct ktrace_lookout *lookout);

#endif
