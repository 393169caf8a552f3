/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The implementations of an IFUNC. Each process chooses one for itself, by its CPU
 * and its environment. So all are probed, and only the one in use fires.
 */
#ifndef KTRACE_SYMBOLS_IFUNC_H
#define KTRACE_SYMBOLS_IFUNC_H

#include "symbols/image.h"

struct ktrace_choices {
	uint64_t *items;
	size_t count, room;
	bool has_vdso;	   /* it prefers code of the kernel's, which takes no probe */
	uint64_t left_out; /* one that would count another's calls again, or zero */
};

/* Finds the functions that the @resolver of the IFUNC @name can return. */
void ktrace_choices_find(struct ktrace_choices *choices, struct ktrace_image *image,
			 const char *name, uint64_t resolver);

#endif
