/* SPDX-License-Identifier: GPL-2.0-only */
/* What the user asks about: FUNCTION, MODULE:FUNCTION or FILE:FUNCTION. */
#ifndef KTRACE_WHY_SUBJECT_H
#define KTRACE_WHY_SUBJECT_H

#include "symbols/atlas.h"

struct ktrace_subject {
	struct ktrace_atlas atlas;
	struct ktrace_kallsyms kallsyms; /* of the running kernel, if it is the subject */
	char *function;			 /* or a glob */
	char *module;
	char *file; /* a user program or library, by its full path */
	bool unloaded;
};

/* The caller frees both parts, even after a failure. *@owner is NULL if there is none. */
int ktrace_subject_split(const char *name, char **owner, char **function);
bool ktrace_subject_is_file(const char *owner);

/* Kernel functions are looked up in @vmlinux, or else in the running kernel. */
int ktrace_subject_open(struct ktrace_subject *subject, const char *name, const char *vmlinux);
void ktrace_subject_close(struct ktrace_subject *subject);

/* Adds what only the running kernel knows of a function. */
void ktrace_subject_add_facts(struct ktrace_subject *subject, struct ktrace_surveys *surveys);

/* How to get the debug info, as a sentence that the caller frees. */
char *ktrace_subject_advice(const struct ktrace_subject *subject);

#endif
