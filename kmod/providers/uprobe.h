/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Instructions of user programs, through uprobes.
 *
 * A hook is one instruction of one file, with the sites of all sessions on it.
 * The kernel asks it which processes are to have the breakpoint, whenever a
 * consumer comes or goes and whenever the file is mapped. No exported function
 * has it ask again, so a hook whose sessions change adds a second, idle consumer
 * and takes it away: that installs what is lacking and removes what is spare.
 *
 * A handler holds up the removal of its probe, so it waits for no file and no other
 * process. It may sleep as the kernel's code around it does, for memory or for its
 * own mmap_lock, and SRCU then keeps its sites alive.
 *
 * The kernel's return probes replace the return address, which breaks whatever
 * unwinds, moves or switches stacks. So a return is a breakpoint on a return
 * instruction, and user_calls.h pairs it with its entry. user_watch.h is for a call
 * that ends in a jump.
 */
#ifndef KTRACE_PROVIDERS_UPROBE_H
#define KTRACE_PROVIDERS_UPROBE_H

#include "kmod/compat/uprobes.h"
#include "kmod/places.h"
#include "kmod/providers/user_watch.h"
#include "kmod/site.h"
#include "kmod/tasks.h"

/* A struct ktrace_user_place, checked. It is the @private of its site. */
struct ktrace_user_spot {
	u64 function; /* unique in the module's life */
	enum ktrace_user_role role;
	struct path path;
	loff_t semaphore;
	struct ktrace_user_hook *hook; /* while its site is armed */
};

struct ktrace_user_hook {
	struct ktrace_uprobe uprobe;
	struct hlist_head entries, exits; /* in the order in which they fire */
	unsigned long sessions; /* that have sites here */
	struct timespec64 modified; /* the file, when the hook was made */
	struct ktrace_uprobe idle;
	struct hlist_node bucket;
	struct list_head changed;
	struct rcu_head rcu;
};

/* @functions is from ktrace_user_functions_reserve(), and the same for all of a probe. */
int ktrace_user_place_copy(struct ktrace_session *session, enum ktrace_probe_kind kind,
			   struct ktrace_checked_place *to, const struct ktrace_place *from,
			   u64 functions);
void ktrace_user_spot_free(struct ktrace_user_spot *spot);
u64 ktrace_user_functions_reserve(void);

/* What a hook is found by. */
static inline unsigned long ktrace_user_hook_key(const struct inode *inode, loff_t offset)
{
	return (unsigned long)inode + offset;
}

/* Whether @hook, which had that key, is still there. It then stays while preemption is off. */
bool ktrace_user_hook_exists(const struct ktrace_user_hook *hook, unsigned long key);

/* Brings the breakpoints into line with a session's new target. */
int ktrace_user_retarget(struct ktrace_session *session);

/* In task work: whether the task is to wait only after it has stepped its instruction. */
bool ktrace_user_puts_off_wait(void);
void ktrace_user_steps_watch(bool has_probes);

/* Waits for each handler that may have seen a site that is now unpublished. */
void ktrace_user_handlers_wait(void);
/* Ends a call that left by @jump. @regs is NULL if its return cannot be seen. */
void ktrace_user_on_arrival(const struct ktrace_user_jump *jump, struct pt_regs *regs);
int ktrace_user_on_hit(KTRACE_UPROBE_PARAMS(self, regs));
int ktrace_user_on_return(KTRACE_URETPROBE_PARAMS(self, regs));

#endif
