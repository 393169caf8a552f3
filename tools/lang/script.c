// SPDX-License-Identifier: GPL-2.0-only
/* Runs the passes. */
#include "lang/script.h"

#include <errno.h>
#include <string.h>

#include "lang/macro.h"
#include "lang/types.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void check_text(struct ktrace_script *script)
{
	size_t length = strlen(script->text);

	if (script->size > KTRACE_MAX_SCRIPT_BYTES)
		ktrace_script_fail(script, (struct ktrace_excerpt){}, "a script has at most %d MiB",
				   KTRACE_MAX_SCRIPT_BYTES >> 20);
	if (!strncmp(script->text, "\xff\xfe", 2) || !strncmp(script->text, "\xfe\xff", 2))
		ktrace_script_fail(script, (struct ktrace_excerpt){},
				   "it is saved as UTF-16; save it as UTF-8");
	if (length < script->size)
		ktrace_script_fail(script, (struct ktrace_excerpt){ length, length + 1 },
				   "there is a NUL byte here, so this is no text");
}

static void make_programs(struct ktrace_script *script)
{
	ktrace_choose_storage(script);
	ktrace_array_for_each(handler, &script->handlers) {
		ktrace_generate(script, *handler);
		ktrace_verify_handler(script, *handler);
	}
}

static void compile(struct ktrace_script *script)
{
	check_text(script);
	ktrace_preprocess(script);
	ktrace_parse(script);
	ktrace_declare(script);
	ktrace_make_handlers(script);
	ktrace_check_script(script);
	if (!script->condition_probe)
		make_programs(script);
}

int ktrace_script_try(struct ktrace_script *script, void (*passes)(struct ktrace_script *script))
{
	jmp_buf escape;

	script->escape = &escape;
	if (setjmp(escape))
		return ktrace_fail(-EINVAL, "%s", script->mistake);
	passes(script);
	script->escape = NULL;
	return 0;
}

int ktrace_script_compile(struct ktrace_script *script, const char *text, size_t size)
{
	size_t mark = size >= 3 && !memcmp(text, BYTE_ORDER_MARK, 3) ? 3 : 0;

	script->size = size - mark;
	script->text = ktrace_arena_copy(&script->arena, text + mark, script->size);
	script->types = ktrace_arena_get(&script->arena, sizeof(*script->types));
	script->start_time = ktrace_clock_read(CLOCK_MONOTONIC);
	/* Lines that end in a carriage return alone. */
	for (char *at = script->text; (at = strchr(at, '\r')); at++)
		if (at[1] != '\n')
			*at = '\n';
	return ktrace_script_try(script, compile);
}

int ktrace_script_regenerate(struct ktrace_script *script)
{
	return ktrace_script_try(script, make_programs);
}

void ktrace_script_free(struct ktrace_script *script)
{
	ktrace_array_for_each(handler, &script->handlers) {
		ktrace_builder_free(&(*handler)->program);
		free((*handler)->spans.items);
	}
	free(script->handlers.items);
	free(script->maps.items);
	free(script->actions.items);
	free(script->time_formats.items);
	ktrace_addresses_free(&script->addresses);
	ktrace_tracepoints_free(&script->tracepoints);
	ktrace_types_free(script->types);
	ktrace_macros_free(script->macros);
	ktrace_arena_free(&script->terms);
	ktrace_arena_free(&script->arena);
}
