// SPDX-License-Identifier: GPL-2.0-only
#include <sys/param.h>

#include "syscalls/probes.h"

/* As the programs of probes.c make them. */
struct entry {
	uint64_t site, outcome;
	uint64_t count, result;
};

void ktrace_syscall_tally_merge(struct ktrace_syscall_tally *tally,
				const struct ktrace_syscall_tally *more)
{
	tally->shortest = tally->calls ? MIN(tally->shortest, more->shortest) : more->shortest;
	tally->longest = MAX(tally->longest, more->longest);
	tally->calls += more->calls;
	tally->errors += more->errors;
	tally->time += more->time;
}

int ktrace_syscall_probes_tally(const struct ktrace_syscall_probes *probes,
				struct ktrace_session *session, bool worked, bool failed,
				struct ktrace_syscall_tally tallies[KTRACE_SYSCALLS])
{
	uint64_t *sums = NULL, *minima = NULL, *maxima = NULL;
	long count = ktrace_map_read(session, probes->sums, 0, &sums);

	/* All three have the same keys, in order. */
	if (count > 0 && probes->wishes->extremes) {
		long least = ktrace_map_read(session, probes->minima, 0, &minima);
		long most = ktrace_map_read(session, probes->maxima, 0, &maxima);

		count = MIN(count, MIN(least, most));
	}
	for (long i = 0; i < count; i++) {
		const struct entry *sum = (const struct entry *)sums + i;
		const struct ktrace_syscall *syscall = probes->sites.items[sum->site].syscall;
		bool has_failed = sum->outcome % 2;

		syscall = ktrace_syscall_subcall(syscall, sum->outcome / 2) ?: syscall;
		if (probes->wishes->manners[syscall->index] & KTRACE_TRACED &&
		    (has_failed ? failed : worked))
			ktrace_syscall_tally_merge(
				&tallies[syscall->index],
				&(struct ktrace_syscall_tally){
					sum->count, has_failed ? sum->count : 0, sum->result,
					minima ? ((const struct entry *)minima)[i].result : 0,
					maxima ? ((const struct entry *)maxima)[i].result : 0 });
	}
	free(sums);
	free(minima);
	free(maxima);
	return MIN(count, 0);
}
