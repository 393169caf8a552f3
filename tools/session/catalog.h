/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes that can be named on the running kernel. It needs no module. */
#ifndef KTRACE_SESSION_CATALOG_H
#define KTRACE_SESSION_CATALOG_H

#include "symbols/resolve.h"

struct ktrace_offer {
	char *probe;
	const char *module, *function; /* no function for a syscall */
};

/* Starts out zeroed. */
struct ktrace_catalog {
	struct ktrace_kernel kernel;
	KTRACE_ARRAY(struct ktrace_offer) offers; /* sorted, each once */
};

/* A glob with no colon is matched against the last part of each name. */
int ktrace_catalog_search(struct ktrace_catalog *catalog, const char *glob);
void ktrace_catalog_free(struct ktrace_catalog *catalog);

#endif
