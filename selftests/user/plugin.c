// SPDX-License-Identifier: GPL-2.0-only
/* A library that is loaded late, and has a provider of its own. */
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#include "keep.h"

__attribute__((section(".probes"), used)) volatile unsigned short plugin_step_semaphore;

KEEP void plugin_step(long n)
{
	if (plugin_step_semaphore)
		DTRACE_PROBE1(plugin, step, n);
}

KEEP long plugin_value(long n)
{
	return n + 100;
}

/* It jumps by way of the PLT. */
KEEP long plugin_jumps(long n)
{
	return plugin_value(n);
}

void plugin_run(long count)
{
	plugin_jumps(count);
	while (count--)
		plugin_step(count);
}
