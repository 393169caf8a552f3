/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_SESSION_LOSSES_H
#define KTRACE_SESSION_LOSSES_H

#include "events/event.h"

/* Tells of every event that was lost or missed, with its cause and the remedy. */
void ktrace_losses_tell(const struct ktrace_summary *summaries, size_t count);

#endif
