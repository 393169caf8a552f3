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

static void take(struct ktrace_script *script, const struct ktrace_syntax *setting)
{
	static const char *const names[] = { "max_strlen",	  "strlen",	"max_map_keys",
					     "map_keys_max",	  "stack_mode", "missing_probes",
					     "print_maps_on_exit" };
	const char *name = setting->text + (strncasecmp(setting->text, "BPFTRACE_", 9) ? 0 : 9);
	struct ktrace_settings *settings = &script->settings;
	struct ktrace_nearest nearest = { .wanted = name };
	size_t which = 0;

	for (; which < ARRAY_SIZE(names) && strcasecmp(name, names[which]) != 0; which++)
		ktrace_nearest_offer(&nearest, names[which]);
	if (which <= 1) {
		settings->printed_bytes = number_up_to(script, setting, LONGEST_PRINTED);
		settings->stored_bytes = MIN(settings->printed_bytes, LONGEST_STORED);
	} else if (which <= 3) {
		settings->map_keys = number_up_to(script, setting, KTRACE_MAX_MAP_ENTRIES);
	} else if (which == 4) {
		settings->stack_mode = ktrace_stack_mode_of(script, setting->a);
	} else if (which == 5) {
		settings->missing_probes =
			KTRACE_MISSING_ERROR +
			ktrace_choose_word(script, setting->a,
					   (const char *[]){ "error", "warn", "ignore", NULL });
	} else if (which == 6) {
		settings->prints_maps = ktrace_check_constant(script, setting->a);
	} else {
		ktrace_script_fail(script, setting->span, "the setting %s is not supported%s", name,
				   ktrace_nearest_hint(&nearest));
	}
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
