/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_SELFTESTS_KEEP_H
#define KTRACE_SELFTESTS_KEEP_H

/* The function stays whole, and its callers assume nothing of it. */
#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif

#endif
