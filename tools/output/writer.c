// SPDX-License-Identifier: GPL-2.0-only
#include "output/writer.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"

#define BUFFER_BYTES (64 << 10)

void ktrace_writer_flush(struct ktrace_writer *writer)
{
	for (size_t done = 0; done < writer->used && !writer->error;) {
		ssize_t written = write(writer->fd, writer->buffer + done, writer->used - done);

		if (written >= 0)
			done += written;
		else if (errno ==
			 EAGAIN) /* a traced command can make a shared terminal non-blocking */
			poll(&(struct pollfd){ .fd = writer->fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			writer->error = errno;
	}
	writer->used = 0;
}

void ktrace_writer_make_room(struct ktrace_writer *writer, size_t size)
{
	char *old = writer->buffer;

	if (writer->fd != KTRACE_WRITER_MEMORY)
		ktrace_writer_flush(writer);
	if (writer->used + size <= writer->room)
		return;
	writer->room = MAX(2 * writer->used + size, BUFFER_BYTES);
	writer->buffer = ktrace_calloc(writer->room, 1);
	if (writer->used)
		memcpy(writer->buffer, old, writer->used);
	free(old);
}

void ktrace_writer_free(struct ktrace_writer *writer)
{
	free(writer->buffer);
}

void ktrace_writer_printf(struct ktrace_writer *writer, const char *format, ...)
{
	va_list args, again;
	size_t size;
	char *out;

	va_start(args, format);
	va_copy(again, args);
	size = vsnprintf(NULL, 0, format, args) + 1;
	out = ktrace_writer_begin(writer, size);
	ktrace_writer_end(writer, out + vsnprintf(out, size, format, again));
	va_end(again);
	va_end(args);
}
