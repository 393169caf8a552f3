/* SPDX-License-Identifier: GPL-2.0-only */
/* The indexes in ~/.cache/ktrace/index. A failure to read or write one costs only time. */
#ifndef KTRACE_SYMBOLS_CACHE_H
#define KTRACE_SYMBOLS_CACHE_H

#include "symbols/index.h"

/* Maps the file @name, if it is whole and all of its header is as given. */
bool ktrace_cache_read(struct ktrace_index *index, const char *name, enum ktrace_index_kind kind,
		       const struct ktrace_build_id *id, uint64_t stamp);
void ktrace_cache_write(const struct ktrace_index *index, const char *name);

/* A number that changes when the file does. Zero if there is none. */
uint64_t ktrace_cache_stamp(const char *path);

#endif
