/* SPDX-License-Identifier: GPL-2.0-only */
/* The running kernel's function prototypes, from BTF. */
#ifndef KTRACE_SYMBOLS_PROTOTYPE_H
#define KTRACE_SYMBOLS_PROTOTYPE_H

#include <stdbool.h>

#include "base/memory.h"
#include "uapi/ktrace.h"

#define KTRACE_BTF_FOLDER "/sys/kernel/btf/"

/* How to read the word that holds a value. */
enum ktrace_style {
	KTRACE_STYLE_UNKNOWN,
	KTRACE_STYLE_SIGNED,
	KTRACE_STYLE_UNSIGNED,
	KTRACE_STYLE_POINTER,
	KTRACE_STYLE_NONE, /* void, or too large for a word */
};

struct ktrace_type {
	enum ktrace_style style;
	unsigned int size; /* in bytes, where a word holds it */
};

struct ktrace_parameter {
	char *declaration; /* "struct file *file" */
	struct ktrace_type type;
};

struct ktrace_prototype {
	struct ktrace_type result;
	unsigned int count;
	unsigned int plain_count; /* leading parameters that are in the slot of their own number */
	bool has_more;		  /* it is variadic, or has more than KTRACE_MAX_ARGS */
	struct ktrace_parameter parameters[KTRACE_MAX_ARGS];
	struct ktrace_arg locations[KTRACE_MAX_ARGS]; /* at the function's entry */
};

/* Starts out zeroed. A file of BTF is read when it is first needed. */
struct ktrace_prototypes {
	KTRACE_ARRAY(struct ktrace_btf *) files;
	KTRACE_ARRAY(struct ktrace_prototype *) made;
};

/*
 * @module is NULL for the kernel proper. Returns NULL without BTF, or if the
 * name has several prototypes. The result lasts as long as @prototypes.
 */
const struct ktrace_prototype *ktrace_prototype_find(struct ktrace_prototypes *prototypes,
						     const char *module, const char *function);
const struct ktrace_prototype *ktrace_prototype_of_tracepoint(struct ktrace_prototypes *prototypes,
							      const char *group, const char *name);

/* The BTF of a module, or of KTRACE_VMLINUX; NULL if there is none. */
const struct btf *ktrace_prototypes_btf(struct ktrace_prototypes *prototypes, const char *module);
void ktrace_prototypes_free(struct ktrace_prototypes *prototypes);

#endif
