// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/survey.h"

/* The facts that leave calls uncovered. */
static const struct {
	enum ktrace_coverage coverage;
	const char *reason;
} gaps[KTRACE_FACT_KINDS] = {
#define PARTIAL(kind, reason) [KTRACE_FACT_##kind] = { KTRACE_COVERAGE_PARTIAL, reason }
#define UNKNOWN(kind, reason) [KTRACE_FACT_##kind] = { KTRACE_COVERAGE_UNKNOWN, reason }
	PARTIAL(BLACKLISTED, "the kernel forbids probes"),
	PARTIAL(NOTRACE, "the code is marked notrace"),
	PARTIAL(UNPLACED, "no instruction can take a probe for the calls"),
	PARTIAL(INDIRECT, "the symbol only picks an implementation"),
	UNKNOWN(FOLDED,
		"it shares its code with another function, so only its direct calls can be told apart"),
	UNKNOWN(NO_DEBUGINFO,
		"with no debug info, inlined copies and recursion loops are not seen"),
	UNKNOWN(IN_HEADER, "it is in a header, and copies in modules need MODULE:FUNCTION"),
	UNKNOWN(UNCLEAR_LOOP, "a loop may be recursion"),
	UNKNOWN(UNCLEAR_COPY, "an inlined copy has no clear start"),
	UNKNOWN(LOST_CALL, "a recursive call left no trace"),
	UNKNOWN(VANISHED, "an inlined copy may have left no trace"),
	UNKNOWN(UNDECODED, "an instruction cannot be decoded"),
};

struct ktrace_fact *ktrace_survey_add(struct ktrace_survey *survey, enum ktrace_fact_kind kind,
				      const struct ktrace_spot *spot)
{
	struct ktrace_fact *fact = ktrace_array_add(&survey->facts);

	fact->kind = kind;
	if (spot)
		fact->spot = *spot;
	return fact;
}

const struct ktrace_fact *ktrace_survey_find(const struct ktrace_survey *survey,
					     enum ktrace_fact_kind kind)
{
	ktrace_array_for_each(fact, &survey->facts)
		if (fact->kind == kind)
			return fact;
	return NULL;
}

size_t ktrace_survey_count(const struct ktrace_survey *survey, enum ktrace_fact_kind kind)
{
	size_t count = 0;

	ktrace_array_for_each(fact, &survey->facts)
		count += fact->kind == kind;
	return count;
}

/* The blacklist binds kprobes, but not ftrace, which can still hook an entry. */
static bool is_gap(const struct ktrace_survey *survey, const struct ktrace_fact *fact)
{
	if (fact->kind == KTRACE_FACT_BLACKLISTED && !fact->spot.offset)
		ktrace_array_for_each(site, &survey->sites)
			if (site->spot.address == fact->spot.address && !site->spot.offset)
				return false;
	return gaps[fact->kind].reason;
}

enum ktrace_coverage ktrace_survey_coverage(const struct ktrace_survey *survey,
					    const struct ktrace_fact **gap)
{
	const struct ktrace_fact *worst = NULL;

	ktrace_array_for_each(fact, &survey->facts)
		if (is_gap(survey, fact) &&
		    (!worst || (gaps[fact->kind].coverage == KTRACE_COVERAGE_PARTIAL &&
				gaps[worst->kind].coverage != KTRACE_COVERAGE_PARTIAL)))
			worst = fact;
	if (gap)
		*gap = worst;
	return worst ? gaps[worst->kind].coverage : KTRACE_COVERAGE_COMPLETE;
}

char *ktrace_survey_gap(const struct ktrace_survey *survey)
{
	const struct ktrace_fact *gap = NULL;
	size_t others = 0;

	if (ktrace_survey_coverage(survey, &gap) == KTRACE_COVERAGE_COMPLETE)
		return NULL;
	if (!gap->spot.symbol)
		return ktrace_strdup(gaps[gap->kind].reason);
	ktrace_array_for_each(fact, &survey->facts)
		others += fact != gap && is_gap(survey, fact);
	return ktrace_format(others ? "%s at %s+%#x, and %zu more" : "%s at %s+%#x",
			     gaps[gap->kind].reason, gap->spot.symbol, gap->spot.offset, others);
}

void ktrace_survey_free(struct ktrace_survey *survey)
{
	free(survey->sites.items);
	free(survey->facts.items);
	*survey = (struct ktrace_survey){};
}
