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

int ktrace_frames_get(struct ktrace_frames *frames)
{
	int error;

	if (!frames->users) {
		frames->pool = (struct kretprobe){
			.kp = { .addr = (void *)anchor, .flags = KPROBE_FLAG_DISABLED },
			.maxactive = ktrace_frames_count(),
			.data_size = frames->frame_bytes,
		};
		error = register_kretprobe(&frames->pool);
		if (error)
			return error;
		ktrace_returns_divert(&frames->pool, frames->handler);
	}
	frames->users++;
	return 0;
}

/* The sites that took these references are unpublished. */
void ktrace_frames_put(struct ktrace_frames *frames, unsigned int count)
{
	frames->users -= count;
	if (!count || frames->users)
		return;
	/* A handler that has seen one of those sites may be about to push a frame. */
	synchronize_rcu_expedited();
	unregister_kretprobe(&frames->pool);
}
