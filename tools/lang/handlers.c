// SPDX-License-Identifier: GPL-2.0-only
/* Each probe of a clause gets a program of its own, since each has its own arguments. */
#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/pattern.h"
#include "base/text.h"
#include "lang/syntax.h"
#include "lang/types.h"

/* Puts in $1 and the like, and $target. */
static const char *substitute(struct ktrace_script *script, const struct ktrace_syntax *probe)
{
	struct ktrace_text text = {};
	bool is_missing = false;

	for (char *at = (char *)probe->text; *at;) {
		if (!strncmp(at, "$target", 7)) {
			is_missing |= !script->target && !script->is_only_checked;
			ktrace_text_unsigned(&text, script->target);
			at += 7;
		} else if (*at == '$' && isdigit((unsigned char)at[1])) {
			size_t index = strtoul(at + 1, &at, 10) - 1;

			is_missing |= index >= script->parameter_count;
			ktrace_text_string(&text, is_missing ? "" : script->parameters[index]);
		} else {
			ktrace_text_add(&text, at++, 1);
		}
	}
	ktrace_text_add(&text, "", 1);
	ktrace_arena_adopt(&script->arena, text.start);
	if (is_missing)
		ktrace_script_fail(script, probe->span, "%s",
				   strstr(probe->text, "$target")
					   ? "$target needs a process: give -p or -c"
					   : "this needs a parameter that was not given");
	return text.start;
}

static struct ktrace_handler *add(struct ktrace_script *script, const struct ktrace_handler *model)
{
	struct ktrace_handler *handler = ktrace_arena_get(&script->arena, sizeof(*handler));

	if (script->handlers.count == KTRACE_MAX_PROGRAMS)
		ktrace_script_fail(script, model->span, "a script has at most %d probes",
				   KTRACE_MAX_PROGRAMS);
	*handler = *model;
	*ktrace_array_add(&script->handlers) = handler;
	return handler;
}

/* The script then owns the name's parts, as it does all else. */
static void parse_name(struct ktrace_script *script, struct ktrace_handler *handler,
		       const char *typed)
{
	struct ktrace_probe_name *name = &handler->name;

	if (ktrace_probe_name_parse(name, typed))
		ktrace_script_fail(script, handler->span, "%s", ktrace_error());
	ktrace_arena_adopt(&script->arena, name->pattern);
	if (name->module)
		ktrace_arena_adopt(&script->arena, name->module);
	if (name->file)
		ktrace_arena_adopt(&script->arena, name->file);
}

static struct ktrace_handler *add_match(struct ktrace_script *script,
					const struct ktrace_handler *model, const char *module,
					const char *pattern)
{
	struct ktrace_handler *handler = add(script, model);

	handler->is_expanded =
		ktrace_is_glob(model->name.pattern) || ktrace_is_glob(model->name.module ?: "");
	parse_name(script, handler,
		   ktrace_arena_format(&script->arena, "%s:%s%s%s", model->name.provider,
				       module ?: "", module ? ":" : "", pattern));
	return handler;
}

static void skip_or_fail(struct ktrace_script *script, const struct ktrace_handler *handler,
			 const char *reason)
{
	if (!ktrace_script_forgives(script, handler))
		ktrace_script_fail(script, handler->span, "%s", reason);
	if (script->settings.missing_probes != KTRACE_MISSING_IGNORE)
		ktrace_script_tell(script, handler->span, "skipping this probe: %s", reason);
}

static bool uses_args(const struct ktrace_handler *handler)
{
	return ktrace_syntax_mentions(handler->clause->b, "args") ||
	       ktrace_syntax_mentions(handler->clause->c, "args");
}

static void add_tracepoints(struct ktrace_script *script, const struct ktrace_handler *model)
{
	bool is_raw = model->name.kind == KTRACE_PROBE_RAW_TRACEPOINT;
	size_t first = script->tracepoints.all.count;

	if (ktrace_tracepoints_match(&model->name, &script->tracepoints)) {
		/* Without tracefs, all else can still be checked. */
		if (script->is_only_checked && !uses_args(model) &&
		    access(KTRACE_TRACEFS "events", X_OK))
			add(script, model)->is_unchecked = true;
		else
			skip_or_fail(script, model, ktrace_error());
		return;
	}
	for (size_t i = first; i < script->tracepoints.all.count; i++) {
		struct ktrace_tracepoint *tracepoint = script->tracepoints.all.items[i];

		add_match(script, model, is_raw ? NULL : tracepoint->group, tracepoint->name)
			->tracepoint = tracepoint;
	}
}

static void add_functions(struct ktrace_script *script, const struct ktrace_handler *model)
{
	const char **names = ktrace_btf_functions(script, model->name.module, model->name.pattern);

	if (!*names)
		skip_or_fail(script, model, "no function in the kernel's BTF matches");
	for (; *names; names++)
		add_match(script, model, model->name.module, *names);
}

static bool is_word(const char *typed, const char *word)
{
	return !strcasecmp(typed + (strncmp(typed, "dtrace:::", 9) ? 0 : 9), word);
}

static void add_probe(struct ktrace_script *script, struct ktrace_handler model, const char *typed)
{
	enum ktrace_probe_kind kind;

	model.is_oneshot = is_word(typed, "oneshot");
	if (model.is_oneshot || is_word(typed, "begin") || is_word(typed, "end")) {
		model.moment = is_word(typed, "end") ? KTRACE_AT_END : KTRACE_AT_BEGIN;
		model.name.typed = typed;
		add(script, &model);
		return;
	}
	parse_name(script, &model, typed);
	kind = model.name.kind;
	model.is_unchecked = (kind == KTRACE_PROBE_USER || kind == KTRACE_PROBE_USER_RETURN) &&
			     !script->target && (!model.name.file || !strchr(model.name.file, '/'));
	if (script->condition_probe) {
		add(script, &model);
		return;
	}
	if (kind == KTRACE_PROBE_TRACEPOINT ||
	    (kind == KTRACE_PROBE_RAW_TRACEPOINT && ktrace_is_glob(model.name.pattern)))
		add_tracepoints(script, &model);
	else if ((kind == KTRACE_PROBE_ENTRY || kind == KTRACE_PROBE_RETURN) &&
		 ktrace_is_glob(model.name.pattern) && uses_args(&model))
		add_functions(script, &model);
	else
		add(script, &model);
}

bool ktrace_script_forgives(const struct ktrace_script *script,
			    const struct ktrace_handler *handler)
{
	enum ktrace_missing missing = script->settings.missing_probes;

	return handler->is_expanded || missing > KTRACE_MISSING_ERROR ||
	       (missing == KTRACE_MISSING_DEFAULT && handler->is_listed);
}

void ktrace_make_handlers(struct ktrace_script *script)
{
	ktrace_list_for_each(clause, script->items) {
		struct ktrace_handler model = { .clause = clause };

		if (clause->kind != SYNTAX_CLAUSE)
			continue;
		if (script->condition_probe)
			add_probe(script, model, script->condition_probe);
		ktrace_list_for_each(probe, clause->a) {
			model.span = probe->span;
			model.is_listed = clause->a->next;
			add_probe(script, model, substitute(script, probe));
		}
	}
	if (!script->handlers.count)
		ktrace_script_fail(script, (struct ktrace_excerpt){}, "the script has no probe");
}
