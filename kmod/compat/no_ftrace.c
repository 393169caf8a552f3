// SPDX-License-Identifier: GPL-2.0-only
/* Stands in for the providers of kernel functions. No site reaches it. */
#include "kmod/providers/frames.h"

const struct ktrace_provider ktrace_function_provider;
const struct ktrace_provider ktrace_graph_provider;
const struct ktrace_provider ktrace_kprobe_provider;
const struct ktrace_provider ktrace_syscall_function_provider;

unsigned int ktrace_frames_count(void)
{
	return 0;
}
