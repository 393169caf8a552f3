// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <string.h>

#include "output/escape.h"
#include "why/findings.h"
#include "why/report.h"

#define SHORT_LIST 8

void ktrace_print_line(const char *format, ...)
{
	char *text, *escaped;
	va_list args;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		return;
	for (char *tab = text; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	while (length && text[length - 1] == ' ')
		text[--length] = '\0';
	escaped = ktrace_escaped(text, KTRACE_ESCAPE_TEXT);
	puts(escaped);
	free(escaped);
	free(text);
}

static void print_fact(const struct ktrace_fact *fact)
{
	const struct ktrace_spot *spot = &fact->spot;
	char *code = spot->offset ? ktrace_format("%s+%#x", spot->symbol, spot->offset)
				  : ktrace_strdup(spot->symbol ?: "");
	char *line =
		spot->file ? ktrace_format("%s:%u", spot->file, spot->line) : ktrace_strdup("");

	if (fact->kind == KTRACE_FACT_INLINED)
		ktrace_print_line("    %-36s %s, in %s", code, line, fact->other);
	else if (fact->kind == KTRACE_FACT_TAIL_CALL_OUT)
		ktrace_print_line("    %-36s jumps to %s", code, fact->other ?: "a pointer");
	else if (fact->kind == KTRACE_FACT_DUPLICATE && fact->other)
		ktrace_print_line("    in the module %s", fact->other);
	else if (fact->other)
		ktrace_print_line("    %s", fact->other);
	else if (*code || *line)
		ktrace_print_line("    %-*s%s", *code ? 37 : 0, code, line);
	free(line);
	free(code);
}

static void print_finding(struct ktrace_subject *subject, const struct ktrace_survey *survey,
			  enum ktrace_fact_kind kind, bool all)
{
	size_t count = ktrace_survey_count(survey, kind), shown = 0;
	const struct ktrace_finding *finding = ktrace_finding_of(kind);

	if (!count || !finding->kind)
		return;
	printf("\n%s\n", finding->text);
	ktrace_array_for_each(fact, &survey->facts)
		if (fact->kind == kind && (shown++ < SHORT_LIST || all))
			print_fact(fact);
	if (count > SHORT_LIST && !all)
		printf("    and %zu more (--all lists them)\n", count - SHORT_LIST);
	if (kind == KTRACE_FACT_NO_DEBUGINFO && subject->atlas.rejected)
		ktrace_print_line("    %s is of another build", subject->atlas.rejected);
	ktrace_report_evidence(subject, survey, ktrace_survey_find(survey, kind));
}

void ktrace_report_text(struct ktrace_subject *subject, const struct ktrace_survey *survey,
			bool all)
{
	static const char *const meanings[] = {
		[KTRACE_VERDICT_COMPLETE] = "a plain probe sees every call",
		[KTRACE_VERDICT_UNCERTAIN] = "a plain probe may not count the calls right",
		[KTRACE_VERDICT_MISSES_CALLS] = "a plain probe does not see every call",
		[KTRACE_VERDICT_UNPROBEABLE] = "a plain probe cannot be attached",
	};
	enum ktrace_verdict verdict = ktrace_verdict_of(survey);

	ktrace_print_line("%s: %s: %s", survey->name, ktrace_verdict_name(verdict),
			  meanings[verdict]);
	if (survey->file)
		ktrace_print_line("Defined at %s:%u", survey->file, survey->line);
	for (enum ktrace_fact_kind kind = 0; kind < KTRACE_FACT_KINDS; kind++)
		print_finding(subject, survey, kind, all);
	if (verdict != KTRACE_VERDICT_COMPLETE)
		ktrace_report_remedy(subject, survey, all);
}

void ktrace_report_line(const struct ktrace_survey *survey)
{
	char kinds[512] = "", *end = kinds;
	const char *last = "";

	for (enum ktrace_fact_kind kind = 0; kind < KTRACE_FACT_KINDS; kind++) {
		const char *name = ktrace_finding_of(kind)->kind;

		if (name && strcmp(name, last) != 0 && ktrace_survey_find(survey, kind))
			end = stpcpy(stpcpy(end, " "), last = name);
	}
	ktrace_print_line("%-40s %-12s%s", survey->name,
			  ktrace_verdict_name(ktrace_verdict_of(survey)), kinds);
}
