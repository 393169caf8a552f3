/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_BASE_ERRORS_H
#define KTRACE_BASE_ERRORS_H

/* A result of the kernel from minus this up to -1 is an errno. */
#define KTRACE_LARGEST_ERRNO 4095

#endif
