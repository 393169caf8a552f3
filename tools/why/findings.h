/* SPDX-License-Identifier: GPL-2.0-only */
/* What a survey's facts mean for a plain probe: one on the symbol, as other tracers place it. */
#ifndef KTRACE_WHY_FINDINGS_H
#define KTRACE_WHY_FINDINGS_H

#include "symbols/survey.h"

/* From best to worst. */
enum ktrace_verdict {
	KTRACE_VERDICT_COMPLETE,
	KTRACE_VERDICT_UNCERTAIN,
	KTRACE_VERDICT_MISSES_CALLS,
	KTRACE_VERDICT_UNPROBEABLE,
};

struct ktrace_finding {
	const char *kind; /* NULL if the fact is not worth a word */
	enum ktrace_verdict verdict;
	const char *text;
};

const struct ktrace_finding *ktrace_finding_of(enum ktrace_fact_kind kind);

enum ktrace_verdict ktrace_verdict_of(const struct ktrace_survey *survey);
const char *ktrace_verdict_name(enum ktrace_verdict verdict);
const char *ktrace_role_name(enum ktrace_role role);

#endif
