/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the name of a function probe into the places to attach it at. */
#ifndef KTRACE_SYMBOLS_RESOLVE_H
#define KTRACE_SYMBOLS_RESOLVE_H

#include "base/table.h"
#include "symbols/coverage.h"
#include "symbols/kallsyms.h"
#include "symbols/probe_name.h"
#include "symbols/prototype.h"
#include "symbols/stems.h"
#include "symbols/tracepoints.h"

/* What a site records of a function whose prototype is not known. */
#define KTRACE_UNTYPED_ARGS 6

/* What is known of the running kernel. It starts out zeroed, and is read as needed. */
struct ktrace_kernel {
	struct ktrace_kallsyms kallsyms;
	struct ktrace_stems stems;
	struct ktrace_prototypes prototypes;
	KTRACE_ARRAY(struct ktrace_kernel_atlas) atlases;
	bool wants_plain;      /* a name means its symbol alone */
	bool wants_prototypes; /* without them, a site has six arguments */
};

/* What a place stands for. In a module, only the module can name each of its sites. */
struct ktrace_origin {
	char *name; /* the function's or the syscall's, or the pattern in a module */
	char *module;
	const char *function; /* whose calls it counts, if a survey placed it */
	struct ktrace_arg *args;
	const struct ktrace_prototype *prototype;
	const struct ktrace_tracepoint *tracepoint;
	const struct ktrace_user_file *file; /* of a user probe */
	struct ktrace_user_place *user;
	uint64_t *functions; /* of a syscall */
	bool is_copy;	     /* it is not that function's own entry */
	bool is_shared;	     /* several functions bear the name, so no one prototype is theirs */
};

struct ktrace_resolution {
	KTRACE_ARRAY(struct ktrace_place) places;
	KTRACE_ARRAY(struct ktrace_origin) origins; /* one for each place */
	struct ktrace_tracepoints tracepoints;
	size_t freed; /* functions that went with the kernel's init code */
	bool awaits_module;
	enum ktrace_coverage coverage;
	char *gap; /* what the places leave out, where the user would not expect it */
};

int ktrace_kernel_read_symbols(struct ktrace_kernel *kernel);
void ktrace_kernel_free(struct ktrace_kernel *kernel);

/* Whether another build of @module has been loaded since places were found in it. */
bool ktrace_kernel_has_replaced(const struct ktrace_kernel *kernel, const char *module);

/* The prototype of a function, or of the one that it is a clone or a part of. */
const struct ktrace_prototype *ktrace_kernel_prototype(struct ktrace_kernel *kernel,
						       const char *module, const char *symbol);

/* A raw tracepoint's. */
const struct ktrace_prototype *
ktrace_tracepoint_prototype(struct ktrace_kernel *kernel,
			    const struct ktrace_tracepoint *tracepoint);

int ktrace_resolve_function(struct ktrace_kernel *kernel, const struct ktrace_probe_name *name,
			    struct ktrace_resolution *resolution);
void ktrace_resolution_add(struct ktrace_resolution *resolution, struct ktrace_place place,
			   struct ktrace_origin origin);
void ktrace_resolution_free(struct ktrace_resolution *resolution);

#endif
