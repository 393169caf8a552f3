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

static inline void begin_line(struct ktrace_traced *task)
{
	if (task->strace->style->prefix)
		ktrace_line_begin(task, &task->line, 0);
	else
		ktrace_text_cut(&task->line, 0);
}

static inline void write_line(struct ktrace_traced *task)
{
	ktrace_sink_interrupt(task->sink);
	ktrace_sink_write(task->sink, &task->line, 0);
}

static __attribute__((noinline)) void print_call(struct ktrace_traced *task, uint64_t value)
{
	begin_line(task);
	ktrace_decode_whole(&task->view, task->strace->entry.words, value,
			    task->strace->style->column);
	write_line(task);
}

/* One that has no arguments and cannot fail. */
static __attribute__((noinline)) void
print_pure(struct ktrace_traced *task, const struct ktrace_syscall *syscall, uint32_t value)
{
	struct ktrace_text *line = &task->line;

	begin_line(task);
	ktrace_text_add_padded(line, syscall->opening, syscall->opening_length,
			       sizeof(syscall->opening));
	ktrace_put_equals(line, task->strace->style->column);
	line->at = ktrace_put_literal(
		ktrace_put_unsigned(ktrace_text_reserve(line, KTRACE_NUMBER_BYTES + 1), value),
		"\n");
	write_line(task);
}

static bool is_usual(const struct ktrace_syscall *syscall, unsigned int manner)
{
	return syscall->is_list && !(manner & KTRACE_RAW);
}

/* For so few, this is quicker than what the compiler makes of memcpy(). */
static inline void copy_words(uint64_t *to, const uint64_t *from, size_t count)
{
	if (count % 2)
		to[count - 1] = from[count - 1];
	for (count &= ~1; count; count -= 2)
		memcpy(&to[count - 2], &from[count - 2], 2 * sizeof(*to));
}

/* These two return false, having done nothing that counts, for what is not usual. */
static inline bool take_first(struct ktrace_strace *strace, const struct ktrace_syscall_site *site,
			      const struct ktrace_event *event)
{
	struct ktrace_postponed *entry = &strace->entry;
	struct ktrace_view *view = &strace->usual->view;
	size_t count = event->word_count;

	if (site->step != KTRACE_STEP_ENTRY && site->step != KTRACE_STEP_WHOLE)
		return false;
	view->manner = strace->style->wishes.manners[site->syscall->index];
	if (!is_usual(site->syscall, view->manner) || count > ARRAY_SIZE(entry->words))
		return false;
	if (site->step == KTRACE_STEP_WHOLE) {
		print_pure(strace->usual, site->syscall, event->words[0]);
		return true;
	}
	view->syscall = site->syscall;
	view->entry = ktrace_pieces_in(entry->words + site->words, entry->words + count);
	entry->site = site;
	entry->time = event->time;
	entry->word_count = count;
	copy_words(entry->words, event->words, count);
	return true;
}

static inline bool take_second(struct ktrace_strace *strace, const struct ktrace_syscall_site *site,
			       const struct ktrace_event *event)
{
	struct ktrace_view *view = &strace->usual->view;
	const uint64_t *words = event->words;

	if (site->step != KTRACE_STEP_EXIT || site->syscall != view->syscall ||
	    (-words[0] <= KTRACE_LARGEST_ERRNO && words[0] && ktrace_error_is_interrupt(-words[0])))
		return false;
	view->exit = ktrace_pieces_in(words + site->words, words + event->word_count);
	strace->entry.site = NULL;
	print_call(strace->usual, words[0]);
	return true;
}

void ktrace_strace_take(struct ktrace_strace *strace, const struct ktrace_syscall_site *site,
			const struct ktrace_event *event)
{
	if (!strace->usual || event->flags || strace->usual->name.tid != event->task->tid ||
	    !(strace->entry.site ? take_second(strace, site, event)
				 : take_first(strace, site, event)))
		take_slowly(strace, site, event);
}
