// SPDX-License-Identifier: GPL-2.0-only
/* One line an event, for people. */
#include <inttypes.h>
#include <string.h>

#include "base/errors.h"
#include "output/fields.h"
#include "syscalls/decode.h"

/* A word of unknown type that is beyond this is more likely an address than a number. */
#define LARGEST_DECIMAL 0xffffff

#define COMM_COLUMNS 15
#define PID_COLUMNS 7

static char *put_spaces(char *out, size_t columns, size_t used)
{
	return used < columns ? memset(out, ' ', columns - used) + columns - used : out;
}

static char *put_task(char *out, const struct ktrace_task_name *task,
		      const struct ktrace_piece *comm)
{
	char *pid;

	out = put_spaces(ktrace_put_literal(out, " "), COMM_COLUMNS, comm->length);
	pid = ktrace_put_literal(ktrace_put_piece(out, comm), " ");
	out = ktrace_put_unsigned(pid, task->pid);
	if (task->pid == task->tid)
		out = put_spaces(out, PID_COLUMNS, out - pid);
	else
		out = ktrace_put_unsigned(ktrace_put_literal(out, "/"), task->tid);
	out = ktrace_put_literal(out, " [");
	out = task->cpu < 1000 ? ktrace_put_digits(out, task->cpu, 3)
			       : ktrace_put_unsigned(out, task->cpu);
	return ktrace_put_literal(out, "] ");
}

static char *take_escaped(char *text)
{
	char *escaped = ktrace_escaped(text, KTRACE_ESCAPE_TEXT);

	free(text);
	return escaped;
}

static void spell_site(struct ktrace_site_pieces *pieces, const struct ktrace_label *label)
{
	const char *scope = label->module;
	char offset[KTRACE_NUMBER_BYTES + 2] = "";

	if (ktrace_label_is_syscall(label))
		scope = label->is_compat ? "syscall32" : "syscall";
	if (label->offset)
		*ktrace_put_hex(ktrace_put_literal(offset, "+"), label->offset) = '\0';
	pieces->head.text = take_escaped(ktrace_format("%s%s%s%s%s%s", scope ?: "",
						       scope ? ":" : "", label->name, offset,
						       label->copy ? "@" : "", label->copy ?: ""));

	for (unsigned int i = 0; i < label->arg_count; i++) {
		const char *name =
			label->prototype ? label->prototype->parameters[i].declaration : "";

		pieces->before[i].text = take_escaped(
			ktrace_format("%s%s%s", i ? ", " : "", name, *name ? "=" : ""));
	}
}

char *ktrace_put_typed(char *out, uint64_t word, struct ktrace_type type, bool is_typed)
{
	uint64_t value = ktrace_value_of(word, type);

	if (type.style == KTRACE_STYLE_POINTER && !value)
		return ktrace_put_literal(out, "NULL");
	if (type.style == KTRACE_STYLE_UNSIGNED)
		return value <= UINT32_MAX ? ktrace_put_unsigned(out, value)
					   : ktrace_put_hex(out, value);
	if (type.style == KTRACE_STYLE_SIGNED && is_typed)
		return ktrace_put_signed(out, value);
	if (value + KTRACE_LARGEST_ERRNO <= LARGEST_DECIMAL + KTRACE_LARGEST_ERRNO)
		return ktrace_put_signed(out, value);
	return ktrace_put_hex(out, value);
}

char *ktrace_put_args(char *out, const struct ktrace_call *call,
		      const struct ktrace_site_pieces *site)
{
	const struct ktrace_label *label = call->label;

	*out++ = '(';
	if (label->fields.count)
		out = ktrace_put_fields_text(out, call);
	for (unsigned int i = 0; i < label->arg_count; i++) {
		struct ktrace_type type = ktrace_arg_type(label, i);

		out = ktrace_put_piece(out, &site->before[i]);
		if (call->missing & KTRACE_RECORD_NO_ARG(i) || type.style == KTRACE_STYLE_NONE)
			*out++ = '?';
		else
			out = ktrace_put_typed(out, call->args[i], type, label->prototype);
	}
	if (label->prototype && label->prototype->has_more)
		out = ktrace_put_literal(out, ", ...");
	*out++ = ')';
	return out;
}

static char *put_result(char *out, const struct ktrace_call *call)
{
	const struct ktrace_label *label = call->label;
	struct ktrace_type type = ktrace_result_type(label);
	bool is_syscall = label->kind == KTRACE_PROBE_SYSCALL;
	const char *error;

	out = is_syscall ? ktrace_put_literal(out, " =") : ktrace_put_literal(out, " returned");
	if (call->missing & KTRACE_RECORD_NO_VALUE)
		out = ktrace_put_literal(out, " ?");
	else if (type.style != KTRACE_STYLE_NONE)
		out = ktrace_put_typed(ktrace_put_literal(out, " "), call->value, type,
				       label->prototype);
	if (is_syscall && -call->value - 1 < KTRACE_LARGEST_ERRNO &&
	    (error = ktrace_errno_name(-call->value)))
		out = stpcpy(ktrace_put_literal(out, " "), error);

	if (call->missing & KTRACE_RECORD_NO_DURATION)
		return out;
	out = ktrace_put_seconds(ktrace_put_literal(out, " <"), call->duration);
	return ktrace_put_literal(out, ">");
}

static char *put_call(char *out, const struct ktrace_call *call, const struct ktrace_piece *task,
		      const struct ktrace_site_pieces *site)
{
	const struct ktrace_label *label = call->label;

	out = ktrace_put_seconds(out, call->time);
	if (call->is_dropped) {
		out = ktrace_put_unsigned(ktrace_put_literal(out, " --- "), call->lost);
		return ktrace_put_literal(out, " older events were not kept ---\n");
	}
	if (!site) {
		out = ktrace_put_unsigned(ktrace_put_literal(out, " --- lost "), call->lost);
		out = ktrace_put_unsigned(ktrace_put_literal(out, " events on CPU "),
					  call->task->cpu);
		return ktrace_put_literal(out, " ---\n");
	}
	out = ktrace_put_piece(ktrace_put_piece(out, task), &site->head);
	if (label->takes_number)
		out = ktrace_put_unsigned(out, call->number);
	if (label->kind != KTRACE_PROBE_RETURN && !ktrace_label_is_timer(label) &&
	    (label->arg_count || !label->offset))
		out = ktrace_put_args(out, call, site);
	if (ktrace_label_returns(label))
		out = put_result(out, call);
	return ktrace_put_literal(out, "\n");
}

static void print_extras(struct ktrace_writer *writer, const struct ktrace_call *call)
{
	for (size_t i = 0; i < call->frame_count; i++)
		ktrace_print_escaped(writer, "\t", call->frames[i], "\n", KTRACE_ESCAPE_TEXT);
}

static void print_summaries(struct ktrace_writer *writer, const struct ktrace_summary *summaries,
			    size_t count)
{
	ktrace_writer_printf(writer, "%12s %8s %8s %10s  %-8s  %s\n", "HITS", "LOST", "MISSED",
			     "UNFINISHED", "COVERAGE", "PROBE");
	for (const struct ktrace_summary *summary = summaries; count--; summary++) {
		char *probe = ktrace_escaped(summary->probe, KTRACE_ESCAPE_TEXT);

		ktrace_writer_printf(writer, "%12llu %8" PRIu64 " %8" PRIu64 "%c%10llu  %-8s  %s\n",
				     summary->counters.hits, ktrace_summary_lost(summary),
				     ktrace_summary_missed(summary),
				     ktrace_summary_is_exact(summary) ? ' ' : '?',
				     summary->counters.unfinished,
				     ktrace_coverage_name(summary->coverage), probe);
		free(probe);
	}
}

const struct ktrace_format ktrace_text_format = {
	KTRACE_ESCAPE_TEXT, put_task, spell_site, put_call, print_extras, print_summaries,
};
