/* SPDX-License-Identifier: GPL-2.0-only */
/* Has the providers set up again what a CPU lost when it went offline. */
#ifndef KTRACE_HOTPLUG_H
#define KTRACE_HOTPLUG_H

int ktrace_hotplug_init(void);
void ktrace_hotplug_exit(void);

#endif
