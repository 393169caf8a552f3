// SPDX-License-Identifier: GPL-2.0-only
/* Calls as indented trees, with each duration on the line that ends its call. */
#include <inttypes.h>
#include <sys/param.h>

#include "output/nesting.h"
#include "output/outlet.h"
#include "syscalls/decode.h"

#define COLUMN_BYTES 15 /* up to "99999999.999 us" */
#define DEEPEST_INDENT 128
/* All of a line but its names. */
#define LINE_BYTES (2 * DEEPEST_INDENT + (KTRACE_MAX_ARGS + 4) * (KTRACE_NUMBER_BYTES + 2) + 256)

struct graph {
	struct ktrace_outlet outlet;
	struct ktrace_format format; /* text's, with shorter arguments */
	struct ktrace_printer scratch;
	uint64_t thread; /* of the latest line */
	char *leaf;	 /* the column of a line that its return is about to end */
	bool has_lines;
};

/* A type and a name, as in "struct file *file=", leave the name. */
static void spell_site(struct ktrace_site_pieces *pieces, const struct ktrace_label *label)
{
	ktrace_text_format.spell_site(pieces, label);
	for (unsigned int i = 0; i < label->arg_count; i++) {
		char *start = pieces->before[i].text + (i ? strlen(", ") : 0);
		char *name = start + strlen(start);

		while (name > start && name[-1] != ' ' && name[-1] != '*')
			name--;
		memmove(start, name, strlen(name) + 1);
	}
}

static void print_heading(struct graph *graph, const struct ktrace_call *call, bool begins)
{
	struct ktrace_writer *writer = &graph->outlet.printer.writer;
	const struct ktrace_task_name *task = call->task;
	uint64_t thread = ktrace_thread_key(task);
	char *out;

	if (!begins && graph->thread == thread)
		return;
	out = ktrace_writer_begin(writer, LINE_BYTES);
	out = stpcpy(out, graph->has_lines ? "\n# " : "# ");
	out = ktrace_escape(out, task->comm, strnlen(task->comm, sizeof(task->comm)),
			    KTRACE_ESCAPE_TEXT);
	out = ktrace_put_unsigned(ktrace_put_literal(out, " "), task->pid);
	if (task->tid != task->pid)
		out = ktrace_put_unsigned(ktrace_put_literal(out, "/"), task->tid);
	out = ktrace_put_unsigned(ktrace_put_literal(out, " on CPU "), task->cpu);
	out = ktrace_put_seconds(ktrace_put_literal(out, " at "), call->time);
	ktrace_writer_end(writer, stpcpy(out, begins ? "\n" : ", continued\n"));
	graph->thread = thread;
	graph->has_lines = true;
}

/* Returns the line's column, and leaves *@out where its text goes. */
static char *begin_line(struct graph *graph, uint32_t depth, size_t size, char **out)
{
	char *column = ktrace_writer_begin(&graph->outlet.printer.writer, LINE_BYTES + size);
	size_t width = COLUMN_BYTES + strlen(" | ") + 2 * (size_t)MIN(depth, DEEPEST_INDENT);

	memset(column, ' ', width);
	column[COLUMN_BYTES + 1] = '|';
	*out = column + width;
	return column;
}

static void put_duration(char *column, const struct ktrace_call *call)
{
	bool is_long = call->duration >= 100000000000;
	uint64_t value = is_long ? call->duration / 1000000 : call->duration;
	char text[2 * KTRACE_NUMBER_BYTES], *end = ktrace_put_unsigned(text, value / 1000);
	size_t length;

	if (!ktrace_label_returns(call->label) || call->missing & KTRACE_RECORD_NO_DURATION)
		return;
	end = ktrace_put_digits(ktrace_put_literal(end, "."), value % 1000, 3);
	end = stpcpy(end, is_long ? " s " : " us");
	length = MIN(end - text, COLUMN_BYTES);
	memcpy(column + COLUMN_BYTES - length, text, length);
}

static void print_entry(struct graph *graph, const struct ktrace_call *call)
{
	struct ktrace_printer *printer = &graph->outlet.printer;
	const struct ktrace_site_pieces *site = ktrace_printer_site(printer, call->label);
	char *out, *column = begin_line(graph, call->depth, site->length, &out);

	if (call->is_tail)
		out = ktrace_put_literal(out, "[tail call] ");
	out = ktrace_put_args(ktrace_put_piece(out, &site->head), call, site);
	graph->leaf = call->is_leaf ? column : NULL;
	ktrace_writer_end(&printer->writer, call->is_leaf ? out : ktrace_put_literal(out, " {\n"));
}

static char *put_result(char *out, const struct ktrace_call *call)
{
	struct ktrace_type type = ktrace_result_type(call->label);
	int error = ktrace_call_error(call);

	if (type.style == KTRACE_STYLE_NONE)
		return out;
	out = ktrace_put_literal(out, " = ");
	if (call->missing & KTRACE_RECORD_NO_VALUE)
		return ktrace_put_literal(out, "?");
	if (!error)
		return ktrace_put_typed(out, call->value, type, call->label->prototype);
	return stpcpy(ktrace_put_literal(ktrace_put_signed(out, -error), " "),
		      ktrace_errno_name(error));
}

/* Ends the line of a leaf, for which print_entry() has left room, or closes a brace. */
static void print_end(struct graph *graph, const struct ktrace_call *call, bool has_returned)
{
	struct ktrace_printer *printer = &graph->outlet.printer;
	struct ktrace_writer *writer = &printer->writer;
	const struct ktrace_piece *name =
		graph->leaf ? NULL : &ktrace_printer_site(printer, call->label)->head;
	char *out = writer->buffer + writer->used;
	char *column = graph->leaf ?: begin_line(graph, call->depth, name->length, &out);

	if (name)
		*out++ = '}';
	if (has_returned) {
		put_duration(column, call);
		out = put_result(out, call);
	} else {
		out = ktrace_put_literal(out, " <unfinished>");
	}
	if (name)
		out = ktrace_put_literal(ktrace_put_piece(ktrace_put_literal(out, "  /* "), name),
					 " */");
	if (call->is_origin)
		out = ktrace_put_literal(out, "  <-- first returned here");
	ktrace_writer_end(writer, ktrace_put_literal(out, "\n"));
	graph->leaf = NULL;
}

static void print_origin(struct graph *graph, const struct ktrace_call *call)
{
	struct ktrace_writer *writer = &graph->outlet.printer.writer;

	ktrace_writer_printf(writer, "# %s ", ktrace_errno_name(ktrace_call_error(call)));
	ktrace_print_escaped(writer, "was first returned by ", call->origin->name, "\n",
			     KTRACE_ESCAPE_TEXT);
}

static void print_other(struct graph *graph, const struct ktrace_call *call)
{
	struct ktrace_piece text = ktrace_call_describe(&graph->scratch, call);
	char *out, *column = begin_line(graph, call->depth, text.length, &out);

	put_duration(column, call);
	ktrace_writer_end(&graph->outlet.printer.writer,
			  ktrace_put_literal(ktrace_put_piece(out, &text), "\n"));
}

static void take(struct ktrace_outlet *outlet, const struct ktrace_call *call)
{
	struct graph *graph = (struct graph *)outlet;
	const struct ktrace_label *label = call->label;

	if (!label) {
		ktrace_print_call(&outlet->printer, call);
		graph->thread = 0;
		return;
	}
	if (!graph->leaf)
		print_heading(graph, call, label->is_paired && !call->depth);
	if (label->is_paired)
		print_entry(graph, call);
	else if (call->is_closing)
		print_end(graph, call, true);
	else
		print_other(graph, call);
	if (call->origin)
		print_origin(graph, call);
}

static void abandon(struct ktrace_outlet *outlet, const struct ktrace_call *entry)
{
	struct graph *graph = (struct graph *)outlet;

	if (!graph->leaf)
		print_heading(graph, entry, false);
	print_end(graph, entry, false);
}

static void free_graph(struct ktrace_outlet *outlet)
{
	ktrace_printer_free(&((struct graph *)outlet)->scratch);
}

struct ktrace_outlet *ktrace_graph_open(void)
{
	struct graph *graph = ktrace_calloc(1, sizeof(*graph));

	graph->format = ktrace_text_format;
	graph->format.spell_site = spell_site;
	graph->outlet.printer.format = &graph->format;
	graph->outlet.take = take;
	graph->outlet.abandon = abandon;
	graph->outlet.free = free_graph;
	return &graph->outlet;
}
