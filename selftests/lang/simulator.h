/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Runs a script on the module's engine, with no kernel. Each probe fires three
 * times, with arg0 counting from 1 and arg1 at this:
 *
 *	struct sample {
 *		int number;			-2
 *		unsigned short pair[2];		0x0102, 0x0304
 *		char name[8];			"one", and rubbish after its NUL
 *		struct sample *self;
 *		unsigned low : 3;		5
 *		int high : 7;			-3
 *		const char *text, *hostile;	300 letters; an escape sequence and a quote
 *		const char **words;		"ls", "-l"
 *	};
 *
 * kernel/host.c has the rest: pid is 103, tid 104, comm "bench", a stack 300 to 302.
 * The parameters are 42 and "word".
 */
#ifndef KTRACE_SELFTESTS_SIMULATOR_H
#define KTRACE_SELFTESTS_SIMULATOR_H

#include "lang/runtime.h"

/* Returns all that it wrote to both outputs, which the caller frees. */
char *simulate(const char *text, size_t size, enum ktrace_notation notation, bool *has_compiled);

/* In a .cases file, each is "=== NAME [json|folded]", a script, "---", and its output. */
struct sample_case {
	const char *name, *script, *expected;
};

struct sample_cases {
	KTRACE_ARRAY(struct sample_case) all;
	struct ktrace_arena arena;
};

void cases_read(struct sample_cases *cases);
void cases_free(struct sample_cases *cases);

#endif
