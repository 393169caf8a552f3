/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An atlas answers for the functions of one image, from the best evidence at
 * hand: debug info, an exported index of sites, or the symbols alone.
 */
#ifndef KTRACE_SYMBOLS_ATLAS_H
#define KTRACE_SYMBOLS_ATLAS_H

#include "symbols/image.h"
#include "symbols/index.h"
#include "symbols/source.h"
#include "symbols/survey.h"

struct ktrace_atlas {
	struct ktrace_image *image;
	struct ktrace_index names; /* with debug info */
	struct ktrace_index sites; /* with an exported index */
	struct ktrace_sources sources;
	KTRACE_ARRAY(struct ktrace_index) answers; /* that surveys were recalled from */
	bool keeps_answers; /* a costly survey of one function goes through the cache */
	char *rejected;	    /* a file that was found, but is of another build */
	bool has_modules;   /* it is the running kernel, whose modules are atlases of their own */
	uint64_t slide;	    /* from the kernel's addresses in surveys to those it runs at */
};

struct ktrace_surveys {
	struct ktrace_survey *items;
	size_t count, room;
};

/* Opens a program, a library, vmlinux, a module, or an exported index. */
int ktrace_atlas_open(struct ktrace_atlas *atlas, const char *path);

/* Reads the debug info of an atlas that so far has only an image with symbols. */
int ktrace_atlas_read_debug_info(struct ktrace_atlas *atlas);

/* Opens the running kernel, or a loaded @module. With no file to be found, the image is empty. */
int ktrace_atlas_open_running(struct ktrace_atlas *atlas, const struct ktrace_kallsyms *kallsyms,
			      const char *module);

/* Opens the file of a module that is not loaded. */
int ktrace_atlas_open_unloaded(struct ktrace_atlas *atlas, const char *module);
void ktrace_atlas_close(struct ktrace_atlas *atlas);

/* How to get debug info for the running kernel or a @module. The caller frees it. */
char *ktrace_atlas_kernel_advice(const char *module);

/* Fails with -ENOENT, and suggests names, if there is no such function. */
int ktrace_atlas_survey(struct ktrace_atlas *atlas, const char *function,
			struct ktrace_survey *survey);

/* Surveys each function that matches, in the order of their names. */
void ktrace_atlas_survey_all(struct ktrace_atlas *atlas, const char *pattern,
			     struct ktrace_surveys *surveys);
void ktrace_surveys_free(struct ktrace_surveys *surveys);

/* Finds each copy of the first statement on a line. @file may leave out leading folders. */
int ktrace_atlas_survey_line(struct ktrace_atlas *atlas, const char *file, unsigned int line,
			     struct ktrace_survey *survey);

/* Adds the tail calls out of the function and into it. This reads all of the image's code. */
void ktrace_atlas_find_tail_calls(struct ktrace_atlas *atlas, struct ktrace_survey *survey);

/* Writes the surveys of all functions to @path, and returns how many. */
long ktrace_atlas_export(struct ktrace_atlas *atlas, const char *path);

static inline bool ktrace_atlas_has_debug_info(const struct ktrace_atlas *atlas)
{
	return atlas->names.header || atlas->sites.header;
}

/* For this folder: fill in surveys that have only their names, and are sorted by them. */
void ktrace_surveys_make(struct ktrace_atlas *atlas, struct ktrace_surveys *surveys);
void ktrace_surveys_import(struct ktrace_atlas *atlas, struct ktrace_surveys *surveys);
void ktrace_survey_recall_or_make(struct ktrace_atlas *atlas, struct ktrace_survey *survey);

#endif
