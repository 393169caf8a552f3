// SPDX-License-Identifier: GPL-2.0-only
#include "output/printer.h"

#include "output/fields.h"

/* A line's numbers, and the fixed text between them. */
#define LINE_BYTES ((KTRACE_MAX_ARGS + 4) * (KTRACE_NUMBER_BYTES + 2) + 256)

static size_t measure(struct ktrace_piece *piece)
{
	piece->length = piece->text ? strlen(piece->text) : 0;
	return piece->length;
}

static const struct ktrace_piece *task_piece(struct ktrace_printer *printer,
					     const struct ktrace_task_name *task)
{
	__typeof__(&printer->tasks[0]) known = &printer->tasks[task->tid % KTRACE_PRINTER_TASKS];
	char text[KTRACE_ESCAPED_BYTES(sizeof(task->comm))];
	struct ktrace_piece comm = { text };

	if (known->piece.text && !memcmp(&known->name, task, sizeof(*task)))
		return &known->piece;
	comm.length = ktrace_escape(text, task->comm, strnlen(task->comm, sizeof(task->comm)),
				    printer->format->escape) -
		      text;
	known->name = *task;
	known->piece.text = known->text;
	known->piece.length = printer->format->put_task(known->text, task, &comm) - known->text;
	return &known->piece;
}

const struct ktrace_site_pieces *ktrace_printer_site(struct ktrace_printer *printer,
						     const struct ktrace_label *label)
{
	size_t index = ktrace_label_index(label);
	struct ktrace_site_pieces *pieces = *ktrace_array_reach(&printer->sites, index);

	if (pieces)
		return pieces;

	pieces = printer->sites.items[index] = ktrace_calloc(1, sizeof(*pieces));
	printer->format->spell_site(pieces, label);
	pieces->length = measure(&pieces->head);
	for (int i = 0; i < KTRACE_MAX_ARGS; i++)
		pieces->length += measure(&pieces->before[i]);
	return pieces;
}

void ktrace_print_call(struct ktrace_printer *printer, const struct ktrace_call *call)
{
	const struct ktrace_piece *task = task_piece(printer, call->task);
	const struct ktrace_site_pieces *site =
		call->label ? ktrace_printer_site(printer, call->label) : NULL;
	size_t room = LINE_BYTES + task->length + (site ? site->length : 0);
	char *out;

	if (site && call->label->fields.count)
		room += ktrace_fields_room(call);
	out = ktrace_writer_begin(&printer->writer, room);
	ktrace_writer_end(&printer->writer, printer->format->put_call(out, call, task, site));
	if (call->frame_count || call->origin)
		printer->format->print_extras(&printer->writer, call);
}

void ktrace_print_escaped(struct ktrace_writer *writer, const char *before, const char *text,
			  const char *after, enum ktrace_escape style)
{
	size_t length = strlen(text);
	char *out = ktrace_writer_begin(writer, strlen(before) + KTRACE_ESCAPED_BYTES(length) +
							strlen(after) + 1);

	out = ktrace_escape(stpcpy(out, before), text, length, style);
	ktrace_writer_end(writer, stpcpy(out, after));
}

void ktrace_printer_free(struct ktrace_printer *printer)
{
	ktrace_array_for_each(site, &printer->sites) {
		if (!*site)
			continue;
		for (int i = 0; i < KTRACE_MAX_ARGS; i++)
			free((*site)->before[i].text);
		free((*site)->head.text);
		free(*site);
	}
	free(printer->sites.items);
	ktrace_writer_free(&printer->writer);
}
