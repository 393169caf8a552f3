/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Prints events in one of the formats. What a task's or a site's lines have in
 * common is spelt once, so that an event costs little more than its numbers.
 */
#ifndef KTRACE_OUTPUT_PRINTER_H
#define KTRACE_OUTPUT_PRINTER_H

#include "events/event.h"
#include "output/escape.h"
#include "output/writer.h"

struct ktrace_piece {
	char *text;
	size_t length;
};

struct ktrace_site_pieces {
	struct ktrace_piece head;
	struct ktrace_piece before[KTRACE_MAX_ARGS]; /* each argument */
	size_t length;				     /* of all of them */
};

struct ktrace_format {
	enum ktrace_escape escape;
	/* It has KTRACE_TASK_BYTES. @comm is escaped. */
	char *(*put_task)(char *out, const struct ktrace_task_name *task,
			  const struct ktrace_piece *comm);
	/* The printer measures the texts, and frees them. */
	void (*spell_site)(struct ktrace_site_pieces *pieces, const struct ktrace_label *label);
	/* @site is NULL for a loss. */
	char *(*put_call)(char *out, const struct ktrace_call *call,
			  const struct ktrace_piece *task, const struct ktrace_site_pieces *site);
	/* Adds the stack, or an errno's origin, to the line that has just been put. */
	void (*print_extras)(struct ktrace_writer *writer, const struct ktrace_call *call);
	void (*print_summaries)(struct ktrace_writer *writer,
				const struct ktrace_summary *summaries, size_t count);
};

extern const struct ktrace_format ktrace_text_format, ktrace_json_format;

#define KTRACE_PRINTER_TASKS 64
#define KTRACE_TASK_BYTES 256

/* Starts out zeroed, but for the format and the writer's descriptor. */
struct ktrace_printer {
	const struct ktrace_format *format;
	struct ktrace_writer writer;
	KTRACE_ARRAY(struct ktrace_site_pieces *) sites;
	struct {
		struct ktrace_task_name name;
		struct ktrace_piece piece;
		char text[KTRACE_TASK_BYTES];
	} tasks[KTRACE_PRINTER_TASKS];
};

void ktrace_print_call(struct ktrace_printer *printer, const struct ktrace_call *call);
void ktrace_printer_free(struct ktrace_printer *printer);

/* For the formats. */

const struct ktrace_site_pieces *ktrace_printer_site(struct ktrace_printer *printer,
						     const struct ktrace_label *label);

/* As in a line of text. It takes at most KTRACE_NUMBER_BYTES. */
char *ktrace_put_typed(char *out, uint64_t word, struct ktrace_type type, bool is_typed);
char *ktrace_put_args(char *out, const struct ktrace_call *call,
		      const struct ktrace_site_pieces *site);

/* Writes @text, escaped, between two fixed ones. */
void ktrace_print_escaped(struct ktrace_writer *writer, const char *before, const char *text,
			  const char *after, enum ktrace_escape style);

static inline char *ktrace_put_piece(char *out, const struct ktrace_piece *piece)
{
	return mempcpy(out, piece->text, piece->length);
}

static inline struct ktrace_type ktrace_arg_type(const struct ktrace_label *label, unsigned int n)
{
	return label->prototype ? label->prototype->parameters[n].type
				: (struct ktrace_type){ KTRACE_STYLE_UNKNOWN, sizeof(uint64_t) };
}

static inline struct ktrace_type ktrace_result_type(const struct ktrace_label *label)
{
	return label->prototype ? label->prototype->result
				: (struct ktrace_type){ KTRACE_STYLE_SIGNED, sizeof(uint64_t) };
}

/* A register's bits above a narrow value are rubbish. */
static inline uint64_t ktrace_value_of(uint64_t word, struct ktrace_type type)
{
	unsigned int spare = (64 - 8 * type.size) % 64;

	word <<= spare;
	return type.style == KTRACE_STYLE_SIGNED ? (uint64_t)((int64_t)word >> spare)
						 : word >> spare;
}

#endif
