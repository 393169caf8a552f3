// SPDX-License-Identifier: GPL-2.0-only
#include <time.h>

#include "syscalls/shapes.h"

static void print_date(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	char date[64] = "";
	struct tm local;

	if (localtime_r(&(time_t){ value }, &local))
		strftime(date, sizeof(date), "%FT%T%z", &local);
	ktrace_text_string(view->text, date);
}

/* clang-format off */
const struct ktrace_shape ktrace_timespec_shape = { .size = { 16, 8, 16 },
	STRUCT_OF(M(tv_sec, SECONDS), M(tv_nsec, ULONG)) };
const struct ktrace_shape ktrace_timeval_shape = { STRUCT_OF(M(tv_sec, LONG), M(tv_usec, ULONG)) };

static const struct ktrace_shape timex = { STRUCT_OF(
	M(modes, FLAGS(clock_mode)), M(offset, SECONDS), M(freq, SECONDS), M(maxerror, SECONDS),
	M(esterror, SECONDS), M(status, FLAGS(clock_status)), M(constant, SECONDS),
	M(precision, SECONDS), M(tolerance, SECONDS),
	M(time, STRUCT(M(tv_sec, SECONDS), M(tv_usec, SECONDS))), M(tick, SECONDS),
	M(ppsfreq, SECONDS), M(jitter, SECONDS), M(shift, INT), M(stabil, SECONDS),
	M(jitcnt, SECONDS), M(calcnt, SECONDS), M(errcnt, SECONDS), M(stbcnt, SECONDS), M(tai, INT)) };

#define ADJUST(...)	.args = { __VA_ARGS__ OUT(&timex) }, EXPLAINED(INT, "", ENUM(clock_state))
#define TELLS		KTRACE_CALL_CLOCK
#define CLOCK		ENUM(clock)
#define ZONE		STRUCT(M(tz_minuteswest, INT), M(tz_dsttime, INT))
#define ITIMERVAL	STRUCT(M(it_interval, TIMEVAL), M(it_value, TIMEVAL))
#define REMAINING	POINTER(TIMESPEC, LATE, .written = KTRACE_ON_INTERRUPT)
#define SLEEP(left)	ARGS(CLOCK, FLAGS(timer), IN(TIMESPEC), left)

const struct ktrace_description ktrace_time_calls[] = {
	CALL(time, TELLS, ARGS(OUT(DATE)), EXPLAINED(UINT, "", CUSTOM(print_date, BYTES(4)))),
	CALL(stime, TELLS, ARGS(IN(DATE))),
	CALL(gettimeofday, TELLS, ARGS(OUT(TIMEVAL), OUT(ZONE))),
	CALL(settimeofday, TELLS, ARGS(IN(TIMEVAL), IN(ZONE))),
	CALL(adjtimex, TELLS, ADJUST()),
	CALL(clock_adjtime, TELLS, ADJUST(CLOCK,)),
	CALL(clock_gettime, TELLS, ARGS(CLOCK, OUT(TIMESPEC))),
	CALL(clock_settime, TELLS, ARGS(CLOCK, IN(TIMESPEC))),
	CALL(clock_getres, TELLS, ARGS(CLOCK, OUT(TIMESPEC))),
	CALL(nanosleep, 0, ARGS(IN(TIMESPEC), REMAINING)),
	CALL(clock_nanosleep, 0, SLEEP(REMAINING), VARIANTS(1, WHEN(TIMER_ABSTIME, SLEEP(ADDRESS)))),
	CALL(alarm, 0, ARGS(UINT)),
	CALL(getitimer, 0, ARGS(ENUM(interval_timer), OUT(ITIMERVAL))),
	CALL(setitimer, 0, ARGS(ENUM(interval_timer), IN(ITIMERVAL), OUT(ITIMERVAL))),
	CALL(timer_create, 0, ARGS(CLOCK, IN(&ktrace_sigevent_shape), OUT(INT))),
	CALL(timer_settime, 0, ARGS(INT, FLAGS(timer), IN(ITIMERSPEC), OUT(ITIMERSPEC))),
	CALL(timer_gettime, 0, ARGS(INT, OUT(ITIMERSPEC))),
	CALL(timer_getoverrun, 0, ARGS(INT)),
	CALL(timer_delete, 0, ARGS(INT)),
	{}
};
/* clang-format on */
