// SPDX-License-Identifier: GPL-2.0-only
#include <linux/nospec.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "kmod/hit.h"
#include "kmod/machine.h"
#include "kmod/modules.h"
#include "kmod/places.h"
#include "kmod/probe.h"
#include "kmod/programs.h"

#define TALLY_BATCH 16
#define FEWEST_SITES 512

static LIST_HEAD(watchers);

static const struct ktrace_provider *const providers[KTRACE_PROBE_KINDS] = {
	[KTRACE_PROBE_ENTRY] = &ktrace_function_provider,
	[KTRACE_PROBE_RETURN] = &ktrace_function_provider,
	[KTRACE_PROBE_SYSCALL_ENTRY] = &ktrace_syscall_provider,
	[KTRACE_PROBE_SYSCALL] = &ktrace_syscall_provider,
	[KTRACE_PROBE_TASK] = &ktrace_task_provider,
	[KTRACE_PROBE_TRACEPOINT] = &ktrace_tracepoint_provider,
	[KTRACE_PROBE_RAW_TRACEPOINT] = &ktrace_tracepoint_provider,
	[KTRACE_PROBE_PROFILE] = &ktrace_timer_provider,
	[KTRACE_PROBE_INTERVAL] = &ktrace_timer_provider,
	[KTRACE_PROBE_USER] = &ktrace_user_provider,
	[KTRACE_PROBE_USER_RETURN] = &ktrace_user_provider,
	[KTRACE_PROBE_GRAPH_ROOT] = &ktrace_graph_provider,
	[KTRACE_PROBE_GRAPH] = &ktrace_graph_provider,
};

static const struct ktrace_provider *provider_of(u32 kind)
{
	return kind < KTRACE_PROBE_KINDS ? providers[array_index_nospec(kind, KTRACE_PROBE_KINDS)] :
					   NULL;
}

static const struct ktrace_provider *provider_for(const struct ktrace_checked_place *place)
{
	if (place->kind == KTRACE_PROBE_ENTRY && place->offset)
		return &ktrace_kprobe_provider;
	return place->functions ? &ktrace_syscall_function_provider : provider_of(place->kind);
}

void ktrace_providers_renew(void)
{
	mutex_lock(&ktrace_sites_lock);
	for (unsigned int kind = 1; kind < KTRACE_PROBE_KINDS; kind++)
		if (providers[kind] != providers[kind - 1] && providers[kind] && providers[kind]->renew)
			providers[kind]->renew();
	mutex_unlock(&ktrace_sites_lock);
}

static void free_site(struct ktrace_site *site)
{
	list_del(&site->sibling);
	if (!site->probe->places[site->place].module)
		return;
	kfree(site->symbol);
	kfree(site);
}

struct ktrace_site *ktrace_site_find(const struct ktrace_session *session, u64 id)
{
	u64 index = id - KTRACE_FIRST_SITE;

	lockdep_assert_held(&ktrace_sites_lock);
	if (index >= session->site_count)
		return NULL;
	return session->sites[array_index_nospec(index, session->site_count)];
}

static bool grow_sites(struct ktrace_session *session)
{
	u32 room = clamp_t(u32, 2 * session->site_room, FEWEST_SITES, KTRACE_MAX_SITES);
	struct ktrace_site **sites;

	if (room == session->site_room)
		return false;
	sites = kvmalloc_array(room, sizeof(*sites), KTRACE_GFP);
	if (!sites)
		return false;
	if (session->sites)
		memcpy(sites, session->sites, session->site_count * sizeof(*sites));
	kvfree(session->sites);
	session->sites = sites;
	session->site_room = room;
	return true;
}

static struct ktrace_site *add_site(struct ktrace_probe *probe, u32 index, const char *symbol)
{
	const struct ktrace_checked_place *place = &probe->places[index];
	struct ktrace_session *session = probe->session;
	struct ktrace_site *site;

	if (session->site_count == session->site_room && !grow_sites(session))
		return NULL;
	site = place->module ? kmalloc(sizeof(*site), KTRACE_GFP) : &probe->own_sites[index];
	if (!site)
		return NULL;
	*site = (struct ktrace_site){
		.session_bit = BIT(session->slot),
		.tally = probe->tally,
		.ring = session->rings.percpu,
		.id = KTRACE_FIRST_SITE + session->site_count,
		.arg_count = place->arg_count,
		.program = probe->program,
		.kind = place->kind,
		.is_strict = place->flags & (KTRACE_PLACE_SYS_ENTER | KTRACE_PLACE_SYS_EXIT),
		.is_fence = place->flags & KTRACE_PLACE_FENCE,
		.probe = probe,
		.provider = provider_for(place),
		.args = place->args,
		.pieces = place->pieces->stride ? place->pieces : NULL,
		.address = place->address,
		.offset = place->offset,
		.place = index,
		.state = KTRACE_SITE_GONE,
		.symbol = kstrdup(symbol, KTRACE_GFP),
		.private = (void *)place->spot ?: place->functions,
	};
	ktrace_hit_prepare(site);
	list_add_tail(&site->sibling, &probe->sites);
	if (symbol && !site->symbol) {
		free_site(site);
		return NULL;
	}
	session->sites[session->site_count++] = site;
	probe->inexact |= !!site->provider->take_misses;
	return site;
}

/* A function that comes back with its module gets its old site, so reloads cost nothing. */
static struct ktrace_site *site_for(struct ktrace_probe *probe, u32 index, const char *symbol)
{
	struct ktrace_site *site;

	list_for_each_entry(site, &probe->sites, sibling)
		if (site->place == index && !site->module && !strcmp(site->symbol, symbol))
			return site;
	return add_site(probe, index, symbol);
}

/* Short of memory, the name stays as it is. */
static void qualify_symbol(struct ktrace_site *site, const struct ktrace_module *module)
{
	char *symbol = kasprintf(KTRACE_GFP, "%s:%s", module->module->name, site->symbol);

	if (symbol)
		swap(site->symbol, symbol);
	kfree(symbol);
}

/* Returns how many of the functions got no site. With @is_new, none has an old one to look for. */
static unsigned int gather_module(struct ktrace_probe *probe, u32 index, bool is_new,
				  struct ktrace_module *module, struct list_head *batch)
{
	const char *pattern = probe->places[index].pattern;
	/* The caller may be whoever loads the module. */
	struct mem_cgroup *outer = set_active_memcg(probe->session->memcg);
	unsigned int cursor = 0, unarmed = 0;
	struct ktrace_function function;

	while (ktrace_module_next_function(module, pattern, &cursor, &function)) {
		struct ktrace_site *site = (is_new ? add_site : site_for)(probe, index, function.name);

		if (!site) {
			unarmed++;
			continue;
		}
		if (!strcmp(probe->places[index].module, KTRACE_LATER_MODULES))
			qualify_symbol(site, module);
		probe->absent_sites -= site->is_absent;
		site->is_absent = false;
		site->module = module;
		site->address = function.address;
		list_add_tail(&site->batch, batch);
		cond_resched();
	}
	set_active_memcg(outer);
	return unarmed;
}

static bool gather_place(struct ktrace_probe *probe, u32 index, struct list_head *batch)
{
	const struct ktrace_checked_place *place = &probe->places[index];
	struct ktrace_module *module;
	struct ktrace_site *site;

	if (place->module) {
		list_move(&probe->watch, &watchers);
		module = ktrace_module_find(place->module);
		return !module || !gather_module(probe, index, true, module, batch);
	}
	site = add_site(probe, index, NULL);
	if (site)
		list_add_tail(&site->batch, batch);
	return site;
}

static void free_probe(struct ktrace_probe *probe)
{
	struct ktrace_site *site, *next;

	list_for_each_entry_safe(site, next, &probe->sites, sibling)
		free_site(site);
	xa_erase(&probe->session->probes, probe->id);
	if (probe->places)
		ktrace_places_free(probe->places, probe->place_count);
	kvfree(probe->own_sites);
	if (!(probe->id % TALLY_BATCH))
		free_percpu(probe->tally);
	kfree(probe);
}

/* Frees the probe if it fails. */
static int arm_probe(struct ktrace_probe *probe)
{
	struct ktrace_session *session = probe->session;
	LIST_HEAD(batch);
	u32 first_site;
	int error = 0;

	mutex_lock(&ktrace_sites_lock);
	first_site = session->site_count;
	for (u32 i = 0; i < probe->place_count && !error; i++) {
		if (gather_place(probe, i, &batch))
			continue;
		error = -ENOMEM;
		if (session->site_count == KTRACE_MAX_SITES)
			error = ktrace_refuse(session, -E2BIG, "a session has at most %u sites",
					      KTRACE_MAX_SITES);
	}
	if (error) {
		list_del(&probe->watch);
		free_probe(probe);
		session->site_count = first_site;
	} else {
		list_splice_tail(&batch, &session->deferred);
		/* A module could go once the lock is dropped. */
		if (session->state != KTRACE_STATE_CREATED || !list_empty(&probe->watch))
			ktrace_sites_arm(&session->deferred);
	}
	mutex_unlock(&ktrace_sites_lock);
	return error;
}

void ktrace_probes_arm(struct ktrace_session *session)
{
	if (list_empty(&session->deferred))
		return;
	mutex_lock(&ktrace_sites_lock);
	ktrace_sites_arm(&session->deferred);
	mutex_unlock(&ktrace_sites_lock);
}

/* The per-CPU allocator is slow, so the first of each batch of probes gets the tallies of all. */
static struct ktrace_tally __percpu *new_tally(struct ktrace_session *session)
{
	const struct ktrace_probe *previous;

	if (!(session->probe_count % TALLY_BATCH))
		return __alloc_percpu_gfp(TALLY_BATCH * sizeof(struct ktrace_tally),
					  __alignof__(struct ktrace_tally), KTRACE_GFP);
	previous = xa_load(&session->probes, session->probe_count - 1);
	return previous->tally + 1;
}

int ktrace_probe_attach(struct ktrace_session *session, struct ktrace_attach *attach)
{
	const struct ktrace_program *program = ktrace_program_find(session, attach->program);
	struct ktrace_checked_place *places;
	struct ktrace_probe *probe;
	int error;

	if (!program)
		return -ENOENT;
	if (!provider_of(attach->kind))
		return ktrace_refuse(session, -EINVAL, "unknown kind of probe %u", attach->kind);
	if (attach->kind == KTRACE_PROBE_GRAPH && attach->program != KTRACE_PROGRAM_RECORD)
		return ktrace_refuse(session, -EINVAL, "only the root of a graph takes a program");
	if (session->probe_count == KTRACE_MAX_PROBES)
		return ktrace_refuse(session, -E2BIG, "a session has at most %u probes",
				     KTRACE_MAX_PROBES);
	/* A tracepoint's default record is drafted in a machine. */
	if (attach->kind == KTRACE_PROBE_TRACEPOINT && attach->program == KTRACE_PROGRAM_RECORD &&
	    ktrace_machines_create(session))
		return -ENOMEM;
	places = ktrace_places_copy(session, attach);
	if (IS_ERR(places))
		return PTR_ERR(places);

	probe = kmalloc(sizeof(*probe), KTRACE_GFP);
	if (!probe) {
		ktrace_places_free(places, attach->place_count);
		return -ENOMEM;
	}
	*probe = (struct ktrace_probe){
		.session = session,
		.program = program,
		.tally = new_tally(session),
		.own_sites = kvmalloc_array(attach->place_count, sizeof(struct ktrace_site),
					    KTRACE_GFP),
		.kind = attach->kind,
		.id = session->probe_count,
		.places = places,
		.place_count = attach->place_count,
		.sites = LIST_HEAD_INIT(probe->sites),
		.watch = LIST_HEAD_INIT(probe->watch),
	};
	if (!probe->tally || !probe->own_sites ||
	    xa_insert(&session->probes, probe->id, probe, GFP_KERNEL)) {
		free_probe(probe);
		return -ENOMEM;
	}
	error = arm_probe(probe);
	if (!error)
		attach->probe = session->probe_count++;
	return error;
}

void ktrace_probe_take_misses(struct ktrace_probe *probe)
{
	struct ktrace_site *site;

	lockdep_assert_held(&ktrace_sites_lock);
	if (!probe->inexact)
		return;
	list_for_each_entry(site, &probe->sites, sibling)
		if (site->state == KTRACE_SITE_ARMED && site->provider->take_misses)
			probe->provider_misses += site->provider->take_misses(site);
}

/* The kernel counts a kprobe's misses whether or not its session runs. */
void ktrace_probes_forget_misses(struct ktrace_session *session)
{
	struct ktrace_probe *probe;
	unsigned long id;

	mutex_lock(&ktrace_sites_lock);
	xa_for_each(&session->probes, id, probe) {
		ktrace_probe_take_misses(probe);
		probe->provider_misses = 0;
	}
	mutex_unlock(&ktrace_sites_lock);
}

static void withdraw_site(struct ktrace_site *site, struct list_head *batch)
{
	site->module = NULL;
	if (site->state == KTRACE_SITE_ARMED)
		list_add_tail(&site->batch, batch);
}

static void withdraw_probe(struct ktrace_probe *probe, struct list_head *batch)
{
	struct ktrace_site *site;

	ktrace_probe_take_misses(probe);
	list_del_init(&probe->watch);
	list_for_each_entry(site, &probe->sites, sibling)
		withdraw_site(site, batch);
}

void ktrace_probe_detach(struct ktrace_probe *probe)
{
	LIST_HEAD(batch);

	mutex_lock(&ktrace_sites_lock);
	withdraw_probe(probe, &batch);
	ktrace_sites_disarm(&batch);
	mutex_unlock(&ktrace_sites_lock);
}

void ktrace_probes_detach(struct ktrace_session *session)
{
	struct ktrace_probe *probe;
	unsigned long id;
	LIST_HEAD(batch);

	mutex_lock(&ktrace_sites_lock);
	xa_for_each(&session->probes, id, probe)
		withdraw_probe(probe, &batch);
	/* Even with no site left, a handler on another's hook may have seen the session running. */
	if (list_empty(&batch) && session->target)
		synchronize_rcu_expedited();
	ktrace_sites_disarm(&batch);
	mutex_unlock(&ktrace_sites_lock);
}

void ktrace_probes_free(struct ktrace_session *session)
{
	struct ktrace_probe *probe;
	unsigned long id;

	kvfree(session->sites);
	xa_for_each(&session->probes, id, probe)
		free_probe(probe);
	xa_destroy(&session->probes);
}

void ktrace_probes_enter_module(struct ktrace_module *module)
{
	struct ktrace_probe *probe;
	struct ktrace_site *site;
	LIST_HEAD(batch);

	list_for_each_entry(probe, &watchers, watch) {
		for (u32 i = 0; i < probe->place_count; i++) {
			const char *name = probe->places[i].module;
			bool is_any = name && !strcmp(name, KTRACE_LATER_MODULES);

			if (is_any || (name && !strcmp(name, module->module->name)))
				probe->unarmed += gather_module(probe, i, is_any, module, &batch);
		}
	}
	ktrace_sites_arm(&batch);

	/* The next load would overwrite the site's state, so a failure is counted too. */
	list_for_each_entry(probe, &watchers, watch)
		list_for_each_entry(site, &probe->sites, sibling)
			probe->unarmed += site->module == module && site->state == KTRACE_SITE_FAILED;
}

static void note_absence(struct ktrace_site *site)
{
	site->is_absent = true;
	site->probe->absent_sites++;
	site->probe->has_lost_module = true;
}

void ktrace_probes_leave_module(struct ktrace_module *module, bool init_only)
{
	struct ktrace_probe *probe;
	struct ktrace_site *site;
	LIST_HEAD(batch);

	list_for_each_entry(probe, &watchers, watch) {
		ktrace_probe_take_misses(probe);
		list_for_each_entry(site, &probe->sites, sibling) {
			if (site->module != module ||
			    (init_only && !within_module_init(site->address, module->module)))
				continue;
			if (!init_only)
				note_absence(site);
			withdraw_site(site, &batch);
		}
	}
	ktrace_sites_disarm(&batch);
}
