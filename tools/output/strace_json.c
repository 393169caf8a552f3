// SPDX-License-Identifier: GPL-2.0-only
/* strace's events as JSON Lines. */
#include <inttypes.h>

#include "output/traced.h"

static void put_string(struct ktrace_text *text, const char *bytes, size_t length)
{
	char *out = ktrace_text_reserve(text, KTRACE_ESCAPED_BYTES(length) + 2);

	out = ktrace_escape(ktrace_put_literal(out, "\""), bytes, length, KTRACE_ESCAPE_JSON);
	text->at = ktrace_put_literal(out, "\"");
}

void ktrace_object_string(struct ktrace_traced *task, const char *key, const char *text,
			  size_t length)
{
	ktrace_text_printf(&task->strace->text, ",\"%s\":", key);
	put_string(&task->strace->text, text, length);
}

void ktrace_object_begin(struct ktrace_traced *task, const char *type, uint64_t time)
{
	const struct ktrace_task_name *name = &task->name;

	ktrace_text_cut(&task->strace->text, 0);
	ktrace_text_printf(&task->strace->text,
			   "{\"type\":\"%s\",\"ts\":%" PRIu64 ",\"cpu\":%u,\"pid\":%u,\"tid\":%u",
			   type, time, name->cpu, name->pid, name->tid);
	ktrace_object_string(task, "comm", name->comm, strnlen(name->comm, sizeof(name->comm)));
}

void ktrace_object_end(struct ktrace_traced *task)
{
	ktrace_text_literal(&task->strace->text, "}\n");
	ktrace_sink_write(task->sink, &task->strace->text, 0);
}

static bool is_decimal(const char *at, const char *end)
{
	at += at < end && *at == '-';
	if (at == end || (*at == '0' && end - at > 1))
		return false;
	while (at < end && *at >= '0' && *at <= '9')
		at++;
	return at == end;
}

/* An argument is a number if it prints as one, and else its text. */
static void put_args(struct ktrace_text *text, const char *at, const char *end)
{
	ktrace_text_literal(text, ",\"args\":[");
	while (at < end) {
		const char *mark = memchr(at, KTRACE_ARG_MARK, end - at) ?: end;

		if (is_decimal(at, mark))
			ktrace_text_add(text, at, mark - at);
		else
			put_string(text, at, mark - at);
		at = mark + 1;
		if (at < end)
			ktrace_text_literal(text, ",");
	}
	ktrace_text_literal(text, "]");
}

void ktrace_object_call(struct ktrace_traced *task, size_t result, bool has_result,
			uint64_t duration)
{
	struct ktrace_text *text = &task->strace->text, *line = &task->line;
	const struct ktrace_view *view = &task->view;

	ktrace_object_begin(task, "syscall", task->entered);
	ktrace_text_literal(text, ",\"probe\":\"syscall:*\",\"name\":\"");
	ktrace_line_name(task, text);
	ktrace_text_literal(text, "\",\"abi\":\"");
	ktrace_text_string(text, ktrace_abi_name(view->syscall->model));
	ktrace_text_literal(text, "\"");
	put_args(text, line->start + task->args_start, line->start + result);
	if (has_result) {
		ktrace_text_printf(text, ",\"ret\":%" PRId64 ",\"duration\":%" PRIu64,
				   view->error ? -(int64_t)view->error : (int64_t)view->result,
				   duration);
		ktrace_object_string(task, "result", line->start + result,
				     ktrace_text_length(line) - result);
	} else {
		ktrace_text_literal(text, ",\"ret\":null,\"duration\":null");
	}
	if (has_result && view->error && ktrace_errno_name(view->error))
		ktrace_text_printf(text, ",\"error\":\"%s\"", ktrace_errno_name(view->error));
	if (ktrace_text_length(&task->stack))
		ktrace_text_add(text, task->stack.start, ktrace_text_length(&task->stack));
	ktrace_text_cut(&task->stack, 0);
	ktrace_object_end(task);
}
