// SPDX-License-Identifier: GPL-2.0-only
#include "kmod/offer.h"
#include "kmod/site.h"

u32 ktrace_offer_features(void)
{
	return (KTRACE_HAS_TASK_WORK ? KTRACE_FEATURE_WAIT : 0) |
	       (IS_ENABLED(CONFIG_PREEMPT_RT) ? 0 : KTRACE_FEATURE_PATHS) |
	       (IS_ENABLED(CONFIG_DYNAMIC_FTRACE) ? KTRACE_FEATURE_FTRACE : 0) |
	       (IS_ENABLED(CONFIG_KRETPROBES) ? KTRACE_FEATURE_KPROBES : 0) |
	       (IS_ENABLED(CONFIG_UPROBES) ? KTRACE_FEATURE_UPROBES : 0) |
	       (IS_ENABLED(CONFIG_PERF_EVENTS) ? KTRACE_FEATURE_FIELDS : 0);
}

const char *ktrace_offer_denial(enum ktrace_probe_kind kind, const struct ktrace_place *place)
{
	u32 lacks = ~ktrace_offer_features();

	/* Only ftrace knows which functions are safe to probe, by any means. */
	if (ktrace_kind_is_function(kind) && lacks & KTRACE_FEATURE_FTRACE)
		return "this kernel lacks CONFIG_DYNAMIC_FTRACE, so its functions cannot be probed";
	if (ktrace_kind_is_function(kind) && (kind != KTRACE_PROBE_ENTRY || place->offset) &&
	    lacks & KTRACE_FEATURE_KPROBES)
		return "this kernel lacks CONFIG_KPROBES, so only a function's entry can be probed";
	if (ktrace_kind_is_user(kind) && lacks & KTRACE_FEATURE_UPROBES)
		return "this kernel lacks CONFIG_UPROBES, so user code cannot be probed";
	if (kind == KTRACE_PROBE_TRACEPOINT && place->arg_count && lacks & KTRACE_FEATURE_FIELDS)
		return "this kernel lacks CONFIG_PERF_EVENTS, so only a rawtracepoint has arguments";
	return NULL;
}
