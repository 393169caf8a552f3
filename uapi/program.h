/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The machine that runs at each hit.
 *
 * It has KTRACE_REGISTERS 64-bit registers, which are also its scratch memory:
 * a key, a string or a stack is a run of registers. r0 is always zero. The
 * others start with whatever an earlier run in the same session left there.
 *
 * A fetch that fails gives zeroes and sets the "missing" flag, and one that
 * works clears it. An address is in user or kernel space as its value says.
 * A program builds at most one record, which is written when it ends. It
 * cannot write to anything but its registers, record and maps.
 *
 * In the comments, D is register @dst, A is register @a, and B is register @b
 * plus @imm, so that r0 makes B a constant. N is @imm as a count of registers,
 * and D.. is the run that starts at @dst. Unused fields must be zero.
 */
#ifndef _UAPI_KTRACE_PROGRAM_H
#define _UAPI_KTRACE_PROGRAM_H

#include <linux/types.h>

#define KTRACE_REGISTERS	 1024
#define KTRACE_MAX_INSNS	 4096
#define KTRACE_MAX_PROGRAMS	 4096 /* in a session */
#define KTRACE_MAX_BUDGET	 65536
#define KTRACE_MAX_MAPS		 256 /* in a session */
#define KTRACE_MAX_KEY_WORDS	 128
#define KTRACE_MAX_VALUE_WORDS	 128
#define KTRACE_MAX_MAP_ENTRIES	 (1 << 24)
#define KTRACE_MAX_MAP_BYTES	 (1 << 30) /* on each CPU, for an aggregate */
#define KTRACE_MAX_TASK_WORDS	 16 /* in all task maps of all sessions */
#define KTRACE_MAX_CAPTURE_BYTES (64 << 20) /* in a record that its task finishes */

struct ktrace_insn {
	__u8 op;
	__u8 mode;
	__u16 dst;
	__u16 a;
	__u16 b;
	__s64 imm;
};

enum ktrace_op {
	/* These end the run. The last instruction is one of them, or a plain jump. */
	KTRACE_OP_END, /* a hit: write the record, if anything was put in it */
	KTRACE_OP_RECORD, /* a hit: write the site's default record instead */
	KTRACE_OP_DROP, /* not a hit: count the call as filtered */

	KTRACE_OP_STOP, /* switch the session off, and go on */

	KTRACE_OP_JUMP, /* go to instruction @dst if A compares to B as @mode allows */
	KTRACE_OP_JUMP_MISSING, /* go forward to @dst if the flag is set */
	KTRACE_OP_COMPARE, /* D = whether A compares to B as @mode allows */

	/* D = A op B. Shifts use B's low six bits. */
	KTRACE_OP_ADD,
	KTRACE_OP_SUB,
	KTRACE_OP_MUL,
	KTRACE_OP_DIV, /* this and the next two take KTRACE_SIGNED; by zero, 0 and a fault */
	KTRACE_OP_MOD,
	KTRACE_OP_SHR,
	KTRACE_OP_SHL,
	KTRACE_OP_AND,
	KTRACE_OP_OR,
	KTRACE_OP_XOR,
	KTRACE_OP_EXTEND, /* D = the low bytes of A, by the size and sign in @mode */
	KTRACE_OP_SWAP, /* D = the low bytes of A in reverse order, by the size in @mode */
	KTRACE_OP_LOG2, /* D = how many bits A needs; with KTRACE_SIGNED, -1 if A is negative */
	KTRACE_OP_COPY, /* D.. = A.., N registers */

	/* Fetches. A missing argument or a failed read of memory is a fault too. */
	KTRACE_OP_ARG, /* D = the site's argument @imm; at a return, as it was at the entry */
	KTRACE_OP_CONTEXT, /* D = the enum ktrace_context in @mode */
	KTRACE_OP_REGISTER, /* D = the CPU's DWARF register @imm */
	KTRACE_OP_COMM, /* two registers from D = the task's name, padded with zeroes */
	KTRACE_OP_STACK, /* D.. = up to N kernel frames, innermost first, then zeroes */
	KTRACE_OP_LOAD, /* D = the integer at address B, by the size, sign and space in @mode */
	KTRACE_OP_READ, /* D.. = @imm bytes, or a string and zeroes, from address A */
	KTRACE_OP_PATH, /* D.. = the struct path at address A, as text and zeroes in @imm bytes */
	KTRACE_OP_DIFFER, /* D = whether the strings at registers @a and @b differ in @imm bytes */

	/* These add to the record. One with no room is a fault, and ends the run as below. */
	KTRACE_OP_PUT, /* A.., N words */
	KTRACE_OP_CAPTURE, /* a struct ktrace_field of up to B bytes from address A */
	/*
	 * In a syscall: a tagged field with a struct ktrace_file about descriptor
	 * A, or AT_FDCWD. D = its family if it is a socket, else zero.
	 */
	KTRACE_OP_FILE,
	/* A field, tagged with zero, with a struct ktrace_stack_copy in all the room that is left. */
	KTRACE_OP_USER_STACK,

	/* The map's number is @imm, and the key is at A.. */
	KTRACE_OP_AGGREGATE, /* fold register @b into the entry */
	KTRACE_OP_GET, /* a fetch: D.. = the value */
	KTRACE_OP_SET, /* the value = the run at register @b */
	KTRACE_OP_INCREASE, /* add register @b to the value's first word; D = the sum */
	KTRACE_OP_DELETE,
	KTRACE_OP_INTERN, /* D = a nonzero id that stands for the key; it is also the value */
	KTRACE_OP_LENGTH, /* D = how many entries the map has; no key */
	/*
	 * At a call's end: fold its duration, or with KTRACE_ON_CPU its time on the CPU, into
	 * per-CPU aggregate @imm. The key is the site, and whether the value is an error.
	 */
	KTRACE_OP_TALLY,
	KTRACE_OPS
};

/* @mode of a comparison. With all three outcomes, a jump is plain. */
#define KTRACE_LESS    (1U << 0)
#define KTRACE_EQUAL   (1U << 1)
#define KTRACE_GREATER (1U << 2)
#define KTRACE_ALWAYS  (KTRACE_LESS | KTRACE_EQUAL | KTRACE_GREATER)
#define KTRACE_FATAL   (1U << 4) /* out of budget, a jump acts as STOP and then END */

/* @mode of the rest. */
#define KTRACE_SIZE_MASK 3U /* log2 of an integer's bytes */
#define KTRACE_SIGNED	 (1U << 3)
#define KTRACE_USER	 (1U << 4) /* the address must be in user space */
#define KTRACE_STRING	 (1U << 5) /* stop at a NUL */
/*
 * Where the task waits for the reader, a capture of user memory that is large
 * or not resident is finished by the task after its syscall. This asks for the
 * bytes as they are now, even if that cuts them short.
 */
#define KTRACE_NOW (1U << 6)
/*
 * A tagged capture puts its address, as a word, before its field. It puts
 * nothing if that is zero or if the record has no room, and the run goes on.
 * With a size in its @mode, A points to an iovec whose members have that size,
 * and up to B of the iovec's bytes are captured.
 */
#define KTRACE_TAGGED (1U << 2)
#define KTRACE_BOUNDED (1U << 0) /* a read takes at most as many bytes as register @b says */
#define KTRACE_ON_CPU (1U << 0)

enum ktrace_context {
	KTRACE_CONTEXT_VALUE, /* what the function or syscall returned */
	KTRACE_CONTEXT_DURATION, /* how long it took, in nanoseconds */
	KTRACE_CONTEXT_TIME, /* CLOCK_MONOTONIC, in nanoseconds */
	KTRACE_CONTEXT_PID,
	KTRACE_CONTEXT_TID,
	KTRACE_CONTEXT_UID,
	KTRACE_CONTEXT_GID,
	KTRACE_CONTEXT_CPU,
	KTRACE_CONTEXT_CGROUP,
	KTRACE_CONTEXT_TASK, /* the address of its task_struct */
	KTRACE_CONTEXT_SITE,
	/* A syscall's duration, less what it spent off the CPU while KTRACE_TASK_STOP was probed */
	KTRACE_CONTEXT_CPU_TIME,
	KTRACE_CONTEXT_RANDOM, /* 32 bits, not fit for secrets */
	KTRACE_CONTEXTS
};

/* What KTRACE_OP_CAPTURE puts: this, @size bytes, and zeroes up to a multiple of 8. */
struct ktrace_field {
	__u32 size; /* a string's NUL is left out */
	__u32 flags;
};

#define KTRACE_FIELD_MISSING (1U << 0) /* the memory after these bytes could not be read */
#define KTRACE_FIELD_CUT     (1U << 1) /* there was more than was asked for, or than fits */
#define KTRACE_FIELD_LATE    (1U << 2) /* read after the syscall had ended */
#define KTRACE_FIELD_STRING  (1U << 3) /* in a tagged field: captured as a string */
#define KTRACE_FIELD_FILE    (1U << 4)
#define KTRACE_FIELD_STACK   (1U << 5)

#ifdef __aarch64__
#define KTRACE_USER_REGISTERS 33 /* x0 to x30, sp, pc */
#else
#define KTRACE_USER_REGISTERS 17
#endif

/*
 * The current task's user stack, as runs of bytes that follow this. Its field is
 * empty for a kernel thread, and also cut for a 32-bit program.
 */
struct ktrace_stack_copy {
	__u64 registers[KTRACE_USER_REGISTERS]; /* in DWARF's order */
	__u64 time; /* CLOCK_MONOTONIC. The record of a task that waits has a later one. */
	__u64 top; /* of the stack, or zero if that is not known */
};

struct ktrace_stack_run {
	__u64 address;
	__u64 size; /* of the bytes that follow: a multiple of 8 */
};

/*
 * With KTRACE_STRING, and KTRACE_FEATURE_PATHS, the file's path or the name of
 * a unix socket follows, and the members from @protocol_name on are filled in.
 */
struct ktrace_file {
	__u64 inode;
	__u32 device; /* that it stands for, as in stat() */
	__u32 links;
	__u32 mode;
	__u16 family, protocol;
	char protocol_name[16];
	__u64 peer; /* the inode of a unix socket's */
	__u32 port, peer_port;
	__u8 address[16], peer_address[16];
};

/* The module supplies these two, of one instruction each. */
#define KTRACE_PROGRAM_RECORD 0
#define KTRACE_PROGRAM_COUNT  1

/*
 * KTRACE_IOC_LOAD: checks a program and adds it to the session.
 *	ENOEXEC	the verifier rejected instruction @rejected
 *
 * Each instruction has a cost: 1, or more for one that reads memory, handles a
 * run or uses a map. A run pays for the whole program once, and at each backward
 * jump for all that it jumps over. A jump that @budget cannot pay for is a
 * fault, and ends the run as a hit whose record is lost.
 */
struct ktrace_load {
	__u64 insns; /* pointer to @count struct ktrace_insn */
	__u32 count;
	__u32 budget; /* zero for KTRACE_MAX_BUDGET */
	__u32 program; /* out */
	__u32 rejected; /* out */
};

/*
 * KTRACE_IOC_RUN: runs a program once in the caller, with no site, whether or
 * not the session runs.
 *	ENOENT	no such program
 *	ENOSPC	it ran, but its record found no room
 */
struct ktrace_run {
	__u32 program;
	__u32 state; /* out: the session's enum ktrace_state afterwards */
};

/*
 * KTRACE_IOC_FAULTS: how often each instruction of a program failed: a fetch, a
 * division, a full or busy map, a full record, or the budget.
 *	ENOENT	no such program
 */
struct ktrace_faults {
	__u64 faults; /* pointer to @count __u64 */
	__u32 program;
	__u32 count; /* the program's length */
};

enum ktrace_map_kind {
	/*
	 * Aggregates are per CPU. A value is two words: the number of updates,
	 * and the result. The reader combines the entries that share a key.
	 */
	KTRACE_MAP_SUM = 1,
	KTRACE_MAP_MIN,
	KTRACE_MAP_MAX,
	KTRACE_MAP_SHARED, /* one table for all CPUs */
	/*
	 * A value in each task, at first zero, with no key. A read gives the
	 * values that are not zero, of living tasks, with the tid as their key.
	 */
	KTRACE_MAP_TASK,
};

/* An aggregate with this flag is one table, on which a shared map's instructions work too. */
#define KTRACE_MAP_COMMON (1U << 0)

#define KTRACE_AGGREGATE_WORDS 2

/*
 * KTRACE_IOC_MAP_CREATE: allocates a map, in full.
 *	EBUSY	the task words are taken; a shared map keyed by thread does the same
 */
struct ktrace_map_create {
	__u32 kind;
	__u32 flags; /* KTRACE_MAP_COMMON; KTRACE_SIGNED, for a minimum or maximum */
	__u32 key_words;
	__u32 value_words;
	__u32 entries; /* zero for a task map */
	__u32 map; /* out */
};

/*
 * KTRACE_IOC_MAP_READ: copies a map's entries, each a key and then a value.
 * With KTRACE_MAP_CLEAR it takes them out, and every update shows in exactly
 * one such read. A read that fails takes nothing out.
 *	ENOENT	no such map
 *	ENOSPC	there are more entries than @count, which now says how many
 */
struct ktrace_map_read {
	__u64 entries;
	__u32 map;
	__u32 flags;
	__u64 count; /* in: room; out: filled */
};

#define KTRACE_MAP_CLEAR (1U << 0)

_Static_assert(sizeof(struct ktrace_insn) == 16, "ABI");
_Static_assert(sizeof(struct ktrace_field) == 8, "ABI");
_Static_assert(sizeof(struct ktrace_file) == 88, "ABI");
_Static_assert(sizeof(struct ktrace_load) == 24, "ABI");
_Static_assert(sizeof(struct ktrace_run) == 8, "ABI");
_Static_assert(sizeof(struct ktrace_faults) == 16, "ABI");
_Static_assert(sizeof(struct ktrace_map_create) == 24, "ABI");
_Static_assert(sizeof(struct ktrace_map_read) == 24, "ABI");

#endif /* _UAPI_KTRACE_PROGRAM_H */
