/* SPDX-License-Identifier: GPL-2.0-only */
/* The types of a script's values, and how each lies in registers, maps and records. */
#ifndef KTRACE_LANG_DATATYPE_H
#define KTRACE_LANG_DATATYPE_H

#include <stdbool.h>
#include <stdint.h>

#include "lang/arena.h"

#define KTRACE_WORD 8

enum ktrace_data {
	KTRACE_DATA_VOID,
	KTRACE_DATA_INTEGER, /* extended to a word, as its sign says */
	KTRACE_DATA_POINTER,
	KTRACE_DATA_STRING, /* padded with zeroes, of which there may be none */
	KTRACE_DATA_ARRAY,
	KTRACE_DATA_RECORD,
	KTRACE_DATA_TUPLE,  /* each field starts a word */
	KTRACE_DATA_BUFFER, /* a length, then the bytes */

	/* These get their text when they are printed. */
	KTRACE_DATA_FUNCTION,	   /* a site */
	KTRACE_DATA_PROBE,	   /* a site */
	KTRACE_DATA_KERNEL_SYMBOL, /* an address */
	KTRACE_DATA_USER_SYMBOL,   /* a pid and an address */
	KTRACE_DATA_KERNEL_STACK,  /* an id in a table of stacks */
	KTRACE_DATA_USER_STACK,	   /* the serial number of a copy */
	KTRACE_DATA_INET_ADDRESS,  /* a family, then 16 bytes */
	KTRACE_DATA_MAC_ADDRESS,   /* 6 bytes */
	KTRACE_DATA_TIME,	   /* the number of a format, and nanoseconds */
	KTRACE_DATA_KINDS
};

enum ktrace_stack_mode {
	KTRACE_STACK_BPFTRACE,
	KTRACE_STACK_PERF,
	KTRACE_STACK_RAW
};

struct ktrace_datafield {
	const char *name; /* empty if it has none */
	const struct ktrace_datatype *type;
	uint32_t offset;
	uint8_t first_bit, bits; /* of a bit field, in the integer at @offset */
};

struct ktrace_datatype {
	enum ktrace_data kind;
	uint32_t size;
	bool is_signed;
	bool is_char;
	bool is_literal; /* an integer that takes another's sign; a string that was not traced */
	bool may_be_cut; /* a string that was longer, if it fills its size */
	bool is_ragged;	 /* a string with rubbish after its NUL */
	bool is_complete; /* a record has only a name, or an @id in BTF, until types.h completes it */
	enum ktrace_stack_mode mode;
	uint32_t count; /* of elements, fields or frames */
	uint32_t depth; /* of the types within it */
	uint32_t alignment;
	uint32_t id;
	const struct ktrace_datatype *target; /* what it points to, or is an array of */
	const char *name;
	struct ktrace_datafield *fields;
	struct ktrace_btf_file *file;
};

extern const struct ktrace_datatype ktrace_void, ktrace_char, ktrace_literal;
/* The string that `func` or `probe` becomes where a program needs its text. */
extern const struct ktrace_datatype ktrace_site_name;

/* @size is 1, 2, 4 or 8. */
const struct ktrace_datatype *ktrace_integer(uint32_t size, bool is_signed)
	__attribute__((returns_nonnull));

#define KTRACE_INT64 ktrace_integer(KTRACE_WORD, true)
#define KTRACE_UINT64 ktrace_integer(KTRACE_WORD, false)

struct ktrace_datatype *ktrace_datatype_make(struct ktrace_arena *arena,
					     struct ktrace_datatype type)
	__attribute__((returns_nonnull));
const struct ktrace_datatype *ktrace_pointer_to(struct ktrace_arena *arena,
						const struct ktrace_datatype *target);
/* One of chars is a string. */
const struct ktrace_datatype *
ktrace_array_of(struct ktrace_arena *arena, const struct ktrace_datatype *element, uint32_t count);
/* Lays out the fields, which need only their types. */
const struct ktrace_datatype *ktrace_tuple_of(struct ktrace_arena *arena,
					      struct ktrace_datafield *fields, uint32_t count);

/* Puts a field that has its type at a bit of its record. @bits is zero but for a bit field. */
void ktrace_datafield_place(struct ktrace_datafield *field, uint64_t bit, unsigned int bits);

/* A type that holds the values of both, which is @one if that does; or NULL. */
const struct ktrace_datatype *ktrace_datatype_unite(struct ktrace_arena *arena,
						    const struct ktrace_datatype *one,
						    const struct ktrace_datatype *other);

/* As in "an integer". */
const char *ktrace_datatype_describe(struct ktrace_arena *arena,
				     const struct ktrace_datatype *type);

/* Whether it is of that kind, or is a tuple that has one. */
bool ktrace_datatype_holds(const struct ktrace_datatype *type, enum ktrace_data kind);

static inline uint32_t ktrace_words(const struct ktrace_datatype *type)
{
	return type->size / KTRACE_WORD + !!(type->size % KTRACE_WORD);
}

static inline bool ktrace_is_number(const struct ktrace_datatype *type)
{
	return type->kind == KTRACE_DATA_INTEGER || type->kind == KTRACE_DATA_POINTER;
}

static inline bool ktrace_is_site(const struct ktrace_datatype *type)
{
	return type->kind == KTRACE_DATA_FUNCTION || type->kind == KTRACE_DATA_PROBE;
}

static inline uint64_t ktrace_extend(uint64_t value, unsigned int bits, bool is_signed)
{
	unsigned int spare = (64 - bits) % 64;

	value <<= spare;
	return is_signed ? (uint64_t)((int64_t)value >> spare) : value >> spare;
}

#endif
