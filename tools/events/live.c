// SPDX-License-Identifier: GPL-2.0-only
#include "events/live.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/errors.h"

char *ktrace_live_site_name(struct ktrace_live *live, uint32_t site,
			    const struct ktrace_site_info *info)
{
	const struct ktrace_origin *origin =
		&live->probes.items[info->probe].resolution.origins.items[info->place];
	char symbol[KTRACE_SYMBOL_BYTES];

	if (origin->module && !ktrace_site_symbol(live->session, site, symbol))
		return ktrace_strdup(symbol);
	return ktrace_strdup(origin->name);
}

/*
 * A module's pattern has no one prototype, so its sites record plain slots.
 * Those hold a function's parameters only as far as each takes one word.
 */
static void adopt_prototype(struct ktrace_live *live, struct ktrace_label *label)
{
	unsigned int known;

	label->prototype = ktrace_kernel_prototype(&live->kernel, label->module, label->name);
	known = label->prototype ? MIN(label->arg_count, label->prototype->plain_count)
				 : label->arg_count;
	if (strchr(label->name, '.'))
		known = 0;
	if (label->prototype)
		label->arg_count = label->prototype->count;
	label->never = KTRACE_RECORD_NO_ARG(KTRACE_MAX_ARGS) - KTRACE_RECORD_NO_ARG(known);
}

/* A complete probe's events are calls of its function, whichever code they come from. */
static void name_by_function(struct ktrace_label *label, const struct ktrace_origin *origin)
{
	if (origin->is_copy)
		label->copy =
			ktrace_format(label->offset ? "%s+%#x" : "%s", label->name, label->offset);
	free(label->name);
	label->name = ktrace_strdup(origin->function);
	label->offset = 0;
}

static struct ktrace_label *make_label(struct ktrace_live *live, uint32_t site,
				       const struct ktrace_site_info *info)
{
	const struct ktrace_live_probe *probe = &live->probes.items[info->probe];
	const struct ktrace_origin *origin = &probe->resolution.origins.items[info->place];
	const struct ktrace_place *place = &probe->resolution.places.items[info->place];
	struct ktrace_label *label = ktrace_calloc(1, sizeof(*label));

	*label = (struct ktrace_label){
		.site = site,
		.kind = probe->name.kind,
		.probe = probe->name.typed,
		.name = ktrace_live_site_name(live, site, info),
		.module = origin->module,
		.offset = place->offset,
		.prototype = origin->prototype,
		.arg_count = place->arg_count,
	};
	if (label->kind == KTRACE_PROBE_SYSCALL) {
		label->is_compat = place->where >= KTRACE_SYSCALL_PLACE(KTRACE_SYSCALL_COMPAT, 0);
		label->takes_number = place->arg_count > KTRACE_SYSCALL_NUMBER_SLOT;
		label->arg_count -= label->takes_number;
	} else if (origin->function) {
		name_by_function(label, origin);
	} else if (origin->module && !origin->prototype && !origin->is_shared && !place->offset) {
		adopt_prototype(live, label);
	}
	if (label->kind == KTRACE_PROBE_RETURN)
		label->arg_count = 0;
	return label;
}

static int add_label(struct ktrace_live *live, uint32_t site)
{
	struct ktrace_site_info info;
	int found = ktrace_sites(live->session, site, &info, 1);

	if (found <= 0)
		return found ?: ktrace_fail(-EPROTO, "a record is from unknown site %u", site);
	while (live->labels.count <= site)
		*ktrace_array_add(&live->labels) = NULL;
	live->labels.items[site] = make_label(live, site, &info);
	return 0;
}

static void decode(const struct ktrace_live *live, const struct ktrace_event *event,
		   struct ktrace_call *call)
{
	const struct ktrace_label *label = call->label;

	call->missing = event->flags | label->never;
	call->args = event->words;
	if (label->kind == KTRACE_PROBE_ENTRY)
		return;
	call->value = label->is_compat && (int32_t)event->words[0] >= -KTRACE_LARGEST_ERRNO
			      ? (uint64_t)(int32_t)event->words[0]
			      : event->words[0];
	call->duration = ktrace_nanoseconds(live->session, event->words[1]);
	call->args += 2;
	if (label->takes_number)
		call->number = call->args[KTRACE_SYSCALL_NUMBER_SLOT];
}

int ktrace_live_name(struct ktrace_live *live, const struct ktrace_event *event,
		     struct ktrace_call *call)
{
	call->task = event->task;
	call->time = event->time;
	if (event->site == KTRACE_NOTICE_LOST) {
		call->label = NULL;
		call->lost = event->words[0];
		return 0;
	}
	if (event->site >= live->labels.count || !live->labels.items[event->site]) {
		int error = add_label(live, event->site);

		if (error)
			return error;
	}
	call->label = live->labels.items[event->site];
	decode(live, event, call);
	return 0;
}

void ktrace_live_free(struct ktrace_live *live)
{
	ktrace_close(live->session);
	ktrace_array_for_each(label, &live->labels) {
		if (!*label)
			continue;
		free((*label)->name);
		free((*label)->copy);
		free(*label);
	}
	ktrace_array_for_each(probe, &live->probes) {
		ktrace_resolution_free(&probe->resolution);
		ktrace_probe_name_free(&probe->name);
	}
	free(live->labels.items);
	free(live->probes.items);
	ktrace_kernel_free(&live->kernel);
}
