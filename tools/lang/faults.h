/* SPDX-License-Identifier: GPL-2.0-only */
/* What failed while a script ran, by the place in its text. */
#ifndef KTRACE_LANG_FAULTS_H
#define KTRACE_LANG_FAULTS_H

#include "lang/script.h"

struct ktrace_fault {
	struct ktrace_excerpt span;
	struct ktrace_insn insn;
	uint64_t count;
};

/* Starts out zeroed. */
struct ktrace_fault_list {
	KTRACE_ARRAY(struct ktrace_fault) faults;
	bool is_fatal; /* one of them stopped the script */
};

/* @counts has one for each of the handler's instructions. */
void ktrace_faults_add(struct ktrace_fault_list *list, const struct ktrace_handler *handler,
		       const uint64_t *counts);

/* Writes them to standard error, and frees them. */
void ktrace_faults_tell(struct ktrace_fault_list *list, const struct ktrace_script *script);

#endif
