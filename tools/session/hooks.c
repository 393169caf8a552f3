// SPDX-License-Identifier: GPL-2.0-only
#include "session/hooks.h"

#include <errno.h>
#include <string.h>

#include "libktrace/libktrace.h"
#include "syscalls/names.h"

static void add_place(struct ktrace_resolution *resolution, struct ktrace_place place,
		      const struct ktrace_tracepoint *tracepoint,
		      const struct ktrace_prototype *prototype)
{
	ktrace_resolution_add(resolution, place,
			      (struct ktrace_origin){ .name = ktrace_strdup(tracepoint->name),
						      .prototype = prototype,
						      .tracepoint = tracepoint });
}

/* As in the kernel, only the two tracepoints for all syscalls see those of another ABI. */
static void add_syscall(struct ktrace_resolution *resolution,
			const struct ktrace_tracepoint *tracepoint)
{
	bool is_any = !strcmp(tracepoint->syscall, "*");
	size_t before = resolution->places.count;
	struct ktrace_place place = {
		.arg_count = KTRACE_SYSCALL_NUMBER_SLOT + 1,
		.flags = tracepoint->is_exit ? KTRACE_PLACE_SYS_EXIT : KTRACE_PLACE_SYS_ENTER,
	};

	for (; place.where < KTRACE_SYSCALL_PLACE(is_any ? KTRACE_SYSCALL_ABIS : 1, 0);
	     place.where++)
		if (is_any || !strcmp(ktrace_syscall_name(KTRACE_SYSCALL_NATIVE, place.where) ?: "",
				      tracepoint->syscall))
			add_place(resolution, place, tracepoint, NULL);
	if (resolution->places.count == before && !resolution->gap) {
		resolution->coverage = KTRACE_COVERAGE_PARTIAL;
		resolution->gap = ktrace_format("the number of syscall %s is not known; "
						"raw_syscalls:sys_enter sees every call",
						tracepoint->syscall);
	}
}

static void add_raw(struct ktrace_kernel *kernel, struct ktrace_resolution *resolution,
		    const struct ktrace_tracepoint *tracepoint)
{
	const struct ktrace_prototype *prototype = ktrace_tracepoint_prototype(kernel, tracepoint);
	struct ktrace_place place = {
		.where = (uintptr_t)tracepoint->name,
		.arg_count = prototype ? prototype->count : KTRACE_UNTYPED_ARGS,
	};

	/* A script may ask for any. */
	if (!kernel->wants_prototypes)
		place.arg_count = KTRACE_MAX_ARGS;
	add_place(resolution, place, tracepoint, prototype);
}

int ktrace_resolve_tracepoint(struct ktrace_kernel *kernel, const struct ktrace_probe_name *name,
			      struct ktrace_resolution *resolution)
{
	int error = ktrace_tracepoints_match(name, &resolution->tracepoints);

	resolution->coverage = KTRACE_COVERAGE_COMPLETE;
	ktrace_array_for_each(each, &resolution->tracepoints.all) {
		struct ktrace_tracepoint *tracepoint = *each;
		struct ktrace_place place = { .where = (uintptr_t)tracepoint->name,
					      .arg_count = 2 };

		if (name->kind == KTRACE_PROBE_RAW_TRACEPOINT) {
			add_raw(kernel, resolution, tracepoint);
			continue;
		}
		error = ktrace_tracepoint_describe(tracepoint);
		if (error)
			break;
		place.offset = tracepoint->id;
		if (tracepoint->has_record)
			add_place(resolution, place, tracepoint, NULL);
		else
			add_syscall(resolution, tracepoint);
	}
	if (!error && !resolution->places.count)
		return ktrace_fail(-ENOENT, "%s", resolution->gap);
	return error;
}

void ktrace_resolve_timer(const struct ktrace_probe_name *name,
			  struct ktrace_resolution *resolution)
{
	resolution->coverage = KTRACE_COVERAGE_COMPLETE;
	ktrace_resolution_add(resolution, (struct ktrace_place){ .where = name->period },
			      (struct ktrace_origin){ .name = ktrace_format("%s:%s", name->provider,
									    name->pattern) });
}
