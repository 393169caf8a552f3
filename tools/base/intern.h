/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_BASE_INTERN_H
#define KTRACE_BASE_INTERN_H

/* The process's one copy of @text, which is never freed. */
const char *ktrace_intern(const char *text) __attribute__((returns_nonnull));

#endif
