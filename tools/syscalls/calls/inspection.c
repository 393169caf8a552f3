// SPDX-License-Identifier: GPL-2.0-only
/* The calls of debuggers and profilers. */
#include <linux/kcmp.h>
#include <linux/perf_event.h>
#include <linux/ptrace.h>

#include "syscalls/shapes.h"

static void print_config(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	if (view->frame[0] == PERF_TYPE_HARDWARE)
		ktrace_put_enum(view, NAMES(perf_hardware), value);
	else if (view->frame[0] == PERF_TYPE_SOFTWARE)
		ktrace_put_enum(view, NAMES(perf_software), value);
	else if (view->frame[0] == PERF_TYPE_TRACEPOINT)
		ktrace_text_unsigned(view->text, value);
	else
		ktrace_text_hex(view->text, value);
}

/* The bit fields of a struct perf_event_attr, in order. Two bits say how precise it is. */
static void put_event_bits(struct ktrace_view *view, uint64_t bits)
{
	static const char names[] =
		"disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv "
		"exclude_idle mmap comm freq inherit_stat enable_on_exec task watermark precise_ip "
		"mmap_data sample_id_all exclude_host exclude_guest exclude_callchain_kernel "
		"exclude_callchain_user mmap2 comm_exec use_clockid context_switch write_backward "
		"namespaces ksymbol bpf_event aux_output cgroup text_poke build_id inherit_thread "
		"remove_on_exec sigtrap ";
	static const char *const skids[] = { "arbitrary skid", "constant skid",
					     "requested to have 0 skid", "must have 0 skid" };

	for (const char *name = names, *end; (end = strchr(name, ' '));
	     name = end + 1, bits >>= 1) {
		if (!strncmp(name, "precise_ip", end - name)) {
			putf(view, ", precise_ip=%d /* %s */", (int)(bits & 3), skids[bits & 3]);
			bits >>= 1;
		} else if (bits & 1) {
			putf(view, ", %.*s=1", (int)(end - name), name);
		}
	}
}

enum {
	EVENT_BITS = 7,
	BY_FREQUENCY = 1 << 10
};

static bool has_frequency(const struct ktrace_view *view, uint64_t value)
{
	return view->frame[EVENT_BITS] & BY_FREQUENCY;
}

static bool has_period(const struct ktrace_view *view, uint64_t value)
{
	return !has_frequency(view, value);
}

static void print_event(struct ktrace_view *view, const struct ktrace_shape *shape,
			const void *bytes)
{
	put(view, "{");
	ktrace_put_members(view, shape, bytes);
	put_event_bits(view, ktrace_load(bytes + shape->members[EVENT_BITS].offset - 1, 8, false));
	put(view, ", ...}");
}

/* clang-format off */
static const struct ktrace_shape event = { .print_bytes = print_event, BYTES(48), MEMBERS(
	AT(0, type, ENUM(perf_type)), AT(4, size, ENUM(perf_size)),
	AT(8, config, CUSTOM(print_config, BYTES(8))),
	AT(16, sample_period, U64, .is_shown = has_period),
	AT(16, sample_freq, U64, .is_shown = has_frequency),
	AT(24, sample_type, FLAGS_OF(8, perf_sample)), AT(32, read_format, FLAGS_OF(8, perf_format)),
	{ .shape = U64, .offset = 40 + 1 }) };

#define PTRACE(...)	ARGS(ENUM(ptrace), __VA_ARGS__)
#define RESUME(request)	WHEN(request, PTRACE(PID, ADDRESS, SIGNAL))
#define PEEK(request)	WHEN(request, PTRACE(PID, ADDRESS, OUT(HEX)))
#define OPTIONS(request) WHEN(request, PTRACE(PID, ADDRESS, LONG_FLAGS(ptrace_option)))
#define KCMP(...)	ARGS(PID, PID, ENUM(comparison), __VA_ARGS__)

const struct ktrace_description ktrace_inspection_calls[] = {
	CALL(ptrace, 0, PTRACE(PID, ADDRESS, HEX), VARIANTS(0,
	     WHEN(PTRACE_TRACEME, PTRACE()), WHEN(PTRACE_ATTACH, PTRACE(PID)),
	     WHEN(PTRACE_INTERRUPT, PTRACE(PID)), WHEN(PTRACE_KILL, PTRACE(PID)),
	     WHEN(PTRACE_LISTEN, PTRACE(PID)), OPTIONS(PTRACE_SEIZE), OPTIONS(PTRACE_SETOPTIONS),
	     RESUME(PTRACE_CONT), RESUME(PTRACE_SYSCALL), RESUME(PTRACE_SINGLESTEP),
	     RESUME(PTRACE_DETACH), PEEK(PTRACE_PEEKTEXT), PEEK(PTRACE_PEEKDATA),
	     WHEN(PTRACE_GETEVENTMSG, PTRACE(PID, ADDRESS, OUT(ULONG))),
	     WHEN(PTRACE_GETSIGINFO, PTRACE(PID, ADDRESS, OUT(SIGINFO))),
	     WHEN(PTRACE_SETSIGINFO, PTRACE(PID, ADDRESS, IN(SIGINFO))))),
	CALL(kcmp, 0, KCMP(INT, INT), VARIANTS(2, WHEN(KCMP_EPOLL_TFD, KCMP(INT, ADDRESS)),
	     WHEN(KCMP_VM, KCMP()), WHEN(KCMP_FILES, KCMP()), WHEN(KCMP_FS, KCMP()),
	     WHEN(KCMP_SIGHAND, KCMP()), WHEN(KCMP_IO, KCMP()), WHEN(KCMP_SYSVSEM, KCMP()))),
	CALL(perf_event_open, ON_FD, ARGS(IN(&event), PID, INT, FD, LONG_FLAGS(perf_flag)), NEW_FD),
	CALL(bpf, ON_FD, ARGS(ENUM(bpf), ADDRESS, UINT)),
	{}
};
/* clang-format on */
