/* SPDX-License-Identifier: GPL-2.0-only */
/* The search for the places of one user probe, in one file at a time. */
#ifndef KTRACE_SYMBOLS_USER_SEARCH_H
#define KTRACE_SYMBOLS_USER_SEARCH_H

#include "symbols/user_file.h"

struct ktrace_user_search {
	struct ktrace_user_space *space;
	const struct ktrace_kernel *kernel;
	const struct ktrace_probe_name *name;
	struct ktrace_resolution *resolution;
	struct ktrace_user_file *file;
	struct ktrace_image *image;
	struct ktrace_name_table visited;
	char *remark;	    /* for the user, on something that leaves no call out */
	uint32_t functions; /* whose returns have places so far */
};

/* What a place stands for, before it has an instruction. */
struct ktrace_user_site {
	const char *function; /* as events name it; NULL to name the symbol and the offset */
	const char *symbol;
	uint64_t start; /* the symbol's address */
	bool is_copy;
	const struct ktrace_prototype *prototype;
	const struct ktrace_arg *args; /* NULL for slots in order */
	unsigned int arg_count;
};

int ktrace_user_add_place(struct ktrace_user_search *search, const struct ktrace_user_site *site,
			  uint64_t address, enum ktrace_user_role role);

/* These two return -ENOENT, and add nothing, if the file has no match. */
int ktrace_user_add_functions(struct ktrace_user_search *search);
int ktrace_user_add_usdts(struct ktrace_user_search *search);

/* The types of a USDT probe's arguments, and in its @locations where they are. */
int ktrace_user_describe_usdt(struct ktrace_user_space *space, const struct ktrace_image *image,
			      const struct ktrace_usdt *usdt,
			      const struct ktrace_prototype **prototype);

#endif
