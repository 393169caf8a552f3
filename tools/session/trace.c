// SPDX-License-Identifier: GPL-2.0-only
#include "session/trace.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "output/diagnostic.h"
#include "output/outlet.h"
#include "session/filter.h"
#include "session/losses.h"
#include "session/plan.h"
#include "session/run.h"

/* What a waiting task needs for each probe on its syscall. */
#define SPILL_BYTES 128
/* One return instruction ends the calls of all functions that have jumped there. */
#define RETURNS_AT_ONCE 16
/* How often an output that holds calls back is looked at. */
#define HOLD_MS 200

struct probing {
	struct ktrace_trace trace;
	struct ktrace_outlet *outlet;
};

static struct ktrace_outlet *outlet_of(struct ktrace_trace *trace)
{
	return ((struct probing *)trace)->outlet;
}

/* How many of its records a task may hold while it waits for the reader. */
static size_t waiting_records(const struct ktrace_live_probe *probe)
{
	if (ktrace_probe_name_is_user(&probe->name))
		return RETURNS_AT_ONCE;
	ktrace_array_for_each(tracepoint, &probe->resolution.tracepoints.all)
		if ((*tracepoint)->syscall)
			return 4;
	return probe->name.kind == KTRACE_PROBE_SYSCALL ||
	       probe->name.kind == KTRACE_PROBE_SYSCALL_ENTRY;
}

int ktrace_trace_size(struct ktrace_trace *trace, struct ktrace_options *setup)
{
	size_t records = 0, least = SPILL_BYTES, stack = 0;

	ktrace_array_for_each(probe, &trace->live.probes) {
		records += waiting_records(probe);
		if (probe->name.kind == KTRACE_PROBE_TRACEPOINT)
			least = KTRACE_TRACEPOINT_BYTES;
		if (trace->options->wants_stacks)
			stack = MAX(stack, ktrace_filter_stack_bytes(probe));
	}
	trace->live.wants_stacks = stack;
	trace->live.wants_unwinder = stack == KTRACE_USER_STACK_BYTES;
	if (!records)
		setup->flags = KTRACE_SETUP_NO_WAIT;
	setup->record_bytes =
		MIN(MAX(records * SPILL_BYTES, least) + stack, KTRACE_MAX_RECORD_BYTES);
	if (trace->options->count_only)
		setup->ring_bytes = getpagesize();
	return 0;
}

int ktrace_trace_attach(struct ktrace_trace *trace)
{
	uint32_t program =
		trace->options->count_only ? KTRACE_PROGRAM_COUNT : KTRACE_PROGRAM_RECORD;
	int error = ktrace_filter_load(trace);

	trace->site_count = error ?: ktrace_plan_attach(&trace->live, program);
	return MIN(trace->site_count, 0);
}

static int open_output(struct ktrace_trace *trace)
{
	struct ktrace_writer *writer = &outlet_of(trace)->printer.writer;

	if (trace->options->output)
		writer->fd = ktrace_trace_open_file(trace->options->output, false);
	return MIN(writer->fd, 0);
}

void ktrace_trace_begin(struct ktrace_trace *trace)
{
	int sites = trace->site_count;

	if (!trace->options->command)
		ktrace_say("tracing %d site%s; Ctrl-C ends it", sites, sites == 1 ? "" : "s");
}

static int take(struct ktrace_trace *trace, const struct ktrace_event *event)
{
	struct ktrace_call call;
	int error = ktrace_live_name(&trace->live, event, &call);

	if (!error)
		ktrace_outlet_take(outlet_of(trace), &call);
	return error;
}

static int idle(struct ktrace_trace *trace)
{
	uint64_t settled = ktrace_clock_read(CLOCK_MONOTONIC) - HOLD_MS * 1000000ULL;

	return ktrace_outlet_flush(outlet_of(trace), settled) ? HOLD_MS : -1;
}

int ktrace_trace_count(struct ktrace_trace *trace, struct ktrace_summary **summaries)
{
	struct ktrace_live *live = &trace->live;
	int error = 0;

	*summaries = ktrace_calloc(live->probes.count, sizeof(**summaries));
	for (size_t i = 0; i < live->probes.count && !error; i++) {
		const struct ktrace_live_probe *probe = &live->probes.items[i];
		struct ktrace_summary *summary = &(*summaries)[i];

		*summary = (struct ktrace_summary){ probe->name.typed,
						    ktrace_kind_as_shown(probe->name.kind),
						    probe->coverage };
		error = ktrace_counters(live->session, i, &summary->counters);
	}
	return error;
}

int ktrace_trace_summarize(struct ktrace_trace *trace, struct ktrace_printer *printer)
{
	size_t count = trace->live.probes.count;
	struct ktrace_summary *summaries;
	int error;

	ktrace_writer_flush(&printer->writer);
	ktrace_plan_review(&trace->live);
	error = ktrace_trace_count(trace, &summaries);
	if (!error && (trace->options->json || trace->options->count_only))
		printer->format->print_summaries(&printer->writer, summaries, count);
	ktrace_writer_flush(&printer->writer);
	if (!error && !printer->writer.error)
		ktrace_losses_tell(summaries, count);
	free(summaries);
	return error;
}

static int finish(struct ktrace_trace *trace)
{
	struct ktrace_outlet *outlet = outlet_of(trace);
	struct ktrace_writer *writer = &outlet->printer.writer;
	int error;

	ktrace_outlet_finish(outlet,
			     &(struct ktrace_outcome){ ktrace_clock_read(CLOCK_MONOTONIC) });
	error = ktrace_trace_summarize(trace, &outlet->printer);
	if (trace->options->output && close(writer->fd) && !writer->error)
		writer->error = errno;
	return error;
}

int ktrace_trace(const struct ktrace_trace_options *options)
{
	static const struct ktrace_trace_steps steps = { ktrace_trace_size,
							 ktrace_trace_attach,
							 open_output,
							 ktrace_trace_begin,
							 take,
							 idle,
							 finish };
	struct ktrace_outlet *outlet = ktrace_outlet_open(
		&(struct ktrace_outlet_style){ options->json ? KTRACE_FORM_JSON : KTRACE_FORM_TEXT,
					       options->limits, options->under });
	struct probing probing = { { options, &steps, &outlet->printer.writer.error }, outlet };
	int result;

	outlet->printer.writer.fd = STDOUT_FILENO;
	result = ktrace_trace_run(&probing.trace);
	ktrace_outlet_free(outlet);
	return result;
}
