// SPDX-License-Identifier: GPL-2.0-only
/* A script's life: begin, the probes, end, and the maps. */
#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/param.h>
#include <unistd.h>

#include "output/diagnostic.h"
#include "session/losses.h"
#include "session/plan.h"
#include "session/scripting.h"

/* A record can be read this long after it is written, whatever other CPUs do. */
#define SETTLE_MS 1
#define CHORES_MS 100
#define MS 1000000ULL

static volatile sig_atomic_t are_maps_wanted;

static void want_maps(int signal)
{
	are_maps_wanted = true;
}

static struct ktrace_scripting *scripting_of(struct ktrace_trace *trace)
{
	return (struct ktrace_scripting *)trace;
}

static struct ktrace_scripting *owner_of(struct ktrace_runtime *runtime)
{
	return (struct ktrace_scripting *)((char *)runtime -
					   offsetof(struct ktrace_scripting, runtime));
}

static long read_map(struct ktrace_runtime *runtime, uint32_t map, uint32_t flags,
		     uint64_t **entries)
{
	return ktrace_map_read(owner_of(runtime)->trace.live.session, map, flags, entries);
}

static const char *name_site(struct ktrace_runtime *runtime, uint64_t site, bool is_probe)
{
	const struct ktrace_site_texts *texts = ktrace_scripting_name_site(owner_of(runtime), site);

	return (!texts ? NULL : is_probe ? texts->probe : texts->function) ?: "";
}

/* The command is forked first, since a script can name its pid. */
static int size(struct ktrace_trace *trace, struct ktrace_options *setup)
{
	int error = trace->options->command ? ktrace_command_spawn(&trace->command) : 0;

	error = error ?: ktrace_scripting_plan(scripting_of(trace));
	if (!error)
		ktrace_scripting_size(scripting_of(trace), setup);
	return error;
}

static int attach(struct ktrace_trace *trace)
{
	return ktrace_scripting_attach(scripting_of(trace));
}

/* A disk that is full for a while need not end the trace. */
static void export_if_due(struct ktrace_scripting *scripting, uint64_t now)
{
	if (now < scripting->export_due)
		return;
	if (ktrace_scripting_export(scripting))
		ktrace_say("%s", ktrace_error());
	scripting->export_due = ktrace_clock_read(CLOCK_MONOTONIC) +
				scripting->options->metrics_seconds * 1000 * MS;
}

static int take(struct ktrace_trace *trace, const struct ktrace_event *event)
{
	export_if_due(scripting_of(trace), event->time);
	return ktrace_runtime_take(&scripting_of(trace)->runtime, event);
}

static int take_all(struct ktrace_trace *trace)
{
	const struct ktrace_event *event;
	int result;

	while ((result = ktrace_next(trace->live.session, &event, SETTLE_MS)) &&
	       result != -EAGAIN) {
		result = result > 0 ? take(trace, event) : result;
		if (result && result != -EINTR)
			return result;
	}
	return 0;
}

/* Each clause's actions are done before the next runs. Returns the session's state. */
static int run_clauses(struct ktrace_scripting *scripting, enum ktrace_occasion moment)
{
	const struct ktrace_script *script = &scripting->script;
	int state = KTRACE_STATE_CREATED;

	for (size_t i = 0; i < script->handlers.count && state >= 0; i++) {
		const struct ktrace_handler *handler = script->handlers.items[i];

		if (handler->moment != moment ||
		    (moment == KTRACE_AT_BEGIN && state != KTRACE_STATE_CREATED))
			continue;
		state = ktrace_program_run(scripting->trace.live.session, scripting->programs[i]);
		if (state >= 0 && handler->record_bytes)
			state = take_all(&scripting->trace) ?: state;
	}
	return state;
}

static int tell_faults(struct ktrace_scripting *scripting)
{
	struct ktrace_fault_list list = {};
	int error = ktrace_scripting_read_faults(scripting, &list);

	ktrace_faults_tell(&list, &scripting->script);
	if (list.is_fatal)
		scripting->runtime.exit_status = KTRACE_EXIT_SCRIPT;
	return error;
}

static int tell_losses(struct ktrace_trace *trace)
{
	struct ktrace_summary *summaries = NULL;
	int error = ktrace_trace_count(trace, &summaries);

	ktrace_plan_review(&trace->live);
	/* The faults have told of these, with their lines. */
	for (size_t i = 0; i < trace->live.probes.count && !error; i++)
		summaries[i].counters.lost[KTRACE_LOST_PROGRAM] = 0;
	if (!error)
		ktrace_losses_tell(summaries, trace->live.probes.count);
	free(summaries);
	return error;
}

static int finish(struct ktrace_trace *trace)
{
	struct ktrace_scripting *scripting = scripting_of(trace);
	struct ktrace_writer *writer = &scripting->runtime.writer;
	int error;

	if (scripting->options->metrics)
		export_if_due(scripting, UINT64_MAX);
	error = run_clauses(scripting, KTRACE_AT_END);
	if (error >= 0)
		error = scripting->script.settings.prints_maps
				? ktrace_runtime_print_maps(&scripting->runtime)
				: 0;
	ktrace_runtime_flush(&scripting->runtime);
	error = error ?: tell_faults(scripting);
	error = error ?: tell_losses(trace);
	if (trace->options->output && close(writer->fd) && !writer->error)
		writer->error = errno;
	return error;
}

static int open_output(struct ktrace_trace *trace)
{
	struct ktrace_scripting *scripting = scripting_of(trace);
	struct ktrace_runtime *runtime = &scripting->runtime;
	const struct ktrace_trace_options *options = trace->options;
	size_t count = trace->site_count;
	int state;

	runtime->unwinder = trace->live.unwinder;
	state = scripting->options->metrics ? ktrace_scripting_export(scripting) : 0;
	if (state)
		return state;
	if (options->output)
		runtime->writer.fd = ktrace_trace_open_file(options->output, false);
	if (runtime->writer.fd < 0)
		return runtime->writer.fd;
	ktrace_array_for_each(handler, &scripting->script.handlers)
		count += (*handler)->moment != KTRACE_AT_PROBE;
	if (!scripting->options->is_quiet)
		ktrace_runtime_announce(runtime, count);
	state = run_clauses(scripting, KTRACE_AT_BEGIN);
	trace->is_over = state > KTRACE_STATE_RUNNING;
	return MIN(state, 0);
}

/* Whoever sees the first output knows that the probes fire. */
static void begin(struct ktrace_trace *trace)
{
	signal(SIGUSR1, want_maps);
	ktrace_runtime_flush(&scripting_of(trace)->runtime);
	if (scripting_of(trace)->options->metrics)
		scripting_of(trace)->export_due = 0;
}

static int idle(struct ktrace_trace *trace)
{
	struct ktrace_scripting *scripting = scripting_of(trace);
	struct ktrace_script_map *const *helpers = scripting->script.helpers;
	bool has_chores = scripting->options->metrics || helpers[KTRACE_HELPER_FUNCTIONS] ||
			  helpers[KTRACE_HELPER_PROBES];

	if (are_maps_wanted) {
		are_maps_wanted = false;
		if (ktrace_runtime_print_maps(&scripting->runtime))
			ktrace_say("%s", ktrace_error());
	}
	ktrace_runtime_flush(&scripting->runtime);
	if (!has_chores)
		return -1;
	export_if_due(scripting, ktrace_clock_read(CLOCK_MONOTONIC));
	if (ktrace_scripting_enter_sites(scripting))
		ktrace_say("the sites of a new module have no names: %s", ktrace_error());
	return CHORES_MS;
}

static int check(struct ktrace_scripting *scripting)
{
	const struct ktrace_script_options *options = scripting->options;
	struct ktrace_live *live = &scripting->trace.live;
	int error;

	live->user.pid = options->trace.pid_count ? options->trace.pids[0] : 0;
	scripting->script.is_only_checked = true;
	error = ktrace_scripting_plan(scripting);
	if (!error && options->purpose == KTRACE_TO_DUMP)
		ktrace_script_dump(&scripting->script, stdout);
	if (!error && options->purpose == KTRACE_TO_LIST)
		ktrace_array_for_each(handler, &scripting->script.handlers)
			puts((*handler)->name.typed);
	ktrace_live_free(live);
	return fflush(stdout) ? ktrace_fail(-errno, "standard output: %m") : error;
}

static int run(struct ktrace_scripting *scripting)
{
	int result = ktrace_trace_run(&scripting->trace);

	/* Where no session can be had, a mistake in the script is still worth knowing. */
	if (result < 0 && !scripting->script.text) {
		ktrace_say("%s", ktrace_error());
		scripting->trace.live = (struct ktrace_live){};
		check(scripting);
		scripting->is_explained = true;
	}
	return result < 0 || !scripting->programs ? result : scripting->runtime.exit_status;
}

int ktrace_trace_script(const struct ktrace_script_options *options)
{
	static const struct ktrace_trace_steps steps = { size, attach, open_output, begin,
							 take, idle,   finish };
	static const struct ktrace_runtime_host host = { read_map, name_site };
	struct ktrace_scripting *scripting = ktrace_calloc(1, sizeof(*scripting));
	struct ktrace_runtime *runtime = &scripting->runtime;
	int result;

	scripting->options = options;
	scripting->export_due = UINT64_MAX;
	scripting->trace.options = &options->trace;
	scripting->trace.steps = &steps;
	scripting->trace.output_error = &runtime->writer.error;
	runtime->script = &scripting->script;
	runtime->host = &host;
	runtime->notation = options->notation;
	runtime->writer.fd = STDOUT_FILENO;
	result = options->purpose == KTRACE_TO_RUN ? run(scripting) : check(scripting);
	if (result < 0 && !scripting->is_explained)
		ktrace_say("%s", ktrace_error());

	ktrace_runtime_free(runtime);
	ktrace_script_free(&scripting->script);
	ktrace_array_for_each(texts, &scripting->sites) {
		free(texts->function);
		free(texts->probe);
	}
	free(scripting->sites.items);
	free(scripting->handlers.items);
	free(scripting->programs);
	free(scripting);
	return result < 0 ? KTRACE_EXIT_SCRIPT : result;
}
