/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's tables about its own code. */
#ifndef KTRACE_SYMBOLS_NOTES_H
#define KTRACE_SYMBOLS_NOTES_H

#include "symbols/image.h"

/* A module's section of that @name, or else what lies between two of vmlinux's labels. */
struct ktrace_note ktrace_notes_span(const struct ktrace_image *image, const char *name,
				     const char *start, const char *end);

void ktrace_notes_read(struct ktrace_image *image);

/* Where ftrace hooks the function, or zero if it cannot. */
uint64_t ktrace_notes_ftrace(const struct ktrace_image *image,
			     const struct ktrace_image_symbol *symbol);
bool ktrace_notes_blacklisted(const struct ktrace_image *image, uint64_t address);

/* Whether the code runs only while the kernel boots or the module loads. */
bool ktrace_notes_freed(const struct ktrace_image *image, uint64_t address);

#endif
