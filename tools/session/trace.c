// SPDX-License-Identifier: GPL-2.0-only
#include "session/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

#include "output/diagnostic.h"
#include "output/printer.h"
#include "session/command.h"
#include "session/ending.h"
#include "session/health.h"
#include "session/losses.h"
#include "session/plan.h"

/* What a waiting task needs for each probe on its syscall. */
#define SPILL_BYTES 128

struct trace {
	const struct ktrace_trace_options *options;
	struct ktrace_live live;
	struct ktrace_command command;
	struct ktrace_printer printer;
	bool wants_wait;
};

static size_t count_syscall_probes(const struct trace *trace)
{
	size_t count = 0;

	ktrace_array_for_each(probe, &trace->live.probes)
		count += probe->name.kind == KTRACE_PROBE_SYSCALL;
	return count;
}

static int open_session(struct trace *trace)
{
	const struct ktrace_trace_options *options = trace->options;
	size_t syscall_probes = count_syscall_probes(trace);
	struct ktrace_options setup = { .size = sizeof(setup), .ring_bytes = options->ring_bytes };

	trace->wants_wait = syscall_probes && (options->command || options->pid) && !options->all &&
			    !options->no_wait && !options->count_only;
	setup.flags = trace->wants_wait ? 0 : KTRACE_SETUP_NO_WAIT;
	setup.record_bytes = MIN(MAX(syscall_probes, 1) * SPILL_BYTES, KTRACE_MAX_RECORD_BYTES);
	if (options->count_only)
		setup.ring_bytes = getpagesize();
	return ktrace_open(&trace->live.session, &setup);
}

static int target_cgroup(struct ktrace_session *session, const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), result;

	if (fd < 0)
		return ktrace_fail(-errno, "%s: %m", path);
	result = ktrace_target(session, KTRACE_TARGET_CGROUP, fd, KTRACE_TARGET_NOT_SELF);
	close(fd);
	return result < 0 ? ktrace_fail(result, "%s: %s", path, ktrace_error()) : 0;
}

static void tell_no_wait(void)
{
	struct ktrace_info info = {};

	ktrace_module_info(&info);
	ktrace_say("%s, so a syscall is lost, and counted, if the ring is full",
		   info.features & KTRACE_FEATURE_WAIT
			   ? "ktrace runs inside the traced tree, which cannot wait for it"
			   : "this kernel gives a module no way to make a task wait");
}

static int set_target(struct trace *trace)
{
	const struct ktrace_trace_options *options = trace->options;
	struct ktrace_session *session = trace->live.session;
	pid_t pid = trace->command.pid ?: options->pid;
	int waits;

	if (options->cgroup)
		return target_cgroup(session, options->cgroup);
	if (options->all || !pid)
		waits = ktrace_target(session, KTRACE_TARGET_SYSTEM, 0, KTRACE_TARGET_NOT_SELF);
	else
		waits = ktrace_target(session, KTRACE_TARGET_TREE, pid, KTRACE_TARGET_NOT_SELF);
	if (!waits && trace->wants_wait)
		tell_no_wait();
	return MIN(waits, 0);
}

/* A trace holds kernel addresses and other users' arguments, hence the mode. */
static int open_output(struct trace *trace)
{
	const char *path = trace->options->output;

	if (path)
		trace->printer.writer.fd =
			open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	return trace->printer.writer.fd < 0 ? ktrace_fail(-errno, "%s: %m", path) : 0;
}

/* The output comes last, so that a trace that cannot start leaves an old one alone. */
static int start(struct trace *trace)
{
	const struct ktrace_trace_options *options = trace->options;
	int error, sites;

	trace->live.kernel.wants_prototypes = !options->count_only;
	trace->live.kernel.wants_plain = options->plain;
	trace->live.requires_complete = options->require_complete;
	error = ktrace_health_require();
	for (size_t i = 0; i < options->probe_count && !error; i++)
		error = ktrace_plan_add(&trace->live, options->probes[i]);
	error = error ?: open_session(trace);
	if (error)
		return error;
	sites = ktrace_plan_attach(&trace->live, options->count_only ? KTRACE_PROGRAM_COUNT
								     : KTRACE_PROGRAM_RECORD);
	if (sites < 0)
		return sites;

	if (options->command)
		error = ktrace_command_spawn(&trace->command);
	error = error ?: set_target(trace);
	error = error ?: open_output(trace);
	error = error ?: ktrace_start(trace->live.session);
	if (error)
		return error;
	ktrace_ending_watch(trace->live.session, trace->command.pid, options->pid);
	if (options->command)
		kill(trace->command.pid, SIGCONT);
	else
		ktrace_say("tracing %d site%s; Ctrl-C ends it", sites, sites == 1 ? "" : "s");
	return 0;
}

static int print_events(struct trace *trace)
{
	struct ktrace_writer *writer = &trace->printer.writer;
	struct ktrace_call call;
	int timeout_ms = 0;

	while (!writer->error) {
		int result = ktrace_live_next(&trace->live, &call, timeout_ms);

		timeout_ms = 0;
		if (result > 0) {
			ktrace_print_call(&trace->printer, &call);
		} else if (result == -EAGAIN) {
			ktrace_writer_flush(writer);
			timeout_ms = -1;
		} else if (result != -EINTR) {
			return result;
		}
	}
	return 0;
}

static int summarize(struct trace *trace)
{
	struct ktrace_live *live = &trace->live;
	struct ktrace_summary *summaries = ktrace_calloc(live->probes.count, sizeof(*summaries));
	struct ktrace_printer *printer = &trace->printer;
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

/* A closed pipe means that the reader has seen enough. */
static int close_output(struct trace *trace)
{
	struct ktrace_writer *writer = &trace->printer.writer;

	if (trace->options->output && close(writer->fd) && !writer->error)
		writer->error = errno;
	if (!writer->error || writer->error == EPIPE)
		return 0;
	return ktrace_fail(-writer->error, "the trace is cut short: %s: %s",
			   trace->options->output ?: "standard output", strerror(writer->error));
}

static int run(struct trace *trace)
{
	int error = start(trace), status = 0;

	if (error)
		return error;
	error = print_events(trace);
	ktrace_ending_forget();
	ktrace_stop(trace->live.session);
	error = error ?: summarize(trace);
	error = close_output(trace) ?: error;
	/* If the trace ended first, the command goes on untraced. */
	if (trace->command.pid)
		status = ktrace_command_wait(&trace->command);
	return error ?: status;
}

int ktrace_trace(const struct ktrace_trace_options *options)
{
	struct trace trace = {
		.options = options,
		.printer.format = options->json ? &ktrace_json_format : &ktrace_text_format,
		.printer.writer.fd = STDOUT_FILENO,
	};
	int result = options->command ? ktrace_command_find(&trace.command, options->command) : 0;

	if (result) {
		ktrace_say("%s", ktrace_error());
		result = result == -EACCES ? KTRACE_EXIT_CANNOT_RUN : KTRACE_EXIT_NOT_FOUND;
	} else if (options->user) {
		result = ktrace_command_set_user(&trace.command, options->user);
	}
	result = result ?: run(&trace);
	ktrace_command_free(&trace.command);
	ktrace_printer_free(&trace.printer);
	ktrace_live_free(&trace.live);
	return result;
}
