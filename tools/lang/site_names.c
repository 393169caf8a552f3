// SPDX-License-Identifier: GPL-2.0-only
#include "lang/site_names.h"

#include <string.h>

char *ktrace_probe_text(const struct ktrace_probe_name *name, const char *function)
{
	const char *colon = strchr(name->typed, ':'), *pattern = NULL;
	size_t length = colon ? colon - name->typed : 0;
	/* A short form is spelt out, and another tracer's is left as it is. */
	bool is_short = name->provider && length && length <= 2;
	const char *rest = is_short ? colon : name->typed;

	for (const char *at = rest; name->pattern && (at = strstr(at, name->pattern)); at++)
		pattern = at;
	if (!pattern)
		return ktrace_strdup(name->typed);
	return ktrace_format("%s%.*s%s%s", is_short ? name->provider : "", (int)(pattern - rest),
			     rest, function, pattern + strlen(name->pattern));
}

void ktrace_site_name_emit(struct ktrace_builder *builder, const struct ktrace_script_map *names,
			   uint32_t site, const char *text)
{
	int64_t words[KTRACE_SITE_NAME_BYTES / KTRACE_WORD] = {};
	uint16_t key = 1, value = 2;

	memcpy(words, text, strnlen(text, sizeof(words)));
	KTRACE_EMIT(builder, ADD, .dst = key, .imm = site);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		KTRACE_EMIT(builder, ADD, .dst = value + i, .imm = words[i]);
	KTRACE_EMIT(builder, SET, .a = key, .b = value, .imm = names->shape.map);
}
