/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes the kernel fail each allocation and each user copy of a call in turn. */
#ifndef KTRACE_STRESS_FAILURE_H
#define KTRACE_STRESS_FAILURE_H

#include <stdbool.h>

struct failure {
	unsigned int turn;
	bool has_come;
};

/* The body makes one call with failing(). In its last round, nothing fails. */
#define for_each_failure(failure) \
	for (struct failure failure = { 0, true }; failure_next(&(failure));)

#define failing(failure, call)              \
	({                                  \
		failure_arm(&(failure));    \
		long result_ = (call);      \
		failure_disarm(&(failure)); \
		result_;                    \
	})

bool failure_next(struct failure *failure);
void failure_arm(const struct failure *failure);
void failure_disarm(struct failure *failure);

#endif
