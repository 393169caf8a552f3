// SPDX-License-Identifier: GPL-2.0-only
/* The file of `run --prometheus`: a script's maps, and all that says how far to trust them. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

#include "base/file.h"
#include "lang/metrics.h"
#include "session/scripting.h"

enum column {
	HITS,
	LOST,
	MISSED,
	COVERAGE,
	COLUMNS
};

static void add_probe(struct ktrace_metrics *metrics, enum column column,
		      const struct ktrace_summary *summary, size_t handler)
{
	static const char *const families[COLUMNS][2] = {
		{ "ktrace_probe_hits_total", "Hits that passed the clause's predicate." },
		{ "ktrace_probe_lost_total", "Hits whose output was lost." },
		{ "ktrace_probe_missed_total", "Calls that could not be handled." },
		{ "ktrace_probe_coverage", "Whether the probe's sites take in every call." },
	};
	const uint64_t values[COLUMNS] = { summary->counters.hits, ktrace_summary_lost(summary),
					   ktrace_summary_missed(summary), 1 };
	char number[KTRACE_NUMBER_BYTES + 1];

	*ktrace_put_unsigned(number, handler) = '\0';
	ktrace_metric_begin(metrics, families[column][0], "",
			    column == COVERAGE ? "gauge" : "counter", families[column][1]);
	ktrace_metric_label(metrics, "probe", summary->probe);
	ktrace_metric_label(metrics, "handler", number);
	if (column == COVERAGE)
		ktrace_metric_label(metrics, "coverage", ktrace_coverage_name(summary->coverage));
	ktrace_metric_end(metrics, values[column], false);
}

static int add_probes(struct ktrace_metrics *metrics, struct ktrace_scripting *scripting)
{
	struct ktrace_summary *summaries;
	int error = ktrace_trace_count(&scripting->trace, &summaries);

	for (enum column column = 0; column < COLUMNS && !error; column++)
		for (size_t i = scripting->handlers.count; i--;)
			add_probe(metrics, column, &summaries[i], scripting->handlers.items[i]);
	free(summaries);
	return error;
}

static int add_faults(struct ktrace_metrics *metrics, struct ktrace_scripting *scripting)
{
	static const char *const causes[] = { "map", "other" };
	struct ktrace_fault_list list = {};
	int error = ktrace_scripting_read_faults(scripting, &list);
	uint64_t counts[ARRAY_SIZE(causes)] = {};

	ktrace_array_for_each(fault, &list.faults)
		counts[fault->insn.op < KTRACE_OP_AGGREGATE] += fault->count;
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++) {
		ktrace_metric_begin(
			metrics, "ktrace_faults_total", "", "counter",
			"Updates that a full map lost, and other failures, such as of a read.");
		ktrace_metric_label(metrics, "cause", causes[i]);
		ktrace_metric_end(metrics, counts[i], false);
	}
	free(list.faults.items);
	return error;
}

/* The collector does not run as root, hence the mode. */
static int replace(const char *path, const char *name, const struct ktrace_text *text)
{
	char *copy = ktrace_strdup(path);
	int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC), error = -errno;

	if (folder >= 0) {
		error = ktrace_file_replace(folder, name, 0644, text->start,
					    ktrace_text_length(text));
		close(folder);
	}
	free(copy);
	return error ? ktrace_fail(error, "%s: %s", path, strerror(-error)) : 0;
}

int ktrace_scripting_export(struct ktrace_scripting *scripting)
{
	const char *path = scripting->options->metrics, *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path;
	char *label = ktrace_format("%.*s",
				    (int)((strrchr(name, '.') ?: strchr(name, '\0')) - name), name);
	struct ktrace_metrics metrics = { .script = label };
	int error = ktrace_metrics_add_maps(&metrics, &scripting->runtime);

	error = error ?: add_probes(&metrics, scripting);
	error = error ?: add_faults(&metrics, scripting);
	error = error ?: replace(path, name, &metrics.out);
	ktrace_text_free(&metrics.out);
	free(label);
	return error;
}
