/* SPDX-License-Identifier: GPL-2.0-only */
/* A probe's places, copied from user space and checked. */
#ifndef KTRACE_PLACES_H
#define KTRACE_PLACES_H

#include "kmod/session.h"

struct ktrace_checked_place {
	unsigned long address; /* without a module */
	char *module;
	char *pattern; /* or a tracepoint's name */
	struct ktrace_arg *args;
	struct ktrace_user_spot *spot;
	struct ktrace_place_piece pieces[KTRACE_MAX_PIECES + 1]; /* end with one that has no stride */
	unsigned long *functions; /* a syscall's, and then a zero */
	u32 offset;
	u16 arg_count;
	u16 kind; /* of its sites */
	u16 flags;
};

struct ktrace_checked_place *ktrace_places_copy(struct ktrace_session *session,
						const struct ktrace_attach *attach);
void ktrace_places_free(struct ktrace_checked_place *places, u32 count);

#endif
