/* SPDX-License-Identifier: GPL-2.0-only */
/* The named fields of a tracepoint's events. */
#ifndef KTRACE_EVENTS_FIELDS_H
#define KTRACE_EVENTS_FIELDS_H

#include "events/stored.h"
#include "symbols/prototype.h"
#include "symbols/tracepoints.h"

#define KTRACE_MOST_FIELDS 256

struct ktrace_named_field {
	const char *name;
	enum ktrace_member_shape shape;
	uint32_t offset, size;	 /* in bytes, from the start of the event's words */
	struct ktrace_type type; /* its own, or its elements' */
	bool is_text;
};

struct ktrace_fields {
	struct ktrace_named_field *items;
	unsigned int count;
};

/* The bytes of a field in one event. */
struct ktrace_span {
	const unsigned char *bytes; /* NULL if the event is too short to have them */
	size_t size;
};

/* Describes the default record of a site on @tracepoint, in memory from @pool. */
struct ktrace_fields ktrace_fields_of(const struct ktrace_tracepoint *tracepoint,
				      ktrace_pool_t *pool);

/* @words and the field may come from a damaged file. */
struct ktrace_span ktrace_field_find(const struct ktrace_named_field *field, const uint64_t *words,
				     size_t word_count);

#endif
