/* SPDX-License-Identifier: GPL-2.0-only */
/* Places for tests that attach through the library. */
#ifndef KTRACE_SELFTESTS_PLACES_H
#define KTRACE_SELFTESTS_PLACES_H

#include "support/support.h"

struct ktrace_place place_in_kernel(const char *function);

/* An instruction of this very program. The place points to @user, whose @fd is filled in. */
struct ktrace_place place_in_self(const void *instruction, struct ktrace_user_place *user);

#endif
