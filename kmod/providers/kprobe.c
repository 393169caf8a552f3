// SPDX-License-Identifier: GPL-2.0-only
/* Any instruction inside a function, through kprobes. */
#include <linux/kprobes.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "kmod/hit.h"
#include "kmod/modules.h"
#include "kmod/probe.h"

#define DISARM_BATCH 64

struct breakpoint {
	struct kprobe kprobe;
	struct ktrace_site *site;
};

/* kprobes finds the site for a hit. These only show whether a probe has an address twice. */
static struct hlist_head chains[256];

static int on_hit(struct kprobe *kprobe, struct pt_regs *regs)
{
	const struct ktrace_site *site = container_of(kprobe, struct breakpoint, kprobe)->site;
	unsigned int context = ktrace_context_now(), outer = ktrace_context_swap(context);
	struct ktrace_task *task = ktrace_task_current();

	if (ktrace_target_sessions(task) & site->session_bit) {
		if (unlikely(outer == context))
			ktrace_hit_miss(site, KTRACE_MISSED_RECURSION);
		else
			ktrace_hit_fire(site, task, regs, 0, KTRACE_PROBE_ENTRY);
	}
	ktrace_context_set(outer);
	return 0;
}
NOKPROBE_SYMBOL(on_hit);

/*
 * Its presence keeps the kernel from replacing the breakpoint with a five-byte
 * jump. The kernel looks for branches into those bytes in the function alone,
 * and one from its .cold part would crash.
 */
static void forbid_jump(struct kprobe *kprobe, struct pt_regs *regs, unsigned long flags)
{
}
NOKPROBE_SYMBOL(forbid_jump);

/*
 * To see whether a jump would fit, kprobes decodes the whole function, as far as
 * kallsyms says that it goes. A module's last one goes to the end of its page,
 * and the zeroes there decode in pairs: an odd one out runs into the guard page.
 */
static bool would_overrun(const struct ktrace_site *site, unsigned long size)
{
	const u8 *end = (const u8 *)site->address + size;
	struct ktrace_function function;
	unsigned int cursor = 0;
	u8 byte;

	if (!IS_ENABLED(CONFIG_OPTPROBES) || !copy_from_kernel_nofault(&byte, end, 1) || end[-1])
		return false;
	while (site->module &&
	       ktrace_module_next_function(site->module, site->symbol, &cursor, &function))
		if (function.address == site->address && function.size <= size)
			return (size - function.size) % 2 ||
			       memchr_inv(end - (size - function.size), 0, size - function.size);
	return true;
}

static enum ktrace_site_state check_function(const struct ktrace_site *site)
{
	char name[KSYM_SYMBOL_LEN];
	unsigned long offset, size;
	char *plus;

	/* "name+0xoffset/0xsize", of the function that really holds the instruction */
	sprint_symbol(name, site->hook);
	plus = strchr(name, '+');
	if (!plus || sscanf(plus, "+%lx/%lx", &offset, &size) != 2 || offset != site->offset)
		return KTRACE_SITE_OUTSIDE;
	if (!IS_ALIGNED(offset, KTRACE_ARCH_INSN_ALIGN))
		return KTRACE_SITE_MISALIGNED;

	/* Code that may not be traced may not take a trap either. A cold part has no entry. */
	*plus = '\0';
	if (!ktrace_arch_ftrace_call(site->address) && !strstr(name, ".cold"))
		return KTRACE_SITE_NOTRACE;
	return would_overrun(site, size) ? KTRACE_SITE_REFUSED : KTRACE_SITE_ARMED;
}

static void register_site(struct ktrace_site *site)
{
	struct breakpoint *breakpoint;
	struct mem_cgroup *outer;
	enum ktrace_site_state state;
	int error;

	site->hook = site->address + site->offset;
	state = check_function(site);
	if (state != KTRACE_SITE_ARMED) {
		ktrace_site_refuse(site, state);
		return;
	}
	if (!ktrace_site_publish(site, &chains[hash_long(site->hook, ilog2(ARRAY_SIZE(chains)))]))
		return;
	outer = set_active_memcg(site->probe->session->memcg);
	breakpoint = kzalloc(sizeof(*breakpoint), KTRACE_GFP);
	set_active_memcg(outer);
	if (!breakpoint) {
		ktrace_site_fail(site, -ENOMEM);
		return;
	}
	breakpoint->site = site;
	breakpoint->kprobe.addr = (void *)site->hook;
	breakpoint->kprobe.pre_handler = on_hit;
	breakpoint->kprobe.post_handler = forbid_jump;
	breakpoint->kprobe.flags = KPROBE_FLAG_DISABLED;
	site->private = breakpoint;

	error = register_kprobe(&breakpoint->kprobe);
	if (!error)
		return;
	kfree(breakpoint);
	if (error == -EILSEQ)
		ktrace_site_refuse(site, KTRACE_SITE_MISALIGNED);
	else if (error == -EINVAL)
		ktrace_site_refuse(site, KTRACE_SITE_REFUSED);
	else
		ktrace_site_fail(site, error);
}

static struct kprobe *kprobe_of(const struct ktrace_site *site)
{
	return &((struct breakpoint *)site->private)->kprobe;
}

/* Registering all first is several times faster than arming each as it comes. */
static void arm(struct list_head *batch)
{
	struct ktrace_site *site, *next;

	list_for_each_entry_safe(site, next, batch, batch)
		register_site(site);
	list_for_each_entry_safe(site, next, batch, batch) {
		int error = enable_kprobe(kprobe_of(site));

		if (!error)
			continue;
		unregister_kprobe(kprobe_of(site));
		kfree(site->private);
		ktrace_site_fail(site, error);
	}
}

static void disarm(struct list_head *batch)
{
	struct kprobe *kprobes[DISARM_BATCH];
	struct ktrace_site *site;
	unsigned int count = 0;

	list_for_each_entry(site, batch, batch) {
		ktrace_site_unpublish(site);
		kprobes[count++] = kprobe_of(site);
		if (count < DISARM_BATCH && !list_is_last(&site->batch, batch))
			continue;
		/* One grace period for all of these. */
		unregister_kprobes(kprobes, count);
		while (count)
			kfree(container_of(kprobes[--count], struct breakpoint, kprobe));
	}
}

static unsigned long take_misses(struct ktrace_site *site)
{
	return xchg(&kprobe_of(site)->nmissed, 0);
}

const struct ktrace_provider ktrace_kprobe_provider = {
	.arm = arm,
	.disarm = disarm,
	.take_misses = take_misses,
	.saved = KTRACE_SAVED_ALL,
};
