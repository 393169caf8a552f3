// SPDX-License-Identifier: GPL-2.0-only
#include "session/record.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/arch.h"
#include "base/clock.h"
#include "output/diagnostic.h"
#include "output/progress.h"
#include "recording/recorder.h"
#include "recording/syscalls.h"
#include "session/blocked.h"
#include "session/losses.h"
#include "session/plan.h"
#include "session/run.h"
#include "session/strace.h"
#include "session/trigger.h"

#define SIGNAL_CHECK_MS 100
/* By then, the merge has passed every record that was written before. */
#define SETTLED_NS 1000000
#define RUN_EVENTS 256
#define MEBIBYTE 1048576.0

struct recording {
	struct ktrace_trace trace;
	const struct ktrace_record_syscalls *syscalls;
	struct ktrace_syscall_probes probes;
	struct ktrace_recorder recorder;
	KTRACE_ARRAY(bool) is_plain; /* by site: it is noted, and its events need no naming */
	struct ktrace_progress progress;
	uint64_t last_idle;
};

/* When a flight recorder was asked for its window, or never. */
static volatile uint64_t asked = UINT64_MAX;

static struct recording *recording_of(struct ktrace_trace *trace)
{
	return (struct recording *)trace;
}

static int size(struct ktrace_trace *trace, struct ktrace_options *setup)
{
	const struct ktrace_record_syscalls *syscalls = recording_of(trace)->syscalls;
	const char *trigger = trace->options->trigger;
	int error = trigger ? ktrace_trigger_plan(&trace->live, trigger) : 0;

	if (error)
		return error;
	return syscalls ? ktrace_strace_size(trace, syscalls->wishes, setup)
			: ktrace_trace_size(trace, setup);
}

static int attach(struct ktrace_trace *trace)
{
	struct recording *recording = recording_of(trace);
	const char *trigger = trace->options->trigger;
	int error = trigger ? ktrace_trigger_load(&trace->live, trigger) : 0;

	if (!error && trace->live.probes.count)
		error = ktrace_trace_attach(trace);
	if (error || !recording->syscalls)
		return error;
	recording->probes.wishes = recording->syscalls->wishes;
	return ktrace_syscall_probes_attach(&recording->probes, trace->live.session);
}

static int open_output(struct ktrace_trace *trace)
{
	const char *path = trace->options->output;
	int fd = recording_of(trace)->recorder.fd = ktrace_trace_open_file(path, false);
	struct stat status;

	if (fd < 0)
		return fd;
	if (isatty(fd))
		return ktrace_fail(-ENOTTY, "%s is a terminal, and a recording is not text", path);
	/* A file that was there before keeps its mode. Some file systems have none to set. */
	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		fchmod(fd, S_IRUSR | S_IWUSR);
	return 0;
}

static void note_strace(struct recording *recording)
{
	const struct ktrace_record_syscalls *syscalls = recording->syscalls;
	const struct ktrace_trace *trace = &recording->trace;
	struct ktrace_strace_head head = { syscalls->words, syscalls->word_count,
					   trace->command.pid ? getpid() : 0, trace->command.pid };
	struct ktrace_text *notes = &recording->recorder.notes;
	ktrace_adopted_t all = {};

	ktrace_block_add_object(notes, KTRACE_BLOCK_STRACE, ktrace_stored_strace_head, &head);
	ktrace_blocked_survey(&all, trace->options, syscalls->wishes);
	ktrace_array_for_each(adopted, &all)
		ktrace_adopted_note(notes, adopted);
	ktrace_blocked_free(&all);
}

static void on_request(int number)
{
	asked = ktrace_clock_read(CLOCK_MONOTONIC);
}

static void begin(struct ktrace_trace *trace)
{
	struct recording *recording = recording_of(trace);
	struct utsname system;
	struct ktrace_recording_head head = {
		.writer = "ktrace " KTRACE_VERSION,
		.kernel = system.release,
		.machine = ktrace_arches[KTRACE_HOST].machine,
		.ticks_per_second = trace->live.stream.ticks_per_second,
		.began = ktrace_clock_read(CLOCK_MONOTONIC),
		.has_stacks = trace->live.wants_stacks,
		.is_graph = trace->options->under,
		.is_strace = recording->syscalls,
		.limits = trace->options->limits,
	};

	head.epoch = ktrace_clock_read(CLOCK_REALTIME) - head.began;
	uname(&system);
	ktrace_recorder_begin(&recording->recorder, &head);
	if (recording->syscalls)
		note_strace(recording);
	ktrace_recorder_flush(&recording->recorder, NULL);

	signal(SIGXFSZ, SIG_IGN);
	if (recording->recorder.window) {
		signal(SIGUSR1, on_request);
		signal(SIGUSR2, on_request);
	}
	if (trace->options->command)
		return;
	if (recording->syscalls)
		ktrace_say("tracing syscalls; Ctrl-C ends it");
	else
		ktrace_trace_begin(trace);
	ktrace_progress_begin(&recording->progress);
}

/* Writes what the recorder holds, and the counters as they stand. */
static int write_tail(struct recording *recording, bool is_last)
{
	struct ktrace_recording_tail tail = { ktrace_clock_read(CLOCK_MONOTONIC) };
	struct ktrace_recorder *recorder = &recording->recorder;
	struct ktrace_trace *trace = &recording->trace;
	struct ktrace_summary *named;
	int error = ktrace_trace_count(trace, &named);

	tail.summaries = ktrace_calloc(trace->live.probes.count + 1, sizeof(*named));
	if (!error && recording->syscalls)
		error = ktrace_strace_count(&recording->probes, trace->live.session,
					    &tail.summaries[tail.count++]);
	for (size_t i = 0; i < trace->live.probes.count; i++)
		tail.summaries[tail.count++] = named[i];
	ktrace_recorder_flush(recorder, error ? NULL : &tail);

	ktrace_progress_clear(&recording->progress);
	if (!error && is_last && trace->options->trigger) {
		const struct ktrace_summary *last = &tail.summaries[tail.count - 1];

		ktrace_say("--when %s %s", last->probe,
			   last->counters.hits ? "has fired, and ended the trace" : "never fired");
	}
	if (!error && is_last)
		ktrace_losses_tell(tail.summaries, tail.count);
	if (!error && !recorder->error && (!is_last || isatty(STDERR_FILENO)))
		ktrace_say("%s has %" PRIu64 " events in %.1f MiB", trace->options->output,
			   recorder->events, recorder->bytes / MEBIBYTE);
	free(tail.summaries);
	free(named);
	return error;
}

static int answer(struct recording *recording)
{
	asked = UINT64_MAX;
	return write_tail(recording, false);
}

static int take_one(struct recording *recording, const struct ktrace_event *event)
{
	struct ktrace_live *live = &recording->trace.live;
	const struct ktrace_event *named = event;
	uint32_t site = event->site;
	bool *is_plain = ktrace_array_reach(&recording->is_plain, site);
	int error = event->time > asked ? answer(recording) : 0;

	if (site >= recording->probes.sites.count || !recording->probes.sites.items[site].step) {
		error = error ?: ktrace_live_define(live, &named);
		ktrace_recorder_define(&recording->recorder, &live->stream, site);
	} else if (!*is_plain) {
		ktrace_syscall_site_note(&recording->recorder.notes, site,
					 &recording->probes.sites.items[site]);
	}
	*is_plain = named == event && site >= KTRACE_FIRST_SITE;
	if (!error)
		ktrace_recorder_put(&recording->recorder, named);
	return error;
}

static int take(struct ktrace_trace *trace, const struct ktrace_event *event)
{
	struct recording *recording = recording_of(trace);
	struct ktrace_event run[RUN_EVENTS];
	int error = take_one(recording, event);
	size_t count = ktrace_next_run(trace->live.session, run, ARRAY_SIZE(run));
	bool is_due = count && run[count - 1].time > asked;

	for (size_t done = 0; done < count && !error;) {
		if (!is_due)
			done += ktrace_recorder_put_run(&recording->recorder, run + done,
							count - done, recording->is_plain.items,
							recording->is_plain.count);
		/* The course of the trace has not seen these, and one may be its own. */
		if (done < count && run[done].site == trace->user_watch.site)
			ktrace_user_tell_exec(trace, &run[done++]);
		else if (done < count)
			error = take_one(recording, &run[done++]);
	}
	return error;
}

static int idle(struct ktrace_trace *trace)
{
	struct recording *recording = recording_of(trace);
	struct ktrace_recorder *recorder = &recording->recorder;

	if (!recorder->window) {
		ktrace_recorder_flush(recorder, NULL);
		ktrace_progress_show(&recording->progress, "%" PRIu64 " events, %.1f MiB",
				     recorder->events, recorder->bytes / MEBIBYTE);
		return recorder->error ? 0 : -1;
	}
	/* The rings have been read since the last time that nothing was ready. */
	if (recording->last_idle - SETTLED_NS > asked && answer(recording))
		ktrace_say("%s", ktrace_error());
	recording->last_idle = ktrace_clock_read(CLOCK_MONOTONIC);
	return asked == UINT64_MAX ? SIGNAL_CHECK_MS : 1;
}

static int finish(struct ktrace_trace *trace)
{
	struct recording *recording = recording_of(trace);
	struct ktrace_recorder *recorder = &recording->recorder;
	int error;

	ktrace_progress_clear(&recording->progress);
	ktrace_plan_review(&trace->live);
	error = write_tail(recording, true);
	if (close(recorder->fd) && !recorder->error)
		recorder->error = errno;
	return error;
}

int ktrace_record(const struct ktrace_trace_options *options,
		  const struct ktrace_record_syscalls *syscalls)
{
	static const struct ktrace_trace_steps steps = { size, attach, open_output, begin,
							 take, idle,   finish };
	struct recording *recording = ktrace_calloc(1, sizeof(*recording));
	int result;

	recording->trace = (struct ktrace_trace){ options, &steps, &recording->recorder.error };
	recording->syscalls = syscalls;
	recording->recorder.window = options->window;
	recording->last_idle = SETTLED_NS;
	result = ktrace_trace_run(&recording->trace);
	ktrace_recorder_free(&recording->recorder);
	free(recording->is_plain.items);
	free(recording->probes.sites.items);
	free(recording);
	return result;
}
