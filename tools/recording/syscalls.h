/* SPDX-License-Identifier: GPL-2.0-only */
/* What a recording of `--strace` has beside its events. */
#ifndef KTRACE_RECORDING_SYSCALLS_H
#define KTRACE_RECORDING_SYSCALLS_H

#include "output/strace.h"
#include "recording/playback.h"

/* The options stay as strace spells them, which no release can change. */
struct ktrace_strace_head {
	char **words;
	size_t word_count;
	uint32_t launcher, command; /* pids, if there was a command */
};

extern const struct ktrace_stored ktrace_stored_strace_head[];

void ktrace_syscall_site_note(struct ktrace_text *notes, uint32_t number,
			      const struct ktrace_syscall_site *site);
void ktrace_adopted_note(struct ktrace_text *notes, const struct ktrace_adopted *adopted);

/* These read the latest block. The first returns the site's number. */
int ktrace_syscall_site_restore(struct ktrace_playback *playback, struct ktrace_syscall_site *site);
int ktrace_adopted_restore(struct ktrace_playback *playback, struct ktrace_adopted *adopted);

/* Fails unless the decoder can take the event without leaving it. */
int ktrace_syscall_event_check(const struct ktrace_syscall_site *site,
			       const struct ktrace_event *event);

#endif
