// SPDX-License-Identifier: GPL-2.0-only
#include "output/outlet.h"

static void print_line(struct ktrace_outlet *outlet, const struct ktrace_call *call)
{
	ktrace_print_call(&outlet->printer, call);
}

static struct ktrace_outlet *open_lines(const struct ktrace_format *format)
{
	struct ktrace_outlet *outlet = ktrace_calloc(1, sizeof(*outlet));

	outlet->printer.format = format;
	outlet->take = print_line;
	return outlet;
}

static struct ktrace_outlet *open_form(const struct ktrace_outlet_style *style)
{
	switch (style->form) {
	case KTRACE_FORM_JSON:
		return open_lines(&ktrace_json_format);
	case KTRACE_FORM_STRACE:
		return ktrace_syscall_lines_open();
	case KTRACE_FORM_GRAPH:
		return ktrace_graph_open();
	case KTRACE_FORM_FOLDED:
		return ktrace_folded_open(style);
	case KTRACE_FORM_PERFETTO:
		return ktrace_perfetto_open();
	case KTRACE_FORM_HTML:
		return ktrace_html_open(style);
	default:
		return style->is_graph ? ktrace_graph_open() : open_lines(&ktrace_text_format);
	}
}

struct ktrace_outlet *ktrace_outlet_open(const struct ktrace_outlet_style *style)
{
	const struct ktrace_graph_limits *limits = &style->limits;
	struct ktrace_outlet *outlet = open_form(style);

	if (outlet->abandon || ktrace_graph_is_limited(limits))
		outlet->trees = ktrace_trees_open(outlet, limits);
	return outlet;
}

bool ktrace_outlet_flush(struct ktrace_outlet *outlet, uint64_t now)
{
	bool holds = outlet->trees && ktrace_trees_release(outlet->trees, now);

	ktrace_writer_flush(&outlet->printer.writer);
	return holds;
}

void ktrace_outlet_finish(struct ktrace_outlet *outlet, const struct ktrace_outcome *outcome)
{
	if (outlet->trees)
		ktrace_trees_finish(outlet->trees, outcome->ended);
	if (outlet->finish)
		outlet->finish(outlet, outcome);
	ktrace_writer_flush(&outlet->printer.writer);
}

void ktrace_outlet_free(struct ktrace_outlet *outlet)
{
	if (outlet->trees)
		ktrace_trees_free(outlet->trees);
	if (outlet->free)
		outlet->free(outlet);
	ktrace_printer_free(&outlet->printer);
	free(outlet);
}

static char *put_no_task(char *out, const struct ktrace_task_name *task,
			 const struct ktrace_piece *comm)
{
	return ktrace_put_literal(out, " ");
}

struct ktrace_piece ktrace_call_describe(struct ktrace_printer *scratch,
					 const struct ktrace_call *call)
{
	static struct ktrace_format format;
	struct ktrace_writer *writer = &scratch->writer;
	char *text;

	if (!scratch->format) {
		format = ktrace_text_format;
		format.put_task = put_no_task;
		scratch->format = &format;
		writer->fd = KTRACE_WRITER_MEMORY;
	}
	writer->used = 0;
	ktrace_print_call(scratch, call);
	text = (char *)rawmemchr(writer->buffer, ' ') + 1;
	return (struct ktrace_piece){ text, writer->buffer + writer->used - 1 - text };
}
