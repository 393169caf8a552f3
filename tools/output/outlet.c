// SPDX-License-Identifier: GPL-2.0-only
#include "output/outlet.h"

static void print_line(struct ktrace_outlet *outlet, const struct ktrace_call *call)
{
	ktrace_print_call(&outlet->printer, call);
}

static void print_summaries(struct ktrace_outlet *outlet, const struct ktrace_summary *summaries,
			    size_t count)
{
	outlet->printer.format->print_summaries(&outlet->printer.writer, summaries, count);
}

struct ktrace_outlet *ktrace_lines_open(const struct ktrace_format *format, bool with_summaries)
{
	struct ktrace_outlet *outlet = ktrace_calloc(1, sizeof(*outlet));

	outlet->printer.format = format;
	outlet->take = print_line;
	outlet->finish = with_summaries ? print_summaries : NULL;
	return outlet;
}

void ktrace_outlet_idle(struct ktrace_outlet *outlet, uint64_t now)
{
	if (outlet->idle)
		outlet->idle(outlet, now);
	ktrace_writer_flush(&outlet->printer.writer);
}

void ktrace_outlet_finish(struct ktrace_outlet *outlet, const struct ktrace_summary *summaries,
			  size_t count)
{
	if (outlet->finish)
		outlet->finish(outlet, summaries, count);
	ktrace_writer_flush(&outlet->printer.writer);
}

void ktrace_outlet_free(struct ktrace_outlet *outlet)
{
	if (outlet->free)
		outlet->free(outlet);
	ktrace_printer_free(&outlet->printer);
	free(outlet);
}
