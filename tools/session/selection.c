// SPDX-License-Identifier: GPL-2.0-only
#include "session/selection.h"

#include "base/pattern.h"
#include "base/table.h"

enum verdict {
	UNJUDGED,
	WANTED,
	UNWANTED
};

static uint64_t time_of(struct ktrace_moment moment, uint64_t began, uint64_t otherwise)
{
	return moment.is_given ? moment.nanoseconds + (moment.is_relative ? began : 0) : otherwise;
}

void ktrace_selection_init(struct ktrace_selection *selection,
			   const struct ktrace_report_options *options, uint64_t began)
{
	*selection = (struct ktrace_selection){ options, time_of(options->from, began, 0),
						time_of(options->to, began, UINT64_MAX) };
}

static bool is_named(const struct ktrace_selection *selection, const char *name)
{
	ktrace_array_for_each(glob, &selection->options->probes)
		if (!strcmp(*glob, name) || ktrace_matches(*glob, name))
			return true;
	return false;
}

/* A site goes by its probe, by its own name, and by that name under the probe's provider. */
static bool is_label_named(const struct ktrace_selection *selection,
			   const struct ktrace_label *label)
{
	const char *colon = strrchr(label->probe, ':');
	int scopes[] = { (int)strcspn(label->probe, ":"), colon ? (int)(colon - label->probe) : 0 };
	bool is_match = is_named(selection, label->probe) || is_named(selection, label->name);

	for (size_t i = 0; i < ARRAY_SIZE(scopes) && !is_match; i++) {
		char *full = ktrace_format("%.*s:%s", scopes[i], label->probe, label->name);

		is_match = is_named(selection, full);
		free(full);
	}
	return is_match;
}

bool ktrace_selection_judge(struct ktrace_selection *selection, const struct ktrace_label *label)
{
	size_t index = ktrace_label_index(label);
	uint8_t *verdict = ktrace_array_reach(&selection->verdicts, index);

	if (*verdict == UNJUDGED) {
		*verdict = is_label_named(selection, label) ? WANTED : UNWANTED;
		selection->has_matched |= *verdict == WANTED;
	}
	return *verdict == WANTED;
}

size_t ktrace_selection_keep_summaries(const struct ktrace_selection *selection,
				       const struct ktrace_stream *stream,
				       struct ktrace_summary *summaries, size_t count)
{
	struct ktrace_name_table wanted = {};
	size_t kept = 0;

	if (!selection->options->probes.count)
		return count;
	ktrace_array_for_each(label, &stream->labels)
		if (*label && is_label_named(selection, *label))
			*ktrace_table_at(&wanted, (*label)->probe) = true;
	for (size_t i = 0; i < count; i++)
		if (ktrace_table_get(&wanted, summaries[i].probe) ||
		    is_named(selection, summaries[i].probe))
			summaries[kept++] = summaries[i];
	ktrace_table_free(&wanted);
	return kept;
}
