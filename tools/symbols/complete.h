/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of resolve.c that goes beyond the symbols, to the sites of a survey. */
#ifndef KTRACE_SYMBOLS_COMPLETE_H
#define KTRACE_SYMBOLS_COMPLETE_H

#include "symbols/resolve.h"
#include "symbols/survey.h"

/*
 * Adds the places of a function or a line in one @module, or in the kernel if
 * that is NULL, and notes what they leave out. Returns 1 if it did; 0 if the
 * symbols must do instead; or -ENOENT if the debug info has no such thing.
 */
int ktrace_resolve_complete(struct ktrace_kernel *kernel, const struct ktrace_probe_name *name,
			    const char *module, struct ktrace_resolution *resolution);

/* Notes calls that the places leave out. It takes @gap, and keeps the worst. */
void ktrace_resolution_limit(struct ktrace_resolution *resolution, enum ktrace_coverage coverage,
			     char *gap);

/* Notes the sites that a return probe leaves out. @file is NULL for the kernel. */
void ktrace_resolution_limit_returns(struct ktrace_resolution *resolution,
				     const struct ktrace_survey *survey, const char *file);

void ktrace_kernel_close_atlases(struct ktrace_kernel *kernel);

#endif
