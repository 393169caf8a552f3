// SPDX-License-Identifier: GPL-2.0-only
/* Starting, ending and waiting for tasks, and their ids and credentials. */
#include <inttypes.h>
#include <linux/capability.h>
#include <linux/personality.h>
#include <linux/sched.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "syscalls/shapes.h"

static void print_clone_flags(struct ktrace_view *view, const struct ktrace_shape *shape,
			      uint64_t value)
{
	if (value & ~CSIGNAL || !value)
		ktrace_put_flags(view, NAMES(clone), value & ~CSIGNAL);
	if (value & ~CSIGNAL && value & CSIGNAL)
		put(view, "|");
	if (value & CSIGNAL)
		ktrace_put_signal(view, value & CSIGNAL);
}

static void put_labelled(struct ktrace_view *view, const char *label, unsigned int index)
{
	ktrace_put_separator(view);
	ktrace_text_string(view->text, label);
	ktrace_put_arg(view, index);
}

static void print_clone_entry(struct ktrace_view *view)
{
	put_labelled(view, "child_stack=", 1);
	put_labelled(view, "flags=", 0);
}

/* x86-64 alone has the last two the other way round. */
static void print_clone_exit(struct ktrace_view *view)
{
	bool has_tls_last = !view->model && ktrace_traced_arch == KTRACE_X86_64;
	uint64_t flags = view->args[0];

	if (flags & (CLONE_PARENT_SETTID | CLONE_PIDFD))
		put_labelled(view, "parent_tid=", 2);
	if (flags & CLONE_SETTLS)
		put_labelled(view, "tls=", has_tls_last ? 4 : 3);
	if (flags & (CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID))
		put_labelled(view, "child_tidptr=", has_tls_last ? 3 : 4);
}

#define WITH(name, bits)                                                        \
	static bool with_##name(const struct ktrace_view *view, uint64_t value) \
	{                                                                       \
		return view->frame[0] & (bits);                                 \
	}

/* clang-format off */
WITH(pidfd, CLONE_PIDFD) WITH(child_tid, CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID)
WITH(parent_tid, CLONE_PARENT_SETTID) WITH(tls, CLONE_SETTLS)

#define ADDRESS_64 CUSTOM(ktrace_print_address, BYTES(8))

static const struct ktrace_shape clone_args = { STRUCT_OF(
	M(flags, FLAGS_OF(8, clone3)), IF(with_pidfd, pidfd, ADDRESS_64),
	IF(with_child_tid, child_tid, ADDRESS_64), IF(with_parent_tid, parent_tid, ADDRESS_64),
	M(exit_signal, CUSTOM(ktrace_print_signal, BYTES(8))), M(stack, ADDRESS_64),
	M(stack_size, HEX_OF(8)), IF(with_tls, tls, ADDRESS_64)) };
/* clang-format on */

static void capture_clone_args(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			       unsigned int index)
{
	static const unsigned int written[] = { offsetof(struct clone_args, pidfd),
						offsetof(struct clone_args, parent_tid) };
	uint16_t address;

	if (capture->phase == KTRACE_AT_ENTRY) {
		ktrace_capture_pointer(capture, shape, index);
		return;
	}
	address = ktrace_capture_value(capture, index);
	for (size_t i = 0; i < ARRAY_SIZE(written); i++)
		ktrace_capture_bytes(capture, ktrace_capture_load(capture, address, written[i], 8),
				     0, sizeof(int), 0);
}

static void print_clone3_entry(struct ktrace_view *view)
{
	put_labelled(view, "", 0);
}

static void print_clone3_exit(struct ktrace_view *view)
{
	const struct clone_args *args =
		ktrace_peek_before(view, view->args[0], CLONE_ARGS_SIZE_VER0);

	if (args && !view->error && args->flags & (CLONE_PIDFD | CLONE_PARENT_SETTID)) {
		put(view, " => {");
		if (args->flags & CLONE_PIDFD) {
			put(view, "pidfd=");
			ktrace_print_pointer(view, OUT(FD), args->pidfd);
		}
		if (args->flags & CLONE_PARENT_SETTID) {
			putf(view, "%sparent_tid=", args->flags & CLONE_PIDFD ? ", " : "");
			ktrace_print_pointer(view, OUT(PID), args->parent_tid);
		}
		put(view, "}");
	}
	put_labelled(view, "", 1);
}

static void print_status(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	int status = value;

	if (WIFEXITED(status)) {
		putf(view, "{WIFEXITED(s) && WEXITSTATUS(s) == %d}", WEXITSTATUS(status));
	} else if (WIFCONTINUED(status)) {
		put(view, "{WIFCONTINUED(s)}");
	} else if (WIFSTOPPED(status)) {
		put(view, "{WIFSTOPPED(s) && WSTOPSIG(s) == ");
		ktrace_put_signal_name(view->text, WSTOPSIG(status) & 0x7f);
		ktrace_text_string(view->text, WSTOPSIG(status) & 0x80 ? " | 0x80}" : "}");
	} else {
		put(view, "{WIFSIGNALED(s) && WTERMSIG(s) == ");
		ktrace_put_signal_name(view->text, WTERMSIG(status));
		ktrace_text_string(view->text, WCOREDUMP(status) ? " && WCOREDUMP(s)}" : "}");
	}
	if (value >> 16)
		putf(view, "|%#" PRIx64, value & ~0xffff);
}

static void put_capabilities(struct ktrace_view *view, const char *label, uint64_t set)
{
	ktrace_text_string(view->text, label);
	if (!set)
		put(view, "0");
	for (const char *bar = ""; set; set &= set - 1, bar = "|") {
		const struct ktrace_constant *name =
			ktrace_names_find(NAMES(capability), __builtin_ctzll(set));

		if (name)
			putf(view, "%s1<<%s", bar, name->name);
		else
			putf(view, "%s1<<%d", bar, __builtin_ctzll(set));
	}
}

static void print_capabilities(struct ktrace_view *view, const struct ktrace_shape *shape,
			       uint64_t value)
{
	const struct __user_cap_header_struct *header =
		ktrace_peek_before(view, view->args[0], sizeof(*header));
	struct __user_cap_data_struct sets[2] = {};
	size_t size = header && header->version == _LINUX_CAPABILITY_VERSION_1 ? sizeof(*sets)
									       : sizeof(sets);
	const void *bytes = ktrace_peek_or_print(view, value, size);

	if (!bytes)
		return;
	memcpy(sets, bytes, size);
	put_capabilities(view, "{effective=", (uint64_t)sets[1].effective << 32 | sets->effective);
	put_capabilities(view, ", permitted=", (uint64_t)sets[1].permitted << 32 | sets->permitted);
	put_capabilities(view,
			 ", inheritable=", (uint64_t)sets[1].inheritable << 32 | sets->inheritable);
	put(view, "}");
}

/* clang-format off */
#define PROCESS		KTRACE_CALL_PROCESS
#define CREDS		KTRACE_CALL_CREDS
#define PURE		KTRACE_CALL_PURE
#define GIVES_PID	.result = PID
#define REAPED(type)	POINTER(type, LATE, .written = KTRACE_ON_POSITIVE)
#define STATUS		REAPED(CUSTOM(print_status, BYTES(4)))
#define CAP_HEADER	IN(STRUCT(M(version, ENUM(capability_version)), M(pid, PID)))
#define CAP_DATA(...)	REFERENCE(print_capabilities, ktrace_capture_pointer, \
				  .target = ELEMENTS(UINT, 6), __VA_ARGS__)
#define PERSONA		SHAPE(FIELD(PER_MASK, personality, personality_flag))
#define PERSONA_RESULT	EXPLAINED(HEX, "", PERSONA, .keeps_style = true)

const struct ktrace_description ktrace_process_calls[] = {
	CALL(fork, PROCESS, NO_ARGS, GIVES_PID),
	CALL(vfork, PROCESS, NO_ARGS, GIVES_PID),
	CALL(clone, PROCESS, GIVES_PID, .print_entry = print_clone_entry,
	     .print_exit = print_clone_exit,
	     ARGS(CUSTOM(print_clone_flags, LONG_BYTES), ADDRESS, OUT(PID), ADDRESS, ADDRESS)),
	CALL(clone3, PROCESS, GIVES_PID, .print_entry = print_clone3_entry,
	     .print_exit = print_clone3_exit,
	     ARGS(REFERENCE(ktrace_print_pointer, capture_clone_args, .target = &clone_args, BOTH),
		  ULONG)),
	CALL(exit, PROCESS | KTRACE_CALL_EXITS, ARGS(INT)),
	CALL(exit_group, PROCESS | KTRACE_CALL_EXITS, ARGS(INT)),
	CALL(wait4, PROCESS, ARGS(PID, STATUS, FLAGS(wait), REAPED(RUSAGE)), GIVES_PID),
	CALL(waitpid, PROCESS, ARGS(PID, STATUS, FLAGS(wait)), GIVES_PID),
	CALL(waitid, PROCESS, ARGS(ENUM(wait_id), INT, OUT(SIGINFO), FLAGS(wait), OUT(RUSAGE))),
	CALL(unshare, 0, ARGS(LONG_FLAGS(unshare))),
	CALL(setns, ON_FD, ARGS(FD, FLAGS(unshare))),
	CALL(pidfd_open, ON_FD, ARGS(PID, FLAGS(pidfd)), NEW_FD),
	CALL(pidfd_getfd, ON_FD, ARGS(FD, INT, HEX_OF(4)), NEW_FD),
	CALL(personality, 0, ARGS(PERSONA), PERSONA_RESULT, VARIANTS(0,
	     WHEN(UINT32_MAX, ARGS(HEX_OF(4)), PERSONA_RESULT))),
	CALL(set_tid_address, 0, ARGS(ADDRESS), GIVES_PID),
	CALL(rseq, 0, ARGS(HEX, HEX, HEX, HEX)),

	CALL(getpid, PURE, NO_ARGS, GIVES_PID),
	CALL(getppid, PURE, NO_ARGS, GIVES_PID),
	CALL(gettid, PURE, NO_ARGS, GIVES_PID),
	CALL(getpgrp, PURE, NO_ARGS, GIVES_PID),
	CALL(getpgid, 0, ARGS(PID), GIVES_PID),
	CALL(setpgid, 0, ARGS(PID, PID)),
	CALL(getsid, 0, ARGS(PID), GIVES_PID),
	CALL(setsid, 0, NO_ARGS, GIVES_PID),

	CALL(getuid, CREDS | PURE, NO_ARGS),
	CALL(geteuid, CREDS | PURE, NO_ARGS),
	CALL(getgid, CREDS | PURE, NO_ARGS),
	CALL(getegid, CREDS | PURE, NO_ARGS),
	CALL(setuid, CREDS, ARGS(ID)),
	CALL(setgid, CREDS, ARGS(ID)),
	CALL(setfsuid, CREDS, ARGS(ID)),
	CALL(setfsgid, CREDS, ARGS(ID)),
	CALL(setreuid, CREDS, ARGS(ID, ID)),
	CALL(setregid, CREDS, ARGS(ID, ID)),
	CALL(setresuid, CREDS, ARGS(ID, ID, ID)),
	CALL(setresgid, CREDS, ARGS(ID, ID, ID)),
	CALL(getresuid, CREDS, ARGS(OUT(ID), OUT(ID), OUT(ID))),
	CALL(getresgid, CREDS, ARGS(OUT(ID), OUT(ID), OUT(ID))),
	CALL(getgroups, CREDS, ARGS(INT, ARRAY(ID, .length = 0, LATE, .by_result = true))),
	CALL(setgroups, CREDS, ARGS(INT, ARRAY(ID, .length = 0))),
	CALL(capget, CREDS, ARGS(CAP_HEADER, CAP_DATA(LATE))),
	CALL(capset, CREDS, ARGS(CAP_HEADER, CAP_DATA())),
	{}
};
/* clang-format on */
