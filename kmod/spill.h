/* SPDX-License-Identifier: GPL-2.0-only */
/* The records that a task keeps until it can wait. wait.h has the theory. */
#ifndef KTRACE_SPILL_H
#define KTRACE_SPILL_H

#include "kmod/session.h"

struct ktrace_spilled {
	struct ktrace_probe *probe;
	struct ktrace_task_name name;
	u64 ticks;
	const struct mm_struct *mm; /* only to compare with */
	u64 exec_id; /* after an exec, addresses mean other memory */
	u32 site;
	u32 word_count;
	u16 flags;
	u16 first_reference;
	u64 words[];
};

/*
 * One task's in one session. Its handlers add at @used. Whoever holds the lock
 * takes from @taken, and only the task itself, or a stopped session, starts over.
 */
struct ktrace_spill {
	struct mutex lock;
	struct task_struct *task; /* alive while a record is left */
	struct ktrace_ring *crowded;
	u64 ticket; /* of its last record in the backlog */
	u32 taken, used, room;
	bool ripe; /* the syscall has ended, so its task is about to empty it */
	u64 records[];
};

static inline size_t ktrace_spilled_size(const struct ktrace_spilled *record)
{
	return struct_size(record, words, record->word_count);
}

/* The oldest record that is left, or NULL. Needs the lock. */
static inline struct ktrace_spilled *ktrace_spill_first(struct ktrace_spill *spill)
{
	/* Pairs with the release in ktrace_spill_add(). */
	return spill->taken < smp_load_acquire(&spill->used) ? (void *)spill->records + spill->taken :
							       NULL;
}

/* Makes a whole record for the backlog, from the current memory if @can_read. NULL for no room. */
struct ktrace_held *ktrace_spilled_finish(struct ktrace_session *session,
					  struct ktrace_spilled *record, bool can_read,
					  bool patient);

#endif
