/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A site is one probe at one hook. Providers arm sites and keep them on RCU
 * chains that their handlers walk, so a hook serves any number of probes and
 * sessions, and taking a site away needs no memory and cannot fail.
 */
#ifndef KTRACE_SITE_H
#define KTRACE_SITE_H

#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/percpu.h>

#include "kmod/compat/arch.h"

struct ktrace_program;
struct ktrace_station;

/* A probe's counters on one CPU. */
struct ktrace_tally {
	u64 hits;
	u64 entered; /* calls whose return is awaited */
	u64 filtered;
	u64 spilled;
	u64 lost[KTRACE_LOSSES];
	u64 missed[KTRACE_MISSES];
};

/* A program of one instruction is decoded when its site is made, and runs inline. */
enum ktrace_action {
	KTRACE_ACTION_COUNT,
	KTRACE_ACTION_RECORD,
	KTRACE_ACTION_GATHER, /* a record with pieces */
	KTRACE_ACTION_INTERPRET,
	KTRACE_ACTION_NONE, /* the site fires at the call's other end */
};

struct ktrace_site {
	/* An inline hit reads only these. */
	struct hlist_node chain;
	unsigned long hook; /* what its provider's handler knows it by */
	unsigned long session_bit;
	struct ktrace_tally __percpu *tally;
	struct ktrace_ring __percpu *ring;
	u64 serial; /* grows with each arming, so a chain has the newest first */
	/* The end of the default record's header, ready to be copied as one word. */
	struct_group(header,
		u32 id;
		u16 record_size;
		u16 no_flags;
	);
	u8 arg_count;
	u8 at_entry, at_return; /* enum ktrace_action */

	/* A program's hit reads these too. */
	const struct ktrace_place_piece *pieces; /* NULL if it has none */
	const struct ktrace_program *program;
	struct ktrace_station *__percpu *stations; /* NULL if it needs no machine */
	struct ktrace_station *__percpu *unguarded; /* the same, if the guard need not see it */
	u8 arg_positions[KTRACE_MAX_ARGS]; /* in the hit's slots, plus one; or zero if elsewhere */

	enum ktrace_probe_kind kind;
	bool is_strict; /* as KTRACE_PLACE_SYS_ENTER and KTRACE_PLACE_SYS_EXIT say */
	bool is_fence;
	bool holds_frames; /* though it hooks no return as a rule */
	bool is_absent; /* it went with its module */
	struct ktrace_probe *probe;
	const struct ktrace_provider *provider;
	const struct ktrace_arg *args; /* NULL for slots in order */
	unsigned long address;
	u32 offset;
	u32 place;
	enum ktrace_site_state state;
	int error;
	struct ktrace_module *module; /* while it is armed in one */
	char *symbol; /* if its place is in a module */
	void *private; /* its provider's */
	struct list_head sibling; /* in its probe */
	struct list_head batch;
};

/*
 * Sites come in batches, linked through @batch, since patching text costs much
 * the same for one as for thousands. All calls hold ktrace_sites_lock.
 */
struct ktrace_provider {
	/* Each site leaves the batch through ktrace_site_refuse(), or is published. */
	void (*arm)(struct list_head *batch);
	/* Unpublishes the sites. The caller waits for handlers that still use them. */
	void (*disarm)(struct list_head *batch);
	/* Optional: takes the count of misses that the kernel keeps for a site. */
	unsigned long (*take_misses)(struct ktrace_site *site);
	/* Optional: a session has started, or a CPU has come online. */
	void (*renew)(void);
	enum ktrace_saved saved;
	bool runs_when_idle; /* where RCU is not watching */
};

extern const struct ktrace_provider ktrace_function_provider;
extern const struct ktrace_provider ktrace_graph_provider;
extern const struct ktrace_provider ktrace_kprobe_provider;
extern const struct ktrace_provider ktrace_syscall_provider;
extern const struct ktrace_provider ktrace_syscall_function_provider;
extern const struct ktrace_provider ktrace_task_provider;
extern const struct ktrace_provider ktrace_timer_provider;
extern const struct ktrace_provider ktrace_tracepoint_provider;
extern const struct ktrace_provider ktrace_user_provider;

extern struct mutex ktrace_sites_lock;

static __always_inline bool ktrace_kind_is_return(enum ktrace_probe_kind kind)
{
	return kind == KTRACE_PROBE_RETURN || kind == KTRACE_PROBE_USER_RETURN;
}

static __always_inline bool ktrace_kind_awaits(enum ktrace_probe_kind kind)
{
	return ktrace_kind_is_return(kind) || kind == KTRACE_PROBE_SYSCALL;
}

static __always_inline bool ktrace_kind_is_function(enum ktrace_probe_kind kind)
{
	return kind == KTRACE_PROBE_ENTRY || kind == KTRACE_PROBE_RETURN ||
	       kind == KTRACE_PROBE_GRAPH_ROOT || kind == KTRACE_PROBE_GRAPH;
}

static __always_inline bool ktrace_kind_is_user(enum ktrace_probe_kind kind)
{
	return kind == KTRACE_PROBE_USER || kind == KTRACE_PROBE_USER_RETURN;
}

static __always_inline bool ktrace_kind_is_syscall(enum ktrace_probe_kind kind)
{
	return kind == KTRACE_PROBE_SYSCALL_ENTRY || kind == KTRACE_PROBE_SYSCALL;
}

/* Whether it needs the kernel's formatted record of its tracepoint. */
static __always_inline bool ktrace_site_has_record(const struct ktrace_site *site)
{
	return site->kind == KTRACE_PROBE_TRACEPOINT && site->arg_count;
}

/* For providers. */
void ktrace_site_refuse(struct ktrace_site *site, enum ktrace_site_state state);
void ktrace_site_fail(struct ktrace_site *site, int error);
bool ktrace_site_publish(struct ktrace_site *site, struct hlist_head *chain);
void ktrace_site_unpublish(struct ktrace_site *site);
void ktrace_sites_wait(bool runs_when_idle);

void ktrace_sites_arm(struct list_head *batch);
void ktrace_sites_disarm(struct list_head *batch);

#endif
