// SPDX-License-Identifier: GPL-2.0-only
#include "session/losses.h"

#include "output/diagnostic.h"

static const char *const losses[KTRACE_LOSSES] = {
	[KTRACE_LOST_RING] =
		"the ring was full; give it more with --buffer, write to a file with -o, or only --count",
	[KTRACE_LOST_WAITING] =
		"there was no memory to keep them while their tasks waited; let ktrace use more, or read its output faster",
	[KTRACE_LOST_PROGRAM] = "the program ran out of budget or of room; have it do less",
};

static const char *const misses[KTRACE_MISSES] = {
	[KTRACE_MISSED_RECURSION] =
		"ktrace's own handlers made them, or an interrupt did on its way in or out of one; leave out such functions to silence this",
	[KTRACE_MISSED_IDLE] =
		"an idle or offline CPU made them, where RCU is not watching; no tracer is safe there, so probe a caller",
	[KTRACE_MISSED_FRAMES] =
		"no return frame was free; reload the module with a larger return_frames=",
	[KTRACE_MISSED_NMI] =
		"returns cannot be hooked inside an NMI or a breakpoint; probe the entry instead",
	[KTRACE_MISSED_KPROBE] =
		"another kprobe's handler was running (this counts any task's calls); probe the function's entry instead",
	[KTRACE_MISSED_HIDDEN] =
		"perf kept their fields back, as it does when another tool's BPF program drops them or one tracepoint fires inside another; use a rawtracepoint",
	[KTRACE_MISSED_OVERRUN] =
		"the CPU was held up for more than the timer's period; lower the rate",
};

static void tell_probe(const struct ktrace_summary *summary)
{
	const struct ktrace_counters *counters = &summary->counters;

	for (int cause = 0; cause < KTRACE_LOSSES; cause++)
		if (counters->lost[cause])
			ktrace_say("%s: lost %llu of %llu events: %s", summary->probe,
				   counters->lost[cause], counters->hits, losses[cause]);
	for (int cause = 0; cause < KTRACE_MISSES; cause++)
		if (counters->missed[cause])
			ktrace_say("%s: missed %llu calls: %s", summary->probe,
				   counters->missed[cause], misses[cause]);
	if (counters->unarmed)
		ktrace_say(
			"%s: %llu functions of a new module could not be probed; narrow the glob, free some memory, or see 'ktrace status'",
			summary->probe, counters->unarmed);
}

void ktrace_losses_tell(const struct ktrace_summary *summaries, size_t count)
{
	for (size_t i = 0; i < count; i++)
		tell_probe(&summaries[i]);
	if (count && summaries->counters.untracked)
		ktrace_say(
			"%llu new tasks could not be followed: the kernel was short of memory; free some and trace again",
			summaries->counters.untracked);
}
