// SPDX-License-Identifier: GPL-2.0-only
/* The events of syscall: probes in strace's words. No memory was captured, so pointers stay so. */
#include "output/outlet.h"
#include "syscalls/decode.h"
#include "syscalls/names.h"

#define RESULT_COLUMN 40

struct lines {
	struct ktrace_outlet outlet;
	KTRACE_ARRAY(const struct ktrace_syscall *) syscalls; /* by site */
	struct ktrace_text text;
};

static const struct ktrace_syscall *syscall_of(struct lines *lines,
					       const struct ktrace_label *label)
{
	enum ktrace_syscall_abi abi =
		label->is_compat ? KTRACE_SYSCALL_COMPAT : KTRACE_SYSCALL_NATIVE;
	const struct ktrace_syscall **known = ktrace_array_reach(&lines->syscalls, label->site);
	unsigned int number = 0;

	if (*known)
		return *known;
	while (number < KTRACE_SYSCALL_OTHER &&
	       strcmp(ktrace_syscall_name(abi, number) ?: "", label->name) != 0)
		number++;
	return *known = ktrace_syscall_get(abi, number);
}

static void put_call(struct ktrace_text *text, const struct ktrace_syscall *syscall,
		     const struct ktrace_call *call)
{
	static const struct ktrace_call_style style = { .string_limit = 1 };
	struct ktrace_view view = { .style = &style, .text = text };
	uint64_t slots[KTRACE_SYSCALL_NUMBER_SLOT + 1] = {};
	bool has_value = !(call->missing & KTRACE_RECORD_NO_VALUE);

	for (unsigned int i = 0; i < call->label->arg_count && i < KTRACE_SYSCALL_ARGS; i++)
		slots[i] = call->missing & KTRACE_RECORD_NO_ARG(i) ? 0 : call->args[i];
	view.syscall = ktrace_syscall_subcall(syscall, slots[0]) ?: syscall;
	ktrace_text_printf(text, "%-5u %s(", call->task->tid, view.syscall->name);
	ktrace_decode_entry(&view, slots);
	if (has_value)
		ktrace_decode_exit(&view, call->value);
	ktrace_put_equals(text, RESULT_COLUMN);
	if (has_value)
		ktrace_decode_result(&view);
	else
		ktrace_text_literal(text, "?");
	ktrace_text_literal(text, "\n");
}

static void take(struct ktrace_outlet *outlet, const struct ktrace_call *call)
{
	struct lines *lines = (struct lines *)outlet;
	struct ktrace_writer *writer = &outlet->printer.writer;
	bool is_syscall = call->label && call->label->kind == KTRACE_PROBE_SYSCALL;
	const struct ktrace_syscall *syscall = is_syscall ? syscall_of(lines, call->label) : NULL;
	size_t size;

	if (!syscall || !syscall->name) {
		ktrace_print_call(&outlet->printer, call);
		return;
	}
	ktrace_text_cut(&lines->text, 0);
	put_call(&lines->text, syscall, call);
	size = ktrace_text_length(&lines->text);
	ktrace_writer_end(writer,
			  mempcpy(ktrace_writer_begin(writer, size), lines->text.start, size));
}

static void free_lines(struct ktrace_outlet *outlet)
{
	struct lines *lines = (struct lines *)outlet;

	free(lines->syscalls.items);
	ktrace_text_free(&lines->text);
}

struct ktrace_outlet *ktrace_syscall_lines_open(void)
{
	struct lines *lines = ktrace_calloc(1, sizeof(*lines));

	lines->outlet.printer.format = &ktrace_text_format;
	lines->outlet.take = take;
	lines->outlet.free = free_lines;
	return &lines->outlet;
}
