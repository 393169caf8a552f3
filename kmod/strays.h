/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Events of a task that happen where nothing can wait: in the scheduler, or in
 * the sender of a signal. While the reader is behind, they would overtake their
 * task's records or find the ring full. So they go to a short queue instead,
 * which a worker empties into the backlog at once.
 */
#ifndef KTRACE_STRAYS_H
#define KTRACE_STRAYS_H

#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

struct ktrace_hit;
struct ktrace_message;
struct ktrace_session;
struct ktrace_stray;

struct ktrace_strays {
	struct ktrace_stray *queue; /* NULL in a session that does not wait */
	raw_spinlock_t add_lock;
	struct mutex take_lock;
	unsigned int added, taken;
	u64 ticket; /* of the last one in the backlog */
	struct irq_work kick;
	struct work_struct work;
};

int ktrace_strays_create(struct ktrace_session *session);
void ktrace_strays_drain(struct ktrace_session *session);
void ktrace_strays_finish(struct ktrace_session *session);
void ktrace_strays_free(struct ktrace_session *session);

/* For handlers, but not in an NMI. Returns false if there is no room. */
bool ktrace_strays_add(const struct ktrace_hit *hit, const struct ktrace_message *message);

#endif
