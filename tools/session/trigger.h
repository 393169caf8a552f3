/* SPDX-License-Identifier: GPL-2.0-only */
/* The probe that ends a recording. Its program stops the session, so no later event is made. */
#ifndef KTRACE_SESSION_TRIGGER_H
#define KTRACE_SESSION_TRIGGER_H

#include "events/live.h"

/* @trigger is "PROBE" or "PROBE /CONDITION/". It becomes the last of the probes. */
int ktrace_trigger_plan(struct ktrace_live *live, const char *trigger);

/* Between the opening of the session and the attaching. */
int ktrace_trigger_load(struct ktrace_live *live, const char *trigger);

#endif
