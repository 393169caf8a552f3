// SPDX-License-Identifier: GPL-2.0-only
/* How a line begins, and how it gives way to another. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "output/traced.h"

#define NS_PER_S 1000000000
#define PID_WIDTH 5

void ktrace_sink_show(struct ktrace_sink *sink)
{
	struct ktrace_traced *task = sink->open;

	if (task) {
		ktrace_sink_write(sink, &task->line, task->shown);
		task->shown = ktrace_text_length(&task->line);
	}
}

void ktrace_sink_break(struct ktrace_sink *sink, const char *reason)
{
	ktrace_text_string(&sink->open->line, reason);
	ktrace_sink_show(sink);
	sink->open->is_split = true;
	sink->open = NULL;
}

void ktrace_line_seconds(struct ktrace_text *text, uint64_t nanoseconds, int digits, int width)
{
	char *out = ktrace_text_reserve(text, 2 * KTRACE_NUMBER_BYTES);

	for (uint64_t seconds = nanoseconds / NS_PER_S, limit = 10; width > 1; width--, limit *= 10)
		if (seconds < limit)
			*out++ = ' ';
	text->at = ktrace_put_seconds(out, nanoseconds) - (9 - digits) - !digits;
}

static void put_time_of_day(struct ktrace_text *text, uint64_t nanoseconds, int digits)
{
	static char clock[sizeof("00:00:00")];
	static time_t known;
	time_t seconds = nanoseconds / NS_PER_S;
	struct tm local;

	if (seconds != known && localtime_r(&seconds, &local))
		strftime(clock, sizeof(clock), "%T", &local);
	known = seconds;
	ktrace_text_string(text, clock);
	if (digits) {
		ktrace_text_literal(text, ".");
		ktrace_put_digits(ktrace_text_reserve(text, 9), nanoseconds % NS_PER_S, 9);
		text->at += digits;
	}
}

static void put_times(struct ktrace_strace *strace, struct ktrace_text *text, uint64_t time)
{
	const struct ktrace_strace_style *style = strace->style;

	if (style->absolute.is_wanted) {
		if (style->is_unix_time)
			ktrace_line_seconds(text, time + strace->epoch, style->absolute.digits, 0);
		else
			put_time_of_day(text, time + strace->epoch, style->absolute.digits);
		ktrace_text_literal(text, " ");
	}
	if (style->relative.is_wanted) {
		ktrace_text_string(text, style->absolute.is_wanted ? "(+" : "");
		ktrace_line_seconds(text, time - MIN(time, strace->last_time ?: time),
				    style->relative.digits, 6);
		ktrace_text_string(text, style->absolute.is_wanted ? ") " : " ");
		strace->last_time = MAX(time, strace->last_time);
	}
}

static void spell_pid(struct ktrace_traced *task, struct ktrace_text *text, bool in_brackets)
{
	char number[KTRACE_NUMBER_BYTES];
	size_t length = ktrace_put_unsigned(number, task->name.tid) - number;
	size_t padding = PID_WIDTH - MIN(length, PID_WIDTH);
	struct ktrace_view view = { .style = task->view.style, .text = text };

	if (in_brackets)
		ktrace_text_add(text, "[pid     ", strlen("[pid ") + padding);
	ktrace_text_add(text, number, length);
	if (view.style->names_pids && task->name.comm[0]) {
		ktrace_text_literal(text, "<");
		ktrace_put_bracketed(&view, task->name.comm, strlen(task->name.comm));
		ktrace_text_literal(text, ">");
		padding = 0;
	}
	if (in_brackets)
		ktrace_text_literal(text, "] ");
	else
		ktrace_text_add(text, "     ", padding + 1);
}

/* @text is empty. */
static void put_pid(struct ktrace_traced *task, struct ktrace_text *text, bool in_brackets)
{
	if (task->prefix_length) {
		ktrace_text_add_padded(text, task->prefix, task->prefix_length,
				       sizeof(task->prefix));
		return;
	}
	spell_pid(task, text, in_brackets);
	if (!task->view.style->names_pids && ktrace_text_length(text) <= sizeof(task->prefix)) {
		task->prefix_length = ktrace_text_length(text);
		memcpy(task->prefix, text->start, task->prefix_length);
	}
}

static unsigned int number_of(const struct ktrace_traced *task)
{
	return task->slots[KTRACE_SYSCALL_NUMBER_SLOT];
}

void ktrace_line_begin(struct ktrace_traced *task, struct ktrace_text *text, uint64_t time)
{
	struct ktrace_strace *strace = task->strace;
	const struct ktrace_strace_style *style = strace->style;
	int digits = task->is_compat ? 8 : 16;

	ktrace_text_cut(text, 0);
	if (style->prefix > KTRACE_PREFIX_IF_MANY || (style->prefix && strace->tasks.count > 1))
		put_pid(task, text, style->prefix != KTRACE_PREFIX_COLUMN);
	if (style->wishes.times)
		put_times(strace, text, time);
	if (style->has_numbers)
		ktrace_text_printf(text, "[%4u] ", number_of(task));
	if (style->wishes.addresses && task->address)
		ktrace_text_printf(text, "[%0*" PRIx64 "] ", digits, task->address);
	else if (style->wishes.addresses)
		ktrace_text_printf(text, "[%.*s] ", digits, "????????????????");
}

void ktrace_line_name(const struct ktrace_traced *task, struct ktrace_text *text)
{
	if (task->view.syscall->name)
		ktrace_text_string(text, task->view.syscall->name);
	else
		ktrace_text_printf(text, "syscall_%#x", number_of(task));
}

/* These lines are strace's own too, so they carry its name. */
void ktrace_strace_tell(struct ktrace_strace *strace, const char *format, ...)
{
	struct ktrace_sink *sink = &strace->sink;
	char text[128];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (sink->printer.writer.fd != STDERR_FILENO) {
		fprintf(stderr, "strace: %s\n", text);
	} else if (!strace->style->is_json) {
		if (sink->open && sink->open->shown)
			ktrace_sink_interrupt(sink);
		ktrace_writer_printf(&sink->printer.writer, "strace: %s\n", text);
	}
}
