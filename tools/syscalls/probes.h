/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes that trace syscalls and the lives of their tasks, and the reading of their records. */
#ifndef KTRACE_SYSCALLS_PROBES_H
#define KTRACE_SYSCALLS_PROBES_H

#include "libktrace/libktrace.h"
#include "syscalls/decode.h"

enum ktrace_timing {
	KTRACE_TIMING_NONE,
	KTRACE_TIMING_CPU,
	KTRACE_TIMING_WALL,
};

struct ktrace_syscall_wishes {
	struct ktrace_call_style style;
	uint8_t manners[KTRACE_SYSCALLS];
	bool times;		  /* when each call began, and how long it took */
	bool addresses;		  /* that calls are made from */
	enum ktrace_timing tally; /* the time that a summary adds up */
	bool tally_in_kernel;	  /* and then no call makes a record */
	bool extremes;		  /* the shortest and longest calls too */
};

enum ktrace_step {
	KTRACE_STEP_NONE, /* a site of another probe */
	KTRACE_STEP_ENTRY,
	KTRACE_STEP_EXIT,
	KTRACE_STEP_WHOLE, /* a call that cannot block needs one record */
	KTRACE_STEP_TASK,
};

struct ktrace_syscall_site {
	const struct ktrace_syscall *syscall;
	uint8_t step;
	uint8_t event; /* an enum ktrace_task_event */
	uint8_t words; /* before the pieces */
};

/*
 * An entry's record has the arguments, then the time and the address if they
 * are wished for. An exit's has the value, then the duration and the tallied
 * time if either is. The pieces follow.
 */
struct ktrace_syscall_probes {
	const struct ktrace_syscall_wishes *wishes;
	KTRACE_ARRAY(struct ktrace_syscall_site) sites; /* by number */
	uint32_t first_probe, probe_count;
	int sums, minima, maxima; /* maps */
};

/* What the calls of one syscall add up to. Times are in nanoseconds. */
struct ktrace_syscall_tally {
	uint64_t calls, errors, time, shortest, longest;
};

static inline bool ktrace_wishes_durations(const struct ktrace_syscall_wishes *wishes)
{
	return wishes->times || wishes->tally;
}

/* The registers in an entry's record. The site for all large numbers has the number too. */
static inline unsigned int ktrace_syscall_recorded(const struct ktrace_syscall *syscall)
{
	return syscall->number == KTRACE_SYSCALL_OTHER ? KTRACE_SYSCALL_NUMBER_SLOT + 1
						       : ktrace_syscall_registers(syscall);
}

/* How large a record the wishes call for, for a task that waits. */
uint32_t ktrace_syscall_probes_size(const struct ktrace_syscall_wishes *wishes);

/* @probes is zeroed but for the wishes. No probe may be attached after these. */
int ktrace_syscall_probes_attach(struct ktrace_syscall_probes *probes,
				 struct ktrace_session *session);

/* Adds what the kernel has tallied: the calls that @worked and those that @failed, as asked. */
int ktrace_syscall_probes_tally(const struct ktrace_syscall_probes *probes,
				struct ktrace_session *session, bool worked, bool failed,
				struct ktrace_syscall_tally tallies[KTRACE_SYSCALLS]);

void ktrace_syscall_tally_merge(struct ktrace_syscall_tally *tally,
				const struct ktrace_syscall_tally *more);

#endif
