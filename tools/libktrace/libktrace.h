/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * libktrace: sessions on /dev/ktrace, and their events in time order.
 *
 * A call that fails returns a negative errno, and ktrace_error() says why. The
 * library prints nothing. One thread at a time may use a session.
 */
#ifndef LIBKTRACE_H
#define LIBKTRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "uapi/ktrace.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The cause of this thread's last failure, in words. */
const char *ktrace_error(void);

/* Sets that text and returns @error, for code that builds on the library. */
int ktrace_fail(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));

struct ktrace_session;

/* Zero is the default for each field. struct ktrace_setup explains them. */
struct ktrace_options {
	size_t size; /* of this structure */
	uint32_t flags;
	uint32_t ring_bytes;
	uint32_t record_bytes;
	uint32_t latency_ms;
};

/* Describes the loaded module, which may speak another ABI. */
int ktrace_module_info(struct ktrace_info *info);

/* @options may be NULL. */
int ktrace_open(struct ktrace_session **session, const struct ktrace_options *options);
void ktrace_close(struct ktrace_session *session);

/* The device, for poll(). */
int ktrace_fd(const struct ktrace_session *session);

/* Returns 1 if the target's syscalls will wait for the reader, else 0. */
int ktrace_target(struct ktrace_session *session, enum ktrace_target_kind kind, int id,
		  uint32_t flags);

/* Returns how many targets have not exited. A signal handler may call it. */
long ktrace_census(struct ktrace_session *session);

/* Returns the probe's number. */
int ktrace_attach(struct ktrace_session *session, enum ktrace_probe_kind kind, uint32_t program,
		  const struct ktrace_place *places, size_t count);
int ktrace_detach(struct ktrace_session *session, uint32_t probe);

/* Describes up to @count sites from number @first on, and returns how many. */
int ktrace_sites(struct ktrace_session *session, uint32_t first, struct ktrace_site_info *sites,
		 uint32_t count);

/* Names the function of a site in a module. */
int ktrace_site_symbol(struct ktrace_session *session, uint32_t site,
		       char name[KTRACE_SYMBOL_BYTES]);

int ktrace_start(struct ktrace_session *session);

/* Unlike the rest, this may be called from a signal handler or another thread. */
int ktrace_stop(struct ktrace_session *session);

int ktrace_counters(struct ktrace_session *session, uint32_t probe,
		    struct ktrace_counters *counters);

/* Returns the program's number. A @budget of zero is the largest. */
int ktrace_program_load(struct ktrace_session *session, const struct ktrace_insn *insns,
			size_t count, uint32_t budget);

/* Runs a program once, and returns the session's enum ktrace_state. */
int ktrace_program_run(struct ktrace_session *session, uint32_t program);

/* Fills in one number for each of the program's @count instructions. */
int ktrace_program_faults(struct ktrace_session *session, uint32_t program, uint64_t *faults,
			  size_t count);

/* Returns the map's number. */
int ktrace_map_create(struct ktrace_session *session, const struct ktrace_map_create *shape);

/*
 * Returns the number of entries, each a key and then a value, in the order of
 * their keys, with an aggregate's CPUs combined. The caller frees *@entries.
 */
long ktrace_map_read(struct ktrace_session *session, uint32_t map, uint32_t flags,
		     uint64_t **entries);

struct ktrace_event {
	uint64_t time; /* CLOCK_MONOTONIC, in nanoseconds */
	/*
	 * A site, KTRACE_NOTICE_RUN, or KTRACE_NOTICE_LOST, whose one word says
	 * how many records are missing here.
	 */
	uint32_t site;
	uint32_t flags; /* KTRACE_RECORD_NO_* */
	const struct ktrace_task_name *task;
	const uint64_t *words; /* in the ring itself, unless it came in fragments */
	size_t word_count;
};

/*
 * Gets the next event, waiting for up to @timeout_ms, or for ever if that is
 * negative. The event is valid until the next call. Returns 1, or 0 at the end
 * of a stopped session; -EAGAIN if the time ran out, and -EINTR after a signal.
 * It stops a session whose program asks for that.
 */
int ktrace_next(struct ktrace_session *session, const struct ktrace_event **event, int timeout_ms);

/*
 * For less work than that: gets up to @room events that follow the latest at once
 * and have its task, and returns how many. They take its place, until the next call.
 */
size_t ktrace_next_run(struct ktrace_session *session, struct ktrace_event *events, size_t room);

/* Converts a duration from a record. */
uint64_t ktrace_nanoseconds(const struct ktrace_session *session, uint64_t ticks);
uint64_t ktrace_ticks_per_second(const struct ktrace_session *session);

#ifdef __cplusplus
}
#endif

#endif /* LIBKTRACE_H */
