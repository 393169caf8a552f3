// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/diagnostic.h"
#include "output/progress.h"
#include "session/losses.h"
#include "session/replay.h"
#include "session/run.h"
#include "syscalls/foreign.h"

static int open_output(const struct ktrace_replay *replay)
{
	const char *path = replay->options->output;
	struct stat input, output;

	if (!path)
		return STDOUT_FILENO;
	if (!fstat(fileno(replay->playback.file), &input) && !stat(path, &output) &&
	    input.st_dev == output.st_dev && input.st_ino == output.st_ino)
		return ktrace_fail(-EEXIST, "the report would overwrite it");
	return ktrace_trace_open_file(path, false);
}

static struct ktrace_outlet_style style_of(const struct ktrace_replay *replay)
{
	const struct ktrace_recording_head *head = &replay->playback.head;
	const struct ktrace_graph_limits *limits = &replay->options->limits;

	return (struct ktrace_outlet_style){
		replay->options->form,
		{ limits->depth ?: head->limits.depth,
		  limits->min_duration ?: head->limits.min_duration,
		  limits->errors_only || head->limits.errors_only },
		head->is_graph,
		head->has_stacks,
	};
}

static int begin_strace(struct ktrace_replay *replay, const struct ktrace_graph_limits *limits)
{
	int result;

	if (ktrace_graph_is_limited(limits))
		return ktrace_fail(
			-EINVAL,
			"--depth, --min-duration and --errors do not apply to strace's lines; try --format graph");
	result = ktrace_playback_next_block(&replay->playback);
	if (result <= 0)
		return result
			       ?: ktrace_fail(-ENODATA,
					      "the recording is cut short before its options");
	if (!ktrace_block_is(&replay->playback.block, KTRACE_BLOCK_STRACE))
		return ktrace_fail(-EBADMSG, "it lacks strace's options");
	return ktrace_replay_open_strace(replay);
}

/* The output comes last, so that a report that cannot start leaves an old one alone. */
static int begin(struct ktrace_replay *replay)
{
	struct ktrace_outlet_style style;
	int error = ktrace_playback_open(&replay->playback)
			    ?: ktrace_syscalls_adopt(replay->playback.head.machine);

	if (error)
		return error;
	style = style_of(replay);
	ktrace_selection_init(&replay->selection, replay->options, replay->playback.head.began);
	if (replay->playback.head.is_strace && style.form <= KTRACE_FORM_STRACE) {
		error = begin_strace(replay, &style.limits);
	} else {
		replay->outlet = ktrace_outlet_open(&style);
		replay->printer = &replay->outlet->printer;
	}
	if (error)
		return error;
	replay->printer->writer.fd = open_output(replay);
	return MIN(replay->printer->writer.fd, 0);
}

static int take(struct ktrace_replay *replay, const struct ktrace_event *event)
{
	struct ktrace_call call;
	int error;

	if (event->site < replay->sites.count && replay->sites.items[event->site])
		return ktrace_replay_take_syscall(replay, replay->sites.items[event->site], event);
	error = ktrace_stream_decode(&replay->playback.stream, event, &call);
	if (error || !ktrace_selection_has(&replay->selection, call.time,
					   call.label ? call.task : NULL, call.label))
		return error;
	if (replay->outlet) {
		ktrace_outlet_take(replay->outlet, &call);
	} else {
		ktrace_replay_advance(replay, call.time);
		ktrace_strace_take_other(replay->strace, &call);
	}
	return 0;
}

static int play_block(struct ktrace_replay *replay)
{
	int result = ktrace_replay_take_block(replay);

	while (!result && (result = ktrace_playback_next_event(&replay->playback)) > 0)
		result = take(replay, &replay->playback.event);
	return result;
}

static int play(struct ktrace_replay *replay)
{
	const struct ktrace_writer *writer = &replay->printer->writer;
	struct ktrace_playback *playback = &replay->playback;
	struct ktrace_progress progress = {};
	struct stat input = {};
	int result = 0;

	fstat(fileno(playback->file), &input);
	/* Lines on the same terminal, or in a pager on it, are progress enough. */
	if (lseek(writer->fd, 0, SEEK_CUR) >= 0 || replay->options->form == KTRACE_FORM_FOLDED ||
	    replay->options->form == KTRACE_FORM_HTML)
		ktrace_progress_begin(&progress);
	while (!result && !writer->error && (result = ktrace_playback_next_block(playback)) > 0) {
		result = play_block(replay);
		if (input.st_size)
			ktrace_progress_show(&progress, "%.0f%% read",
					     100.0 * playback->offset / input.st_size);
		else
			ktrace_progress_show(&progress, "%" PRIu64 " MiB read",
					     playback->offset >> 20);
	}
	ktrace_progress_clear(&progress);
	return result;
}

/* @fault says why the events end early, if they do. */
static void finish(struct ktrace_replay *replay, const char *fault)
{
	const struct ktrace_recording_head *head = &replay->playback.head;
	struct ktrace_recording_tail *tail = &replay->playback.tail;
	uint64_t ended = fault ? replay->playback.event.time : tail->ended;
	char *origin = ktrace_format("Recorded by %s on Linux %s, %s.", head->writer, head->kernel,
				     head->machine);
	struct ktrace_printer *printer = replay->printer;

	/* The counters of an earlier window would not add up to the events. */
	if (fault)
		tail->count = 0;
	tail->count = ktrace_selection_keep_summaries(&replay->selection, &replay->playback.stream,
						      tail->summaries, tail->count);
	ended = MIN(ended, replay->selection.to);
	if (replay->strace)
		ktrace_replay_finish_strace(replay, ended);
	else
		ktrace_outlet_finish(
			replay->outlet,
			&(struct ktrace_outcome){ ended, tail->summaries, tail->count,
						  basename(replay->options->input ?: "ktrace"),
						  origin, fault });
	if (printer->format == &ktrace_json_format)
		printer->format->print_summaries(&printer->writer, tail->summaries, tail->count);
	ktrace_writer_flush(&printer->writer);
	if (replay->options->output && close(printer->writer.fd) && !printer->writer.error)
		printer->writer.error = errno;
	free(origin);
}

static int run(struct ktrace_replay *replay, const char *name)
{
	const struct ktrace_playback *playback = &replay->playback;
	int error = ktrace_playback_blame(playback, begin(replay)), failure;
	char *fault = NULL;

	if (error)
		return ktrace_fail(error, "%s: %s", name, ktrace_error());
	error = ktrace_playback_blame(playback, play(replay));
	if (error)
		fault = ktrace_strdup(ktrace_error());
	else if (!playback->is_whole)
		fault = ktrace_format(
			"the recording is cut short, or still being written: its last whole block ends at byte %" PRIu64
			", and its final counts are missing",
			playback->offset);
	finish(replay, fault);

	failure = replay->printer->writer.error;
	if (failure && failure != EPIPE)
		error = ktrace_fail(-failure, "the report is cut short: %s: %s",
				    replay->options->output ?: "standard output",
				    strerror(failure));
	else if (error)
		ktrace_fail(error, "%s: %s", name, fault);
	else if (fault && !failure)
		ktrace_say("%s: %s", name, fault);
	else if (!failure)
		ktrace_losses_tell(playback->tail.summaries, playback->tail.count);
	if (!error && !failure && replay->options->probes.count && !replay->selection.has_matched)
		ktrace_say("%s: no event matches --probe", name);
	free(fault);
	return error;
}

int ktrace_report(const struct ktrace_report_options *options)
{
	const char *name = options->input ?: "standard input";
	FILE *file = options->input ? fopen(options->input, "re") : stdin;
	struct ktrace_replay *replay;
	int error;

	if (!file)
		return ktrace_fail(-errno, "%s: %m", name);
	replay = ktrace_calloc(1, sizeof(*replay));
	replay->options = options;
	replay->playback.file = file;
	error = run(replay, name);

	if (replay->outlet)
		ktrace_outlet_free(replay->outlet);
	if (replay->strace)
		ktrace_strace_free(replay->strace);
	free(replay->strace);
	free(replay->sites.items);
	free(replay->adopted.items);
	free(replay->selection.verdicts.items);
	ktrace_playback_free(&replay->playback);
	free(replay);
	fclose(file);
	return error;
}
