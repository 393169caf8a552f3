/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The memory that a syscall's record takes along, where its place names any.
 *
 * Most syscalls point to a string or a buffer or two. A table in the place says
 * so more cheaply than a program: nothing is loaded or interpreted.
 */
#ifndef KTRACE_PIECES_H
#define KTRACE_PIECES_H

#include "kmod/hit.h"

/* @to is zeroed, and has room for one more than the most, which ends the list. */
int ktrace_pieces_copy(struct ktrace_session *session, struct ktrace_place_piece *to,
		       const struct ktrace_place *from);

void ktrace_pieces_draft(const struct ktrace_hit *hit, struct ktrace_draft *draft);

/* As ktrace_hit_inline(), for a default record whose pieces are small and resident. */
bool ktrace_pieces_record_entry(const struct ktrace_site *site, const struct ktrace_task *task);
bool ktrace_pieces_record_exit(const struct ktrace_site *site, const struct ktrace_task *task,
			       struct pt_regs *regs);

#endif
