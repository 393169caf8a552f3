/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A session: one open file, with its probes, targets, rings and maps.
 *
 * Each session has a slot, and a set of sessions is a mask of slots. A site
 * fires for the sessions that are both in ktrace_running and in the task's own
 * set, so one bit starts and stops all of a session's probes.
 *
 * Handlers run with preemption off and take no reference. All that they use is
 * unpublished first, and freed after a grace period. Task work can outlive the
 * file, so it holds a reference, and the last one frees the session.
 *
 * Lock order:
 *	session->lock		one request at a time; held across user copies
 *	  ktrace_sites_lock	sites, providers and modules; never across a user copy
 *	  spills->lock
 *	    spill->lock, strays->take_lock
 *	      backlog->lock
 */
#ifndef KTRACE_SESSION_H
#define KTRACE_SESSION_H

#include <linux/kref.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "kmod/backlog.h"
#include "kmod/rings.h"
#include "kmod/strays.h"

struct ktrace_session {
	struct rcu_head rcu; /* kfree_rcu() needs it in the first 4 KiB */
	struct kref ref;
	struct mutex lock;
	unsigned int slot;
	enum ktrace_state state;
	struct ktrace_reason reason;
	bool has_reason; /* the request in progress has left one */
	bool has_starved; /* the guard has switched it off */
	struct pid *owner; /* the process that opened it */
	struct pid_namespace *pid_namespace;
	struct mem_cgroup *memcg;

	enum ktrace_target_kind target;
	struct cgroup *cgroup;
	bool may_wait;

	struct ktrace_rings rings;
	struct delayed_work tick;
	unsigned long latency; /* in jiffies */

	struct ktrace_backlog backlog;
	struct xarray spills;
	struct mutex spills_lock;
	struct ktrace_strays strays;
	struct work_struct blocked_work;
	bool has_spilled_entry; /* that @blocked_work has not yet looked at */

	struct xarray probes;
	struct list_head deferred; /* sites that ktrace_probes_arm() is still to arm */
	u32 probe_count;
	struct ktrace_site **sites; /* under ktrace_sites_lock, from KTRACE_FIRST_SITE on */
	u32 site_count, site_room;

	struct xarray programs;
	u32 program_count;
	u32 record_bytes;
	struct ktrace_station *__percpu *stations;

	u32 map_count;
	struct ktrace_map *maps[KTRACE_MAX_MAPS];
};

extern unsigned long ktrace_running;

struct ktrace_session *ktrace_session_create(void);
int ktrace_session_setup(struct ktrace_session *session, struct ktrace_setup *setup);
int ktrace_session_start(struct ktrace_session *session);
void ktrace_session_switch_off(struct ktrace_session *session);
void ktrace_session_stop(struct ktrace_session *session);
struct ktrace_session *ktrace_session_in(unsigned int slot);
struct ktrace_session *ktrace_session_get(unsigned int slot);
struct mem_cgroup *ktrace_session_get_payer(unsigned int slot);
void ktrace_session_put(struct ktrace_session *session);

/* Leaves the reason for KTRACE_IOC_REASON, and returns @error. */
__printf(3, 4) int ktrace_refuse(struct ktrace_session *session, int error, const char *format, ...);

/* Whether any record is on its way to the waited ring. */
static inline bool ktrace_session_is_behind(const struct ktrace_session *session)
{
	return READ_ONCE(session->strays.added) != READ_ONCE(session->strays.taken) ||
	       atomic_long_read(&session->backlog.bytes);
}

static inline enum ktrace_state ktrace_session_state(const struct ktrace_session *session)
{
	/* Pairs with the release in ktrace_session_setup(): past OPEN, the rings exist. */
	return smp_load_acquire(&session->state);
}

#endif
