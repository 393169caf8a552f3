/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints a syscall's arguments and result as strace does, from what was captured of it. */
#ifndef KTRACE_SYSCALLS_DECODE_H
#define KTRACE_SYSCALLS_DECODE_H

#include <errno.h>

#include "base/errors.h"
#include "base/memory.h"
#include "base/text.h"
#include "syscalls/style.h"
#include "syscalls/syscall.h"

/* The tagged fields of one record. */
struct ktrace_pieces {
	const uint64_t *start, *end;
	const uint64_t *next; /* where a search begins: after the last piece found */
};

static inline struct ktrace_pieces ktrace_pieces_in(const void *start, const void *end)
{
	return (struct ktrace_pieces){ start, end, start };
}

/* What a successful exec has copied into its new memory. */
struct ktrace_image {
	const char *filename;
	const char *strings, *strings_end; /* the arguments, and perhaps the environment */
	uint64_t arg_count, env_count;
	bool is_interpreted;
};

/* One call, from its entry to its exit. The caller sets the fields down to @marks. */
struct ktrace_view {
	const struct ktrace_call_style *style;
	struct ktrace_text *text;
	const struct ktrace_syscall *syscall;
	unsigned int manner;
	struct ktrace_pieces entry, exit;
	const struct ktrace_image *image; /* NULL unless it is an exec that worked */
	const char *interrupted;	  /* the call that restart_syscall would go on with */
	struct ktrace_text *dump;	  /* where its data goes in hex; NULL for nowhere */
	/* Returns the name of a task, or NULL. */
	const char *(*name_pid)(struct ktrace_view *view, int pid);
	/* If it is there, it supplies what the pieces lack, as ktrace_find() would. */
	const struct ktrace_field *(*fetch)(struct ktrace_view *view, uint64_t tag, size_t size,
					    uint32_t kind);
	bool marks; /* part the arguments with KTRACE_ARG_MARK rather than a comma */

	const struct ktrace_signature *signature;
	uint64_t args[KTRACE_SYSCALL_ARGS];
	uint64_t result;
	int error;
	unsigned int printed; /* arguments that the entry has dealt with */
	bool has_args;	      /* it has printed one */
	bool has_more;	      /* the exit has something to decode */
	bool is_on_path;      /* it names one of the style's paths */
	bool is_partial;      /* something that it points to was not captured */

	enum ktrace_model model;
	struct ktrace_pieces *memory;
	const uint64_t *frame;
	uint64_t left;	/* bytes that the call has filled and that are not yet printed */
	size_t element; /* the index in the innermost array */
	const void
		*before; /* the structure being printed as it was at the entry, if that is known */
};

#define KTRACE_ARG_MARK '\n'

/* Codes that only a tracer sees. */
enum {
	KTRACE_ERESTARTSYS = 512,
	KTRACE_ERESTARTNOINTR,
	KTRACE_ERESTARTNOHAND,
	KTRACE_ERESTART_RESTARTBLOCK = 516,
};

static inline bool ktrace_error_is_restart(int error)
{
	return (error >= KTRACE_ERESTARTSYS && error <= KTRACE_ERESTARTNOHAND) ||
	       error == KTRACE_ERESTART_RESTARTBLOCK;
}

static inline bool ktrace_error_is_interrupt(int error)
{
	return error == EINTR || ktrace_error_is_restart(error);
}

/* Prints the arguments that are known at the entry. @slots are the call's registers. */
void ktrace_decode_entry(struct ktrace_view *view, const uint64_t *slots);

/* Prints the rest of them. */
void ktrace_decode_exit(struct ktrace_view *view, uint64_t value);

/* Prints what follows "= ". */
void ktrace_decode_result(struct ktrace_view *view);

/* The errno that a call's value stands for, or zero. */
static inline int ktrace_decode_error(const struct ktrace_syscall *syscall, uint64_t value)
{
	uint64_t negated = syscall->model ? (uint32_t)-value : -value;

	return negated <= KTRACE_LARGEST_ERRNO ? negated : 0;
}

/* Closes the arguments, and moves on to the column of the result. */
static inline void ktrace_put_equals(struct ktrace_text *line, unsigned int column)
{
	static const char padding[48] = ")                                               ";
	ptrdiff_t width = (ptrdiff_t)column - ktrace_text_length(line);
	char *out;

	if (width <= 2) {
		ktrace_text_literal(line, ") = ");
		return;
	}
	out = memcpy(ktrace_text_reserve(line, width + sizeof(padding)), padding, sizeof(padding));
	if (width > (ptrdiff_t)sizeof(padding))
		memset(out + 1, ' ', width);
	line->at = ktrace_put_literal(out + width, "= ");
}

/* Prints a whole call and a newline, if that is a list and is neither raw nor marked. */
void ktrace_decode_whole(struct ktrace_view *view, const uint64_t *slots, uint64_t value,
			 unsigned int column);

/* NULL for a number that has no name. */
const char *ktrace_errno_name(int error);

/* Signals, outside any call. These use only the view's style, text, model and name_pid. */
void ktrace_put_signal(struct ktrace_view *view, int number);
void ktrace_put_signal_name(struct ktrace_text *text, int number);
void ktrace_put_kernel_siginfo(struct ktrace_view *view, const void *info);

/* Escapes the name of a task or a file for use between angle brackets. */
void ktrace_put_bracketed(struct ktrace_view *view, const char *bytes, size_t size);

#endif
