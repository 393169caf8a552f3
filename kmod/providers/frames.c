// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>
#include <linux/slab.h>

#include "kmod/providers/frames.h"

#define MOST_FRAMES (1 << 22)
/* kprobes has few hash buckets, and each batch waits for a grace period. */
#define VET_BATCH 512

static unsigned int return_frames = 16384;
module_param(return_frames, uint, 0444);
MODULE_PARM_DESC(return_frames, "Calls that can await their return at once");

struct kretprobe ktrace_frame_pool;
static unsigned int users;

unsigned int ktrace_frames_count(void)
{
	return clamp_t(unsigned int, return_frames, 1, MOST_FRAMES);
}

/* Never called or patched: a kretprobe needs some function to be registered on. */
static noinline int anchor(void)
{
	return users;
}

int ktrace_frames_get(ktrace_return_handler_t handler)
{
	int error;

	if (!users) {
		ktrace_frame_pool = (struct kretprobe){
			.kp = { .addr = (void *)anchor, .flags = KPROBE_FLAG_DISABLED },
			.maxactive = ktrace_frames_count(),
			.data_size = sizeof(struct ktrace_frame),
		};
		error = register_kretprobe(&ktrace_frame_pool);
		if (error)
			return error;
		ktrace_returns_divert(&ktrace_frame_pool, handler);
	}
	users++;
	return 0;
}

/* The sites that took these references are unpublished. */
void ktrace_frames_put(unsigned int count)
{
	users -= count;
	if (!count || users)
		return;
	/* A handler that has seen one of those sites may be about to push a frame. */
	synchronize_rcu_expedited();
	unregister_kretprobe(&ktrace_frame_pool);
}

struct vetting {
	struct kprobe probes[VET_BATCH];
	struct kprobe *registered[VET_BATCH];
	unsigned int count;
};

static void flush(struct vetting *vetting)
{
	unregister_kprobes(vetting->registered, vetting->count);
	vetting->count = 0;
}

static int vet(struct vetting *vetting, unsigned long function)
{
	struct kprobe *probe = &vetting->probes[vetting->count];
	int error;

	*probe = (struct kprobe){ .addr = (void *)function, .flags = KPROBE_FLAG_DISABLED };
	error = register_kprobe(probe);
	if (error)
		return error;
	vetting->registered[vetting->count++] = probe;
	if (vetting->count == VET_BATCH)
		flush(vetting);
	return 0;
}

/*
 * What the blacklist lacks. With PROVE_RCU the return path calls RCU's checks,
 * and without the graph tracer nothing else protects __switch_to(), which
 * returns in another task.
 */
static bool is_unlisted_hazard(unsigned long function)
{
	char name[KSYM_SYMBOL_LEN];

	if (!IS_ENABLED(CONFIG_PROVE_RCU) && IS_ENABLED(CONFIG_FUNCTION_GRAPH_TRACER) &&
	    IS_ENABLED(CONFIG_KRETPROBE_ON_RETHOOK))
		return false;
	sprint_symbol_no_offset(name, function);
	return (IS_ENABLED(CONFIG_PROVE_RCU) && strstarts(name, "rcu_")) ||
	       !strcmp(name, "__switch_to") || ktrace_returns_call(name);
}

/*
 * Refuses the return sites that are on the kprobe blacklist. It holds the return
 * path itself, where a hook would never end. The list is not exported, but a
 * disabled kprobe, which patches nothing, is checked against it.
 */
void ktrace_frames_vet(struct list_head *batch)
{
	struct ktrace_site *site, *next;
	struct vetting *vetting = NULL;

	list_for_each_entry_safe(site, next, batch, batch) {
		int error;

		if (site->kind != KTRACE_PROBE_RETURN)
			continue;
		vetting = vetting ?: kvzalloc(sizeof(*vetting), GFP_KERNEL);
		error = vetting ? vet(vetting, site->address) : -ENOMEM;
		if (error == -EINVAL || is_unlisted_hazard(site->address))
			ktrace_site_refuse(site, KTRACE_SITE_BLACKLISTED);
		else if (error)
			ktrace_site_fail(site, error);
		cond_resched();
	}
	if (vetting)
		flush(vetting);
	kvfree(vetting);
}
