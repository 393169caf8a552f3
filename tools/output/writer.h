/* SPDX-License-Identifier: GPL-2.0-only */
/* Buffered output for the per-event path, where printf() would be most of the cost. */
#ifndef KTRACE_OUTPUT_WRITER_H
#define KTRACE_OUTPUT_WRITER_H

#include <limits.h>

#include "base/digits.h"

/* In place of a descriptor: nothing is written, and the buffer grows. */
#define KTRACE_WRITER_MEMORY INT_MAX

/* Starts out zeroed, but for @fd. */
struct ktrace_writer {
	int fd;
	int error; /* the errno of the first write that failed; nothing is written after it */
	char *buffer;
	size_t used, room;
};

void ktrace_writer_make_room(struct ktrace_writer *writer, size_t size);
void ktrace_writer_flush(struct ktrace_writer *writer);
void ktrace_writer_free(struct ktrace_writer *writer);
void ktrace_writer_printf(struct ktrace_writer *writer, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Returns where up to @size bytes can be put. ktrace_writer_end() takes the end of them. */
static inline char *ktrace_writer_begin(struct ktrace_writer *writer, size_t size)
{
	if (size > writer->room - writer->used)
		ktrace_writer_make_room(writer, size);
	return writer->buffer + writer->used;
}

static inline void ktrace_writer_end(struct ktrace_writer *writer, const char *end)
{
	writer->used = end - writer->buffer;
}

#endif
