/* SPDX-License-Identifier: GPL-2.0-only */
/* The symbols that compilers derive from a function's name: STEM[.SUFFIX][@VERSION]. */
#ifndef KTRACE_SYMBOLS_SYMBOL_NAME_H
#define KTRACE_SYMBOLS_SYMBOL_NAME_H

#include <stdbool.h>
#include <stddef.h>

size_t ktrace_name_stem_length(const char *symbol);
char *ktrace_name_stem(const char *symbol); /* for the caller to free */
bool ktrace_name_has_suffix(const char *symbol);
bool ktrace_name_is_padding(const char *symbol);
bool ktrace_name_is_part(const char *symbol);
bool ktrace_name_is_cold(const char *symbol);
bool ktrace_name_keeps_arguments(const char *symbol);
bool ktrace_name_derives(const char *symbol, const char *function);

#endif
