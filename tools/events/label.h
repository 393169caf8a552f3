/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_EVENTS_LABEL_H
#define KTRACE_EVENTS_LABEL_H

#include "events/event.h"
#include "events/stored.h"

#define KTRACE_LAST_SITE (KTRACE_FIRST_SITE + KTRACE_MAX_SITES)

/* Of struct ktrace_label and struct ktrace_summary. */
extern const struct ktrace_stored ktrace_stored_label[], ktrace_stored_summary[];

/* Whether all that an output will read of an event is within the label's words. */
bool ktrace_label_is_sound(const struct ktrace_label *label);

#endif
