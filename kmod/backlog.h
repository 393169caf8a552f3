/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Records on their way into the waited ring, oldest first.
 *
 * Anyone who may sleep can pump them in: their task, the reader, or a timer. A
 * record thus reaches the reader even if its task is killed. One that is larger
 * than the ring goes in fragments, which nothing comes between.
 */
#ifndef KTRACE_BACKLOG_H
#define KTRACE_BACKLOG_H

#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "kmod/ring.h"

struct ktrace_backlog {
	struct mutex lock; /* guards the list, and is the right to write the ring */
	struct ktrace_ring *ring;
	struct list_head records;
	struct ktrace_task_name named;
	u64 queued, written; /* counts of records, which serve as tickets */
	atomic_long_t bytes;
	bool released; /* nobody is to wait any longer */
	bool sealed; /* nothing more is taken, so that the counters are final */
	wait_queue_head_t progress;
	/*
	 * Tasks that wait for the reader. They are woken a batch at a time, since
	 * thousands at once would starve the reader, and all go to sleep again.
	 */
	wait_queue_head_t turns;
	struct delayed_work next_turn;
};

struct ktrace_held {
	struct list_head list;
	struct ktrace_task_name name;
	struct ktrace_message rest; /* what is not yet in the ring */
	size_t room;
	u64 body[];
};

void ktrace_backlog_init(struct ktrace_backlog *backlog, struct ktrace_ring *ring);
void ktrace_backlog_destroy(struct ktrace_backlog *backlog);
struct ktrace_held *ktrace_backlog_admit(struct ktrace_backlog *backlog, size_t room, bool patient);
u64 ktrace_backlog_add(struct ktrace_backlog *backlog, struct ktrace_held *held, u64 *tally);
void ktrace_backlog_discard(struct ktrace_backlog *backlog, struct ktrace_held *held);
void ktrace_backlog_lose(struct ktrace_backlog *backlog, u64 *tally);
bool ktrace_backlog_pump(struct ktrace_backlog *backlog);
/* For a task that leaves @turns. */
void ktrace_backlog_pass_turn(struct ktrace_backlog *backlog);
void ktrace_backlog_release(struct ktrace_backlog *backlog);
void ktrace_backlog_seal(struct ktrace_backlog *backlog);

#endif
