/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether tracing can work on this machine, and what to do where it cannot. */
#ifndef KTRACE_SESSION_HEALTH_H
#define KTRACE_SESSION_HEALTH_H

#include <stddef.h>

enum ktrace_grade {
	KTRACE_GRADE_GOOD,
	KTRACE_GRADE_LIMITED, /* tracing works, with less */
	KTRACE_GRADE_BROKEN,
};

struct ktrace_check {
	const char *name;
	enum ktrace_grade grade;
	char finding[160];
	const char *remedy; /* NULL if all is good */
};

#define KTRACE_MAX_CHECKS 16

/* Returns how many checks it made. */
size_t ktrace_health_check(struct ktrace_check checks[KTRACE_MAX_CHECKS]);

/* Fails, with the cause and the remedy, unless a session can be opened. */
int ktrace_health_require(void);

#endif
