// SPDX-License-Identifier: GPL-2.0-only
/* Plays the events of a --strace recording, to strace's printer or as calls to an outlet. */
#include "session/replay.h"

#include <errno.h>

#include "session/blocked.h"

/* A running trace finds time to show what it holds back when there is a pause this long. */
#define PAUSE_NS 20000000

static const char *name_no_pid(pid_t pid)
{
	return NULL;
}

int ktrace_replay_open_strace(struct ktrace_replay *replay)
{
	struct ktrace_strace_head head = {};
	const struct ktrace_strace_style *style;
	struct ktrace_strace *strace;
	int error = ktrace_playback_restore(&replay->playback, ktrace_stored_strace_head, &head);

	if (error)
		return error;
	style = replay->options->read_style(replay->options, head.words, head.word_count);
	if (!style)
		return -EPROTONOSUPPORT;
	strace = replay->strace = ktrace_calloc(1, sizeof(*strace));
	strace->style = style;
	strace->epoch = (int64_t)replay->playback.head.epoch;
	strace->name_pid = name_no_pid;
	replay->printer = &strace->sink.printer;
	replay->printer->format = style->is_json ? &ktrace_json_format : &ktrace_text_format;
	if (head.command) {
		struct ktrace_task_name name = { head.command, head.command };

		if (!ktrace_selection_has(&replay->selection, replay->playback.head.began, &name,
					  NULL))
			return 0;
		strace->launcher = (pid_t)head.launcher;
		ktrace_strace_adopt(strace, &name, false);
	}
	return 0;
}

/* Each end of a syscall gets the label that a function's would have. */
static void add_label(struct ktrace_stream *stream, uint32_t number,
		      const struct ktrace_syscall_site *site)
{
	static const enum ktrace_probe_kind kinds[] = {
		[KTRACE_STEP_ENTRY] = KTRACE_PROBE_ENTRY,
		[KTRACE_STEP_EXIT] = KTRACE_PROBE_RETURN,
		[KTRACE_STEP_WHOLE] = KTRACE_PROBE_SYSCALL,
	};
	const char *name = site->syscall->name;
	struct ktrace_label label = {
		.site = number,
		.kind = kinds[site->step],
		.probe = "syscall:*",
		.name = name
				?: ktrace_pool_keep(
					   &stream->pool,
					   ktrace_format("syscall_%u", site->syscall->number)),
		.arg_count = site->arg_count,
		.is_paired = site->step == KTRACE_STEP_ENTRY,
	};

	ktrace_stream_add_label(stream, &label);
}

static int take_site(struct ktrace_replay *replay)
{
	struct ktrace_stream *stream = &replay->playback.stream;
	struct ktrace_syscall_site *site =
		ktrace_pool_keep(&stream->pool, ktrace_calloc(1, sizeof(*site)));
	int number = ktrace_syscall_site_restore(&replay->playback, site);

	if (number < 0)
		return number;
	if (*ktrace_array_reach(&replay->sites, (size_t)number) ||
	    ktrace_stream_label(stream, number))
		return ktrace_fail(-EBADMSG, "site %d is described twice", number);
	replay->sites.items[number] = site;
	if (site->syscall)
		add_label(stream, number, site);
	return 0;
}

static int take_adopted(struct ktrace_replay *replay)
{
	struct ktrace_adopted adopted;
	int error = ktrace_adopted_restore(&replay->playback, &adopted);

	if (error || !replay->strace ||
	    !ktrace_selection_has(&replay->selection, replay->playback.head.began, &adopted.name,
				  NULL))
		return error;
	*ktrace_array_add(&replay->adopted) = adopted;
	ktrace_blocked_adopt(replay->strace, &adopted);
	return 0;
}

int ktrace_replay_take_block(struct ktrace_replay *replay)
{
	const struct ktrace_block *block = &replay->playback.block;

	if (ktrace_block_is(block, KTRACE_BLOCK_SYSCALL))
		return take_site(replay);
	return ktrace_block_is(block, KTRACE_BLOCK_ADOPTED) ? take_adopted(replay) : 0;
}

void ktrace_replay_advance(struct ktrace_replay *replay, uint64_t time)
{
	uint64_t began = replay->playback.head.began;

	if (replay->adopted.count && time > began) {
		ktrace_array_for_each(adopted, &replay->adopted)
			ktrace_strace_presume(replay->strace, adopted, began);
		replay->adopted.count = 0;
	}
	if (replay->strace->has_held && time - replay->now > PAUSE_NS)
		ktrace_strace_flush(replay->strace, time);
	replay->now = time;
}

static void take_as_call(struct ktrace_replay *replay, const struct ktrace_syscall_site *site,
			 const struct ktrace_label *label, const struct ktrace_event *event)
{
	struct ktrace_call call = { label, event->task, event->time, event->flags, event->words };

	if (site->step != KTRACE_STEP_ENTRY) {
		int error = ktrace_decode_error(site->syscall, event->words[0]);

		call.value = error ? -(uint64_t)error : event->words[0];
		call.missing |= KTRACE_RECORD_NO_DURATION;
	}
	ktrace_outlet_take(replay->outlet, &call);
}

int ktrace_replay_take_syscall(struct ktrace_replay *replay, const struct ktrace_syscall_site *site,
			       const struct ktrace_event *event)
{
	const struct ktrace_label *label =
		site->syscall ? ktrace_stream_label(&replay->playback.stream, event->site) : NULL;
	const struct ktrace_task_name *task = event->task;
	int error = ktrace_syscall_event_check(site, event);
	struct ktrace_task_name subject;

	if (error)
		return error;
	/* A fork or a signal can be about another task than the one that it happens in. */
	if (!label) {
		subject = (struct ktrace_task_name){ event->words[1], event->words[0] };
		task = &subject;
	}
	if (!ktrace_selection_has(&replay->selection, event->time, task, label))
		return 0;
	if (replay->strace) {
		ktrace_replay_advance(replay, event->time);
		ktrace_strace_take(replay->strace, site, event);
	} else if (label) {
		take_as_call(replay, site, label, event);
	}
	return 0;
}

void ktrace_replay_finish_strace(struct ktrace_replay *replay, uint64_t time)
{
	struct ktrace_strace *strace = replay->strace;
	const struct ktrace_strace_style *style = strace->style;

	ktrace_replay_advance(replay, time);
	ktrace_strace_finish(strace, time);
	if (style->wishes.tally)
		ktrace_summary_print(&replay->printer->writer, &style->summary, strace->tallies,
				     style->is_json);
}
