/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of C++ and Rust functions, as their source has them. */
#ifndef KTRACE_SYMBOLS_DEMANGLE_H
#define KTRACE_SYMBOLS_DEMANGLE_H

#include <stdbool.h>

/* Leaves out a symbol's version. The caller frees the result. */
char *ktrace_demangle(const char *symbol, bool with_parameters);

/* Whether @pattern names @symbol: as it is, or demangled with or without its parameters. */
bool ktrace_symbol_matches(const char *pattern, const char *symbol);

/* Stars and brackets are also part of C++ names, such as "f(char*)" and "operator[]". */
bool ktrace_symbol_is_glob(const char *pattern);

#endif
