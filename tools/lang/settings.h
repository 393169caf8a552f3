/* SPDX-License-Identifier: GPL-2.0-only */
/* The settings of a config block, and of bpftrace's environment variables. */
#ifndef KTRACE_LANG_SETTINGS_H
#define KTRACE_LANG_SETTINGS_H

#include "lang/syntax.h"

void ktrace_settings_start(struct ktrace_script *script);
void ktrace_settings_take(struct ktrace_script *script, const struct ktrace_syntax *first);

/* Reads a word such as `perf`, which may be in quotes. */
enum ktrace_stack_mode ktrace_stack_mode_of(struct ktrace_script *script,
					    const struct ktrace_syntax *node);

/* Returns the index of @node's word among @words, which end with NULL. */
unsigned int ktrace_choose_word(struct ktrace_script *script, const struct ktrace_syntax *node,
				const char *const *words);

#endif
