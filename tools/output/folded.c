// SPDX-License-Identifier: GPL-2.0-only
/* Folded stacks: a line for each path, with its names between semicolons and then its weight. */
#include <inttypes.h>

#include "output/profile.h"

static void add_name(struct ktrace_text *line, const char *name)
{
	size_t start = ktrace_text_length(line);

	ktrace_text_escaped(line, name, strlen(name), KTRACE_ESCAPE_TEXT);
	for (char *at = line->start + start; at < line->at; at++)
		if (*at == ';')
			*at = ':';
}

static void finish(struct ktrace_outlet *outlet, const struct ktrace_outcome *outcome)
{
	struct ktrace_profile *profile = (struct ktrace_profile *)outlet;
	size_t *ends; /* of the line, at each depth */
	struct ktrace_text line = {};
	uint32_t depth = 0;

	ktrace_profile_settle(profile);
	ends = ktrace_calloc(profile->paths.count, sizeof(*ends));
	for (uint32_t number = 0; (number = ktrace_profile_walk(profile, number, true, &depth));) {
		const struct ktrace_path *path = &profile->paths.items[number];

		ktrace_text_cut(&line, ends[depth - 1]);
		if (depth > 1)
			ktrace_text_literal(&line, ";");
		add_name(&line, path->name);
		ends[depth] = ktrace_text_length(&line);
		if (path->own)
			ktrace_writer_printf(&outlet->printer.writer, "%.*s %" PRIu64 "\n",
					     (int)ktrace_text_length(&line), line.start, path->own);
	}
	ktrace_text_free(&line);
	free(ends);
}

struct ktrace_outlet *ktrace_folded_open(const struct ktrace_outlet_style *style)
{
	struct ktrace_outlet *outlet = &ktrace_profile_open(style)->outlet;

	outlet->finish = finish;
	return outlet;
}
