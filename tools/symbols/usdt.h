/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes that <sys/sdt.h> leaves in a program: a nop, and a note that describes it. */
#ifndef KTRACE_SYMBOLS_USDT_H
#define KTRACE_SYMBOLS_USDT_H

#include "symbols/image.h"
#include "uapi/ktrace.h"

/* Its strings are in the notes. */
struct ktrace_usdt {
	uint64_t address;
	uint64_t semaphore; /* or zero */
	const char *provider, *name, *args;
	enum ktrace_arch arch; /* whose assembler wrote @args */
};

struct ktrace_usdts {
	struct ktrace_usdt *items;
	size_t count, room;
};

/* Adds the probes of an image, and sorts them by address. */
int ktrace_usdts_read(struct ktrace_usdts *usdts, const struct ktrace_image *image);

/* Adds those in a section of notes. @base is where .stapsdt.base is, or zero. */
int ktrace_usdts_parse(struct ktrace_usdts *usdts, const uint8_t *notes, size_t size,
		       uint64_t base);

/* The address of the one variable that has a name, or zero. */
typedef uint64_t ktrace_variable_finder(void *context, const char *name, size_t length);

/*
 * Returns the number of arguments. One that no register or memory holds, or that
 * names an unknown variable, is missing. Fails if the text is not a list of them.
 */
int ktrace_usdt_locate_args(const struct ktrace_usdt *usdt, ktrace_variable_finder *find,
			    void *context, struct ktrace_arg args[KTRACE_MAX_ARGS]);

#endif
