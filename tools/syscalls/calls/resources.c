// SPDX-License-Identifier: GPL-2.0-only
/* Limits, usage and scheduling. */
#include <linux/sched.h>
#include <sys/param.h>

#include "syscalls/shapes.h"

#define IO_CLASS_SHIFT 13
#define FIRST_ATTR_BYTES 48
#define MOST_CPU_BYTES 1024

static void print_limit(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	unsigned int size = shape->size[view->model];

	if (value == UINT64_MAX >> (64 - 8 * size)) {
		if (view->style->naming != KTRACE_NAMING_NAMES)
			ktrace_text_unsigned(view->text, value);
		if (view->style->naming != KTRACE_NAMING_NUMBERS)
			putf(view,
			     view->style->naming ? " /* RLIM%s_INFINITY */" : "RLIM%s_INFINITY",
			     size == 8 ? "64" : "");
	} else if (value > 1024 && value % 1024 == 0) {
		if (ktrace_name_begin(view, 'd', value)) {
			ktrace_text_unsigned(view->text, value / 1024);
			put(view, "*1024");
			ktrace_name_end(view);
		}
	} else {
		ktrace_text_unsigned(view->text, value);
	}
}

static void capture_cpus(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			 unsigned int index)
{
	uint16_t size = ktrace_capture_length(capture, shape);

	size = ktrace_capture_least(capture, size, 0, MOST_CPU_BYTES);
	ktrace_capture_bytes(capture, ktrace_capture_value(capture, index), size, 0, 0);
}

static void print_cpus(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	size_t size = MIN(ktrace_length_of(view, shape), MOST_CPU_BYTES);
	const uint8_t *bits = ktrace_peek_or_print(view, value, size);
	const char *separator = "";

	if (!bits)
		return;
	put(view, "[");
	for (size_t cpu = 0; cpu < 8 * size; cpu++) {
		if (bits[cpu / 8] >> cpu % 8 & 1) {
			putf(view, "%s%zu", separator, cpu);
			separator = " ";
		}
	}
	put(view, "]");
}

static void print_io_priority(struct ktrace_view *view, const struct ktrace_shape *shape,
			      uint64_t value)
{
	put(view, "IOPRIO_PRIO_VALUE(");
	ktrace_put_enum(view, NAMES(io_class), value >> IO_CLASS_SHIFT);
	putf(view, ", %u)", (unsigned int)value & ((1 << IO_CLASS_SHIFT) - 1));
}

static void print_policy(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	if (value & SCHED_RESET_ON_FORK) {
		ktrace_put_enum(view, NAMES(scheduler_reset), SCHED_RESET_ON_FORK);
		put(view, "|");
	}
	ktrace_put_enum(view, NAMES(scheduler), value & ~SCHED_RESET_ON_FORK);
}

/* clang-format off */
const struct ktrace_shape ktrace_rusage_shape = { STRUCT_OF(
	M(ru_utime, TIMEVAL), M(ru_stime, TIMEVAL), DETAIL(ru_maxrss, ULONG),
	DETAIL(ru_ixrss, ULONG), DETAIL(ru_idrss, ULONG), DETAIL(ru_isrss, ULONG),
	DETAIL(ru_minflt, ULONG), DETAIL(ru_majflt, ULONG), DETAIL(ru_nswap, ULONG),
	DETAIL(ru_inblock, ULONG), DETAIL(ru_oublock, ULONG), DETAIL(ru_msgsnd, ULONG),
	DETAIL(ru_msgrcv, ULONG), DETAIL(ru_nsignals, ULONG), DETAIL(ru_nvcsw, ULONG),
	DETAIL(ru_nivcsw, ULONG)) };

#define POLICY		CUSTOM(print_policy, BYTES(4))

#define SCHEDULING	M(size, UINT), M(sched_policy, POLICY), \
	M(sched_flags, FLAGS_OF(8, scheduler_flag)), M(sched_nice, INT), M(sched_priority, UINT), \
	M(sched_runtime, U64), M(sched_deadline, U64), M(sched_period, U64)

static const struct ktrace_shape sched_attr = { STRUCT_OF(SCHEDULING) };
static const struct ktrace_shape clamped_attr = { STRUCT_OF(SCHEDULING, M(sched_util_min, UINT),
							    M(sched_util_max, UINT)) };

#define LIMITS(...)	STRUCT(M(rlim_cur, CUSTOM(print_limit, __VA_ARGS__)), \
			       M(rlim_max, CUSTOM(print_limit, __VA_ARGS__)))
#define CPUS(...)	REFERENCE(print_cpus, capture_cpus, .length = 1, __VA_ARGS__)
#define IO_PRIORITY	CUSTOM(print_io_priority, BYTES(4))

const struct ktrace_description ktrace_resource_calls[] = {
	CALL(getrlimit, 0, ARGS(ENUM(limit), OUT(LIMITS(LONG_BYTES)))),
	CALL(setrlimit, 0, ARGS(ENUM(limit), IN(LIMITS(LONG_BYTES)))),
	CALL(prlimit64, 0, ARGS(PID, ENUM(limit), IN(LIMITS(BYTES(8))), OUT(LIMITS(BYTES(8))))),
	CALL(getrusage, 0, ARGS(ENUM(usage), OUT(RUSAGE))),
	CALL(times, 0, ARGS(OUT(STRUCT(M(tms_utime, TICKS), M(tms_stime, TICKS),
				       M(tms_cutime, TICKS), M(tms_cstime, TICKS))))),
	CALL(nice, 0, ARGS(INT)),
	CALL(getpriority, 0, ARGS(ENUM(priority), INT)),
	CALL(setpriority, 0, ARGS(ENUM(priority), INT, INT)),
	CALL(ioprio_get, 0, ARGS(ENUM(io_priority), INT), EXPLAINED(INT, "", IO_PRIORITY)),
	CALL(ioprio_set, 0, ARGS(ENUM(io_priority), INT, IO_PRIORITY)),
	CALL(getcpu, 0, ARGS(OUT(UINT), OUT(UINT), ADDRESS)),
	CALL(sched_yield, 0, NO_ARGS),
	CALL(sched_getaffinity, 0, ARGS(PID, UINT, CPUS(LATE, .by_result = true))),
	CALL(sched_setaffinity, 0, ARGS(PID, UINT, CPUS())),
	CALL(sched_getscheduler, 0, ARGS(PID), EXPLAINED(INT, "", POLICY)),
	CALL(sched_setscheduler, 0, ARGS(PID, POLICY, IN(INT))),
	CALL(sched_getparam, 0, ARGS(PID, OUT(INT))),
	CALL(sched_setparam, 0, ARGS(PID, IN(INT))),
	CALL(sched_getattr, 0, ARGS(PID, OUT(&clamped_attr), UINT, UINT),
	     VARIANTS(2, WHEN(FIRST_ATTR_BYTES, ARGS(PID, OUT(&sched_attr), UINT, UINT)))),
	CALL(sched_setattr, 0, ARGS(PID, IN(&sched_attr), UINT)),
	CALL(sched_get_priority_max, 0, ARGS(POLICY)),
	CALL(sched_get_priority_min, 0, ARGS(POLICY)),
	CALL(sched_rr_get_interval, 0, ARGS(PID, OUT(TIMESPEC))),
	{}
};
/* clang-format on */
