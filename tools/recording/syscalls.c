// SPDX-License-Identifier: GPL-2.0-only
#include "recording/syscalls.h"

#include <errno.h>
#include <sys/param.h>

#define WORD sizeof(uint64_t)
#define SLOTS (KTRACE_SYSCALL_NUMBER_SLOT + 1)
#define MOST_WORDS (KTRACE_MAX_BLOCK_BYTES / WORD)

/* A syscall goes by its ABI and its number, which are the kernel's. */
struct stored_site {
	uint32_t site, number;
	bool is_compat;
	struct ktrace_syscall_site layout;
};

struct stored_task {
	struct ktrace_adopted adopted;
	const char *comm;
	bool is_blocked, is_compat;
	uint64_t *slots;
	size_t slot_count;
};

static const char *const steps[] = {
	[KTRACE_STEP_ENTRY] = "entry",
	[KTRACE_STEP_EXIT] = "exit",
	[KTRACE_STEP_WHOLE] = "whole",
	[KTRACE_STEP_TASK] = "task",
};

static const char *const events[] = {
	[KTRACE_TASK_FORK] = "fork",
	[KTRACE_TASK_EXEC] = "exec",
	[KTRACE_TASK_EXIT] = "exit",
	[KTRACE_TASK_SIGNAL] = "signal",
	[KTRACE_TASK_UNDELIVERED] = "undelivered",
	[KTRACE_TASK_STOP] = "stop",
};

/* The words that the printer reads of each. */
static const uint8_t event_words[ARRAY_SIZE(events)] = {
	[KTRACE_TASK_FORK] = 2,
	[KTRACE_TASK_EXEC] = 7,
	[KTRACE_TASK_EXIT] = 4,
	[KTRACE_TASK_SIGNAL] = 2 + KTRACE_SIGINFO_WORDS,
	[KTRACE_TASK_UNDELIVERED] = 2 + KTRACE_SIGINFO_WORDS,
	[KTRACE_TASK_STOP] = 3,
};

const struct ktrace_stored ktrace_stored_strace_head[] = {
	KTRACE_STORE_LIST("words", struct ktrace_strace_head, words, word_count, INT32_MAX,
			  ktrace_stored_string),
	KTRACE_STORE_NUMBER("launcher", struct ktrace_strace_head, launcher, INT32_MAX),
	KTRACE_STORE_NUMBER("command", struct ktrace_strace_head, command, INT32_MAX),
	{},
};

static const struct ktrace_stored stored_site[] = {
	KTRACE_STORE_NUMBER("site", struct stored_site, site, KTRACE_LAST_SITE),
	KTRACE_STORE_FLAG("i386", struct stored_site, is_compat),
	KTRACE_STORE_NUMBER("number", struct stored_site, number, UINT32_MAX),
	KTRACE_STORE_CHOICE("step", struct stored_site, layout.step, steps),
	KTRACE_STORE_CHOICE("event", struct stored_site, layout.event, events),
	KTRACE_STORE_NUMBER("words", struct stored_site, layout.words, UINT8_MAX),
	KTRACE_STORE_NUMBER("args", struct stored_site, layout.arg_count, SLOTS),
	KTRACE_STORE_NUMBER("time", struct stored_site, layout.time, UINT8_MAX),
	KTRACE_STORE_NUMBER("address", struct stored_site, layout.address, UINT8_MAX),
	KTRACE_STORE_NUMBER("duration", struct stored_site, layout.duration, UINT8_MAX),
	KTRACE_STORE_NUMBER("tally", struct stored_site, layout.tally, UINT8_MAX),
	{},
};

static const struct ktrace_stored stored_task[] = {
	KTRACE_STORE_NUMBER("pid", struct stored_task, adopted.name.pid, INT32_MAX),
	KTRACE_STORE_NUMBER("tid", struct stored_task, adopted.name.tid, INT32_MAX),
	KTRACE_STORE_STRING("comm", struct stored_task, comm),
	KTRACE_STORE_NUMBER("threads", struct stored_task, adopted.threads, UINT32_MAX),
	KTRACE_STORE_FLAG("blocked", struct stored_task, is_blocked),
	KTRACE_STORE_FLAG("i386", struct stored_task, is_compat),
	KTRACE_STORE_LIST("slots", struct stored_task, slots, slot_count, SLOTS,
			  ktrace_stored_word),
	KTRACE_STORE_LIST("pieces", struct stored_task, adopted.pieces, adopted.piece_words,
			  MOST_WORDS, ktrace_stored_word),
	{},
};

static const struct ktrace_syscall *find_syscall(bool is_compat, uint64_t number)
{
	return ktrace_syscall_get(is_compat ? KTRACE_SYSCALL_COMPAT : KTRACE_SYSCALL_NATIVE,
				  MIN(number, KTRACE_SYSCALL_OTHER));
}

void ktrace_syscall_site_note(struct ktrace_text *notes, uint32_t number,
			      const struct ktrace_syscall_site *site)
{
	struct stored_site stored = { .site = number, .layout = *site };

	if (site->syscall) {
		stored.number = site->syscall->number;
		stored.is_compat = site->syscall->model != KTRACE_MODEL_NATIVE;
	}
	ktrace_block_add_object(notes, KTRACE_BLOCK_SYSCALL, stored_site, &stored);
}

int ktrace_syscall_site_restore(struct ktrace_playback *playback, struct ktrace_syscall_site *site)
{
	struct stored_site stored = {};
	int error = ktrace_playback_restore(playback, stored_site, &stored);
	unsigned int least;

	if (error)
		return error;
	*site = stored.layout;
	if (site->step != KTRACE_STEP_TASK)
		site->syscall = find_syscall(stored.is_compat, stored.number);
	least = site->syscall ? site->step != KTRACE_STEP_ENTRY : event_words[site->event];
	least = MAX(MAX(least, site->arg_count), MAX(site->time, site->address));
	if (stored.site < KTRACE_FIRST_SITE ||
	    site->words < MAX(least, MAX(site->duration, site->tally)))
		return ktrace_fail(-EBADMSG, "site %u is described wrongly", stored.site);
	return (int)stored.site;
}

/* Returns how many fields fill the words exactly, or -1. */
static long count_fields(const uint64_t *words, size_t count, bool are_tagged)
{
	size_t at = 0;
	long fields = 0;

	for (; at + are_tagged < count; fields++) {
		const struct ktrace_field *field = (const void *)&words[at + are_tagged];

		at += are_tagged + 1 + howmany((size_t)field->size, WORD);
	}
	return at == count ? fields : -1;
}

int ktrace_syscall_event_check(const struct ktrace_syscall_site *site,
			       const struct ktrace_event *event)
{
	long fields = event->word_count < site->words
			      ? -1
			      : count_fields(event->words + site->words,
					     event->word_count - site->words, site->syscall);

	/* An exec has the file's name and the strings of its image, or nothing. */
	if (fields < 0 || (!site->syscall && fields == 1))
		return ktrace_fail(-EBADMSG, "an event does not fit its site, %u", event->site);
	return 0;
}

void ktrace_adopted_note(struct ktrace_text *notes, const struct ktrace_adopted *adopted)
{
	struct stored_task stored = { *adopted, adopted->name.comm, adopted->syscall };

	if (adopted->syscall) {
		stored.is_compat = adopted->syscall->model != KTRACE_MODEL_NATIVE;
		stored.slots = stored.adopted.slots;
		stored.slot_count = SLOTS;
	}
	ktrace_block_add_object(notes, KTRACE_BLOCK_ADOPTED, stored_task, &stored);
}

int ktrace_adopted_restore(struct ktrace_playback *playback, struct ktrace_adopted *adopted)
{
	struct stored_task stored = {};
	int error = ktrace_playback_restore(playback, stored_task, &stored);

	if (error)
		return error;
	if (count_fields(stored.adopted.pieces, stored.adopted.piece_words, true) < 0)
		return ktrace_fail(-EBADMSG, "a task's memory is described wrongly");
	*adopted = stored.adopted;
	snprintf(adopted->name.comm, sizeof(adopted->name.comm), "%s", stored.comm);
	for (size_t i = 0; i < stored.slot_count; i++)
		adopted->slots[i] = stored.slots[i];
	if (stored.is_blocked)
		adopted->syscall =
			find_syscall(stored.is_compat, adopted->slots[KTRACE_SYSCALL_NUMBER_SLOT]);
	return 0;
}
