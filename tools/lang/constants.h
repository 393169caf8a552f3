/* SPDX-License-Identifier: GPL-2.0-only */
/* The constants that headers define as macros, which BTF therefore lacks. */
#ifndef KTRACE_LANG_CONSTANTS_H
#define KTRACE_LANG_CONSTANTS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/nearest.h"

bool ktrace_constant_find(const char *name, int64_t *value);
void ktrace_constants_offer(struct ktrace_nearest *nearest);

#endif
