/* SPDX-License-Identifier: GPL-2.0-only */
/* A session's rings as a whole: their memory, their mapping and the reader's wake-ups. */
#ifndef KTRACE_RINGS_H
#define KTRACE_RINGS_H

#include <linux/mm_types.h>
#include <linux/wait.h>

#include "kmod/ring.h"

/* For memory whose size user space chooses: charge it, and fail rather than kill. */
#define KTRACE_GFP (GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

struct ktrace_rings {
	struct ktrace_ring __percpu *percpu;
	struct ktrace_ring waited;
	struct ktrace_ring_state *states;
	u64 *tails;
	struct mem_cgroup *memcg; /* pays for the ring of a CPU that comes later */
	u32 ring_bytes;
	bool late; /* a CPU that comes now does so even if it gets no ring */
	struct hlist_node hotplug;
	struct irq_work wake;
	wait_queue_head_t readers;
};

static inline unsigned int ktrace_rings_count(void)
{
	return nr_cpu_ids + 1;
}

int ktrace_rings_create(struct ktrace_rings *rings, u32 ring_bytes, bool may_wait,
			struct mem_cgroup *memcg);
void ktrace_rings_destroy(struct ktrace_rings *rings);
int ktrace_rings_mmap(struct ktrace_rings *rings, struct vm_area_struct *vma);
bool ktrace_rings_are_ready(struct ktrace_rings *rings);
void ktrace_rings_age(struct ktrace_rings *rings);

int ktrace_rings_init(void);
void ktrace_rings_exit(void);

#endif
