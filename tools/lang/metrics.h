/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A script's maps in Prometheus's text format. The families are fixed and a map's
 * name is a label, so any name will do, and several scripts can share a collector.
 */
#ifndef KTRACE_LANG_METRICS_H
#define KTRACE_LANG_METRICS_H

#include "lang/runtime.h"

struct ktrace_metrics {
	struct ktrace_text out;
	const char *script; /* a label of every series */
	const char *family; /* whose heading came last */
};

/* Starts a line of the family, after its heading if that is due. The labels stay open. */
void ktrace_metric_begin(struct ktrace_metrics *metrics, const char *family, const char *suffix,
			 const char *type, const char *help);
void ktrace_metric_label(struct ktrace_metrics *metrics, const char *name, const char *value);
void ktrace_metric_end(struct ktrace_metrics *metrics, uint64_t value, bool is_signed);

int ktrace_metrics_add_maps(struct ktrace_metrics *metrics, struct ktrace_runtime *runtime);

#endif
