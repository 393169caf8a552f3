// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "kmod/machine.h"

/* Task, softirq, interrupt and NMI. A breakpoint can add to these, and is then missed. */
#define DEPTH 4

static int add_station(struct ktrace_session *session, struct ktrace_station **list,
		       unsigned int cpu)
{
	struct ktrace_station *station;

	station = kvzalloc_node(sizeof(*station) + session->record_bytes, KTRACE_GFP,
				cpu_to_node(cpu));
	if (!station)
		return -ENOMEM;
	station->next = *list;
	station->hit.session = session;
	station->machine.hit = &station->hit;
	station->machine.maps = session->maps;
	station->machine.cpu = cpu;
	station->machine.draft.words = station->machine.record;
	station->machine.draft.room = session->record_bytes / sizeof(u64);
	*list = station;
	return 0;
}

int ktrace_machines_create(struct ktrace_session *session)
{
	unsigned int cpu;
	int error = 0;

	if (session->stations)
		return 0;
	session->stations = alloc_percpu_gfp(struct ktrace_station *, KTRACE_GFP);
	if (!session->stations)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		for (int depth = 0; depth < DEPTH && !error; depth++)
			error = add_station(session, per_cpu_ptr(session->stations, cpu), cpu);
	if (error)
		ktrace_machines_free(session);
	return error;
}

void ktrace_machines_free(struct ktrace_session *session)
{
	unsigned int cpu;

	if (!session->stations)
		return;
	for_each_possible_cpu(cpu) {
		struct ktrace_station *next, *station = *per_cpu_ptr(session->stations, cpu);

		for (; station; station = next) {
			next = station->next;
			kvfree(station);
		}
	}
	free_percpu(session->stations);
	session->stations = NULL;
}
