/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How a structure stands in a recording: as a JSON object that a table describes.
 *
 * Keys and the names of choices are the format, and never change. Offsets, sizes
 * and the numbers of enumerations are not. A member that is zero is left out, and
 * a key that the table lacks is passed over, so a table can grow.
 */
#ifndef KTRACE_EVENTS_STORED_H
#define KTRACE_EVENTS_STORED_H

#include <stdint.h>

#include "base/memory.h"

struct json_object;

enum ktrace_stored_form {
	KTRACE_STORED_NUMBER,	/* unsigned, up to @most */
	KTRACE_STORED_CHOICE,	/* one of @names, of which there are @most */
	KTRACE_STORED_FLAG,	/* a bool, or the bit @most of a number */
	KTRACE_STORED_STRING,	/* never NULL once loaded */
	KTRACE_STORED_OPTIONAL, /* a string, or NULL */
	KTRACE_STORED_OBJECT,
	KTRACE_STORED_POINTER, /* to an object, or NULL */
	KTRACE_STORED_ARRAY,   /* of up to @most objects, in place */
	KTRACE_STORED_LIST,    /* the same, behind a pointer */
};

/* A table ends with a row that has no key. */
struct ktrace_stored {
	const char *key;
	enum ktrace_stored_form form;
	size_t offset, size; /* the size is of one object, where there are any */
	uint64_t most;
	const char *const *names;
	const struct ktrace_stored *members;
	size_t count_offset, count_size;
};

/* clang-format off */
#define KTRACE_STORED_AT(key, form, type, member, part) \
	key, KTRACE_STORED_##form, offsetof(type, member), sizeof(__typeof__(part ((type *)0)->member))
#define KTRACE_STORED_COUNT(type, count) offsetof(type, count), sizeof(((type *)0)->count)

#define KTRACE_STORE_NUMBER(key, type, member, most) \
	{ KTRACE_STORED_AT(key, NUMBER, type, member, ), most }
#define KTRACE_STORE_CHOICE(key, type, member, names) \
	{ KTRACE_STORED_AT(key, CHOICE, type, member, ), ARRAY_SIZE(names), names }
#define KTRACE_STORE_BIT(key, type, member, bit) \
	{ KTRACE_STORED_AT(key, FLAG, type, member, ), bit }
#define KTRACE_STORE_FLAG(key, type, member) KTRACE_STORE_BIT(key, type, member, 1)
#define KTRACE_STORE_STRING(key, type, member) { KTRACE_STORED_AT(key, STRING, type, member, *) }
#define KTRACE_STORE_OPTIONAL(key, type, member) \
	{ KTRACE_STORED_AT(key, OPTIONAL, type, member, *) }
#define KTRACE_STORE_OBJECT(key, type, member, table) \
	{ KTRACE_STORED_AT(key, OBJECT, type, member, ), 0, NULL, table }
#define KTRACE_STORE_POINTER(key, type, member, table) \
	{ KTRACE_STORED_AT(key, POINTER, type, member, *), 0, NULL, table }
#define KTRACE_STORE_ARRAY(key, type, member, count, table) \
	{ KTRACE_STORED_AT(key, ARRAY, type, member, *), ARRAY_SIZE(((type *)0)->member), NULL, \
	  table, KTRACE_STORED_COUNT(type, count) }
#define KTRACE_STORE_LIST(key, type, member, count, most, table) \
	{ KTRACE_STORED_AT(key, LIST, type, member, *), most, NULL, \
	  table, KTRACE_STORED_COUNT(type, count) }
/* clang-format on */

/* For an array or a list of bare values: char pointers, and uint64_t. */
extern const struct ktrace_stored ktrace_stored_string[], ktrace_stored_word[];

/* Allocations that are freed together. It starts out zeroed. */
typedef KTRACE_ARRAY(void *) ktrace_pool_t;

/* Returns @memory. */
void *ktrace_pool_keep(ktrace_pool_t *pool, void *memory);
void ktrace_pool_free(ktrace_pool_t *pool);

struct json_object *ktrace_store(const struct ktrace_stored *table, const void *structure);

/*
 * Fills in a zeroed @structure, with what it points to in @pool. Fails with
 * -EPROTONOSUPPORT for a choice that only a later release knows.
 */
int ktrace_restore(const struct ktrace_stored *table, void *structure, struct json_object *object,
		   ktrace_pool_t *pool);

#endif
