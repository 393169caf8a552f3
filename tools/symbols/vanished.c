// SPDX-License-Identifier: GPL-2.0-only
/*
 * A compiler forgets an inlined copy whose instructions were all folded or merged.
 * So each call in the function's own file should have left a row in the line
 * table: at the name, or at a macro around it.
 */
#include <string.h>

#include "symbols/calls.h"

static bool has_row_at(struct ktrace_unit *unit, const char *file, ktrace_position position)
{
	for (size_t i = 0; i < unit->line_count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(unit->lines, i);
		int line, column;
		bool marker;

		if (unit->markers && !dwarf_linebeginstatement(row, &marker) && marker)
			continue;
		if (!dwarf_lineno(row, &line) && !dwarf_linecol(row, &column) &&
		    KTRACE_POSITION(line, column) == position &&
		    ktrace_unit_file(unit, dwarf_linesrc(row, NULL, NULL)) == file)
			return true;
	}
	return false;
}

static bool is_call(const struct ktrace_outline *file, size_t at)
{
	return ktrace_token_is_word(&file->tokens[at]) && at + 1 < file->count &&
	       ktrace_token_is(&file->tokens[at + 1], "(");
}

static bool left_a_row(struct ktrace_unit *unit, const char *path,
		       const struct ktrace_outline *file, size_t at)
{
	for (; at && !strchr(";{}", file->tokens[at].text[0]); at--)
		if (is_call(file, at) && has_row_at(unit, path, file->tokens[at].position))
			return true;
	return false;
}

void ktrace_calls_find_vanished(const struct ktrace_body *body,
				const struct ktrace_routine *function,
				struct ktrace_sources *sources, struct ktrace_survey *survey)
{
	const char *path = function->location.file;
	const struct ktrace_source *source = ktrace_source_find(sources, body->unit->folder, path);
	struct ktrace_outline file = {};
	bool in_itself = false;
	int depth = 0;

	if (source)
		file = (struct ktrace_outline){ source->tokens.items, NULL, source->tokens.count };
	for (size_t at = 0; at < file.count; at++) {
		const struct ktrace_token *token = &file.tokens[at];
		struct ktrace_spot spot = { .line = KTRACE_LINE(token->position), .file = path };

		depth += ktrace_token_is(token, "{") - ktrace_token_is(token, "}");
		if (!depth && is_call(&file, at))
			in_itself = ktrace_token_is(token, function->name);
		if (depth > 0 && !in_itself && ktrace_outline_calls(&file, at, function->name) &&
		    !left_a_row(body->unit, path, &file, at))
			ktrace_survey_add(survey, KTRACE_FACT_VANISHED, &spot);
	}
}
