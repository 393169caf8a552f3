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
#define NS_PER_S 1000000000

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
	ktrace_writer_flush(writer);
	if (size <= writer->room)
		return;
	free(writer->buffer);
	writer->room = MAX(size, BUFFER_BYTES);
	writer->buffer = ktrace_calloc(writer->room, 1);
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

#define TENS(tens) \
	tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

static const char pairs[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4") TENS("5") TENS("6")
	TENS("7") TENS("8") TENS("9");

/* Puts exactly @digits digits. */
static char *put_digits(char *out, uint64_t value, unsigned int digits)
{
	char *at = out + digits;

	for (; at - out >= 2; value /= 100) {
		at -= 2;
		memcpy(at, &pairs[2 * (value % 100)], 2);
	}
	if (at > out)
		*out = '0' + value;
	return out + digits;
}

char *ktrace_put_unsigned(char *out, uint64_t value)
{
	unsigned int digits = 1;

	for (uint64_t limit = 10; digits < 20 && value >= limit; limit *= 10)
		digits++;
	return put_digits(out, value, digits);
}

char *ktrace_put_signed(char *out, int64_t value)
{
	*out = '-';
	return ktrace_put_unsigned(out + (value < 0),
				   value < 0 ? -(uint64_t)value : (uint64_t)value);
}

char *ktrace_put_hex(char *out, uint64_t value)
{
	char *end = out + 2 + (67 - __builtin_clzll(value | 1)) / 4;

	ktrace_put_literal(out, "0x");
	for (char *at = end; at > out + 2; value >>= 4)
		*--at = "0123456789abcdef"[value & 0xf];
	return end;
}

char *ktrace_put_seconds(char *out, uint64_t nanoseconds)
{
	out = ktrace_put_unsigned(out, nanoseconds / NS_PER_S);
	*out++ = '.';
	return put_digits(out, nanoseconds % NS_PER_S, 9);
}
