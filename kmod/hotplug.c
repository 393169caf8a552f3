// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpuhotplug.h>

#include "kmod/hotplug.h"
#include "kmod/probe.h"

static enum cpuhp_state state;

static void renew(struct work_struct *work)
{
	ktrace_providers_renew();
}

static DECLARE_WORK(renewal, renew);

/* The providers take locks that come before the hotplug lock, so a worker calls them. */
static int on_online(unsigned int cpu)
{
	queue_work(system_highpri_wq, &renewal);
	return 0;
}

int __init ktrace_hotplug_init(void)
{
	int result = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "trace/ktrace:online", on_online,
					       NULL);

	state = result;
	return min(result, 0);
}

void ktrace_hotplug_exit(void)
{
	cpuhp_remove_state_nocalls(state);
	cancel_work_sync(&renewal);
}
