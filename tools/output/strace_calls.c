// SPDX-License-Identifier: GPL-2.0-only
/* A call's line, from its entry to its exit. */
#include "output/traced.h"

/* A line that may turn out not to be wanted is not shown in halves. */
static bool is_staged(const struct ktrace_strace_style *style)
{
	return style->statuses != KTRACE_STATUS_ANY || style->is_json || style->is_summary_only;
}

static bool has_fd(const struct ktrace_fd_set *set, int fd)
{
	ktrace_array_for_each(member, &set->fds)
		if (*member == fd)
			return !set->is_inverted;
	return set->is_inverted;
}

static struct ktrace_text *dump_of(struct ktrace_traced *task)
{
	const struct ktrace_strace_style *style = task->strace->style;
	const struct ktrace_syscall *syscall = task->view.syscall;
	int fd = task->slots[0];

	/* socketcall's descriptor is in memory, whose piece comes first. */
	if (syscall->first_slot && task->view.entry.end - task->view.entry.start > 2)
		fd = (int)task->view.entry.start[2];
	ktrace_text_cut(&task->dump, 0);
	if (has_fd(syscall->traits & KTRACE_CALL_READS ? &style->reads : &style->writes, fd))
		return &task->dump;
	return NULL;
}

static void open_line(struct ktrace_traced *task)
{
	if (task->is_hidden || is_staged(task->strace->style))
		return;
	ktrace_sink_interrupt(task->sink);
	task->sink->open = task;
}

static void decode_entry(struct ktrace_traced *task)
{
	ktrace_decode_entry(&task->view, task->slots);
	task->is_hidden = task->view.style->path_count && !task->view.is_on_path;
}

static void note_personality(struct ktrace_traced *task)
{
	task->is_compat = !task->is_compat;
	if (!(task->strace->style->quiet & KTRACE_QUIET_PERSONALITY))
		ktrace_strace_tell(task->strace, "[ Process PID=%u runs in %d bit mode. ]",
				   task->name.tid, task->is_compat ? 32 : 64);
}

/* The task's slots, time, address and pieces are set. */
static void begin_call(struct ktrace_traced *task, const struct ktrace_syscall *call)
{
	const struct ktrace_strace_style *style = task->strace->style;
	struct ktrace_view *view = &task->view;

	if (task->is_compat != (call->model != KTRACE_MODEL_NATIVE))
		note_personality(task);
	task->call = call;
	task->shown = 0;
	task->is_split = false;
	if (call->number != KTRACE_SYSCALL_OTHER)
		task->slots[KTRACE_SYSCALL_NUMBER_SLOT] = call->number;
	view->syscall = ktrace_syscall_subcall(call, task->slots[0]) ?: call;
	view->manner = style->wishes.manners[view->syscall->index];
	view->dump = view->style->dumps & view->syscall->traits ? dump_of(task) : NULL;
	ktrace_line_begin(task, &task->line, task->entered);
	ktrace_line_name(task, &task->line);
	ktrace_text_literal(&task->line, "(");
	task->args_start = ktrace_text_length(&task->line);
	decode_entry(task);
}

static void keep_entry(struct ktrace_traced *task)
{
	struct ktrace_pieces *pieces = &task->view.entry;

	ktrace_text_cut(&task->entry, 0);
	ktrace_text_add(&task->entry, pieces->start,
			(pieces->end - pieces->start) * sizeof(uint64_t));
	*pieces = ktrace_pieces_in(task->entry.start, task->entry.at);
}

static void enter(struct ktrace_traced *task, const struct ktrace_syscall_site *site,
		  const struct ktrace_event *event)
{
	bool was_presumed = task->is_presumed && task->call == site->syscall;
	struct ktrace_view *view = &task->view;

	if (task->call && !was_presumed)
		ktrace_traced_abandon(task, KTRACE_STATUS_UNAVAILABLE, event->time);
	view->entry =
		ktrace_pieces_in(event->words + site->words, event->words + event->word_count);
	task->is_presumed = false;
	if (was_presumed) {
		keep_entry(task);
		return;
	}
	for (unsigned int i = 0; i < site->arg_count; i++)
		task->slots[i] = event->words[i];
	task->entered = ktrace_site_word(event->words, site->time, event->time);
	task->address = ktrace_site_word(event->words, site->address, 0);
	begin_call(task, site->syscall);

	/* An exec that was not captured whole awaits its image. */
	if (view->is_partial && view->syscall->traits & KTRACE_CALL_EXECS) {
		keep_entry(task);
		return;
	}
	if (view->has_more && view->entry.start != view->entry.end)
		keep_entry(task);
	else
		view->entry.end = view->entry.start;
	open_line(task);
}

void ktrace_strace_presume(struct ktrace_strace *strace, const struct ktrace_adopted *adopted,
			   uint64_t time)
{
	struct ktrace_traced *task = ktrace_traced_find(strace, adopted->name.tid);
	const struct ktrace_syscall *syscall = adopted->syscall, *meant;

	ktrace_strace_settle(strace);
	if (!syscall || !task || task->is_heard_from)
		return;
	meant = ktrace_syscall_subcall(syscall, adopted->slots[0]) ?: syscall;
	if (!(strace->style->wishes.manners[meant->index] & KTRACE_TRACED))
		return;
	ktrace_traced_stir(task);
	memcpy(task->slots, adopted->slots, sizeof(task->slots));
	task->entered = time;
	task->view.entry =
		ktrace_pieces_in(adopted->pieces, adopted->pieces + adopted->piece_words);
	begin_call(task, syscall);
	if (adopted->piece_words)
		keep_entry(task);
	task->is_presumed = true;
	open_line(task);
}

void ktrace_traced_exec(struct ktrace_traced *task, const struct ktrace_image *image)
{
	if (!task->call || !task->view.is_partial || task->sink->open == task || task->is_split)
		return;
	task->view.image = image;
	if (image) {
		ktrace_text_cut(&task->line, task->args_start);
		decode_entry(task);
	}
	task->view.image = NULL;
	task->view.is_partial = false;
	open_line(task);
}

static void resume_line(struct ktrace_traced *task, uint64_t time)
{
	ktrace_line_begin(task, &task->line, time);
	ktrace_text_literal(&task->line, "<... ");
	ktrace_line_name(task, &task->line);
	ktrace_text_literal(&task->line, " resumed>");
	task->shown = 0;
}

static void end_line(struct ktrace_traced *task)
{
	struct ktrace_sink *sink = task->sink;

	if (sink->open == task)
		sink->open = NULL;
	ktrace_sink_interrupt(sink);
	ktrace_text_literal(&task->line, "\n");
	ktrace_sink_write(sink, &task->line, task->shown);
	if (task->view.dump && ktrace_text_length(&task->dump))
		ktrace_sink_write(sink, &task->dump, 0);
	if (ktrace_text_length(&task->stack))
		ktrace_sink_write(sink, &task->stack, 0);
	ktrace_text_cut(&task->stack, 0);
}

static bool is_wanted(const struct ktrace_traced *task, enum ktrace_status status)
{
	return !task->is_hidden && task->strace->style->statuses & status;
}

void ktrace_traced_abandon(struct ktrace_traced *task, enum ktrace_status status, uint64_t time)
{
	const struct ktrace_strace_style *style = task->strace->style;

	if (!task->call)
		return;
	task->call = NULL;
	task->is_presumed = false;
	ktrace_text_cut(&task->exit, 0);
	if (!is_wanted(task, status) || style->is_summary_only)
		return;
	if (style->is_json) {
		ktrace_object_call(task, ktrace_text_length(&task->line), false, 0);
		return;
	}
	if (task->is_split && status != KTRACE_STATUS_UNFINISHED)
		return;
	if (task->is_split)
		resume_line(task, time);
	if (status == KTRACE_STATUS_DETACHED)
		ktrace_text_literal(&task->line, " <detached ...>");
	else if (task->view.has_more || status == KTRACE_STATUS_UNAVAILABLE)
		ktrace_text_literal(&task->line, " <unfinished ...>");
	if (status == KTRACE_STATUS_UNFINISHED) {
		ktrace_put_equals(&task->line, task->strace->style->column);
		ktrace_text_literal(&task->line, "?");
	}
	end_line(task);
}

static void put_result(struct ktrace_traced *task, uint64_t duration)
{
	const struct ktrace_strace_style *style = task->strace->style;
	size_t result = ktrace_text_length(&task->line);

	if (style->is_json) {
		ktrace_decode_result(&task->view);
		ktrace_object_call(task, result, true, duration);
		return;
	}
	ktrace_put_equals(&task->line, task->strace->style->column);
	ktrace_decode_result(&task->view);
	if (style->duration.is_wanted) {
		ktrace_text_literal(&task->line, " <");
		ktrace_line_seconds(&task->line, duration, style->duration.digits, 0);
		ktrace_text_literal(&task->line, ">");
	}
	end_line(task);
}

static void leave(struct ktrace_traced *task, const struct ktrace_syscall_site *site,
		  const uint64_t *words, const uint64_t *end, uint64_t time)
{
	struct ktrace_strace *strace = task->strace;
	const struct ktrace_strace_style *style = strace->style;
	struct ktrace_view *view = &task->view;
	int error = ktrace_decode_error(site->syscall, words[0]);
	/* A call that was not seen to begin has no duration of its own. */
	uint64_t duration = ktrace_site_word(words, site->duration, 0) ?: time - task->entered;
	uint64_t tally = ktrace_site_word(words, site->tally, duration);

	task->call = NULL;
	if (error == KTRACE_ERESTART_RESTARTBLOCK && view->syscall->signature->args[0])
		view->interrupted = view->syscall->name;
	if (!is_wanted(task, error ? KTRACE_STATUS_FAILED : KTRACE_STATUS_SUCCESSFUL))
		return;
	if (style->wishes.tally) {
		ktrace_syscall_tally_merge(
			&strace->tallies[view->syscall->index],
			&(struct ktrace_syscall_tally){ 1, !!error, tally, tally, tally });
		if (style->is_summary_only)
			return;
	}
	if (task->is_split)
		resume_line(task, task->entered + duration);
	view->exit = ktrace_pieces_in(words + site->words, end);
	ktrace_decode_exit(view, words[0]);
	put_result(task, duration);
}

void ktrace_traced_release(struct ktrace_traced *task)
{
	const uint64_t *words = (void *)task->exit.start, *end = (void *)task->exit.at;

	ktrace_text_cut(&task->exit, 0);
	if (words != end)
		leave(task, task->exit_site, words, end, task->held_since);
	if (task->signals.count)
		ktrace_traced_release_signals(task);
	task->held_since = 0;
}

static void take_exit(struct ktrace_traced *task, const struct ktrace_syscall_site *site,
		      const struct ktrace_event *event)
{
	int error = ktrace_decode_error(site->syscall, event->words[0]);

	if (ktrace_error_is_interrupt(error) && !task->signals.count) {
		ktrace_text_add(&task->exit, event->words, event->word_count * sizeof(uint64_t));
		task->exit_site = site;
		task->held_since = event->time;
		task->strace->has_held = true;
		return;
	}
	leave(task, site, event->words, event->words + event->word_count, event->time);
	if (task->held_since)
		ktrace_traced_release(task);
}

/* Its entry was lost, and the loss has been marked. */
static void take_lone_exit(struct ktrace_traced *task, const struct ktrace_syscall_site *site,
			   const struct ktrace_event *event)
{
	const struct ktrace_strace_style *style = task->strace->style;

	ktrace_traced_abandon(task, KTRACE_STATUS_UNAVAILABLE, event->time);
	task->view.syscall = site->syscall;
	task->view.manner = KTRACE_RAW;
	task->view.has_more = false;
	task->view.dump = NULL;
	task->slots[KTRACE_SYSCALL_NUMBER_SLOT] = site->syscall->number;
	task->entered = event->time;
	task->is_hidden = style->wishes.style.path_count;
	task->is_split = !style->is_json;
	task->args_start = 0;
	ktrace_text_cut(&task->line, 0);
	leave(task, site, event->words, event->words + event->word_count, event->time);
}

static void take_whole(struct ktrace_traced *task, const struct ktrace_syscall_site *site,
		       const struct ktrace_event *event)
{
	ktrace_traced_abandon(task, KTRACE_STATUS_UNAVAILABLE, event->time);
	task->entered = event->time;
	task->view.entry = (struct ktrace_pieces){};
	begin_call(task, site->syscall);
	leave(task, site, event->words, event->words + site->words, event->time);
}

void ktrace_traced_take(struct ktrace_strace *strace, const struct ktrace_syscall_site *site,
			const struct ktrace_event *event)
{
	struct ktrace_traced *task;

	if (site->step == KTRACE_STEP_TASK) {
		ktrace_traced_take_event(strace, site, event);
		return;
	}
	/* The task's own end tells of a call that has no value. */
	if (event->flags & KTRACE_RECORD_NO_VALUE)
		return;
	task = ktrace_traced_get(strace, event->task);
	if (task->held_since && site->step != KTRACE_STEP_EXIT)
		ktrace_traced_release(task);

	if (site->step == KTRACE_STEP_ENTRY) {
		enter(task, site, event);
	} else if (site->step == KTRACE_STEP_WHOLE) {
		take_whole(task, site, event);
	} else if (task->call && task->call == site->syscall && !ktrace_text_length(&task->exit)) {
		take_exit(task, site, event);
	} else {
		take_lone_exit(task, site, event);
	}
	if (strace->style->is_plain && !task->call && !task->held_since && !task->is_compat)
		strace->usual = task;
}
