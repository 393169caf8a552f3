// SPDX-License-Identifier: GPL-2.0-only
/* fcntl, prctl and their kin: calls whose arguments depend on a command. */
#include <inttypes.h>
#include <linux/fcntl.h>
#include <linux/futex.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>

#include "syscalls/constants/arch_prctl.h"
#include "syscalls/shapes.h"

/* Only i386's headers have these. */
enum {
	GET_LOCK_64 = 12,
	SET_LOCK_64,
	SET_LOCK_WAITING_64
};

static const struct ktrace_names wide_locks = { .list = (const struct ktrace_constant[]){
							NAMED(GET_LOCK_64, F_GETLK64),
							NAMED(SET_LOCK_64, F_SETLK64),
							NAMED(SET_LOCK_WAITING_64, F_SETLKW64),
							{} } };

/* The kernel does not look beyond a name of full length, so that counts as cut. */
static void print_new_name(struct ktrace_view *view, const struct ktrace_shape *shape,
			   uint64_t value)
{
	const struct ktrace_field *field = ktrace_find(view, value, 0, KTRACE_FIELD_STRING);

	ktrace_print_string(view, shape, value);
	if (field && field->size == shape->count && !(field->flags & KTRACE_FIELD_CUT))
		put(view, "...");
}

static void print_wake_operation(struct ktrace_view *view, const struct ktrace_shape *shape,
				 uint64_t value)
{
	if (value >> 28 & FUTEX_OP_OPARG_SHIFT)
		put(view, "FUTEX_OP_OPARG_SHIFT<<28|");
	ktrace_put_enum(view, NAMES(futex_operation), value >> 28 & 7);
	putf(view, "<<28|%#" PRIx64 "<<12|", value >> 12 & 0xfff);
	ktrace_put_enum(view, NAMES(futex_compare), value >> 24 & 0xf);
	putf(view, "<<24|%#" PRIx64, value & 0xfff);
}

/* clang-format off */
#define LOCK_MEMBERS(offset) M(l_type, ENUM_OF(2, lock_type)), M(l_whence, ENUM_OF(2, seek)), \
			     M(l_start, offset), M(l_len, offset)
#define LOCK_IN(offset)	IN(STRUCT(LOCK_MEMBERS(offset)))
#define LOCK_OUT(offset) OUT(STRUCT(LOCK_MEMBERS(offset), M(l_pid, PID)))
#define OWNER		STRUCT(M(type, ENUM(owner_type)), M(pid, PID))
#define FCNTL(...)	ARGS(FD, ENUM(fcntl), __VA_ARGS__)
#define LOCK_64(lock)	ARGS(FD, CUSTOM(ktrace_print_enum, BYTES(4), .names = &wide_locks), lock)

static const struct ktrace_variant fcntl_commands[] = {
	WHEN(F_GETFD, FCNTL(), EXPLAINED(HEX, "flags ", FLAGS(descriptor))),
	WHEN(F_SETFD, FCNTL(FLAGS(descriptor))),
	WHEN(F_GETFL, FCNTL(), EXPLAINED(HEX, "flags ", OPEN_FLAGS)),
	WHEN(F_SETFL, FCNTL(OPEN_FLAGS)),
	WHEN(F_DUPFD, FCNTL(LONG), NEW_FD),
	WHEN(F_DUPFD_CLOEXEC, FCNTL(LONG), NEW_FD),
	WHEN(F_GETLK, FCNTL(LOCK_OUT(LONG))),
	WHEN(F_SETLK, FCNTL(LOCK_IN(LONG))),
	WHEN(F_SETLKW, FCNTL(LOCK_IN(LONG))),
	WHEN(GET_LOCK_64, LOCK_64(LOCK_OUT(S64))),
	WHEN(SET_LOCK_64, LOCK_64(LOCK_IN(S64))),
	WHEN(SET_LOCK_WAITING_64, LOCK_64(LOCK_IN(S64))),
	WHEN(F_OFD_GETLK, FCNTL(LOCK_OUT(S64))),
	WHEN(F_OFD_SETLK, FCNTL(LOCK_IN(S64))),
	WHEN(F_OFD_SETLKW, FCNTL(LOCK_IN(S64))),
	WHEN(F_GETOWN, FCNTL(), .result = PID),
	WHEN(F_SETOWN, FCNTL(PID)),
	WHEN(F_GETOWN_EX, FCNTL(OUT(OWNER))),
	WHEN(F_SETOWN_EX, FCNTL(IN(OWNER))),
	WHEN(F_GETSIG, FCNTL()),
	WHEN(F_SETSIG, FCNTL(SIGNAL)),
	WHEN(F_GETLEASE, FCNTL(), EXPLAINED(HEX, "", ENUM(lock_type))),
	WHEN(F_SETLEASE, FCNTL(ENUM(lock_type))),
	WHEN(F_NOTIFY, FCNTL(FLAGS(notify))),
	WHEN(F_GETPIPE_SZ, FCNTL()),
	WHEN(F_SETPIPE_SZ, FCNTL(LONG)),
	WHEN(F_GET_SEALS, FCNTL(), EXPLAINED(HEX, "seals ", FLAGS(seal), .keeps_style = true)),
	WHEN(F_ADD_SEALS, FCNTL(FLAGS(seal))),
	{}
};

#define PRCTL(...)	ARGS(ENUM(prctl), __VA_ARGS__)
#define TASK_NAME(printer, ...) REFERENCE(printer, ktrace_capture_string, .count = 15, __VA_ARGS__)
#define FILTER		IN(STRUCT(M(len, UNSIGNED(2)), M(filter, ADDRESS)))

static const struct ktrace_variant prctl_commands[] = {
	WHEN(PR_CAPBSET_READ, PRCTL(ENUM(capability))),
	WHEN(PR_CAPBSET_DROP, PRCTL(ENUM(capability))),
	WHEN(PR_CAP_AMBIENT, PRCTL(ENUM(ambient), ENUM(capability), HEX, HEX), VARIANTS(1,
	     WHEN(PR_CAP_AMBIENT_CLEAR_ALL, PRCTL(ENUM(ambient), HEX, HEX, HEX)))),
	WHEN(PR_SET_NAME, PRCTL(TASK_NAME(print_new_name))),
	WHEN(PR_GET_NAME, PRCTL(TASK_NAME(ktrace_print_string, LATE))),
	WHEN(PR_SET_PDEATHSIG, PRCTL(SIGNAL)),
	WHEN(PR_GET_PDEATHSIG, PRCTL(OUT(SIGNAL))),
	WHEN(PR_SET_DUMPABLE, PRCTL(ENUM(dumpable))),
	WHEN(PR_GET_DUMPABLE, PRCTL(), EXPLAINED(INT, "", ENUM(dumpable))),
	WHEN(PR_SET_KEEPCAPS, PRCTL(ULONG)),
	WHEN(PR_GET_KEEPCAPS, PRCTL()),
	WHEN(PR_SET_SECUREBITS, PRCTL(LONG_FLAGS(secure_bit))),
	WHEN(PR_GET_SECUREBITS, PRCTL(), EXPLAINED(HEX, "", FLAGS(secure_bit))),
	WHEN(PR_SET_SECCOMP, PRCTL(ENUM(seccomp_mode)), VARIANTS(1,
	     WHEN(SECCOMP_MODE_FILTER, PRCTL(ENUM(seccomp_mode), FILTER)))),
	WHEN(PR_GET_SECCOMP, PRCTL()),
	WHEN(PR_SET_TIMERSLACK, PRCTL(ULONG)),
	WHEN(PR_GET_TIMERSLACK, PRCTL()),
	WHEN(PR_SET_CHILD_SUBREAPER, PRCTL(ULONG)),
	WHEN(PR_GET_CHILD_SUBREAPER, PRCTL(OUT(INT))),
	WHEN(PR_SET_NO_NEW_PRIVS, PRCTL(ULONG, HEX, HEX, HEX)),
	WHEN(PR_SET_THP_DISABLE, PRCTL(ULONG, HEX, HEX, HEX)),
	WHEN(PR_SET_PTRACER, PRCTL(NUMBER_OR(ptracer))),
	WHEN(PR_SET_MM, PRCTL(ENUM(memory_field), HEX, HEX, HEX)),
	WHEN(PR_GET_SPECULATION_CTRL, PRCTL(ENUM(speculation)),
	     EXPLAINED(HEX, "", FLAGS(speculation_state))),
	WHEN(PR_SET_SPECULATION_CTRL, PRCTL(ENUM(speculation), ENUM(speculation_state))),
	WHEN(PR_MCE_KILL_GET, PRCTL(HEX, HEX, HEX, HEX), EXPLAINED(INT, "", ENUM(memory_error))),
	WHEN(PR_GET_TSC, PRCTL(OUT(ENUM(counter_access)))),
	WHEN(PR_SET_TSC, PRCTL(ENUM(counter_access))),
	WHEN(PR_TASK_PERF_EVENTS_DISABLE, PRCTL()),
	WHEN(PR_TASK_PERF_EVENTS_ENABLE, PRCTL()),
	WHEN(PR_GET_TID_ADDRESS, PRCTL(OUT(ADDRESS))),
	WHEN(PR_SET_VMA, PRCTL(ENUM(vma), ADDRESS, ULONG, STRING)),
	{}
};

#define FUTEX(...)	ARGS(ADDRESS, SHAPE(FIELD(~FUTEX_CLOCK_REALTIME, futex, futex_clock)), \
			     __VA_ARGS__)
#define WAITERS		ARRAY(STRUCT(M(val, HEX_OF(8)), M(uaddr, HEX_OF(8)), \
				     M(flags, FLAGS(futex_size)), PAD(UINT)), .length = 1)
#define BITSET		ENUM(futex_bitset)

static const struct ktrace_variant futex_commands[] = {
	WHEN(FUTEX_WAKE, FUTEX(UINT)),
	WHEN(FUTEX_WAIT, FUTEX(UINT, IN(TIMESPEC))),
	WHEN(FUTEX_WAIT_BITSET, FUTEX(UINT, IN(TIMESPEC), ABSENT, BITSET)),
	WHEN(FUTEX_WAKE_BITSET, FUTEX(UINT, ABSENT, ABSENT, BITSET)),
	WHEN(FUTEX_FD, FUTEX(UINT)),
	WHEN(FUTEX_REQUEUE, FUTEX(UINT, UINT, ADDRESS)),
	WHEN(FUTEX_CMP_REQUEUE, FUTEX(UINT, UINT, ADDRESS, UINT)),
	WHEN(FUTEX_CMP_REQUEUE_PI, FUTEX(UINT, UINT, ADDRESS, UINT)),
	WHEN(FUTEX_WAKE_OP, FUTEX(UINT, UINT, ADDRESS, CUSTOM(print_wake_operation, BYTES(4)))),
	WHEN(FUTEX_LOCK_PI, FUTEX(ABSENT, IN(TIMESPEC))),
	WHEN(FUTEX_LOCK_PI2, FUTEX(ABSENT, IN(TIMESPEC))),
	WHEN(FUTEX_UNLOCK_PI, FUTEX()),
	WHEN(FUTEX_TRYLOCK_PI, FUTEX()),
	WHEN(FUTEX_WAIT_REQUEUE_PI, FUTEX(UINT, IN(TIMESPEC), ADDRESS)),
	{}
};

const struct ktrace_description ktrace_control_calls[] = {
	CALL(fcntl, ON_FD, FCNTL(HEX), .selector = 1, .variants = fcntl_commands),
	CALL(prctl, KTRACE_CALL_CREDS, PRCTL(HEX, HEX, HEX, HEX), .variants = prctl_commands),
	CALL(arch_prctl, 0, ARGS(ENUM(arch_prctl), HEX), VARIANTS(0,
	     WHEN(ARCH_GET_FS, ARGS(ENUM(arch_prctl), OUT(ADDRESS))),
	     WHEN(ARCH_GET_GS, ARGS(ENUM(arch_prctl), OUT(ADDRESS))),
	     WHEN(ARCH_GET_CPUID, ARGS(ENUM(arch_prctl))))),
	CALL(seccomp, 0, ARGS(ENUM(seccomp), UINT, ADDRESS), VARIANTS(0,
	     WHEN(SECCOMP_SET_MODE_FILTER, ARGS(ENUM(seccomp), FLAGS(seccomp_filter), FILTER)),
	     WHEN(SECCOMP_GET_ACTION_AVAIL, ARGS(ENUM(seccomp), UINT, IN(ENUM(seccomp_action)))))),
	CALL(futex, 0, FUTEX(UINT, ADDRESS, ADDRESS, HEX_OF(4)), .selector = 1,
	     .mask = FUTEX_CMD_MASK, .variants = futex_commands),
	CALL(futex_waitv, KTRACE_CALL_WIDE, ARGS(WAITERS, UINT, HEX_OF(4), IN(TIMESPEC), ENUM(clock))),
	CALL(futex_wake, 0, ARGS(ADDRESS, HEX, INT, HEX_OF(4))),
	CALL(futex_wait, KTRACE_CALL_WIDE,
	     ARGS(ADDRESS, ULONG, HEX, HEX_OF(4), IN(TIMESPEC), ENUM(clock))),
	CALL(futex_requeue, 0, ARGS(ADDRESS, HEX_OF(4), INT, INT)),
	CALL(set_robust_list, 0, ARGS(ADDRESS, ULONG)),
	CALL(get_robust_list, 0, ARGS(PID, OUT(ADDRESS), OUT(ULONG))),
	{}
};
/* clang-format on */
