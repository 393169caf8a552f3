// SPDX-License-Identifier: GPL-2.0-only
/*
 * The quick way for the usual call: its exit comes right after its entry, and no
 * option adds to its line. Such an entry is only put aside, and the line is made
 * in one pass at the exit. Whatever else comes first has the entry decoded after
 * all, so the output is the same either way.
 */
#include "output/traced.h"

void ktrace_strace_settle(struct ktrace_strace *strace)
{
	struct ktrace_postponed *entry = &strace->entry;
	const struct ktrace_syscall_site *site = entry->site;
	struct ktrace_traced *task = strace->usual;

	entry->site = NULL;
	if (site)
		ktrace_traced_take(strace, site,
				   &(struct ktrace_event){ .time = entry->time,
							   .task = &task->name,
							   .words = entry->words,
							   .word_count = entry->word_count });
	strace->usual = NULL;
}

static __attribute__((noinline)) void take_slowly(struct ktrace_strace *strace,
						  const struct ktrace_syscall_site *site,
						  const struct ktrace_event *event)
{
	ktrace_strace_settle(strace);
	ktrace_traced_take(strace, site, event);
}

static inline void open_line(struct ktrace_traced *task, const struct ktrace_syscall *syscall)
{
	if (task->strace->style->prefix)
		ktrace_line_begin(task, &task->line, 0);
	else
		ktrace_text_cut(&task->line, 0);
	ktrace_text_add_padded(&task->line, syscall->opening, syscall->opening_length,
			       sizeof(syscall->opening));
}

static inline void end_line(struct ktrace_traced *task)
{
	ktrace_text_literal(&task->line, "\n");
	ktrace_sink_interrupt(task->sink);
	ktrace_sink_write(task->sink, &task->line, 0);
}

static __attribute__((noinline)) void print_call(struct ktrace_traced *task,
						 const struct ktrace_syscall_site *site,
						 const struct ktrace_event *event, int error)
{
	struct ktrace_postponed *entry = &task->strace->entry;
	struct ktrace_view *view = &task->view;
	uint64_t value = event->words[0];

	view->entry = ktrace_pieces_in(entry->words + entry->site->words,
				       entry->words + entry->word_count);
	view->exit = ktrace_pieces_in(event->words + site->words, event->words + event->word_count);
	view->syscall = site->syscall;
	view->manner = task->strace->style->wishes.manners[site->syscall->index];
	entry->site = NULL;
	open_line(task, view->syscall);
	ktrace_decode_whole(view, entry->words, value, error);
	ktrace_line_equals(task);
	if (error || view->signature->result)
		ktrace_decode_result(view);
	else
		ktrace_text_unsigned(&task->line, value);
	end_line(task);
}

/* One that has no arguments and cannot fail. */
static __attribute__((noinline)) void
print_pure(struct ktrace_traced *task, const struct ktrace_syscall *syscall, uint32_t value)
{
	open_line(task, syscall);
	ktrace_line_equals(task);
	ktrace_text_unsigned(&task->line, value);
	end_line(task);
}

static bool is_usual(const struct ktrace_strace *strace, const struct ktrace_syscall *syscall)
{
	return syscall->is_list && !(strace->style->wishes.manners[syscall->index] & KTRACE_RAW);
}

/* For so few, this is quicker than what the compiler makes of memcpy(). */
static inline void copy_words(uint64_t *to, const uint64_t *from, size_t count)
{
	if (count % 2)
		to[count - 1] = from[count - 1];
	for (count &= ~1; count; count -= 2)
		memcpy(&to[count - 2], &from[count - 2], 2 * sizeof(*to));
}

void ktrace_strace_take(struct ktrace_strace *strace, const struct ktrace_syscall_site *site,
			const struct ktrace_event *event)
{
	struct ktrace_postponed *entry = &strace->entry;
	struct ktrace_traced *task = strace->usual;

	if (!task || event->flags || task->name.tid != event->task->tid) {
		take_slowly(strace, site, event);
	} else if (entry->site) {
		bool is_its_exit =
			site->step == KTRACE_STEP_EXIT && site->syscall == entry->site->syscall;
		int error = is_its_exit ? ktrace_decode_error(site->syscall, event->words[0]) : 0;

		if (is_its_exit && (!error || !ktrace_error_is_interrupt(error)))
			print_call(task, site, event, error);
		else
			take_slowly(strace, site, event);
	} else if (site->step == KTRACE_STEP_ENTRY && is_usual(strace, site->syscall) &&
		   event->word_count <= ARRAY_SIZE(entry->words)) {
		entry->site = site;
		entry->time = event->time;
		entry->word_count = event->word_count;
		copy_words(entry->words, event->words, event->word_count);
	} else if (site->step == KTRACE_STEP_WHOLE && is_usual(strace, site->syscall)) {
		print_pure(task, site->syscall, event->words[0]);
	} else {
		take_slowly(strace, site, event);
	}
}
