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

/*
 * This alone tells how a site's records are laid out, so that a recording stays
 * readable. An entry's starts with its arguments, an exit's with its value, and
 * a task event's with its slots. Tagged fields follow the plain words.
 */
struct ktrace_syscall_site {
	const struct ktrace_syscall *syscall;
	uint8_t step;
	uint8_t event;	   /* an enum ktrace_task_event */
	uint8_t words;	   /* that are plain */
	uint8_t arg_count; /* of an entry */
	/* Which word has each of these, counting from one; zero if none does. */
	uint8_t time, address;	 /* of an entry */
	uint8_t duration, tally; /* of an exit, in nanoseconds */
};

static inline uint64_t ktrace_site_word(const uint64_t *words, uint8_t which, uint64_t otherwise)
{
	return which ? words[which - 1] : otherwise;
}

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

/* How large a record the wishes call for, for a task that waits. */
uint32_t ktrace_syscall_probes_size(const struct ktrace_syscall_wishes *wishes);

/* @probes is zeroed but for the wishes. The named probes are attached before these. */
int ktrace_syscall_probes_attach(struct ktrace_syscall_probes *probes,
				 struct ktrace_session *session);

/* Adds what the kernel has tallied: the calls that @worked and those that @failed, as asked. */
int ktrace_syscall_probes_tally(const struct ktrace_syscall_probes *probes,
				struct ktrace_session *session, bool worked, bool failed,
				struct ktrace_syscall_tally tallies[KTRACE_SYSCALLS]);

void ktrace_syscall_tally_merge(struct ktrace_syscall_tally *tally,
				const struct ktrace_syscall_tally *more);

#endif
