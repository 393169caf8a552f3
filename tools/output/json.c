// SPDX-License-Identifier: GPL-2.0-only
/* JSON Lines. */
#include <inttypes.h>

#include "base/arch.h"
#include "output/fields.h"

static char *put_task(char *out, const struct ktrace_task_name *task,
		      const struct ktrace_piece *comm)
{
	out = ktrace_put_unsigned(ktrace_put_literal(out, ",\"cpu\":"), task->cpu);
	out = ktrace_put_unsigned(ktrace_put_literal(out, ",\"pid\":"), task->pid);
	out = ktrace_put_unsigned(ktrace_put_literal(out, ",\"tid\":"), task->tid);
	out = ktrace_put_piece(ktrace_put_literal(out, ",\"comm\":\""), comm);
	return ktrace_put_literal(out, "\"");
}

/* Appends a member to the text at *@object. */
static void add_string(char **object, const char *key, const char *value)
{
	char *escaped = ktrace_escaped(value, KTRACE_ESCAPE_JSON), *old = *object;

	*object = ktrace_format("%s,\"%s\":\"%s\"", old, key, escaped);
	free(escaped);
	free(old);
}

static const char *const types[KTRACE_PROBE_KINDS] = {
	[KTRACE_PROBE_ENTRY] = "entry",
	[KTRACE_PROBE_RETURN] = "return",
	[KTRACE_PROBE_SYSCALL_ENTRY] = "entry",
	[KTRACE_PROBE_SYSCALL] = "syscall",
	[KTRACE_PROBE_TRACEPOINT] = "tracepoint",
	[KTRACE_PROBE_RAW_TRACEPOINT] = "rawtracepoint",
	[KTRACE_PROBE_PROFILE] = "profile",
	[KTRACE_PROBE_INTERVAL] = "interval",
	[KTRACE_PROBE_USER] = "entry",
	[KTRACE_PROBE_USER_RETURN] = "return",
};

/* The head stops short of the name's closing quote, since a number may follow. */
static void spell_site(struct ktrace_site_pieces *pieces, const struct ktrace_label *label)
{
	const char *type = types[label->kind] ?: "entry";
	char *head = label->offset
			     ? ktrace_format("{\"type\":\"%s\",\"offset\":%u", type, label->offset)
			     : ktrace_format("{\"type\":\"%s\"", type);

	add_string(&head, "probe", label->probe);
	if (label->module)
		add_string(&head, label->kind == KTRACE_PROBE_TRACEPOINT ? "group" : "module",
			   label->module);
	if (ktrace_label_is_syscall(label))
		add_string(&head, "abi", ktrace_abi_name(label->is_compat));
	if (label->copy)
		add_string(&head, "site", label->copy);
	add_string(&head, "name", label->name);
	head[strlen(head) - 1] = '\0';
	pieces->head.text = head;
}

static char *put_value(char *out, uint64_t word, struct ktrace_type type)
{
	if (type.style == KTRACE_STYLE_NONE)
		return ktrace_put_literal(out, "null");
	if (type.style == KTRACE_STYLE_SIGNED)
		return ktrace_put_signed(out, ktrace_value_of(word, type));
	return ktrace_put_unsigned(out, ktrace_value_of(word, type));
}

static char *put_args(char *out, const struct ktrace_call *call)
{
	out = ktrace_put_literal(out, ",\"args\":[");
	for (unsigned int i = 0; i < call->label->arg_count; i++) {
		if (i)
			*out++ = ',';
		if (call->missing & KTRACE_RECORD_NO_ARG(i))
			out = ktrace_put_literal(out, "null");
		else
			out = put_value(out, call->args[i], ktrace_arg_type(call->label, i));
	}
	return ktrace_put_literal(out, "]");
}

static char *put_result(char *out, const struct ktrace_call *call)
{
	out = ktrace_put_literal(out, ",\"ret\":");
	if (call->missing & KTRACE_RECORD_NO_VALUE)
		out = ktrace_put_literal(out, "null");
	else
		out = put_value(out, call->value, ktrace_result_type(call->label));
	out = ktrace_put_literal(out, ",\"duration\":");
	if (call->missing & KTRACE_RECORD_NO_DURATION)
		return ktrace_put_literal(out, "null");
	return ktrace_put_unsigned(out, call->duration);
}

static char *put_position(char *out, const struct ktrace_call *call)
{
	out = ktrace_put_unsigned(ktrace_put_literal(out, ",\"depth\":"), call->depth);
	return call->is_tail ? ktrace_put_literal(out, ",\"tail\":true") : out;
}

static char *put_call(char *out, const struct ktrace_call *call, const struct ktrace_piece *task,
		      const struct ktrace_site_pieces *site)
{
	const struct ktrace_label *label = call->label;

	if (call->is_dropped) {
		out = ktrace_put_literal(out, "{\"type\":\"dropped\",\"ts\":");
		out = ktrace_put_literal(ktrace_put_unsigned(out, call->time), ",\"count\":");
		return ktrace_put_literal(ktrace_put_unsigned(out, call->lost), "}\n");
	}
	if (!site) {
		out = ktrace_put_literal(out, "{\"type\":\"lost\",\"ts\":");
		out = ktrace_put_literal(ktrace_put_unsigned(out, call->time), ",\"cpu\":");
		out = ktrace_put_literal(ktrace_put_unsigned(out, call->task->cpu), ",\"count\":");
		return ktrace_put_literal(ktrace_put_unsigned(out, call->lost), "}\n");
	}
	out = ktrace_put_piece(out, &site->head);
	if (label->takes_number)
		out = ktrace_put_unsigned(out, call->number);
	out = ktrace_put_unsigned(ktrace_put_literal(out, "\",\"ts\":"), call->time);
	out = ktrace_put_piece(out, task);
	if (label->in_graph)
		out = put_position(out, call);
	if (label->kind == KTRACE_PROBE_TRACEPOINT)
		out = ktrace_put_fields_json(out, call);
	else if (label->kind != KTRACE_PROBE_RETURN)
		out = put_args(out, call);
	if (ktrace_label_returns(label))
		out = put_result(out, call);
	return ktrace_put_literal(out, "}\n");
}

static void print_extras(struct ktrace_writer *writer, const struct ktrace_call *call)
{
	writer->used -= strlen("}\n");
	if (call->origin)
		ktrace_print_escaped(writer, ",\"origin\":\"", call->origin->name, "\"",
				     KTRACE_ESCAPE_JSON);
	for (size_t i = 0; i < call->frame_count; i++)
		ktrace_print_escaped(writer, i ? ",\"" : ",\"stack\":[\"", call->frames[i],
				     i + 1 < call->frame_count ? "\"" : "\"]", KTRACE_ESCAPE_JSON);
	ktrace_writer_end(writer, ktrace_put_literal(ktrace_writer_begin(writer, 2), "}\n"));
}

static void print_summaries(struct ktrace_writer *writer, const struct ktrace_summary *summaries,
			    size_t count)
{
	for (const struct ktrace_summary *summary = summaries; count--; summary++) {
		char *head = ktrace_strdup("{\"type\":\"summary\"");

		add_string(&head, "probe", summary->probe);
		ktrace_writer_printf(writer,
				     "%s,\"hits\":%llu,\"lost\":%" PRIu64 ",\"missed\":%" PRIu64,
				     head, summary->counters.hits, ktrace_summary_lost(summary),
				     ktrace_summary_missed(summary));
		if (summary->kind == KTRACE_PROBE_RETURN || summary->kind == KTRACE_PROBE_SYSCALL ||
		    summary->kind == KTRACE_PROBE_GRAPH_ROOT || summary->kind == KTRACE_PROBE_GRAPH)
			ktrace_writer_printf(writer, ",\"unfinished\":%llu",
					     summary->counters.unfinished);
		ktrace_writer_printf(writer, ",\"exact\":%s,\"coverage\":\"%s\"}\n",
				     ktrace_summary_is_exact(summary) ? "true" : "false",
				     ktrace_coverage_name(summary->coverage));
		free(head);
	}
}

const struct ktrace_format ktrace_json_format = {
	KTRACE_ESCAPE_JSON, put_task, spell_site, put_call, print_extras, print_summaries,
};
