// SPDX-License-Identifier: GPL-2.0-only
/* What comes with a signal. Which of its fields mean anything depends on the signal and the code. */
#include <linux/audit.h>
#include <signal.h>

#include "syscalls/names.h"
#include "syscalls/shapes.h"

/* All that the kernel fills in, of the 128 bytes. */
const struct ktrace_shape ktrace_siginfo_shape = { .print_bytes = ktrace_print_siginfo, BYTES(48) };

struct head {
	int number, error, code;
};

static void print_status(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	if (((const struct head *)view->before)->code == CLD_EXITED)
		ktrace_text_signed(view->text, value);
	else
		ktrace_put_signal(view, value);
}

/* The value is a union of an int and a pointer. */
static void print_value(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	putf(view, "%d, si_ptr=", (int)value);
	ktrace_put_address(view, value);
}

static void print_syscall(struct ktrace_view *view, const struct ktrace_shape *shape,
			  uint64_t value)
{
	bool is_compat = !(view->frame[2] & __AUDIT_ARCH_64BIT);
	const char *name = ktrace_syscall_name(is_compat, value);

	if (name && is_compat == (view->model != KTRACE_MODEL_NATIVE))
		putf(view, "__NR_%s", name);
	else
		ktrace_text_unsigned(view->text, value);
}

/* clang-format off */
#define SENDER	M(si_pid, PID), M(si_uid, ID_OF(4))
#define VALUE	CUSTOM(print_value, LONG_BYTES)

static const struct ktrace_shape sent = { STRUCT_OF(SENDER) };
static const struct ktrace_shape queued = { STRUCT_OF(SENDER, IF(ktrace_is_nonzero, si_int, VALUE)) };
static const struct ktrace_shape timer = { STRUCT_OF(
	M(si_timerid, HEX_OF(4)), M(si_overrun, INT), M(si_int, VALUE)) };
static const struct ktrace_shape child = { STRUCT_OF(SENDER,
	M(si_status, CUSTOM(print_status, BYTES(4), .is_signed = true)), M(si_utime, TICKS),
	M(si_stime, TICKS)) };
static const struct ktrace_shape fault = { STRUCT_OF(M(si_addr, ADDRESS)) };
static const struct ktrace_shape ready = { STRUCT_OF(M(si_band, LONG), M(si_fd, INT)) };
static const struct ktrace_shape denied = { STRUCT_OF(M(si_call_addr, ADDRESS),
	M(si_syscall, CUSTOM(print_syscall, BYTES(4))), M(si_arch, ENUM(architecture))) };

static const struct kind {
	const struct ktrace_names *codes;
	const struct ktrace_shape *fields;
} kinds[] = {
	[SIGCHLD] = { NAMES(child_code), &child }, [SIGILL] = { NAMES(ill_code), &fault },
	[SIGFPE] = { NAMES(fpe_code), &fault }, [SIGSEGV] = { NAMES(segv_code), &fault },
	[SIGBUS] = { NAMES(bus_code), &fault }, [SIGTRAP] = { NAMES(trap_code), &fault },
	[SIGIO] = { NAMES(poll_code), &ready }, [SIGSYS] = { NAMES(sys_code), &denied },
};
/* clang-format on */

static struct kind kind_of(const struct head *head)
{
	struct kind kind = { NAMES(sender_code), &queued };

	if (head->code == SI_USER || head->code == SI_TKILL)
		kind.fields = &sent;
	else if (head->code == SI_TIMER)
		kind.fields = &timer;
	else if (head->code == SI_SIGIO)
		kind.fields = &ready;
	else if (head->code > 0 && (size_t)head->number < ARRAY_SIZE(kinds) &&
		 kinds[head->number].codes)
		kind = kinds[head->number];
	else if (head->code > 0)
		kind.fields = NULL;
	if (head->code == SI_KERNEL)
		kind = (struct kind){ NAMES(sender_code), kind.fields == &fault ? &fault : NULL };
	return kind;
}

void ktrace_print_siginfo(struct ktrace_view *view, const struct ktrace_shape *shape,
			  const void *bytes)
{
	const struct head *head = bytes;
	struct kind kind = kind_of(head);

	if (!head->number) {
		put(view, "{}");
		return;
	}
	put(view, "{si_signo=");
	ktrace_put_signal(view, head->number);
	put(view, ", si_code=");
	ktrace_put_enum(view, kind.codes, (uint32_t)head->code);
	if (head->error && ktrace_errno_name(head->error))
		putf(view, ", si_errno=%s", ktrace_errno_name(head->error));
	else if (head->error)
		putf(view, ", si_errno=%u", head->error);
	if (kind.fields) {
		put(view, ", ");
		view->before = head;
		ktrace_put_members(view, kind.fields, bytes + (view->model ? 12 : 16));
	}
	put(view, "}");
}

void ktrace_put_kernel_siginfo(struct ktrace_view *view, const void *info)
{
	view->model = KTRACE_MODEL_NATIVE;
	ktrace_print_siginfo(view, NULL, info);
}
