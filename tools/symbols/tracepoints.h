/* SPDX-License-Identifier: GPL-2.0-only */
/* The running kernel's tracepoints and their fields, from tracefs. */
#ifndef KTRACE_SYMBOLS_TRACEPOINTS_H
#define KTRACE_SYMBOLS_TRACEPOINTS_H

#include "base/memory.h"
#include "symbols/probe_name.h"

#define KTRACE_TRACEFS "/sys/kernel/tracing/"
/* Room for the largest record that the kernel makes, and for a stack after it. */
#define KTRACE_TRACEPOINT_BYTES (10 << 10)

/* Where a program finds a field. Syscalls' tracepoints are served by the syscall provider. */
enum ktrace_member_source {
	KTRACE_MEMBER_RECORD, /* at @offset in the record, whose address is argument 0 */
	KTRACE_MEMBER_ARG,    /* argument @offset; an array takes one for each element */
	KTRACE_MEMBER_VALUE,  /* KTRACE_CONTEXT_VALUE */
};

enum ktrace_member_shape {
	KTRACE_MEMBER_SCALAR,
	KTRACE_MEMBER_ARRAY,
	/* These hold 16 bits of length, above 16 of an offset in the record. */
	KTRACE_MEMBER_DYNAMIC,
	KTRACE_MEMBER_RELATIVE, /* the offset counts from the field's end */
};

struct ktrace_tracepoint_member {
	char *name;
	char *type; /* in C, as the kernel's source has it; an element's, unless it is a scalar */
	enum ktrace_member_source source;
	enum ktrace_member_shape shape;
	unsigned int offset;
	unsigned int size;  /* of the whole field, in bytes */
	unsigned int count; /* of an array's elements, or zero if that is not known */
	bool is_signed;
};

struct ktrace_tracepoint {
	char *group, *name;
	/* ktrace_tracepoint_describe() fills in the rest, once. */
	uint32_t id;
	bool has_record;     /* it is not a syscall's */
	bool is_exit;	     /* of a syscall */
	const char *syscall; /* as the syscall tables name it, or "*" */
	KTRACE_ARRAY(struct ktrace_tracepoint_member) members; /* without those that all have */
};

/* Starts out zeroed. */
struct ktrace_tracepoints {
	KTRACE_ARRAY(struct ktrace_tracepoint *) all;
};

/*
 * Adds those that @name matches to @found, not yet described. It takes a raw
 * tracepoint's name too. Fails if none matches.
 */
int ktrace_tracepoints_match(const struct ktrace_probe_name *name,
			     struct ktrace_tracepoints *found);
int ktrace_tracepoint_describe(struct ktrace_tracepoint *tracepoint);

/* The same, from the text of its format file. */
int ktrace_tracepoint_parse(struct ktrace_tracepoint *tracepoint, char *format);

/* As in C, for the caller to free. */
char *ktrace_member_declaration(const struct ktrace_tracepoint_member *member);

void ktrace_tracepoints_free(struct ktrace_tracepoints *tracepoints);

#endif
