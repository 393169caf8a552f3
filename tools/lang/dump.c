// SPDX-License-Identifier: GPL-2.0-only
/* Lists a compiled script. */
#include "lang/script.h"
#include "output/escape.h"
#include "program/check.h"

static void dump_map(const struct ktrace_script_map *map, FILE *out)
{
	static const char *const kinds[] = { [KTRACE_MAP_SUM] = "sums",
					     [KTRACE_MAP_MIN] = "minima",
					     [KTRACE_MAP_MAX] = "maxima",
					     [KTRACE_MAP_SHARED] = "values",
					     [KTRACE_MAP_TASK] = "a value" };
	const struct ktrace_map_create *shape = &map->shape;
	bool is_shared = shape->kind == KTRACE_MAP_SHARED || shape->flags & KTRACE_MAP_COMMON;

	if (!shape->kind) {
		if (map->value && map->key)
			fprintf(out, "%s: kept in user space\n", map->name);
		return;
	}
	fprintf(out, "map %u, %s: %s ", shape->map, map->name ?: "the compiler's",
		kinds[shape->kind]);
	if (shape->kind == KTRACE_MAP_TASK)
		fprintf(out, "in each task; value words %u\n", shape->value_words);
	else
		fprintf(out, "%s; entries %u, key words %u, value words %u\n",
			is_shared ? "in one table" : "for each CPU", shape->entries,
			shape->key_words, shape->value_words);
}

static void dump_handler(const struct ktrace_handler *handler, const unsigned int *lines, FILE *out)
{
	char *name = ktrace_escaped(handler->name.typed, KTRACE_ESCAPE_TEXT);

	fprintf(out, "\n%s\n", name);
	free(name);
	for (size_t i = 0; i < handler->program.insns.count; i++) {
		char text[KTRACE_SPELT_INSN_BYTES];

		ktrace_insn_spell(&handler->program.insns.items[i], text);
		fprintf(out, "%5zu  %-56s line %u\n", i, text,
			1 + lines[handler->spans.items[i].start]);
	}
}

void ktrace_script_dump(const struct ktrace_script *script, FILE *out)
{
	unsigned int *lines = ktrace_calloc(script->size + 1, sizeof(*lines));

	for (size_t at = 0; at < script->size; at++)
		lines[at + 1] = lines[at] + (script->text[at] == '\n');
	ktrace_array_for_each(map, &script->maps)
		dump_map(*map, out);
	ktrace_array_for_each(handler, &script->handlers)
		dump_handler(*handler, lines, out);
	free(lines);
}
