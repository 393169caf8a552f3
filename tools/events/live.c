// SPDX-License-Identifier: GPL-2.0-only
#include "events/live.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/pattern.h"

char *ktrace_live_site_name(struct ktrace_live *live, uint32_t site,
			    const struct ktrace_site_info *info)
{
	const struct ktrace_origin *origin =
		&live->probes.items[info->probe].resolution.origins.items[info->place];
	char symbol[KTRACE_SYMBOL_BYTES];

	if (origin->module && !origin->file && !ktrace_site_symbol(live->session, site, symbol))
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

static const char *keep(struct ktrace_live *live, char *text)
{
	return ktrace_pool_keep(&live->stream.pool, text);
}

/* A complete probe's events are calls of its function, whichever code they come from. */
static void name_by_function(struct ktrace_live *live, struct ktrace_label *label,
			     const struct ktrace_origin *origin)
{
	if (origin->is_copy)
		label->copy = keep(live, ktrace_format(label->offset ? "%s+%#x" : "%s", label->name,
						       label->offset));
	label->name = origin->function;
	label->offset = 0;
}

static void sort_returns(struct ktrace_live *live)
{
	for (; live->sorted < live->probes.count; live->sorted++) {
		const struct ktrace_live_probe *probe = &live->probes.items[live->sorted];
		bool is_user = probe->name.kind == KTRACE_PROBE_USER_RETURN;
		struct ktrace_returns *returns = &live->returns[is_user];

		if (probe->is_trigger || (!is_user && probe->name.kind != KTRACE_PROBE_RETURN))
			continue;
		if (ktrace_is_glob(probe->name.pattern))
			*ktrace_array_add(&returns->globs) = probe->name.pattern;
		else
			*ktrace_table_at(&returns->names, probe->name.pattern) = true;
	}
}

static bool has_return_probe(struct ktrace_live *live, const struct ktrace_label *label)
{
	bool is_user = label->kind == KTRACE_PROBE_USER;
	const struct ktrace_returns *returns = &live->returns[is_user];

	if ((!is_user && label->kind != KTRACE_PROBE_ENTRY) || label->offset || label->copy)
		return false;
	sort_returns(live);
	ktrace_array_for_each(glob, &returns->globs)
		if (ktrace_matches(*glob, label->name))
			return true;
	return ktrace_table_get(&returns->names, label->name);
}

static void name_fields(struct ktrace_live *live, struct ktrace_label *label,
			const struct ktrace_tracepoint *tracepoint)
{
	label->module = tracepoint->group;
	label->offset = 0;
	label->fields = ktrace_fields_of(tracepoint, &live->stream.pool);
	label->has_record = tracepoint->has_record;
	label->word_count = label->has_record ? 1 : label->arg_count + 2 * tracepoint->is_exit;
	label->arg_count = 0;
}

/* A site in a graph is named as an entry is, but its place has a depth where that has an offset. */
static void name_in_graph(struct ktrace_live *live, struct ktrace_label *label,
			  const struct ktrace_origin *origin)
{
	const char *colon = strchr(label->name, ':');

	label->kind = KTRACE_PROBE_ENTRY;
	label->offset = 0;
	label->word_count++;
	label->in_graph = label->is_paired = true;
	label->has_stack = false;
	if (colon) {
		label->module =
			keep(live, ktrace_format("%.*s", (int)(colon - label->name), label->name));
		label->name = colon + 1;
	}
	if (origin->function)
		name_by_function(live, label, origin);
	else if (!origin->is_shared && (!origin->prototype || !label->arg_count))
		adopt_prototype(live, label);
}

static void make_label(struct ktrace_live *live, struct ktrace_label *label, uint32_t site,
		       const struct ktrace_site_info *info)
{
	const struct ktrace_live_probe *probe = &live->probes.items[info->probe];
	const struct ktrace_origin *origin = &probe->resolution.origins.items[info->place];
	const struct ktrace_place *place = &probe->resolution.places.items[info->place];

	*label = (struct ktrace_label){
		.site = site,
		.kind = probe->name.kind,
		.probe = probe->name.typed,
		.name = keep(live, ktrace_live_site_name(live, site, info)),
		.module = origin->module,
		.offset = place->offset,
		.prototype = origin->prototype,
		.arg_count = place->arg_count,
		.has_stack = live->wants_stacks && probe->program && !probe->is_trigger,
	};
	label->word_count = place->arg_count + (ktrace_label_returns(label) ? 2 : 0);
	if (label->kind == KTRACE_PROBE_GRAPH_ROOT || label->kind == KTRACE_PROBE_GRAPH) {
		name_in_graph(live, label, origin);
		return;
	}
	if (label->kind == KTRACE_PROBE_TRACEPOINT) {
		name_fields(live, label, origin->tracepoint);
	} else if (ktrace_label_is_syscall(label)) {
		label->is_compat = place->where >= KTRACE_SYSCALL_PLACE(KTRACE_SYSCALL_COMPAT, 0);
		label->takes_number = place->arg_count > KTRACE_SYSCALL_NUMBER_SLOT;
		label->arg_count -= label->takes_number;
	} else if (origin->function) {
		name_by_function(live, label, origin);
	} else if (origin->module && !origin->file && !origin->prototype && !origin->is_shared &&
		   !place->offset) {
		adopt_prototype(live, label);
	}
	if (label->kind == KTRACE_PROBE_RETURN) {
		label->word_count -= place->arg_count;
		label->arg_count = 0;
	}
	label->is_paired = !probe->name.is_usdt && has_return_probe(live, label);
	label->kind = ktrace_kind_as_shown(label->kind);
}

static int add_label(struct ktrace_live *live, uint32_t site)
{
	struct ktrace_site_info info;
	struct ktrace_label label;
	int found = ktrace_sites(live->session, site, &info, 1);

	if (found <= 0)
		return found ?: ktrace_fail(-EPROTO, "a record is from unknown site %u", site);
	make_label(live, &label, site, &info);
	ktrace_stream_add_label(&live->stream, &label);
	return 0;
}

int ktrace_live_define(struct ktrace_live *live, const struct ktrace_event **event)
{
	uint32_t site = (*event)->site;
	const struct ktrace_label *label = ktrace_stream_label(&live->stream, site);

	if (!label)
		return site == KTRACE_NOTICE_LOST
			       ? 0
			       : add_label(live, site) ?: ktrace_live_define(live, event);
	if (label->has_stack)
		*event = ktrace_stacks_name(live, label, *event);
	return 0;
}

int ktrace_live_name(struct ktrace_live *live, const struct ktrace_event *event,
		     struct ktrace_call *call)
{
	return ktrace_live_define(live, &event) ?: ktrace_stream_decode(&live->stream, event, call);
}

void ktrace_live_free(struct ktrace_live *live)
{
	ktrace_close(live->session);
	ktrace_stream_free(&live->stream);
	ktrace_stacks_free(&live->stacks);
	ktrace_array_for_each(probe, &live->probes) {
		ktrace_resolution_free(&probe->resolution);
		ktrace_probe_name_free(&probe->name);
	}
	free(live->probes.items);
	for (size_t i = 0; i < ARRAY_SIZE(live->returns); i++) {
		ktrace_table_free(&live->returns[i].names);
		free(live->returns[i].globs.items);
	}
	ktrace_unwinder_close(live->unwinder);
	ktrace_user_space_free(&live->user);
	ktrace_kernel_free(&live->kernel);
}
