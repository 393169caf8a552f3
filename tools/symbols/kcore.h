/* SPDX-License-Identifier: GPL-2.0-only */
/* The running kernel's memory. */
#ifndef KTRACE_SYMBOLS_KCORE_H
#define KTRACE_SYMBOLS_KCORE_H

#include <stddef.h>
#include <stdint.h>

#define KTRACE_KCORE "/proc/kcore"

int ktrace_kcore_read(int fd, uint64_t address, void *bytes, size_t size);

#endif
