/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An index is a sorted table from names to lists of numbers, tied to one build,
 * and laid out to be searched where it is mapped. A list can refer to a string
 * by number.
 */
#ifndef KTRACE_SYMBOLS_INDEX_H
#define KTRACE_SYMBOLS_INDEX_H

#include <stdint.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/table.h"
#include "symbols/buildid.h"

#define KTRACE_INDEX_VERSION 2

enum ktrace_index_kind {
	KTRACE_INDEX_NAMES = 1, /* see names.h */
	KTRACE_INDEX_SITES,	/* see export.c */
	KTRACE_INDEX_ANSWER,	/* see answers.c */
};

struct ktrace_index_header {
	char magic[8];
	uint32_t checksum; /* of all that follows it */
	uint16_t version, kind;
	struct ktrace_build_id build_id;
	uint64_t stamp; /* the kind's own */
	uint64_t count; /* of the entries that come next; the rest of the file is their data */
};

struct ktrace_index {
	const struct ktrace_index_header *header; /* NULL if there is no index */
	size_t size;
	bool mapped;
};

/* Reads a list. It gives zeroes past its end. */
struct ktrace_index_cursor {
	const struct ktrace_index *index;
	const uint8_t *at, *end;
};

/* Fails with -ENOEXEC if the file is no index at all. */
int ktrace_index_map(struct ktrace_index *index, int fd, const char *path,
		     enum ktrace_index_kind kind);
void ktrace_index_free(struct ktrace_index *index);

const char *ktrace_index_name(const struct ktrace_index *index, size_t entry);

/* The list is empty if the name is not there. */
struct ktrace_index_cursor ktrace_index_find(const struct ktrace_index *index, const char *name);
uint64_t ktrace_index_number(struct ktrace_index_cursor *cursor);
const char *ktrace_index_string(struct ktrace_index_cursor *cursor);

/* Start with zeroes, and add the names in strcmp() order, each followed by its list. */
struct ktrace_index_builder {
	KTRACE_ARRAY(struct ktrace_index_entry) entries;
	KTRACE_ARRAY(uint8_t) lists, strings;
	struct ktrace_name_table known_strings; /* to one more than their offsets */
};

void ktrace_index_add_name(struct ktrace_index_builder *builder, const char *name);
void ktrace_index_add_number(struct ktrace_index_builder *builder, uint64_t number);
void ktrace_index_add_string(struct ktrace_index_builder *builder, const char *text);
void ktrace_index_build(struct ktrace_index *index, struct ktrace_index_builder *builder,
			enum ktrace_index_kind kind, const struct ktrace_build_id *id,
			uint64_t stamp);

/* Replaces @name in the folder open as @folder at one stroke, so that no reader sees half. */
int ktrace_index_write(const struct ktrace_index *index, int folder, const char *name, mode_t mode);

#endif
