/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a stream of calls ends, whether it comes from the rings or from a recording. */
#ifndef KTRACE_OUTPUT_OUTLET_H
#define KTRACE_OUTPUT_OUTLET_H

#include "output/printer.h"

/* An outlet's own state starts with this. Its maker sets the printer's descriptor. */
struct ktrace_outlet {
	struct ktrace_printer printer;
	void (*take)(struct ktrace_outlet *outlet, const struct ktrace_call *call);
	/* The rest are optional. No call is ready, and none before @now is still to come. */
	void (*idle)(struct ktrace_outlet *outlet, uint64_t now);
	void (*finish)(struct ktrace_outlet *outlet, const struct ktrace_summary *summaries,
		       size_t count);
	void (*free)(struct ktrace_outlet *outlet);
};

/* A line for each call. */
struct ktrace_outlet *ktrace_lines_open(const struct ktrace_format *format, bool with_summaries);

void ktrace_outlet_idle(struct ktrace_outlet *outlet, uint64_t now);
void ktrace_outlet_finish(struct ktrace_outlet *outlet, const struct ktrace_summary *summaries,
			  size_t count);
void ktrace_outlet_free(struct ktrace_outlet *outlet);

#endif
