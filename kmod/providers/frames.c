// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "kmod/providers/frames.h"

#define MOST_FRAMES (1 << 22)

static unsigned int return_frames = 16384;
module_param(return_frames, uint, 0444);
MODULE_PARM_DESC(return_frames, "Calls that can await their return at once");

unsigned int ktrace_frames_count(void)
{
	return clamp_t(unsigned int, return_frames, 1, MOST_FRAMES);
}

/* Never called or patched: a kretprobe needs some function to be registered on. */
static noinline int anchor(void)
{
	return return_frames;
}

bool ktrace_frames_borrow(struct ktrace_frames *frames, struct pt_regs *regs)
{
	for (unsigned int step = 1; step < frames->pool_count; step++) {
		unsigned int index = (raw_smp_processor_id() + step) % frames->pool_count;

		if (ktrace_frames_take(&frames->pools[index].kp, regs))
			return true;
	}
	return false;
}
NOKPROBE_SYMBOL(ktrace_frames_borrow);

static void unregister_pools(struct ktrace_frames *frames, unsigned int count)
{
	struct kretprobe *pools[KTRACE_RETURN_POOLS];

	for (unsigned int i = 0; i < count; i++)
		pools[i] = &frames->pools[i];
	unregister_kretprobes(pools, count);
	free_percpu(frames->own);
}

static int register_pools(struct ktrace_frames *frames)
{
	unsigned int total = ktrace_frames_count(), cpu;
	unsigned int count = min3(total, nr_cpu_ids, KTRACE_RETURN_POOLS);

	frames->own = alloc_percpu(struct kprobe *);
	if (!frames->own)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		*per_cpu_ptr(frames->own, cpu) = &frames->pools[cpu % count].kp;
	for (unsigned int i = 0; i < count; i++) {
		int error;

		frames->pools[i] = (struct kretprobe){
			.kp = { .addr = (void *)anchor, .flags = KPROBE_FLAG_DISABLED },
			.maxactive = (total + i) / count,
			.data_size = frames->frame_bytes,
		};
		error = register_kretprobe(&frames->pools[i]);
		if (error) {
			unregister_pools(frames, i);
			return error;
		}
		ktrace_returns_divert(&frames->pools[i], frames->handler);
	}
	frames->pool_count = count;
	return 0;
}

int ktrace_frames_get(struct ktrace_frames *frames)
{
	int error = frames->users ? 0 : register_pools(frames);

	frames->users += !error;
	return error;
}

/* The sites that took these references are unpublished. */
void ktrace_frames_put(struct ktrace_frames *frames, unsigned int count)
{
	frames->users -= count;
	if (!count || frames->users)
		return;
	/* A handler that has seen one of those sites may be about to push a frame. */
	synchronize_rcu_expedited();
	unregister_pools(frames, frames->pool_count);
}
