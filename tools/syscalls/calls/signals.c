// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>

#include "syscalls/shapes.h"

#define FIRST_REAL_TIME 32
#define SIGNALS 64
#define HAS_RESTORER 0x04000000

/* Its name less "SIG". */
static void put_short_name(struct ktrace_text *text, int number)
{
	if (number < FIRST_REAL_TIME)
		ktrace_text_string(text, ktrace_names_find(NAMES(signal), number)->name + 3);
	else if (number == FIRST_REAL_TIME)
		ktrace_text_literal(text, "RTMIN");
	else
		ktrace_text_printf(text, "RT_%d", number - FIRST_REAL_TIME);
}

void ktrace_put_signal_name(struct ktrace_text *text, int number)
{
	if (number <= 0 || number > SIGNALS) {
		ktrace_text_signed(text, number);
		return;
	}
	ktrace_text_literal(text, "SIG");
	put_short_name(text, number);
}

void ktrace_put_signal(struct ktrace_view *view, int number)
{
	if (number <= 0 || number > SIGNALS) {
		ktrace_text_signed(view->text, number);
	} else if (ktrace_name_begin(view, 'd', number)) {
		ktrace_put_signal_name(view->text, number);
		ktrace_name_end(view);
	}
}

void ktrace_print_signal(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	ktrace_put_signal(view, value);
}

/* A set that is two thirds full prints as what it lacks. */
static void print_signals(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t set)
{
	unsigned int bits = 8 * shape->size[view->model];

	if ((unsigned int)__builtin_popcountll(set) >= bits * 2 / 3) {
		put(view, "~");
		set ^= UINT64_MAX >> (64 - bits);
	}
	put(view, "[");
	while (set) {
		if (ktrace_name_begin(view, 'd', __builtin_ctzll(set) + 1)) {
			put_short_name(view->text, __builtin_ctzll(set) + 1);
			ktrace_name_end(view);
		}
		set &= set - 1;
		if (set)
			put(view, " ");
	}
	put(view, "]");
}

#define SIGNALS_OF(n) CUSTOM(print_signals, BYTES(n))

void ktrace_print_sigset(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	unsigned int size = shape->target->size[view->model];
	const void *bytes = ktrace_peek_or_print(view, value, size);

	if (bytes)
		print_signals(view, shape->target, ktrace_load(bytes, size, false));
}

static void print_handler(struct ktrace_view *view, const struct ktrace_shape *shape,
			  uint64_t value)
{
	bool is_error = value == UINT64_MAX >> (64 - 8 * shape->size[view->model]);

	if (value > 1 && !is_error) {
		ktrace_text_hex(view->text, value);
	} else if (ktrace_name_begin(view, 'x', value)) {
		ktrace_text_string(view->text, is_error ? "SIG_ERR"
					       : value	? "SIG_IGN"
							: "SIG_DFL");
		ktrace_name_end(view);
	}
}

static bool has_restorer(const struct ktrace_view *view, uint64_t value)
{
	return view->frame[2] & HAS_RESTORER;
}

static void print_value(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	putf(view, "{sival_int=%d, sival_ptr=", (int)value);
	ktrace_put_address(view, value);
	put(view, "}");
}

static bool is_for_thread(const struct ktrace_view *view, uint64_t value)
{
	return view->frame[2] == SIGEV_THREAD_ID;
}

/* Where sigreturn finds the mask, from the stack pointer, by the kernel's signal frames. */
static void capture_frame_mask(struct ktrace_capture *capture, int offset, unsigned int size)
{
	uint16_t address = ktrace_builder_registers(capture->builder, 1);

	KTRACE_EMIT(capture->builder, REGISTER, .dst = address,
		    .imm = ktrace_arches[KTRACE_HOST].sp[!!capture->syscall->model]);
	KTRACE_EMIT(capture->builder, ADD, .dst = address, .a = address, .imm = offset);
	ktrace_capture_bytes(capture, address, 0, size, KTRACE_NOW);
}

static void capture_frame(struct ktrace_capture *capture)
{
	static const uint16_t offsets[KTRACE_ARCHES][KTRACE_SYSCALL_ABIS] = {
		[KTRACE_X86_64] = { 296, 248 },
		[KTRACE_ARM64] = { 168, 232 },
	};

	capture_frame_mask(capture, offsets[KTRACE_HOST][!!capture->syscall->model], 8);
}

static void capture_old_frame(struct ktrace_capture *capture)
{
	static const uint16_t halves[KTRACE_ARCHES][2] = {
		[KTRACE_X86_64] = { 80, 712 },
		[KTRACE_ARM64] = { 104, 108 },
	};

	capture_frame_mask(capture, halves[KTRACE_HOST][0], 4);
	capture_frame_mask(capture, halves[KTRACE_HOST][1], 4);
}

/* The mask is all that the record holds, whole or in halves. */
static void print_frame(struct ktrace_view *view)
{
	uint64_t mask = 0;
	size_t size = 0;

	for (const uint64_t *at = view->entry.start; at < view->entry.end;) {
		const struct ktrace_field *field = (at++, ktrace_field_take(&at));

		if (size + field->size <= sizeof(mask))
			memcpy((char *)&mask + size, field + 1, field->size);
		size += field->size;
	}
	if (size != sizeof(mask))
		return;
	ktrace_put_separator(view);
	put(view, "{mask=");
	print_signals(view, U64, mask);
	put(view, "}");
}

static void print_restart(struct ktrace_view *view)
{
	ktrace_put_separator(view);
	putf(view, "<... resuming interrupted %s ...>", view->interrupted ?: "system call");
}

/* clang-format off */
#define HANDLER		CUSTOM(print_handler, LONG_BYTES)
/* In the order that they print in. */
#define ACTION(bytes, mask, mask_bytes, flags, restorer) SHAPE(BYTES(bytes), STRUCT_OF( \
	AT(0, sa_handler, HANDLER), AT(mask, sa_mask, SIGNALS_OF(mask_bytes)), \
	AT(flags, sa_flags, LONG_FLAGS(signal_action)), \
	AT(restorer, sa_restorer, ADDRESS, .is_shown = has_restorer)))
#define ACTIONS(...)	SIGNAL, IN(ACTION(__VA_ARGS__)), OUT(ACTION(__VA_ARGS__))
#define STACK		STRUCT(M(ss_sp, ADDRESS), M(ss_flags, FLAGS(signal_stack)), M(ss_size, ULONG))
#define OLD_SET(...)	REFERENCE(ktrace_print_sigset, ktrace_capture_pointer, .target = UINT, \
				  __VA_ARGS__)
#define SIGNALLING	KTRACE_CALL_SIGNAL
#define KILLS		(KTRACE_CALL_SIGNAL | KTRACE_CALL_PROCESS)

const struct ktrace_shape ktrace_sigevent_shape = { STRUCT_OF(
	IF(ktrace_is_nonzero, sigev_value, CUSTOM(print_value, LONG_BYTES)), M(sigev_signo, SIGNAL),
	M(sigev_notify, ENUM(signal_event)), IF(is_for_thread, sigev_notify_thread_id, PID)) };

const struct ktrace_description ktrace_signal_calls[] = {
	CALL(rt_sigaction, SIGNALLING, ARGS(ACTIONS(32, 24, 8, 8, 16), ULONG)),
	CALL(rt_sigaction_i386, SIGNALLING, ARGS(ACTIONS(20, 12, 8, 4, 8), ULONG)),
	CALL(sigaction, SIGNALLING, ARGS(ACTIONS(16, 4, 4, 8, 12))),
	CALL(signal, SIGNALLING, ARGS(SIGNAL, HANDLER), .result = HEX),
	CALL(rt_sigprocmask, SIGNALLING, ARGS(ENUM(signal_mask), SIGSET(), SIGSET(LATE), ULONG)),
	CALL(sigprocmask, SIGNALLING, ARGS(ENUM(signal_mask), OLD_SET(), OLD_SET(LATE))),
	CALL(sgetmask, SIGNALLING, NO_ARGS, EXPLAINED(HEX, "mask ", SIGNALS_OF(4))),
	CALL(ssetmask, SIGNALLING, ARGS(SIGNALS_OF(4)), EXPLAINED(HEX, "old mask ", SIGNALS_OF(4))),
	CALL(rt_sigpending, SIGNALLING, ARGS(SIGSET(LATE), ULONG)),
	CALL(sigpending, SIGNALLING, ARGS(OLD_SET(LATE))),
	CALL(rt_sigsuspend, SIGNALLING, ARGS(SIGSET(), ULONG)),
	CALL(sigsuspend, SIGNALLING, ARGS(ABSENT, ABSENT, SIGNALS_OF(4))),
	CALL(rt_sigtimedwait, SIGNALLING, ARGS(SIGSET(), OUT(SIGINFO), IN(TIMESPEC), ULONG),
	     EXPLAINED(INT, "", SIGNAL)),
	CALL(pause, SIGNALLING, NO_ARGS),
	CALL(sigaltstack, SIGNALLING, ARGS(IN(STACK), OUT(STACK))),
	CALL(rt_sigreturn, SIGNALLING, .capture_entry = capture_frame, .print_entry = print_frame),
	CALL(sigreturn, SIGNALLING, .capture_entry = capture_old_frame, .print_entry = print_frame),
	CALL(restart_syscall, 0, .print_entry = print_restart),
	CALL(signalfd, SIGNALLING | ON_FD, ARGS(FD, SIGSET(), ULONG), NEW_FD),
	CALL(signalfd4, SIGNALLING | ON_FD, ARGS(FD, SIGSET(), ULONG, FLAGS(signalfd)), NEW_FD),
	CALL(kill, KILLS, ARGS(PID, SIGNAL)),
	CALL(tkill, KILLS, ARGS(PID, SIGNAL)),
	CALL(tgkill, KILLS, ARGS(PID, PID, SIGNAL)),
	CALL(rt_sigqueueinfo, KILLS, ARGS(PID, SIGNAL, IN(SIGINFO))),
	CALL(rt_tgsigqueueinfo, KILLS, ARGS(PID, PID, SIGNAL, IN(SIGINFO))),
	CALL(pidfd_send_signal, KILLS | ON_FD, ARGS(FD, SIGNAL, IN(SIGINFO), HEX_OF(4))),
	{}
};
/* clang-format on */
