/* SPDX-License-Identifier: GPL-2.0-only */
/* The values of strace's options. Each function returns zero or a negative errno. */
#ifndef KTRACE_CLI_QUALIFIERS_H
#define KTRACE_CLI_QUALIFIERS_H

#include "output/strace.h"

/* What follows -e. */
int ktrace_qualify_expression(struct ktrace_strace_style *style, const char *expression);
/* The same, as --NAME=VALUE. */
int ktrace_qualify(struct ktrace_strace_style *style, const char *name, const char *value);

/* A NULL @value is the option's default. */
int ktrace_parse_precision(struct ktrace_stamp *stamp, const char *value);
int ktrace_parse_timestamps(struct ktrace_strace_style *style, const char *value);
int ktrace_parse_columns(struct ktrace_summary_style *summary, const char *value);
int ktrace_parse_overhead(struct ktrace_summary_style *summary, const char *value);

#endif
