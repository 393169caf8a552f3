/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes that can be named on the running kernel. It needs no module. */
#ifndef KTRACE_SESSION_CATALOG_H
#define KTRACE_SESSION_CATALOG_H

#include "symbols/user.h"

struct ktrace_offer {
	char *probe;
	const char *module, *function;		  /* of a kprobe or a kretprobe */
	struct ktrace_tracepoint *tracepoint;	  /* of a tracepoint or a raw one */
	const struct ktrace_prototype *prototype; /* of a user probe */
};

typedef KTRACE_ARRAY(char *) ktrace_declarations_t;

/* Starts out zeroed. */
struct ktrace_catalog {
	struct ktrace_kernel kernel;
	struct ktrace_user_space user;
	struct ktrace_tracepoints tracepoints;
	KTRACE_ARRAY(struct ktrace_offer) offers; /* sorted, each once */
};

/* A glob with no colon is matched against the last part of each name. */
int ktrace_catalog_search(struct ktrace_catalog *catalog, const char *glob);

/* Adds a declaration of each of @offer's parameters or fields, which the caller frees, if they are known. */
bool ktrace_catalog_describe(struct ktrace_catalog *catalog, const struct ktrace_offer *offer,
			     ktrace_declarations_t *declarations);

void ktrace_catalog_free(struct ktrace_catalog *catalog);

/* For that: returns 1 if the glob is for user probes, and adds those. */
int ktrace_catalog_search_user(struct ktrace_catalog *catalog, const char *glob);

#endif
