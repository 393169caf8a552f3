/* SPDX-License-Identifier: GPL-2.0-only */
/* The places of the probes that name no code: tracepoints and timers. */
#ifndef KTRACE_SESSION_HOOKS_H
#define KTRACE_SESSION_HOOKS_H

#include "symbols/resolve.h"

int ktrace_resolve_tracepoint(struct ktrace_kernel *kernel, const struct ktrace_probe_name *name,
			      struct ktrace_resolution *resolution);
void ktrace_resolve_timer(const struct ktrace_probe_name *name,
			  struct ktrace_resolution *resolution);

#endif
