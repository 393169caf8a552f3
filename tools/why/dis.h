/* SPDX-License-Identifier: GPL-2.0-only */
/* The listings of `ktrace dis`, on standard output. */
#ifndef KTRACE_WHY_DIS_H
#define KTRACE_WHY_DIS_H

#include <sys/types.h>

#include "symbols/insn.h"

/* @module is NULL to look everywhere. */
int ktrace_dis_kernel(const char *module, const char *function);
int ktrace_dis_syscall(const char *probe);
int ktrace_dis_file(const char *path, const char *function);

/* @file is NULL to find the function as the process's own calls would. */
int ktrace_dis_process(pid_t pid, const char *file, const char *function);

/* One state of a function's code. Its image names what the code refers to. */
struct ktrace_dis_side {
	struct ktrace_image *image;
	uint64_t address;
	const uint8_t *bytes; /* NULL if they are not to be had */
};

struct ktrace_dis {
	struct ktrace_dis_side original, live;
	uint64_t size;
	/* Called for each live instruction, to say more with ktrace_dis_note(). */
	void (*explain)(const struct ktrace_dis *dis, const struct ktrace_code_insn *live,
			bool changed);
	void *context;
};

void ktrace_dis_print(const struct ktrace_dis *dis);
void ktrace_dis_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Notes each line of the file at @path that holds @text, after @prefix. Returns how many. */
int ktrace_dis_note_lines(const char *prefix, const char *path, const char *text);

/* Notes the probes of any ktrace session that are at @hook. Returns how many. */
int ktrace_dis_note_owners(uint64_t hook, bool syscall);

#endif
