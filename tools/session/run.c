// SPDX-License-Identifier: GPL-2.0-only
#include "session/run.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

#include "output/diagnostic.h"
#include "session/ending.h"
#include "session/health.h"
#include "session/plan.h"
#include "session/under.h"

static bool has_trees(const struct ktrace_trace_options *options)
{
	return (options->command || options->pid_count) && !options->all && !options->cgroup;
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
	ktrace_say("%s, so an event is lost, and counted, if the ring is full",
		   info.features & KTRACE_FEATURE_WAIT
			   ? "ktrace runs inside the traced tree, which cannot wait for it"
			   : "this kernel gives a module no way to make a task wait");
}

static int set_target(struct ktrace_trace *trace, bool wants_wait)
{
	const struct ktrace_trace_options *options = trace->options;
	enum ktrace_target_kind kind = options->tree_kind ?: KTRACE_TARGET_TREE;
	struct ktrace_session *session = trace->live.session;
	uint32_t flags = KTRACE_TARGET_NOT_SELF;
	int waits = has_trees(options) ? 0 : ktrace_user_confine(trace);

	if (waits < 0)
		return waits;
	if (options->cgroup)
		return target_cgroup(session, options->cgroup);
	if (options->command && !options->pid_count &&
	    (!options->all || options->confines_user_probes))
		flags |= KTRACE_TARGET_WILL_EXEC;
	if (!has_trees(options)) {
		waits = ktrace_target(session, KTRACE_TARGET_SYSTEM, 0, flags);
		return MIN(waits, 0);
	}
	if (options->command)
		waits = ktrace_target(session, kind, trace->command.pid, flags);
	for (size_t i = 0; i < options->pid_count && waits >= 0; i++)
		waits = ktrace_target(session, kind, options->pids[i], KTRACE_TARGET_NOT_SELF);
	if (!waits && wants_wait)
		tell_no_wait();
	return MIN(waits, 0);
}

static int open_unwinder(struct ktrace_trace *trace)
{
	const struct ktrace_trace_options *options = trace->options;
	KTRACE_ARRAY(pid_t) roots = {};
	int error;

	if (has_trees(options) && options->command)
		*ktrace_array_add(&roots) = trace->command.pid;
	for (size_t i = 0; has_trees(options) && i < options->pid_count; i++)
		*ktrace_array_add(&roots) = options->pids[i];
	error = ktrace_unwinder_open(&trace->live.unwinder, roots.items, roots.count);
	free(roots.items);
	return error;
}

/* A trace holds kernel addresses and other users' arguments, hence the mode. */
int ktrace_trace_open_file(const char *path, bool append)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (append ? O_APPEND : O_TRUNC), 0600);

	return fd < 0 ? ktrace_fail(-errno, "%s: %m", path) : fd;
}

/* The output comes last, so that a trace that cannot start leaves an old one alone. */
static int start(struct ktrace_trace *trace)
{
	const struct ktrace_trace_options *options = trace->options;
	struct ktrace_options setup = { .size = sizeof(setup), .ring_bytes = options->ring_bytes };
	int error = ktrace_health_require();

	trace->live.kernel.wants_prototypes = !options->count_only || options->condition;
	trace->live.kernel.wants_plain = options->plain;
	trace->live.user.pid = options->pid_count ? options->pids[0] : 0;
	trace->live.user.command = trace->command.path;
	trace->live.requires_complete = options->require_complete;
	for (size_t i = 0; i < options->probe_count && !error; i++)
		error = ktrace_plan_add(&trace->live, options->probes[i]);
	if (!error && options->under) {
		error = ktrace_under_plan(&trace->live, options->under, options->limits.depth);
		setup.ring_bytes = setup.ring_bytes ?: ktrace_under_ring_bytes();
	}
	if (!(has_trees(options) ||
	      (options->confines_user_probes && trace->live.user.files.count)) ||
	    options->no_wait || options->count_only)
		setup.flags = KTRACE_SETUP_NO_WAIT;
	error = error ?: trace->steps->size(trace, &setup);
	error = error ?: ktrace_open(&trace->live.session, &setup);
	error = error ?: trace->steps->attach(trace);
	error = error ?: ktrace_lookout_open(&trace->lookout, &trace->live);
	if (!error && options->command && !trace->command.pid)
		error = ktrace_command_spawn(&trace->command);
	error = error ?: ktrace_user_watch(trace);
	error = error ?: set_target(trace, !(setup.flags & KTRACE_SETUP_NO_WAIT));
	if (!error && trace->live.wants_unwinder)
		error = open_unwinder(trace);
	error = error ?: trace->steps->open_output(trace);
	if (error || trace->is_over)
		return error;
	error = ktrace_start(trace->live.session);
	if (error)
		return error;
	ktrace_stream_set_clock(&trace->live.stream, ktrace_ticks_per_second(trace->live.session));
	ktrace_ending_watch(trace->live.session, trace->command.pid,
			    options->pid_count ? options->pids[0] : 0,
			    options->until_empty && has_trees(options));
	trace->steps->begin(trace);
	if (options->command)
		kill(trace->command.pid, SIGCONT);
	return 0;
}

static int drain(struct ktrace_trace *trace)
{
	const struct ktrace_event *event;
	int timeout_ms = 0, error = 0;

	while (!error && !*trace->output_error) {
		int result = ktrace_next(trace->live.session, &event, timeout_ms);

		timeout_ms = 0;
		if (result > 0 && event->site == trace->user_watch.site && event->site)
			ktrace_user_tell_exec(trace, event);
		else if (result > 0)
			error = trace->steps->take(trace, event);
		else if (result == -EAGAIN)
			timeout_ms = trace->steps->idle(trace);
		else if (result == -EINTR)
			ktrace_lookout_check(&trace->lookout);
		else
			return result;
	}
	return error;
}

/* A closed pipe means that the reader has seen enough. */
static int check_output(const struct ktrace_trace *trace)
{
	int error = *trace->output_error;

	if (!error || error == EPIPE)
		return 0;
	return ktrace_fail(-error, "the trace is cut short: %s: %s",
			   trace->options->output ?: "standard output", strerror(error));
}

static int run(struct ktrace_trace *trace)
{
	int error = start(trace), status = 0;
	bool is_cut_short;

	if (error)
		return error;
	error = drain(trace);
	ktrace_ending_forget();
	ktrace_stop(trace->live.session);
	ktrace_user_tell_exit(trace);
	is_cut_short = ktrace_lookout_review(&trace->lookout, &trace->live);
	error = error ?: trace->steps->finish(trace);
	if (!error && is_cut_short)
		error = ktrace_fail(-ECANCELED, "the trace is cut short");
	error = check_output(trace) ?: error;
	/* If the trace ended first, the command otherwise goes on untraced. */
	if (trace->command.pid && trace->options->ends_command)
		kill(trace->command.pid, trace->is_over ? SIGKILL : SIGTERM);
	if (trace->command.pid)
		status = ktrace_command_wait(&trace->command);
	return error ?: status;
}

int ktrace_trace_run(struct ktrace_trace *trace)
{
	const struct ktrace_trace_options *options = trace->options;
	int result = options->command ? ktrace_command_find(&trace->command, options->command) : 0;

	if (result) {
		ktrace_say("%s", ktrace_error());
		result = result == -EACCES ? KTRACE_EXIT_CANNOT_RUN : KTRACE_EXIT_NOT_FOUND;
	} else if (options->user) {
		result = ktrace_command_set_user(&trace->command, options->user);
	}
	trace->command.variables = options->variables;
	result = result ?: run(trace);
	ktrace_lookout_close(&trace->lookout);
	ktrace_command_free(&trace->command);
	ktrace_live_free(&trace->live);
	return result;
}
