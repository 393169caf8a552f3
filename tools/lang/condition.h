/* SPDX-License-Identifier: GPL-2.0-only */
/* A script's predicate by itself, for `--if` and for triggers. */
#ifndef KTRACE_LANG_CONDITION_H
#define KTRACE_LANG_CONDITION_H

#include "program/builder.h"
#include "symbols/resolve.h"

/*
 * Adds code that goes to the label @otherwise unless @text holds at a hit of the
 * probe that was @typed. It shows a mistake on standard error, with a caret.
 *
 * `args` needs sites that were planned with the kernel's @wants_prototypes.
 */
int ktrace_condition_emit(struct ktrace_builder *builder, struct ktrace_kernel *kernel,
			  const char *typed, const char *text, uint16_t otherwise);

#endif
