/* SPDX-License-Identifier: GPL-2.0-only */
/* Loads a shared library at the first call into it. scripts/defer-libraries makes the callers. */
#ifndef KTRACE_BASE_LIBRARY_H
#define KTRACE_BASE_LIBRARY_H

struct ktrace_deferred {
	void *function; /* NULL until it is bound */
	char names[];	/* three strings: its library's, its own, and its version or an empty one */
};

/* Returns the function, or ends the program as the dynamic linker would have. */
void *ktrace_library_bind(struct ktrace_deferred *deferred);

#endif
