/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_OUTPUT_DIAGNOSTIC_H
#define KTRACE_OUTPUT_DIAGNOSTIC_H

/* Writes one line to standard error, after "ktrace: " and with control bytes escaped. */
void ktrace_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
