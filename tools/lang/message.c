// SPDX-License-Identifier: GPL-2.0-only
/* Messages that point into the script. */
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

#include "lang/script.h"
#include "output/diagnostic.h"
#include "output/escape.h"

/* How much of a long line is shown on each side of the caret. */
#define CONTEXT_BYTES 80

void ktrace_script_fail(struct ktrace_script *script, struct ktrace_excerpt span,
			const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(script->mistake, sizeof(script->mistake), format, args);
	va_end(args);
	script->mistake_span = span;
	longjmp(*script->escape, 1);
}

static unsigned int line_of(const struct ktrace_script *script, struct ktrace_excerpt span)
{
	unsigned int line = 1;

	for (uint32_t at = 0; at < span.start; at++)
		line += script->text[at] == '\n';
	return line;
}

/* Writes script text, and @mark under each column of it. Tabs stay, so the two line up. */
static void quote(const char *from, const char *to, char mark, FILE *line, FILE *marks)
{
	char escaped[KTRACE_ESCAPED_BYTES(CONTEXT_BYTES)];

	while (from < to) {
		size_t length = MIN(strcspn(from, "\t\\"), (size_t)(to - from));
		const char *end = ktrace_escape(escaped, from, length, KTRACE_ESCAPE_TEXT);

		if (!length) {
			escaped[0] = *from ?: ' ';
			end = escaped + 1;
		}
		for (const char *at = escaped; at < end; at++) {
			putc(*at, line);
			if (mark && (*at & 0xc0) != 0x80)
				putc(*at == '\t' ? '\t' : mark, marks);
		}
		from += length ?: 1;
	}
}

static void show_line(const char *line, const char *start, const char *end)
{
	const char *line_end = start + strcspn(start, "\r\n");
	const char *second = start + 1;
	char *marks = NULL;
	size_t size;
	FILE *out = open_memstream(&marks, &size);

	if (!out)
		return;
	end = MIN(MIN(end, line_end), start + CONTEXT_BYTES);
	while (second < end && (*second & 0xc0) == 0x80)
		second++;
	fputs("  ", stderr);
	quote(start - MIN(start - line, CONTEXT_BYTES), start, ' ', stderr, out);
	putc('^', out);
	quote(start, MIN(second, end), 0, stderr, out);
	quote(second, end, '~', stderr, out);
	quote(end, end + MIN(line_end - end, CONTEXT_BYTES), 0, stderr, out);
	fclose(out);
	fprintf(stderr, "\n  %s\n", marks);
	free(marks);
}

void ktrace_script_tell(const struct ktrace_script *script, struct ktrace_excerpt span,
			const char *format, ...)
{
	const char *start = script->text + span.start, *line = start;
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (!span.end) {
		ktrace_say("%s: %s", script->name, text);
		return;
	}
	while (line > script->text && line[-1] != '\n')
		line--;
	ktrace_say("%s:%u:%td: %s", script->name, line_of(script, span), start - line + 1, text);
	show_line(line, start, script->text + span.end);
}

void ktrace_script_explain(const struct ktrace_script *script)
{
	ktrace_script_tell(script, script->mistake_span, "%s", script->mistake);
}
