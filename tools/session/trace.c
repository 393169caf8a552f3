// SPDX-License-Identifier: GPL-2.0-only
#include "session/trace.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "output/diagnostic.h"
#include "output/printer.h"
#include "session/losses.h"
#include "session/plan.h"
#include "session/run.h"

/* What a waiting task needs for each probe on its syscall. */
#define SPILL_BYTES 128

struct probing {
	struct ktrace_trace trace;
	struct ktrace_printer printer;
	int sites;
};

static struct probing *probing_of(struct ktrace_trace *trace)
{
	return (struct probing *)trace;
}

static int size(struct ktrace_trace *trace, struct ktrace_options *setup)
{
	size_t syscall_probes = 0;

	ktrace_array_for_each(probe, &trace->live.probes)
		syscall_probes += probe->name.kind == KTRACE_PROBE_SYSCALL;
	if (!syscall_probes)
		setup->flags = KTRACE_SETUP_NO_WAIT;
	setup->record_bytes = MIN(MAX(syscall_probes, 1) * SPILL_BYTES, KTRACE_MAX_RECORD_BYTES);
	if (trace->options->count_only)
		setup->ring_bytes = getpagesize();
	return 0;
}

static int attach(struct ktrace_trace *trace)
{
	uint32_t program =
		trace->options->count_only ? KTRACE_PROGRAM_COUNT : KTRACE_PROGRAM_RECORD;

	probing_of(trace)->sites = ktrace_plan_attach(&trace->live, program);
	return MIN(probing_of(trace)->sites, 0);
}

static int open_output(struct ktrace_trace *trace)
{
	struct ktrace_writer *writer = &probing_of(trace)->printer.writer;

	if (trace->options->output)
		writer->fd = ktrace_trace_open_file(trace->options->output, false);
	return MIN(writer->fd, 0);
}

static void begin(struct ktrace_trace *trace)
{
	int sites = probing_of(trace)->sites;

	if (!trace->options->command)
		ktrace_say("tracing %d site%s; Ctrl-C ends it", sites, sites == 1 ? "" : "s");
}

static int take(struct ktrace_trace *trace, const struct ktrace_event *event)
{
	struct ktrace_call call;
	int error = ktrace_live_name(&trace->live, event, &call);

	if (!error)
		ktrace_print_call(&probing_of(trace)->printer, &call);
	return error;
}

static int idle(struct ktrace_trace *trace)
{
	ktrace_writer_flush(&probing_of(trace)->printer.writer);
	return -1;
}

int ktrace_trace_summarize(struct ktrace_trace *trace, struct ktrace_printer *printer)
{
	struct ktrace_live *live = &trace->live;
	struct ktrace_summary *summaries = ktrace_calloc(live->probes.count, sizeof(*summaries));
	int error = 0;

	ktrace_writer_flush(&printer->writer);
	ktrace_plan_review(live);
	for (size_t i = 0; i < live->probes.count && !error; i++) {
		const struct ktrace_live_probe *probe = &live->probes.items[i];

		summaries[i].probe = probe->name.typed;
		summaries[i].kind = probe->name.kind;
		summaries[i].coverage = probe->coverage;
		error = ktrace_counters(live->session, i, &summaries[i].counters);
	}
	if (!error) {
		if (trace->options->json || trace->options->count_only)
			printer->format->print_summaries(&printer->writer, summaries,
							 live->probes.count);
		ktrace_writer_flush(&printer->writer);
		if (!printer->writer.error)
			ktrace_losses_tell(summaries, live->probes.count);
	}
	free(summaries);
	return error;
}

static int finish(struct ktrace_trace *trace)
{
	struct ktrace_printer *printer = &probing_of(trace)->printer;
	int error = ktrace_trace_summarize(trace, printer);

	if (trace->options->output && close(printer->writer.fd) && !printer->writer.error)
		printer->writer.error = errno;
	return error;
}

int ktrace_trace(const struct ktrace_trace_options *options)
{
	static const struct ktrace_trace_steps steps = { size, attach, open_output, begin,
							 take, idle,   finish };
	struct probing probing = {
		.trace = { .options = options, .steps = &steps },
		.printer.format = options->json ? &ktrace_json_format : &ktrace_text_format,
		.printer.writer.fd = STDOUT_FILENO,
	};
	int result;

	probing.trace.output_error = &probing.printer.writer.error;
	result = ktrace_trace_run(&probing.trace);
	ktrace_printer_free(&probing.printer);
	return result;
}
