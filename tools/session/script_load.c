// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <sys/param.h>

#include "lang/site_names.h"
#include "session/plan.h"
#include "session/scripting.h"

/* Enough for what timers, begin and end put. Allocating the usual ring would slow the start. */
#define QUIET_RING_BYTES (256 << 10)
#define STACK_RING_BYTES (16 << 20)
#define TIMER_LATENCY_MS 10
#define SLOW_PERIOD_NS 10000000

static bool reads_arguments(const struct ktrace_handler *handler)
{
	ktrace_array_for_each(insn, &handler->program.insns)
		if (insn->op == KTRACE_OP_ARG)
			return true;
	return false;
}

static int plan_probe(struct ktrace_scripting *scripting, size_t index)
{
	const struct ktrace_script *script = &scripting->script;
	const struct ktrace_handler *handler = script->handlers.items[index];
	struct ktrace_live *live = &scripting->trace.live;
	struct ktrace_live_probe *probe;
	int error;

	live->kernel.wants_prototypes = handler->wants_prototypes;
	error = ktrace_plan_add(live, handler->name.typed);
	if (error == -ENOENT && ktrace_script_forgives(script, handler)) {
		if (script->settings.missing_probes != KTRACE_MISSING_IGNORE &&
		    !handler->is_expanded)
			ktrace_script_tell(script, handler->span, "skipping %s", ktrace_error());
		return 0;
	}
	/* Whoever only checks a script may lack the rights, or the target, to find its probes. */
	if (error && script->is_only_checked && (error != -ENOENT || handler->is_unchecked))
		return 0;
	if (error) {
		ktrace_script_tell(script, handler->span, "%s", ktrace_error());
		return error;
	}
	*ktrace_array_add(&scripting->handlers) = index;
	probe = &live->probes.items[live->probes.count - 1];
	probe->is_optional = ktrace_script_forgives(script, handler);
	/* The kernel then need not format a record. */
	for (size_t i = 0; i < probe->resolution.places.count && !reads_arguments(handler); i++)
		if (probe->name.kind == KTRACE_PROBE_TRACEPOINT &&
		    probe->resolution.origins.items[i].tracepoint->has_record)
			probe->resolution.places.items[i].arg_count = 0;
	return 0;
}

/* The sites of one hook fire newest first, and clauses must fire as they are written. */
static void reverse_probes(struct ktrace_scripting *scripting)
{
	struct ktrace_live_probe *probes = scripting->trace.live.probes.items;
	size_t *handlers = scripting->handlers.items, count = scripting->handlers.count;

	for (size_t i = 0, j = count - 1; i < count / 2; i++, j--) {
		struct ktrace_live_probe probe = probes[i];
		size_t handler = handlers[i];

		probes[i] = probes[j];
		probes[j] = probe;
		handlers[i] = handlers[j];
		handlers[j] = handler;
	}
}

int ktrace_scripting_plan(struct ktrace_scripting *scripting)
{
	const struct ktrace_script_options *options = scripting->options;
	struct ktrace_script *script = &scripting->script;
	int error;

	script->name = options->name;
	script->kernel = &scripting->trace.live.kernel;
	script->parameters = options->parameters;
	script->parameter_count = options->parameter_count;
	script->child = scripting->trace.command.pid;
	script->target = options->trace.pid_count ? options->trace.pids[0] : script->child;
	error = ktrace_script_compile(script, options->text, options->size);
	if (error)
		ktrace_script_explain(script);
	for (size_t i = 0; i < script->handlers.count && !error; i++)
		if (script->handlers.items[i]->moment == KTRACE_AT_PROBE)
			error = plan_probe(scripting, i);
	reverse_probes(scripting);
	scripting->is_explained = error;
	return error;
}

void ktrace_scripting_size(struct ktrace_scripting *scripting, struct ktrace_options *setup)
{
	const struct ktrace_trace_options *options = scripting->trace.options;
	bool is_loud = false, copies_stacks = false, may_wait = false;

	scripting->trace.live.wants_unwinder = scripting->script.names_user_code;
	setup->record_bytes = KTRACE_WORD;
	ktrace_array_for_each(each, &scripting->script.handlers) {
		const struct ktrace_handler *handler = *each;
		enum ktrace_probe_kind kind = handler->name.kind;
		bool is_slow =
			kind == KTRACE_PROBE_INTERVAL && handler->name.period >= SLOW_PERIOD_NS;

		if (!handler->record_bytes)
			continue;
		setup->record_bytes = MAX(setup->record_bytes, handler->record_bytes);
		setup->latency_ms =
			kind == KTRACE_PROBE_INTERVAL ? TIMER_LATENCY_MS : setup->latency_ms;
		is_loud |= kind && !is_slow;
		copies_stacks |= kind && handler->user_stack;
		may_wait |= kind == KTRACE_PROBE_USER || kind == KTRACE_PROBE_USER_RETURN ||
			    (options->pid_count &&
			     (kind == KTRACE_PROBE_SYSCALL || kind == KTRACE_PROBE_SYSCALL_ENTRY ||
			      kind == KTRACE_PROBE_TRACEPOINT));
	}
	setup->flags =
		may_wait && (options->command || options->pid_count) ? 0 : KTRACE_SETUP_NO_WAIT;
	if (!setup->ring_bytes)
		setup->ring_bytes = copies_stacks ? STACK_RING_BYTES
				    : is_loud	  ? 0
						  : QUIET_RING_BYTES;
}

/* Another session may hold the task words. A shared map does the same, and has the same number. */
static int create_map(struct ktrace_scripting *scripting, struct ktrace_script_map *map)
{
	struct ktrace_session *session = scripting->trace.live.session;
	int result = ktrace_map_create(session, &map->shape);

	if (result == -EBUSY) {
		map->avoids_tasks = true;
		result = ktrace_script_regenerate(&scripting->script)
				 ?: ktrace_map_create(session, &map->shape);
	}
	return result < 0 ? ktrace_fail(result, "%s: %s", map->name ?: "the script's tables",
					ktrace_error())
			  : 0;
}

int ktrace_scripting_attach(struct ktrace_scripting *scripting)
{
	struct ktrace_script *script = &scripting->script;
	struct ktrace_live *live = &scripting->trace.live;
	int result = 0;

	for (size_t i = 0; i < script->maps.count && !result; i++)
		if (script->maps.items[i]->shape.kind)
			result = create_map(scripting, script->maps.items[i]);
	scripting->programs = ktrace_calloc(script->handlers.count, sizeof(*scripting->programs));
	for (size_t i = 0; i < script->handlers.count && result >= 0; i++) {
		const struct ktrace_builder *program = &script->handlers.items[i]->program;

		result = ktrace_program_load(live->session, program->insns.items,
					     program->insns.count, 0);
		scripting->programs[i] = result;
	}
	for (size_t i = 0; i < live->probes.count; i++)
		live->probes.items[i].program = scripting->programs[scripting->handlers.items[i]];
	if (result >= 0)
		result = scripting->trace.site_count = ktrace_plan_attach(live, 0);
	return result < 0 ? result : ktrace_scripting_enter_sites(scripting);
}

const struct ktrace_site_texts *ktrace_scripting_name_site(struct ktrace_scripting *scripting,
							   uint64_t site)
{
	struct ktrace_live *live = &scripting->trace.live;
	const struct ktrace_live_probe *probe;
	struct ktrace_site_texts *texts;
	struct ktrace_site_info info;
	const char *function;

	if (site < scripting->sites.count && scripting->sites.items[site].function)
		return &scripting->sites.items[site];
	if (site < KTRACE_FIRST_SITE || site > KTRACE_FIRST_SITE + KTRACE_MAX_SITES ||
	    ktrace_sites(live->session, site, &info, 1) != 1)
		return NULL;
	while (scripting->sites.count <= site)
		(void)ktrace_array_add(&scripting->sites);
	texts = &scripting->sites.items[site];
	if (info.probe >= live->probes.count)
		return texts;
	probe = &live->probes.items[info.probe];
	function = probe->resolution.origins.items[info.place].function;
	texts->function =
		function ? ktrace_strdup(function) : ktrace_live_site_name(live, site, &info);
	texts->probe = ktrace_probe_text(&probe->name, texts->function);
	return texts;
}

int ktrace_scripting_enter_sites(struct ktrace_scripting *scripting)
{
	const struct ktrace_script_map *functions =
		scripting->script.helpers[KTRACE_HELPER_FUNCTIONS];
	const struct ktrace_script_map *probes = scripting->script.helpers[KTRACE_HELPER_PROBES];
	struct ktrace_session *session = scripting->trace.live.session;
	int result = 0;

	while ((functions || probes) && result >= 0) {
		struct ktrace_builder builder = {};

		while (builder.insns.count < KTRACE_MAX_INSNS - KTRACE_SITE_NAME_BYTES) {
			uint32_t site = KTRACE_FIRST_SITE + scripting->entered_sites;
			const struct ktrace_site_texts *texts =
				ktrace_scripting_name_site(scripting, site);

			if (!texts)
				break;
			if (functions && texts->function)
				ktrace_site_name_emit(&builder, functions, site, texts->function);
			if (probes && texts->probe)
				ktrace_site_name_emit(&builder, probes, site, texts->probe);
			scripting->entered_sites++;
		}
		if (!builder.insns.count)
			break;
		result = ktrace_builder_load(&builder, session);
		result = result < 0 ? result : ktrace_program_run(session, result);
	}
	return MIN(result, 0);
}

int ktrace_scripting_read_faults(struct ktrace_scripting *scripting, struct ktrace_fault_list *list)
{
	const struct ktrace_script *script = &scripting->script;
	uint64_t counts[KTRACE_MAX_INSNS];
	int error = 0;

	for (size_t i = 0; i < script->handlers.count && !error; i++) {
		const struct ktrace_handler *handler = script->handlers.items[i];

		error = ktrace_program_faults(scripting->trace.live.session, scripting->programs[i],
					      counts, handler->program.insns.count);
		if (!error)
			ktrace_faults_add(list, handler, counts);
	}
	return error;
}
