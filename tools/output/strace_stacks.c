// SPDX-License-Identifier: GPL-2.0-only
/* The frames that -k shows after a call. They are kept in their task until its line is written. */

#include "output/traced.h"

static void put_escaped(struct ktrace_text *text, const char *string, bool is_json)
{
	ktrace_text_escaped(text, string, strlen(string),
			    is_json ? KTRACE_ESCAPE_JSON : KTRACE_ESCAPE_TEXT);
}

static void put_frame(struct ktrace_text *text, const struct ktrace_user_frame *frame, bool is_json)
{
	put_escaped(text, frame->file ?: "?", is_json);
	ktrace_text_literal(text, "(");
	if (frame->symbol) {
		put_escaped(text, frame->symbol, is_json);
		ktrace_text_string(text, frame->symbol_offset ? "+" : "+0x");
		ktrace_text_hex(text, frame->symbol_offset);
	}
	ktrace_text_literal(text, ") [");
	ktrace_text_hex(text, frame->file ? frame->file_offset : frame->address);
	ktrace_text_literal(text, "]");
}

static void put_lines(struct ktrace_text *text, const struct ktrace_user_stack *stack)
{
	for (size_t i = 0; i < stack->count; i++) {
		ktrace_text_literal(text, " > ");
		put_frame(text, &stack->frames[i], false);
		ktrace_text_literal(text, "\n");
	}
	if (stack->is_truncated)
		ktrace_text_literal(text, " > " KTRACE_STACK_TRUNCATED "\n");
}

static void put_member(struct ktrace_text *text, const struct ktrace_user_stack *stack)
{
	ktrace_text_literal(text, ",\"stack\":[");
	for (size_t i = 0; i < stack->count; i++) {
		ktrace_text_string(text, i ? ",\"" : "\"");
		put_frame(text, &stack->frames[i], true);
		ktrace_text_literal(text, "\"");
	}
	if (stack->is_truncated)
		ktrace_text_printf(text, "%s\"" KTRACE_STACK_TRUNCATED "\"",
				   stack->count ? "," : "");
	ktrace_text_literal(text, "]");
}

void ktrace_strace_take_stack(struct ktrace_strace *strace, const struct ktrace_task_name *name,
			      const struct ktrace_user_stack *stack)
{
	struct ktrace_traced *task;

	ktrace_strace_settle(strace);
	task = ktrace_traced_get(strace, name);
	/* The call that is held back has the earlier stack. */
	if (task->held_since)
		ktrace_traced_release(task);
	ktrace_text_cut(&task->stack, 0);
	(strace->style->is_json ? put_member : put_lines)(&task->stack, stack);
}
