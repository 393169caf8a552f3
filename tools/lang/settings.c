// SPDX-License-Identifier: GPL-2.0-only
#include "lang/settings.h"

#include <string.h>
#include <sys/param.h>

#include "base/nearest.h"
#include "lang/check.h"

#define LONGEST_STORED (KTRACE_MAX_VALUE_WORDS * KTRACE_WORD - KTRACE_WORD)
#define LONGEST_PRINTED (32 << 10)

unsigned int ktrace_choose_word(struct ktrace_script *script, const struct ktrace_syntax *node,
				const char *const *words)
{
	bool is_word = node->kind == SYNTAX_NAME || node->kind == SYNTAX_STRING;
	const char *list = "";

	for (unsigned int i = 0; words[i]; i++) {
		if (is_word && !strcasecmp(node->text, words[i]))
			return i;
		list = ktrace_arena_format(&script->arena, "%s%s%s", list,
					   !i		  ? ""
					   : words[i + 1] ? ", "
							  : " or ",
					   words[i]);
	}
	ktrace_script_fail(script, node->span, "expected %s", list);
}

enum ktrace_stack_mode ktrace_stack_mode_of(struct ktrace_script *script,
					    const struct ktrace_syntax *node)
{
	return ktrace_choose_word(script, node,
				  (const char *[]){ "bpftrace", "perf", "raw", NULL });
}

static uint32_t number_up_to(struct ktrace_script *script, const struct ktrace_syntax *setting,
			     uint32_t most)
{
	uint64_t value = ktrace_check_constant(script, setting->a);

	if (!value || value > most)
		ktrace_script_fail(script, setting->a->span, "%s is a number from 1 to %u",
				   setting->text, most);
	return value;
}

static void take_string_bytes(struct ktrace_script *script, const struct ktrace_syntax *setting)
{
	script->settings.printed_bytes = number_up_to(script, setting, LONGEST_PRINTED);
	script->settings.stored_bytes = MIN(script->settings.printed_bytes, LONGEST_STORED);
}

static void take_map_keys(struct ktrace_script *script, const struct ktrace_syntax *setting)
{
	script->settings.map_keys = number_up_to(script, setting, KTRACE_MAX_MAP_ENTRIES);
}

static void take_stack_mode(struct ktrace_script *script, const struct ktrace_syntax *setting)
{
	script->settings.stack_mode = ktrace_stack_mode_of(script, setting->a);
}

static void take_missing_probes(struct ktrace_script *script, const struct ktrace_syntax *setting)
{
	static const char *const words[] = { "error", "warn", "ignore", NULL };

	script->settings.missing_probes =
		KTRACE_MISSING_ERROR + ktrace_choose_word(script, setting->a, words);
}

static void take_prints_maps(struct ktrace_script *script, const struct ktrace_syntax *setting)
{
	script->settings.prints_maps = ktrace_check_constant(script, setting->a);
}

static void take(struct ktrace_script *script, const struct ktrace_syntax *setting)
{
	static const struct {
		const char *name;
		void (*take)(struct ktrace_script *script, const struct ktrace_syntax *setting);
	} known[] = {
		{ "max_strlen", take_string_bytes },
		{ "strlen", take_string_bytes },
		{ "max_map_keys", take_map_keys },
		{ "map_keys_max", take_map_keys },
		{ "stack_mode", take_stack_mode },
		{ "missing_probes", take_missing_probes },
		{ "print_maps_on_exit", take_prints_maps },
	};
	const char *name = setting->text + (strncasecmp(setting->text, "BPFTRACE_", 9) ? 0 : 9);
	struct ktrace_nearest nearest = { .wanted = name };

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!strcasecmp(name, known[i].name))
			return known[i].take(script, setting);
		ktrace_nearest_offer(&nearest, known[i].name);
	}
	ktrace_script_fail(script, setting->span, "the setting %s is not supported%s", name,
			   ktrace_nearest_hint(&nearest));
}

void ktrace_settings_take(struct ktrace_script *script, const struct ktrace_syntax *first)
{
	ktrace_list_for_each(setting, first)
		take(script, setting);
}

void ktrace_settings_start(struct ktrace_script *script)
{
	static const char *const variables[] = { "BPFTRACE_STRLEN", "BPFTRACE_MAX_STRLEN",
						 "BPFTRACE_MAP_KEYS_MAX", "BPFTRACE_MAX_MAP_KEYS" };

	script->settings = (struct ktrace_settings){
		.stored_bytes = 128, .printed_bytes = 4096, .map_keys = 4096, .prints_maps = true
	};
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *text = getenv(variables[i]);
		struct ktrace_syntax value = { SYNTAX_NUMBER,
					       .number = strtoull(text ?: "", NULL, 10) };

		if (text)
			take(script, &(struct ktrace_syntax){ .text = variables[i], .a = &value });
	}
}
