// SPDX-License-Identifier: GPL-2.0-only
#include "session/strace.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "session/blocked.h"
#include "session/ending.h"
#include "session/losses.h"
#include "session/plan.h"
#include "session/run.h"
#include "session/strace_stacks.h"

/* Tasks that wait need no deep ring, and a small one is quicker to make. */
#define WAITING_RING_BYTES (512 << 10)
#define LATENCY_MS 25

struct stracing {
	struct ktrace_trace trace;
	const struct ktrace_strace_options *options;
	struct ktrace_syscall_probes probes;
	struct ktrace_strace strace;
	FILE *pipe;
	ktrace_adopted_t blocked;
	uint64_t begun;
};

static struct stracing *stracing_of(struct ktrace_trace *trace)
{
	return (struct stracing *)trace;
}

int ktrace_strace_size(struct ktrace_trace *trace, const struct ktrace_syscall_wishes *wishes,
		       struct ktrace_options *setup)
{
	bool waits = !(setup->flags & KTRACE_SETUP_NO_WAIT);
	struct ktrace_info info = {};
	int error = ktrace_module_info(&info);

	if (!error && ktrace_style_wants_paths(&wishes->style) &&
	    !(info.features & KTRACE_FEATURE_PATHS))
		return ktrace_fail(-EOPNOTSUPP,
				   "-y and -P cannot be honoured on a PREEMPT_RT kernel");
	waits &= !!(info.features & KTRACE_FEATURE_WAIT);
	setup->latency_ms = LATENCY_MS;
	setup->record_bytes = waits ? ktrace_syscall_probes_size(wishes) : KTRACE_MAX_RECORD_BYTES;
	if (!setup->ring_bytes && !trace->options->probe_count &&
	    (waits || wishes->tally_in_kernel))
		setup->ring_bytes = WAITING_RING_BYTES;
	if (wishes->tally_in_kernel)
		setup->flags = KTRACE_SETUP_NO_WAIT;
	return error;
}

static int size(struct ktrace_trace *trace, struct ktrace_options *setup)
{
	uint32_t ring_bytes = setup->ring_bytes;
	int error = ktrace_strace_size(trace, stracing_of(trace)->probes.wishes, setup);

	trace->live.wants_unwinder = stracing_of(trace)->strace.style->has_stacks;
	if (trace->live.wants_unwinder) {
		setup->record_bytes = KTRACE_USER_STACK_BYTES;
		setup->ring_bytes = ring_bytes;
	}
	return error;
}

static int attach(struct ktrace_trace *trace)
{
	int sites = trace->options->probe_count
			    ? ktrace_plan_attach(&trace->live, KTRACE_PROGRAM_RECORD)
			    : 0;
	struct ktrace_syscall_probes *probes = &stracing_of(trace)->probes;
	int error = MIN(sites, 0) ?: ktrace_syscall_probes_attach(probes, trace->live.session);

	if (!error && stracing_of(trace)->strace.style->has_stacks)
		error = ktrace_strace_stacks_attach(probes, trace->live.session);
	return error;
}

static int open_task_output(struct ktrace_strace *strace, pid_t tid)
{
	const struct stracing *stracing = ktrace_container_of(strace, struct stracing, strace);
	char *path = ktrace_format("%s.%d", stracing->options->trace.output, tid);
	int fd = ktrace_trace_open_file(path, stracing->options->append);

	free(path);
	return fd;
}

static int open_output(struct ktrace_trace *trace)
{
	struct stracing *stracing = stracing_of(trace);
	struct ktrace_strace *strace = &stracing->strace;
	struct ktrace_writer *writer = &strace->sink.printer.writer;
	const char *output = trace->options->output;
	pid_t pid = trace->command.pid;

	if (ktrace_output_is_command(output)) {
		stracing->pipe = popen(output + 1, "we");
		if (!stracing->pipe)
			return ktrace_fail(-errno, "cannot run '%s': %m", output + 1);
		writer->fd = fileno(stracing->pipe);
	} else if (output && !strace->style->is_separate) {
		writer->fd = ktrace_trace_open_file(output, stracing->options->append);
	}
	if (pid) {
		strace->launcher = getpid();
		ktrace_strace_adopt(strace, &(struct ktrace_task_name){ pid, pid }, false);
	}
	if (writer->error)
		return -writer->error;
	return MIN(writer->fd, 0);
}

static void begin(struct ktrace_trace *trace)
{
	struct stracing *stracing = stracing_of(trace);

	ktrace_blocked_survey(&stracing->blocked, trace->options, stracing->probes.wishes);
	ktrace_array_for_each(adopted, &stracing->blocked)
		ktrace_blocked_adopt(&stracing->strace, adopted);
	stracing->begun = ktrace_clock_read(CLOCK_MONOTONIC);
	stracing->strace.epoch = ktrace_clock_read(CLOCK_REALTIME) - stracing->begun;
}

static __attribute__((noinline)) void show_blocked(struct stracing *stracing)
{
	ktrace_array_for_each(adopted, &stracing->blocked)
		ktrace_strace_presume(&stracing->strace, adopted, stracing->begun);
	ktrace_blocked_free(&stracing->blocked);
}

static int take_other(struct stracing *stracing, const struct ktrace_event *event)
{
	struct ktrace_call call;
	int error;

	if (ktrace_strace_stacks_take(&stracing->trace, &stracing->probes, &stracing->strace,
				      event))
		return 0;
	error = ktrace_live_name(&stracing->trace.live, event, &call);
	if (!error)
		ktrace_strace_take_other(&stracing->strace, &call);
	return error;
}

static const struct ktrace_syscall_site *site_of(const struct stracing *stracing,
						 const struct ktrace_event *event)
{
	const struct ktrace_syscall_site *site = &stracing->probes.sites.items[event->site];

	return event->site < stracing->probes.sites.count && site->step ? site : NULL;
}

static __attribute__((noinline)) int take_any(struct stracing *stracing,
					      const struct ktrace_event *event)
{
	/* By now, a call that /proc told of and that began in the trace has shown itself. */
	if (stracing->blocked.count && event->time > stracing->begun)
		show_blocked(stracing);
	if (!site_of(stracing, event))
		return take_other(stracing, event);
	ktrace_strace_take(&stracing->strace, site_of(stracing, event), event);
	return 0;
}

static int take(struct ktrace_trace *trace, const struct ktrace_event *event)
{
	struct stracing *stracing = stracing_of(trace);

	if (stracing->blocked.count || !site_of(stracing, event))
		return take_any(stracing, event);
	ktrace_strace_take(&stracing->strace, site_of(stracing, event), event);
	return 0;
}

static int idle(struct ktrace_trace *trace)
{
	struct stracing *stracing = stracing_of(trace);

	show_blocked(stracing);
	return ktrace_strace_flush(&stracing->strace, ktrace_clock_read(CLOCK_MONOTONIC));
}

int ktrace_strace_count(const struct ktrace_syscall_probes *probes, struct ktrace_session *session,
			struct ktrace_summary *sum)
{
	*sum = (struct ktrace_summary){ "syscall:*", KTRACE_PROBE_ENTRY, KTRACE_COVERAGE_COMPLETE };
	for (uint32_t i = 0; i < probes->probe_count; i++) {
		struct ktrace_counters counters;
		int error = ktrace_counters(session, probes->first_probe + i, &counters);

		if (error)
			return error;
		sum->counters.hits += counters.hits;
		sum->counters.flags |= counters.flags;
		sum->counters.untracked = counters.untracked;
		for (int cause = 0; cause < KTRACE_LOSSES; cause++)
			sum->counters.lost[cause] += counters.lost[cause];
		for (int cause = 0; cause < KTRACE_MISSES; cause++)
			sum->counters.missed[cause] += counters.missed[cause];
	}
	return 0;
}

static int summarize(struct stracing *stracing)
{
	struct ktrace_printer *printer = &stracing->strace.sink.printer;
	struct ktrace_summary sum;
	int error = ktrace_strace_count(&stracing->probes, stracing->trace.live.session, &sum);

	if (error)
		return error;
	if (stracing->options->trace.json)
		printer->format->print_summaries(&printer->writer, &sum, 1);
	ktrace_writer_flush(&printer->writer);
	ktrace_losses_tell(&sum, 1);
	return stracing->trace.live.probes.count ? ktrace_trace_summarize(&stracing->trace, printer)
						 : 0;
}

static int finish(struct ktrace_trace *trace)
{
	struct stracing *stracing = stracing_of(trace);
	struct ktrace_strace *strace = &stracing->strace;
	const struct ktrace_strace_style *style = strace->style;
	struct ktrace_writer *writer = &strace->sink.printer.writer;
	int error = 0;

	ktrace_strace_finish(strace, ktrace_clock_read(CLOCK_MONOTONIC));
	if (style->wishes.tally_in_kernel)
		error = ktrace_syscall_probes_tally(&stracing->probes, trace->live.session,
						    style->statuses & KTRACE_STATUS_SUCCESSFUL,
						    style->statuses & KTRACE_STATUS_FAILED,
						    strace->tallies);
	if (style->wishes.tally)
		ktrace_summary_print(writer, &style->summary, strace->tallies, style->is_json);
	error = error ?: summarize(stracing);
	if (stracing->pipe)
		pclose(stracing->pipe);
	else if (writer->fd != STDERR_FILENO && close(writer->fd) && !writer->error)
		writer->error = errno;
	return error;
}

int ktrace_strace(const struct ktrace_strace_options *options, int *signal)
{
	static const struct ktrace_trace_steps steps = { size, attach, open_output, begin,
							 take, idle,   finish };
	struct stracing *stracing = ktrace_calloc(1, sizeof(*stracing));
	struct ktrace_printer *printer = &stracing->strace.sink.printer;
	int result;

	stracing->trace = (struct ktrace_trace){ &options->trace, &steps, &printer->writer.error };
	stracing->options = options;
	stracing->probes.wishes = &options->style.wishes;
	stracing->strace.style = &options->style;
	stracing->strace.open_output = open_task_output;
	stracing->strace.name_pid = ktrace_task_name_read;
	printer->format = options->trace.json ? &ktrace_json_format : &ktrace_text_format;
	printer->writer.fd = STDERR_FILENO;

	result = ktrace_trace_run(&stracing->trace);
	*signal = options->trace.command ? stracing->trace.command.signal : ktrace_ending_signal();
	/* strace has one status for a command that cannot be found or run. */
	if (result > 0 && !stracing->begun)
		result = 1;
	ktrace_strace_free(&stracing->strace);
	free(stracing->probes.sites.items);
	ktrace_blocked_free(&stracing->blocked);
	free(stracing);
	return result;
}
