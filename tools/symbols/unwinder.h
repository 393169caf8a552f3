/* SPDX-License-Identifier: GPL-2.0-only */
/* Named frames from the copies of user stacks that KTRACE_OP_USER_STACK makes. */
#ifndef KTRACE_SYMBOLS_UNWINDER_H
#define KTRACE_SYMBOLS_UNWINDER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "uapi/ktrace.h"

/* The record_bytes of a session whose programs copy stacks. */
#define KTRACE_USER_STACK_BYTES KTRACE_MAX_RECORD_BYTES

/* What stands in for the frames that a stack lacks. */
#define KTRACE_STACK_TRUNCATED "[truncated]"

/* Its strings are traced text, and last as long as the struct ktrace_unwinder. */
struct ktrace_user_frame {
	uint64_t address;
	const char *file; /* NULL where no file was mapped */
	uint64_t file_offset;
	const char *symbol; /* demangled, or NULL */
	uint64_t symbol_offset;
};

struct ktrace_user_stack {
	const struct ktrace_user_frame *frames; /* innermost first */
	size_t count;
	bool is_truncated; /* the outermost frame was not reached */
};

struct ktrace_unwinder;

/*
 * Starts to keep a history of the mappings of the @count processes in @roots and
 * their descendants, or with none, of all. Call it after the command is forked,
 * and before the session starts. It needs no further attention.
 */
int ktrace_unwinder_open(struct ktrace_unwinder **unwinder, const pid_t *roots, size_t count);
void ktrace_unwinder_close(struct ktrace_unwinder *unwinder);

/* The frames last until the next call. */
struct ktrace_user_stack ktrace_unwinder_unwind(struct ktrace_unwinder *unwinder, pid_t pid,
						const struct ktrace_field *copy);

/* Names any address of a process as it was at @time, which is UINT64_MAX for the latest. */
struct ktrace_user_frame ktrace_unwinder_name(struct ktrace_unwinder *unwinder, pid_t pid,
					      uint64_t time, uint64_t address);

#endif
