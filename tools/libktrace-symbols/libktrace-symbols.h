/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * libktrace-symbols: attaches probes by the names that the ktrace command takes,
 * with inlined copies, clones and loops wherever there is debug info.
 *
 * Calls fail as libktrace's do. The library prints nothing, but ends the process
 * if it runs out of memory.
 */
#ifndef LIBKTRACE_SYMBOLS_H
#define LIBKTRACE_SYMBOLS_H

#include <ktrace/libktrace.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ktrace_symbols;

#define KTRACE_SYMBOLS_PLAIN (1U << 0)	  /* a name means its symbol alone */
#define KTRACE_SYMBOLS_COMPLETE (1U << 1) /* fail with -ERANGE rather than risk missing calls */

/*
 * Attaches @program at each of @count names, as the probes 0 to @count - 1 of
 * @session, which must have none yet. Returns how many sites are armed. If it
 * fails, some of the probes may be attached.
 */
int ktrace_symbols_attach(struct ktrace_symbols **symbols, struct ktrace_session *session,
			  const char *const *names, size_t count, uint32_t program, uint32_t flags);

/* "complete" if the probe's sites take in every call in the source, "partial" or "unknown". */
const char *ktrace_symbols_coverage(const struct ktrace_symbols *symbols, uint32_t probe);

/* What the probes leave out and why, in lines for the user. It may be empty. */
const char *ktrace_symbols_notes(const struct ktrace_symbols *symbols);

/* The texts last as long as the struct ktrace_symbols. */
struct ktrace_site_name {
	const char *probe;  /* as it was given */
	const char *name;   /* of the function, syscall or tracepoint */
	const char *module; /* or the file, or the tracepoint's group; NULL if there is none */
	const char *copy;   /* "symbol+offset" of an inlined copy, a clone or a loop; or NULL */
};

/* Names the site of an event. Fails with -ENOENT for a notice, or another probe's site. */
int ktrace_symbols_name(struct ktrace_symbols *symbols, const struct ktrace_event *event,
			struct ktrace_site_name *name);

/* Leaves the session as it is. */
void ktrace_symbols_free(struct ktrace_symbols *symbols);

#ifdef __cplusplus
}
#endif

#endif /* LIBKTRACE_SYMBOLS_H */
