/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A probe is what the user names: one program at many sites, with one set of
 * counters. It stays, detached, until its session is freed, since records that
 * are still to be read refer to its sites.
 */
#ifndef KTRACE_PROBE_H
#define KTRACE_PROBE_H

#include "kmod/session.h"
#include "kmod/site.h"

struct ktrace_module;

struct ktrace_probe {
	struct ktrace_session *session;
	const struct ktrace_program *program;
	struct ktrace_tally __percpu *tally;
	enum ktrace_probe_kind kind;
	u32 id;

	/* Under ktrace_sites_lock. */
	struct ktrace_checked_place *places;
	u32 place_count;
	struct ktrace_site *own_sites; /* one for each place, unless that is in a module */
	struct list_head sites;
	struct list_head watch; /* on a list while it is attached and has places in modules */
	u64 provider_misses;
	u64 unarmed;
	bool inexact;
	bool has_lost_module;
	u32 absent_sites;

	/* What became of its spilled records. Under the backlog's lock. */
	u64 held, dropped;
};

struct ktrace_site *ktrace_site_find(const struct ktrace_session *session, u64 id);

int ktrace_probe_attach(struct ktrace_session *session, struct ktrace_attach *attach);
void ktrace_probe_detach(struct ktrace_probe *probe);
void ktrace_probe_take_misses(struct ktrace_probe *probe);

/*
 * Patching text costs much the same for one probe as for thousands. So those of a
 * session that has not started wait for this, which must precede any look at them.
 */
void ktrace_probes_arm(struct ktrace_session *session);
void ktrace_probes_forget_misses(struct ktrace_session *session);
void ktrace_probes_detach(struct ktrace_session *session);
void ktrace_probes_free(struct ktrace_session *session);

void ktrace_providers_renew(void);

void ktrace_probes_enter_module(struct ktrace_module *module);
void ktrace_probes_leave_module(struct ktrace_module *module, bool init_only);

#endif
