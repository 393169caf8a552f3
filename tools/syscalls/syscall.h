/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Syscalls, described once, as data.
 *
 * A syscall has a signature, and a signature gives each argument a shape. Two
 * walks go over the shapes. One builds the programs that run in the kernel at
 * the call's entry and exit, and copy into their record each piece of memory
 * that the shapes point to, tagged with its address (capture.h). The other
 * prints the call, and looks pieces up by address as a debugger would read the
 * task's memory (decode.h). The two need not keep in step: whatever is not in
 * the record prints as its address.
 *
 * A call's arguments and a structure's members are both frames. A shape finds
 * its length by its index in the same frame, so one buffer shape serves write()
 * and an iovec.
 */
#ifndef KTRACE_SYSCALLS_SYSCALL_H
#define KTRACE_SYSCALLS_SYSCALL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arch.h"
#include "uapi/ktrace.h"

#define KTRACE_SYSCALL_ARGS 6

struct ktrace_capture;
struct ktrace_view;

/*
 * How wide longs, times and user ids are. i386 has a second version of calls with
 * the last two. So has 32-bit arm, which differs in that it aligns 64-bit numbers.
 */
enum ktrace_model {
	KTRACE_MODEL_NATIVE,
	KTRACE_MODEL_I386,
	KTRACE_MODEL_I386_WIDE,
	KTRACE_MODELS
};

enum ktrace_phase {
	KTRACE_AT_ENTRY = 1,
	KTRACE_AT_EXIT = 2,
};

/* After which results the kernel has written through a pointer. */
enum ktrace_written {
	KTRACE_ON_SUCCESS,
	KTRACE_ON_POSITIVE,
	KTRACE_ON_INTERRUPT,
	KTRACE_ON_ANY,
};

struct ktrace_member {
	const char *name; /* NULL for one that only takes up room */
	const struct ktrace_shape *shape;
	/* If it is there, it says whether the member prints. */
	bool (*is_shown)(const struct ktrace_view *view, uint64_t value);
	bool is_detail;	 /* left out of an abbreviated structure */
	uint16_t offset; /* plus one; zero to follow the member before */
};

struct ktrace_shape {
	/* What fits a register has the first of these; a structure or an array the second. */
	void (*print)(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value);
	void (*print_bytes)(struct ktrace_view *view, const struct ktrace_shape *shape,
			    const void *bytes);
	/* Captures what item @index of the frame refers to, if it refers to anything. */
	void (*capture)(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			unsigned int index);

	const struct ktrace_shape *target;   /* of a pointer, or an array's element */
	const struct ktrace_member *members; /* end with one that has no shape */
	const struct ktrace_names *names;
	const struct ktrace_names *field_names; /* of a number in the bits @field among flags */
	uint32_t field;
	uint16_t size[KTRACE_MODELS]; /* zero for what the members or elements add up to */
	uint16_t count;		      /* a fixed length */
	uint8_t length;		      /* else the index of the length in the frame */
	uint8_t phases;		      /* when it is captured; zero for the entry */
	uint8_t written;
	bool is_late;	/* it prints at the exit, and so does all that follows it */
	bool by_result; /* the call's result says how much of it was filled */
	bool in_batch;	/* but that only the printer can tell which result */
	bool is_signed;
	bool keeps_style; /* the meaning of a result follows -X, as most do not */
};

struct ktrace_signature {
	const struct ktrace_shape *args[KTRACE_SYSCALL_ARGS + 1]; /* end with NULL */
	const struct ktrace_shape *result;			  /* NULL for a decimal number */

	/* A variant takes over if argument @selector, under @mask, has its value. */
	const struct ktrace_variant *variants; /* end with one that has no arguments */
	uint32_t mask;			       /* zero for all bits */
	uint8_t selector;

	/* For the few calls that do not print as a list of their arguments. No variant has these. */
	void (*print_entry)(struct ktrace_view *view);
	void (*print_exit)(struct ktrace_view *view);
	void (*capture_entry)(struct ktrace_capture *capture);
};

struct ktrace_variant {
	uint32_t value;
	struct ktrace_signature signature;
};

/* The classes that -e trace= knows, and then other traits. */
enum ktrace_trait {
	KTRACE_CALL_FILE = 1 << 0,
	KTRACE_CALL_DESC = 1 << 1,
	KTRACE_CALL_MEMORY = 1 << 2,
	KTRACE_CALL_PROCESS = 1 << 3,
	KTRACE_CALL_SIGNAL = 1 << 4,
	KTRACE_CALL_IPC = 1 << 5,
	KTRACE_CALL_NET = 1 << 6,
	KTRACE_CALL_CREDS = 1 << 7,
	KTRACE_CALL_CLOCK = 1 << 8,
	KTRACE_CALL_PURE = 1 << 9, /* has no arguments, and neither blocks nor fails */
	KTRACE_CALL_STAT = 1 << 10,
	KTRACE_CALL_LSTAT = 1 << 11,
	KTRACE_CALL_FSTAT = 1 << 12,
	KTRACE_CALL_STATFS = 1 << 13,
	KTRACE_CALL_FSTATFS = 1 << 14,
	KTRACE_CALL_USTAT = 1 << 15,

	KTRACE_CALL_READS = 1 << 16, /* data from the descriptor that is its first argument */
	KTRACE_CALL_WRITES = 1 << 17,
	KTRACE_CALL_EXECS = 1 << 18,
	KTRACE_CALL_EXITS = 1 << 19,
	KTRACE_CALL_WIDE = 1 << 20,	/* in KTRACE_MODEL_I386_WIDE */
	KTRACE_CALL_INDIRECT = 1 << 21, /* its first argument points to the real ones */
};

struct ktrace_description {
	const char *name;
	uint32_t traits;
	struct ktrace_signature signature;
};

/* A syscall in one ABI, or one of the calls that socketcall and ipc stand for. */
struct ktrace_syscall {
	const char *name; /* NULL for a number that has none */
	const struct ktrace_signature *signature;
	const struct ktrace_syscall *subcalls; /* chosen by the low half of the first argument */
	uint32_t traits;
	uint16_t index;	 /* among all of them */
	uint16_t number; /* or what chooses a subcall */
	uint8_t subcall_count;
	uint8_t model;
	uint8_t slots[KTRACE_SYSCALL_ARGS]; /* the register or word that has each argument */
	uint8_t arg_count;
	uint8_t slot_count; /* of registers, or of words if it is indirect */
	uint8_t first_slot; /* the register that points to those words */
	bool is_list;	    /* it is native, and prints as its opening and a list of arguments */
	uint8_t opening_length;
	char opening[32]; /* the name and a parenthesis, if they fit */
};

/* @number is at most KTRACE_SYSCALL_OTHER. */
const struct ktrace_syscall *ktrace_syscall_get(enum ktrace_syscall_abi abi, unsigned int number);

/* The places of both ABIs, and then the subcalls. */
#define KTRACE_SYSCALL_PLACES KTRACE_SYSCALL_PLACE(KTRACE_SYSCALL_ABIS, 0)
#define KTRACE_SYSCALLS (KTRACE_SYSCALL_PLACES + 32)

const struct ktrace_syscall *ktrace_syscall_at(unsigned int index);

/* NULL unless @syscall stands for another by its first argument. */
static inline const struct ktrace_syscall *
ktrace_syscall_subcall(const struct ktrace_syscall *syscall, uint64_t first)
{
	for (unsigned int i = 0; i < syscall->subcall_count; i++)
		if (syscall->subcalls[i].number == (uint16_t)first)
			return &syscall->subcalls[i];
	return NULL;
}

/* How many registers a call has arguments in. */
static inline unsigned int ktrace_syscall_registers(const struct ktrace_syscall *syscall)
{
	return syscall->traits & KTRACE_CALL_INDIRECT ? 1 : syscall->slot_count;
}

static inline unsigned int ktrace_model_long(enum ktrace_model model)
{
	return model == KTRACE_MODEL_NATIVE ? 8 : 4;
}

static inline unsigned int ktrace_shape_phases(const struct ktrace_shape *shape)
{
	return shape->phases ?: KTRACE_AT_ENTRY;
}

size_t ktrace_shape_size(const struct ktrace_shape *shape, enum ktrace_model model);

#define KTRACE_MAX_MEMBERS 28

/* Finds the offset of each member of a structure, and returns its size. */
size_t ktrace_shape_lay_out(const struct ktrace_shape *shape, enum ktrace_model model,
			    uint16_t offsets[KTRACE_MAX_MEMBERS]);

#endif
