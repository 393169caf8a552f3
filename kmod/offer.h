/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kernel's configuration lets the module offer. */
#ifndef KTRACE_OFFER_H
#define KTRACE_OFFER_H

#include "uapi/ktrace.h"

/* KTRACE_FEATURE_* */
u32 ktrace_offer_features(void);

/* Returns NULL if such a place can be probed, or else what the kernel lacks. */
const char *ktrace_offer_denial(enum ktrace_probe_kind kind, const struct ktrace_place *place);

#endif
