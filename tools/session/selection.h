/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of a recording's events a report is about. */
#ifndef KTRACE_SESSION_SELECTION_H
#define KTRACE_SESSION_SELECTION_H

#include "events/stream.h"
#include "session/report.h"

struct ktrace_selection {
	const struct ktrace_report_options *options;
	uint64_t from, to;
	KTRACE_ARRAY(uint8_t) verdicts; /* by label */
	bool has_matched;		/* a probe has */
};

void ktrace_selection_init(struct ktrace_selection *selection,
			   const struct ktrace_report_options *options, uint64_t began);
bool ktrace_selection_judge(struct ktrace_selection *selection, const struct ktrace_label *label);

/* Moves those of the chosen probes to the front, and returns how many they are. */
size_t ktrace_selection_keep_summaries(const struct ktrace_selection *selection,
				       const struct ktrace_stream *stream,
				       struct ktrace_summary *summaries, size_t count);

/* @label is NULL for what no one probe stands for, and @task for what no one task does. */
static inline bool ktrace_selection_has(struct ktrace_selection *selection, uint64_t time,
					const struct ktrace_task_name *task,
					const struct ktrace_label *label)
{
	const struct ktrace_report_options *options = selection->options;

	if (label && options->probes.count && !ktrace_selection_judge(selection, label))
		return false;
	if (time < selection->from || time > selection->to)
		return false;
	if (!task || !options->pids.count)
		return true;
	ktrace_array_for_each(pid, &options->pids)
		if (*pid == task->pid || *pid == task->tid)
			return true;
	return false;
}

#endif
