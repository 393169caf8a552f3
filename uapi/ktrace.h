/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The interface of /dev/ktrace.
 *
 * One open file is one session:
 *
 *	open, SETUP, mmap, ATTACH, TARGET, START, read the rings, STOP, close
 *
 * Closing the file removes everything that the session put in the kernel.
 *
 * Any request can fail with
 *	ENOTTY	 no such request, or its structure has another size
 *	EFAULT	 a bad pointer
 *	EINVAL	 a bad field, or a reserved one that is not zero
 *	E2BIG	 past one of the KTRACE_MAX_* limits
 *	ENOMEM	 out of memory
 *	EBADFD	 not allowed in the session's present state
 * and KTRACE_IOC_REASON then says why in words.
 *
 * open() and the requests marked "Privileged" fail with EPERM unless the caller
 * has CAP_SYS_ADMIN in the first user namespace and the kernel is not locked
 * down for confidentiality. The rest work after privileges are dropped.
 */
#ifndef _UAPI_KTRACE_H
#define _UAPI_KTRACE_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "program.h"
#include "ring.h"

#define KTRACE_DEVICE	"/dev/ktrace"
#define KTRACE_ABI	1
#define KTRACE_IOC_TYPE 0xBB

#define KTRACE_MAX_SESSIONS	64 /* in the system; open() fails with EUSERS past it */
#define KTRACE_MAX_PROBES	65536 /* ever attached in a session */
#define KTRACE_MAX_SITES	(1 << 20) /* likewise */
#define KTRACE_MAX_PLACES	(1 << 18) /* in a probe */
#define KTRACE_MAX_HOOK_SITES	1024 /* at one spot, in all sessions; one more fails with EMLINK */
#define KTRACE_MAX_RING_BYTES	(1 << 30)
#define KTRACE_MAX_RECORD_BYTES (60 << 10)
#define KTRACE_MAX_LATENCY_MS	60000

#define KTRACE_MODULE_BYTES 64
#define KTRACE_SYMBOL_BYTES 512

/* KTRACE_IOC_INFO: describes the module. It is the same in every ABI. */
struct ktrace_info {
	__u32 abi;
	__u32 features;
	__u32 return_frames; /* calls that can await their return at once, in all sessions */
	__u32 reserved;
};

#define KTRACE_FEATURE_WAIT (1U << 0) /* tasks can be made to wait for the reader */
#define KTRACE_FEATURE_PATHS (1U << 1) /* KTRACE_OP_FILE tells paths and addresses */
#define KTRACE_FEATURE_FTRACE (1U << 2) /* kernel functions can be probed */
#define KTRACE_FEATURE_KPROBES (1U << 3) /* and their returns, instructions and call graphs */
#define KTRACE_FEATURE_UPROBES (1U << 4) /* user code can be probed */
#define KTRACE_FEATURE_FIELDS (1U << 5) /* a tracepoint can have its formatted record */

#define KTRACE_IOC_INFO _IOR(KTRACE_IOC_TYPE, 0, struct ktrace_info)

/* KTRACE_IOC_REASON: why the session's last failed request failed. */
struct ktrace_reason {
	char text[256];
};

#define KTRACE_IOC_REASON _IOR(KTRACE_IOC_TYPE, 1, struct ktrace_reason)

/*
 * KTRACE_IOC_SETUP: makes the rings. It comes once, before all requests below.
 * A size or time of zero asks for the default, which is written back.
 * Privileged.
 *	EPROTO	the module speaks another ABI
 */
struct ktrace_setup {
	__u32 abi; /* KTRACE_ABI */
	__u32 flags;
	__u32 ring_bytes; /* for each CPU: a power of two, at least a page */
	__u32 record_bytes; /* the most that a program puts in a record by itself */
	__u32 latency_ms; /* poll() reports a record at most this long after it is written */
	__u32 ring_count; /* out */
};

#define KTRACE_SETUP_NO_WAIT (1U << 0) /* lose syscalls rather than make their task wait */

#define KTRACE_IOC_SETUP _IOWR(KTRACE_IOC_TYPE, 2, struct ktrace_setup)

/*
 * KTRACE_IOC_TARGET: says whose events the session sees. A session has one
 * kind of target: any number of like trees, one cgroup, or the system. Privileged.
 *	ESRCH	no such process
 *	EBADF	not a cgroup v2 directory
 *	EBUSY	the session has a target that excludes this one
 */
enum ktrace_target_kind {
	KTRACE_TARGET_TREE = 1, /* process @id, its descendants, and all that they start */
	KTRACE_TARGET_CGROUP, /* the cgroup open as descriptor @id, and those below it */
	KTRACE_TARGET_SYSTEM, /* @id is zero */
	/* These two are trees with less in them. */
	KTRACE_TARGET_PROCESS, /* process @id, and all that it starts from now on */
	KTRACE_TARGET_THREAD, /* thread @id, and nothing that it starts */
};

struct ktrace_target {
	__u32 kind;
	__s32 id;
	__u32 flags;
	/*
	 * Out: whether the target's syscalls wait for the reader. Only those of
	 * trees do, and none once a tree holds the caller: the reader, or its
	 * terminal, could then be waiting for itself.
	 */
	__u32 waits;
};

#define KTRACE_TARGET_NOT_SELF (1U << 0) /* leave out the calling process */
/* The process is about to exec, so the user probes that there are so far stay out until then. */
#define KTRACE_TARGET_WILL_EXEC (1U << 1)
/*
 * For trees, before the session's own target, which must be a cgroup or the system:
 * user probes go only into these trees, and only these can wait for the reader.
 */
#define KTRACE_TARGET_USER_PROBES (1U << 2)

#define KTRACE_IOC_TARGET _IOWR(KTRACE_IOC_TYPE, 3, struct ktrace_target)

/* Where a site finds one argument. */
enum ktrace_arg_kind {
	KTRACE_ARG_MISSING,
	KTRACE_ARG_SLOT, /* word @index of the calling convention */
	KTRACE_ARG_REGISTER, /* DWARF register @index, plus @value */
	KTRACE_ARG_MEMORY, /* the @size bytes at that address */
	KTRACE_ARG_CONSTANT, /* @value */
};

/*
 * A user probe's argument can have more: KTRACE_NO_REGISTER as its @index, a second
 * register in its sum, and a size whatever its kind. A slot ignores all that.
 */
struct ktrace_arg {
	__u8 kind;
	__u8 index;
	__u8 size; /* 1, 2, 4 or 8 for memory, else zero */
	__u8 scaled, scale; /* the second register, and what it is multiplied by */
	__u8 shift; /* bits to drop from the low end, before the size applies */
	__u8 is_signed;
	__u8 reserved;
	__s64 value;
};

#define KTRACE_NO_REGISTER 0xff

/*
 * A syscall's place is its ABI and number. KTRACE_SYSCALL_OTHER stands for all
 * numbers from itself up. Slots 0 to 5 are the arguments, and the next holds
 * the number as the caller gave it.
 */
enum ktrace_syscall_abi {
	KTRACE_SYSCALL_NATIVE,
	KTRACE_SYSCALL_COMPAT,
	KTRACE_SYSCALL_ABIS
};

#define KTRACE_SYSCALL_OTHER	   512
#define KTRACE_SYSCALL_NUMBER_SLOT 6
#define KTRACE_SYSCALL_PLACE(abi, number) ((abi) * (KTRACE_SYSCALL_OTHER + 1) + (number))

/*
 * A place is where the caller asks for a probe; a site is what comes of it. A
 * place in a module gives a site for each function that its pattern matches,
 * whenever the module is loaded. Any other place gives exactly one.
 */
struct ktrace_place {
	/*
	 * The address of a function in the kernel proper, or, with a module, a
	 * pointer to a glob(7) pattern; or what the kind of probe says.
	 */
	__u64 where;
	union {
		__u64 module; /* pointer to a module's name, or zero */
		__u64 user; /* of a user probe: pointer to a struct ktrace_user_place */
		__u64 pieces; /* of a syscall: pointer to @piece_count struct ktrace_place_piece */
		__u64 functions; /* with KTRACE_PLACE_SYS_ENTER: pointer to @function_count __u64 */
	};
	__u64 args; /* pointer to @arg_count struct ktrace_arg, or zero for slots in order */
	union {
		__u32 offset; /* of the instruction in the function */
		__u32 depth; /* of a graph's root; zero for no limit */
		__u32 piece_count; /* up to KTRACE_MAX_PIECES */
		__u32 function_count; /* up to KTRACE_MAX_SYSCALL_FUNCTIONS */
	};
	__u16 arg_count; /* up to KTRACE_MAX_ARGS */
	__u16 flags;
};

/* In place of a module's name: any that is loaded from now on. Its symbols are MODULE:FUNCTION. */
#define KTRACE_LATER_MODULES "*"

/*
 * These make a tracepoint's place that of a syscall's entry or end, with the record
 * of that kind of probe. As with the kernel's own tracepoints, no entry fires late,
 * and no end without a value. The first is for KTRACE_PROBE_SYSCALL_ENTRY too.
 *
 * Such an entry has no pieces. It may give the addresses of all the functions that
 * the kernel can run for its syscall. The module then hooks those if it can, and not
 * the tracepoints, which every syscall of every task pays for.
 */
#define KTRACE_PLACE_SYS_ENTER (1U << 0)
#define KTRACE_PLACE_SYS_EXIT  (1U << 1)

#define KTRACE_MAX_SYSCALL_FUNCTIONS 8

/* For KTRACE_PROBE_GRAPH: neither this function nor what it calls is beneath an earlier root. */
#define KTRACE_PLACE_FENCE (1U << 2)

/*
 * User memory that each record of a syscall's place ends with, whatever its
 * program, as a tagged KTRACE_OP_CAPTURE would put it. It is a number of units
 * of @stride bytes: @most, or fewer as the flags say. An entry's value is zero.
 */
struct ktrace_place_piece {
	__u8 address; /* the slot that has it */
	__u8 length; /* a slot too */
	__u8 flags;
	__u8 stride;
	__u32 most;
};

#define KTRACE_MAX_PIECES 3

#define KTRACE_PIECE_STRING    (1U << 0) /* it ends at a NUL */
#define KTRACE_PIECE_SIZED     (1U << 1) /* no more units than slot @length has */
#define KTRACE_PIECE_FILLED    (1U << 2) /* no more units than the call's value */
#define KTRACE_PIECE_IF_WORKED (1U << 3) /* it is left out if the value is an error */
#define KTRACE_PIECE_IF_FAILED (1U << 4) /* or if it is none */

/*
 * What an instruction is to a user return probe. An exit ends the call of its
 * function that began at the same stack pointer.
 */
enum ktrace_user_role {
	KTRACE_USER_ENTRY, /* a call begins. All places of an entry probe are this. */
	KTRACE_USER_EXIT, /* a return instruction, which also fires if no entry was seen */
	KTRACE_USER_SHARED_EXIT, /* one that other functions run too */
	/*
	 * A jump out of the function. A hardware breakpoint at the return address gets
	 * the value. Where none is to be had, it fires at the jump, with no value.
	 */
	KTRACE_USER_LEAVE,
	KTRACE_USER_FOLLOW, /* the same, but the kernel replaces the return address instead */
	KTRACE_USER_ROLES
};

/*
 * A user probe's instruction is at @where plus @offset in a file. Nothing checks
 * that one starts there, or that the semaphore is one: a mistake harms the process.
 */
struct ktrace_user_place {
	__s32 fd; /* of the file; EBADF if it is not open */
	__u32 role;
	__u32 function; /* any number below KTRACE_MAX_PLACES that an entry and its exits share */
	__u32 reserved;
	__u64 semaphore; /* offset in the file of a 16-bit counter to raise meanwhile, or zero */
};

/* The comments give the default record: 64-bit words after the header. */
enum ktrace_probe_kind {
	KTRACE_PROBE_ENTRY = 1, /* a function's entry, or any instruction: arguments */
	KTRACE_PROBE_RETURN, /* a function's return: value, duration in ticks */
	KTRACE_PROBE_SYSCALL_ENTRY, /* arguments */
	/*
	 * A whole syscall, at its end: value, duration in ticks, arguments. A
	 * call that ends its task lacks the value. One that seccomp denied, or
	 * that began before the session, lacks the duration, and its entry
	 * probes fire at its end.
	 */
	KTRACE_PROBE_SYSCALL,
	KTRACE_PROBE_TASK, /* an enum ktrace_task_event, which is its place: arguments */
	/*
	 * A place points to the tracepoint's name, and its @offset is the id that
	 * tracefs gives it. Slots 0 and 1 are the address and the size of the
	 * kernel's formatted record, which is made only if the place has arguments.
	 * The default record then holds it, as KTRACE_OP_CAPTURE would put it.
	 */
	KTRACE_PROBE_TRACEPOINT,
	KTRACE_PROBE_RAW_TRACEPOINT, /* a place points to its name: arguments */
	KTRACE_PROBE_PROFILE, /* a place is a period in nanoseconds, on each CPU: nothing */
	KTRACE_PROBE_INTERVAL, /* the same, but on one CPU, and whatever the target */
	KTRACE_PROBE_USER, /* any instruction of a user program: arguments */
	KTRACE_PROBE_USER_RETURN, /* the return of one of its functions: value, duration in ticks */
	/*
	 * A function begins a call graph of up to the place's @depth levels, if its
	 * task is in none and its program does not drop the call. The other kind
	 * fires only beneath such a call, and not in interrupts. Both ends of a call
	 * are hits, whose records start with the position that ring.h describes.
	 */
	KTRACE_PROBE_GRAPH_ROOT,
	KTRACE_PROBE_GRAPH,
	KTRACE_PROBE_KINDS
};

#define KTRACE_MIN_PERIOD_NS 20000
#define KTRACE_MAX_PERIOD_NS (366 * 86400 * 1000000000ULL)
#define KTRACE_MAX_TIMER_RATE 100000 /* a second, in all sessions; a site past it fails with EDQUOT */

/*
 * Slots 0 and 1 hold the tid and pid of the task that an event is about, and
 * the comments give the rest. Those marked "Direct" make no task wait: while
 * the reader of waiting tasks is behind, the module keeps their records for it.
 */
enum ktrace_task_event {
	KTRACE_TASK_FORK, /* Direct, in the parent. */
	/*
	 * Whether it took over its leader's tid; the kernel address of the file's
	 * name; whether an interpreter runs it; the numbers of arguments and of
	 * variables; where the arguments start, where they end, and where the
	 * environment that follows them ends.
	 */
	KTRACE_TASK_EXEC,
	KTRACE_TASK_EXIT, /* its status, as wait() gives it; whether it was the last thread */
	KTRACE_TASK_SIGNAL, /* it takes one other than SIGKILL: the start of a native siginfo_t */
	/* The same, for one that is ignored or at once fatal. Direct, in any other sender. */
	KTRACE_TASK_UNDELIVERED,
	KTRACE_TASK_STOP, /* Direct: the signal that stopped it */
	KTRACE_TASK_EVENTS
};

#define KTRACE_SIGINFO_WORDS 6

/*
 * KTRACE_IOC_ATTACH: adds a probe, which fires while the session runs. A site
 * that cannot be armed does not fail the request: KTRACE_IOC_SITES says what
 * became of each. Probes that are attached in a row before the start are armed
 * together, which is far quicker. Privileged.
 *	EOPNOTSUPP  a place needs a KTRACE_FEATURE_* that this kernel lacks
 */
struct ktrace_attach {
	__u32 kind;
	__u32 program; /* from KTRACE_IOC_LOAD, or KTRACE_PROGRAM_RECORD */
	__u64 places; /* pointer to @place_count struct ktrace_place */
	__u32 place_count;
	__u32 probe; /* out: probes count up from zero */
};

#define KTRACE_IOC_ATTACH _IOWR(KTRACE_IOC_TYPE, 4, struct ktrace_attach)

/*
 * KTRACE_IOC_DETACH: disarms the probe whose number is the argument. Its
 * counters and sites can still be read.
 *	ENOENT	no such probe
 */
#define KTRACE_IOC_DETACH _IO(KTRACE_IOC_TYPE, 5)

/* KTRACE_IOC_START: switches all probes on at once. It needs a target. */
#define KTRACE_IOC_START _IO(KTRACE_IOC_TYPE, 6)

/*
 * KTRACE_IOC_STOP: switches them off, detaches them and frees waiting tasks. The
 * counters are final when it returns; the rings are still to be read.
 */
#define KTRACE_IOC_STOP _IO(KTRACE_IOC_TYPE, 7)

enum ktrace_site_state {
	KTRACE_SITE_ARMED,
	KTRACE_SITE_GONE, /* detached, or its code was unloaded */
	KTRACE_SITE_ALIAS, /* another site of the probe has the same address */
	KTRACE_SITE_NOTRACE, /* not in a function that ftrace can hook */
	KTRACE_SITE_BLACKLISTED, /* the kernel forbids hooking this function's return */
	KTRACE_SITE_OUTSIDE, /* the offset is past the function's end */
	KTRACE_SITE_MISALIGNED, /* the offset is inside an instruction */
	KTRACE_SITE_REFUSED, /* kprobes will not take this instruction */
	KTRACE_SITE_FAILED, /* the kernel answered with @error */
	KTRACE_SITE_STATES
};

struct ktrace_site_info {
	__u64 address; /* the function's, or the syscall's place */
	__u32 probe;
	__u32 place; /* index among the probe's places */
	__u32 state;
	__u32 error; /* an errno, for KTRACE_SITE_FAILED */
};

/*
 * KTRACE_IOC_SITES: describes up to @count sites from @first on. Sites count
 * up from KTRACE_FIRST_SITE, and keep their number when a module is reloaded.
 */
struct ktrace_sites {
	__u64 sites; /* pointer to @count struct ktrace_site_info */
	__u32 first;
	__u32 count; /* in: room; out: filled */
};

#define KTRACE_IOC_SITES _IOWR(KTRACE_IOC_TYPE, 8, struct ktrace_sites)

/*
 * KTRACE_IOC_SYMBOL: names the function of a site in a module.
 *	ENOENT	no such site, or it is not in a module
 */
struct ktrace_symbol_name {
	__u32 site;
	__u32 reserved;
	char name[KTRACE_SYMBOL_BYTES]; /* out */
};

#define KTRACE_IOC_SYMBOL _IOWR(KTRACE_IOC_TYPE, 9, struct ktrace_symbol_name)

/* Why a hit's record did not reach a ring. */
enum ktrace_loss {
	KTRACE_LOST_RING, /* the ring was full */
	KTRACE_LOST_WAITING, /* no room or no memory to keep it while its task waited */
	KTRACE_LOST_PROGRAM, /* the program ran out of budget, or out of room in the record */
	KTRACE_LOSSES
};

/* Why a call could not be handled. */
enum ktrace_miss {
	KTRACE_MISSED_RECURSION, /* made by one of ktrace's handlers */
	KTRACE_MISSED_IDLE, /* made by a CPU that RCU was not watching: idle, or offline */
	KTRACE_MISSED_FRAMES, /* no return frame was free */
	KTRACE_MISSED_NMI, /* a return inside an NMI or a breakpoint handler */
	KTRACE_MISSED_KPROBE, /* inside another kprobe; counts other tasks' calls too */
	KTRACE_MISSED_HIDDEN, /* perf passed on no record of the tracepoint */
	KTRACE_MISSED_OVERRUN, /* a timer's period went by while its CPU was held up */
	KTRACE_MISSES
};

/*
 * KTRACE_IOC_COUNTERS: reads a probe's counters. Each call at an armed site by
 * a target of a running session is in exactly one of @hits, @filtered, @missed
 * and @unfinished. Each hit that makes a record is delivered or in @lost.
 *	ENOENT	no such probe
 */
struct ktrace_counters {
	__u32 probe; /* in */
	__u32 flags;
	__u64 hits;
	__u64 filtered; /* dropped by the program */
	__u64 unfinished; /* entered, and not yet returned */
	__u64 lost[KTRACE_LOSSES];
	__u64 missed[KTRACE_MISSES];
	__u64 untracked; /* new tasks that the session could not follow, for lack of memory */
	__u64 unarmed; /* functions of a newly loaded module that could not be armed */
};

#define KTRACE_COUNTERS_INEXACT (1U << 0) /* its misses are estimated, or it was cut short */
#define KTRACE_COUNTERS_UNLOADED (1U << 1) /* a module that it had sites in was unloaded */
#define KTRACE_COUNTERS_ABSENT (1U << 2) /* and some of those sites have not come back */
#define KTRACE_COUNTERS_STARVED (1U << 3) /* the session was stopped for starving a CPU */

#define KTRACE_IOC_COUNTERS _IOWR(KTRACE_IOC_TYPE, 10, struct ktrace_counters)

enum ktrace_state {
	KTRACE_STATE_OPEN,
	KTRACE_STATE_CREATED,
	KTRACE_STATE_RUNNING,
	KTRACE_STATE_STOPPING, /* by a program, or the guard; poll() reports POLLHUP from here on */
	KTRACE_STATE_STOPPED,
};

/*
 * KTRACE_IOC_SYNC: tells the module that the reader has made room, as poll()
 * does, and reads the clock. Records are stamped in ticks. To get
 * CLOCK_MONOTONIC from them, interpolate between two of these readings.
 */
struct ktrace_sync {
	__u64 ticks;
	__u64 nanoseconds; /* CLOCK_MONOTONIC at @ticks */
	__u64 ticks_per_second;
	__u32 state;
	__u32 backlog; /* whether records still await room in the waited ring */
};

#define KTRACE_IOC_SYNC _IOR(KTRACE_IOC_TYPE, 11, struct ktrace_sync)

/* program.h describes these. LOAD, RUN and MAP_CREATE are privileged. */
#define KTRACE_IOC_LOAD	      _IOWR(KTRACE_IOC_TYPE, 12, struct ktrace_load)
#define KTRACE_IOC_RUN	      _IOWR(KTRACE_IOC_TYPE, 13, struct ktrace_run)
#define KTRACE_IOC_FAULTS     _IOW(KTRACE_IOC_TYPE, 14, struct ktrace_faults)
#define KTRACE_IOC_MAP_CREATE _IOWR(KTRACE_IOC_TYPE, 15, struct ktrace_map_create)
#define KTRACE_IOC_MAP_READ   _IOWR(KTRACE_IOC_TYPE, 16, struct ktrace_map_read)

/*
 * KTRACE_IOC_CENSUS: counts the targets that have not exited. Once there are
 * none, all their records have been written, and there will be no more.
 */
#define KTRACE_IOC_CENSUS _IOR(KTRACE_IOC_TYPE, 17, __u64)

_Static_assert(sizeof(struct ktrace_info) == 16, "ABI");
_Static_assert(sizeof(struct ktrace_setup) == 24, "ABI");
_Static_assert(sizeof(struct ktrace_target) == 16, "ABI");
_Static_assert(sizeof(struct ktrace_arg) == 16, "ABI");
_Static_assert(sizeof(struct ktrace_place) == 32, "ABI");
_Static_assert(sizeof(struct ktrace_user_place) == 24, "ABI");
_Static_assert(sizeof(struct ktrace_place_piece) == 8, "ABI");
_Static_assert(sizeof(struct ktrace_attach) == 24, "ABI");
_Static_assert(sizeof(struct ktrace_site_info) == 24, "ABI");
_Static_assert(sizeof(struct ktrace_sites) == 16, "ABI");
_Static_assert(sizeof(struct ktrace_symbol_name) == 520, "ABI");
_Static_assert(sizeof(struct ktrace_counters) == 128, "ABI");
_Static_assert(sizeof(struct ktrace_sync) == 32, "ABI");

#endif /* _UAPI_KTRACE_H */
