/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_SELFTESTS_UNIT_H
#define KTRACE_SELFTESTS_UNIT_H

/* cmocka needs these before it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/memory.h"

#endif
