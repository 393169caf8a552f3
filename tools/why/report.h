/* SPDX-License-Identifier: GPL-2.0-only */
/* The answers of `ktrace why`, on standard output. */
#ifndef KTRACE_WHY_REPORT_H
#define KTRACE_WHY_REPORT_H

#include "why/subject.h"

/* Long lists are cut short, unless @all. */
void ktrace_report_text(struct ktrace_subject *subject, const struct ktrace_survey *survey,
			bool all);
void ktrace_report_line(const struct ktrace_survey *survey);
void ktrace_report_json(const struct ktrace_subject *subject, const struct ktrace_survey *survey);

/* Parts of the text. */
void ktrace_report_evidence(struct ktrace_subject *subject, const struct ktrace_survey *survey,
			    const struct ktrace_fact *fact);
void ktrace_report_remedy(const struct ktrace_subject *subject, const struct ktrace_survey *survey,
			  bool all);

/* A command that probes the same sites, or NULL if a name is unfit to paste. The caller frees it. */
char *ktrace_report_bpftrace(const struct ktrace_subject *subject,
			     const struct ktrace_survey *survey);
char *ktrace_report_perf(const struct ktrace_subject *subject, const struct ktrace_survey *survey);

/* Prints one line, with whatever could act on a terminal escaped. */
void ktrace_print_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
