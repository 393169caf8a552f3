/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of a report share. */
#ifndef KTRACE_SESSION_REPLAY_H
#define KTRACE_SESSION_REPLAY_H

#include "recording/syscalls.h"
#include "session/selection.h"

/* Calls go to the outlet or to strace's printer, whichever is there. */
struct ktrace_replay {
	const struct ktrace_report_options *options;
	struct ktrace_playback playback;
	struct ktrace_selection selection;
	struct ktrace_printer *printer;
	struct ktrace_outlet *outlet;

	struct ktrace_strace *strace;
	KTRACE_ARRAY(const struct ktrace_syscall_site *) sites; /* by number */
	ktrace_adopted_t adopted;
	uint64_t now;
};

/* replay.c has the part of --strace. The first two read the latest block. */
int ktrace_replay_open_strace(struct ktrace_replay *replay);
int ktrace_replay_take_block(struct ktrace_replay *replay);
int ktrace_replay_take_syscall(struct ktrace_replay *replay, const struct ktrace_syscall_site *site,
			       const struct ktrace_event *event);
void ktrace_replay_advance(struct ktrace_replay *replay, uint64_t time);
void ktrace_replay_finish_strace(struct ktrace_replay *replay, uint64_t time);

#endif
