/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The machines that a session's programs run on. Each CPU has a stack of them,
 * for hits that nest. A session has its own, so stale registers tell it nothing new.
 */
#ifndef KTRACE_MACHINE_H
#define KTRACE_MACHINE_H

#include "kmod/engine/engine.h"
#include "kmod/hit.h"

/* A machine, with the hit that it runs for. */
struct ktrace_station {
	struct ktrace_station *next;
	struct ktrace_hit hit;
	struct ktrace_machine machine;
};

int ktrace_machines_create(struct ktrace_session *session);
void ktrace_machines_free(struct ktrace_session *session);

/* Needs no atomic: a nested hit leaves the stack as it found it. NULL if it is empty. */
static __always_inline struct ktrace_station *
ktrace_station_take(struct ktrace_station *__percpu *stations)
{
	struct ktrace_station *station = raw_cpu_read(*stations);

	if (likely(station))
		raw_cpu_write(*stations, station->next);
	barrier();
	return station;
}

static __always_inline void ktrace_station_give_back(struct ktrace_station *__percpu *stations,
						     struct ktrace_station *station)
{
	barrier();
	raw_cpu_write(*stations, station);
}

#endif
