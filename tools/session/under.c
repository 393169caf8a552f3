// SPDX-License-Identifier: GPL-2.0-only
#include "session/under.h"

#include <errno.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "output/diagnostic.h"
#include "session/plan.h"

#define SMALLEST_RING (4U << 20)
#define LARGEST_RING (64U << 20)
#define MEMORY_SHARE 16

/* A graph hooks returns, so it has the places of a return probe, under another name and kind. */
static struct ktrace_live_probe *add_probe(struct ktrace_live *live, const char *function,
					   enum ktrace_probe_kind kind, const char *provider)
{
	ktrace_pool_t *pool = &live->stream.pool;
	struct ktrace_live_probe *probe;

	if (ktrace_plan_add(live,
			    ktrace_pool_keep(pool, ktrace_format("kretprobe:%s", function)))) {
		ktrace_fail(-ENOENT, "--under %s", ktrace_error() + strlen("kretprobe:"));
		return NULL;
	}
	probe = &live->probes.items[live->probes.count - 1];
	probe->name.kind = kind;
	probe->name.typed = ktrace_pool_keep(pool, ktrace_format("%s:%s", provider, function));
	return probe;
}

static int add_beneath(struct ktrace_live *live)
{
	bool wanted_plain = live->kernel.wants_plain;
	struct ktrace_origin later = {};
	struct ktrace_resolution *resolution;
	struct ktrace_live_probe *probe;

	live->kernel.wants_plain = true;
	probe = add_probe(live, "*", KTRACE_PROBE_GRAPH, "beneath");
	live->kernel.wants_plain = wanted_plain;
	if (!probe)
		return -ENOENT;
	probe->coverage = KTRACE_COVERAGE_PARTIAL;
	resolution = &probe->resolution;

	/* A clone's arguments are all missing, and its records are quicker without them. */
	for (size_t i = 0; i < resolution->places.count; i++)
		if (strchr(resolution->origins.items[i].name, '.'))
			resolution->places.items[i].arg_count = 0;
	/* A mount or a socket can load the very module that it then runs in. */
	later.name = ktrace_strdup("*");
	later.module = ktrace_strdup(KTRACE_LATER_MODULES);
	ktrace_resolution_add(resolution,
			      (struct ktrace_place){ .where = (uintptr_t)later.name,
						     .module = (uintptr_t)later.module,
						     .arg_count = KTRACE_UNTYPED_ARGS },
			      later);
	if (isatty(STDERR_FILENO))
		ktrace_say("hooking the kernel's functions, which takes a moment");
	return 0;
}

int ktrace_under_plan(struct ktrace_live *live, const char *function, uint32_t depth)
{
	struct ktrace_live_probe *root;

	if (!strncmp(function, "kprobe:", strlen("kprobe:")))
		function += strlen("kprobe:");
	root = add_probe(live, function, KTRACE_PROBE_GRAPH_ROOT, "under");
	if (!root)
		return -ENOENT;
	ktrace_array_for_each(place, &root->resolution.places)
		place->depth = depth;
	return depth == 1 ? 0 : add_beneath(live);
}

uint32_t ktrace_under_ring_bytes(void)
{
	uint64_t share =
		(uint64_t)get_phys_pages() * getpagesize() / MEMORY_SHARE / (get_nprocs_conf() + 1);
	uint32_t bytes = LARGEST_RING;

	while (bytes > SMALLEST_RING && bytes > share)
		bytes /= 2;
	return bytes;
}
