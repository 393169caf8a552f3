// SPDX-License-Identifier: GPL-2.0-only
/* What a whole syscall's record says, however the call goes. */
#include <kselftest_harness.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "base/file.h"
#include "support/places.h"

#ifdef __x86_64__
#define WRAPPER "__x64_sys_"
#else
#define WRAPPER "__arm64_sys_"
#endif

#define I386_GETPPID 64
#define I386_DUP2 63

enum {
	VALUE,
	DURATION,
	ARG0
};

FIXTURE(call)
{
	struct ktrace_session *session;
};

FIXTURE_SETUP(call)
{
	self->session = open_session();
}

FIXTURE_TEARDOWN(call)
{
	ktrace_close(self->session);
}

static int watch(struct ktrace_session *session, unsigned int place, unsigned int arg_count)
{
	return attach_syscall(session, KTRACE_PROBE_SYSCALL, KTRACE_PROGRAM_RECORD, place,
			      arg_count);
}

static int pass_six_arguments(void)
{
	for (long i = 0; i < 100; i++)
		syscall(SYS_splice, -1, 2L, 3L, 4L, 5L, i % 2);
	return 0;
}

TEST_F(call, has_arguments_and_value)
{
	watch(self->session, SYS_splice, 6);
	trace_to_end(self->session, spawn(pass_six_arguments));
	for (uint64_t i = 0; i < 100; i++) {
		const struct ktrace_event *event = next_event(self->session);
		const uint64_t rest[] = { 2, 3, 4, 5, i % 2 };

		ASSERT_EQ(8U, event->word_count);
		ASSERT_EQ(0U, event->flags);
		ASSERT_EQ(-EBADF, (long)event->words[VALUE]);
		ASSERT_EQ(-1, (int)event->words[ARG0]);
		ASSERT_EQ(0, memcmp(rest, &event->words[ARG0 + 1], sizeof(rest)));
	}
	EXPECT_EQ(0U, drain(self->session).events);
}

/* 63 is uname natively, and dup2 in the i386 table. */
static int mix_abis(void)
{
	syscall(I386_DUP2, NULL);
	return int80(I386_DUP2, 0x1234500000002, 77) != 77;
}

TEST_F(call, abi_is_judged_for_each_call)
{
	const struct ktrace_event *event;

	if (!IS_X86)
		SKIP(return, "only x86 mixes ABIs in one program");
	watch(self->session, KTRACE_SYSCALL_PLACE(KTRACE_SYSCALL_NATIVE, I386_DUP2), 1);
	watch(self->session, KTRACE_SYSCALL_PLACE(KTRACE_SYSCALL_COMPAT, I386_DUP2), 2);
	trace_to_end(self->session, spawn(mix_abis));

	event = next_event(self->session);
	EXPECT_EQ(KTRACE_FIRST_SITE, event->site);
	EXPECT_EQ(-EFAULT, (long)event->words[VALUE]);
	event = next_event(self->session);
	EXPECT_EQ(KTRACE_FIRST_SITE + 1, event->site);
	EXPECT_EQ(2U, event->words[ARG0]);
	EXPECT_EQ(77U, event->words[ARG0 + 1]);
	EXPECT_EQ(77U, event->words[VALUE]);
	EXPECT_EQ(0U, drain(self->session).events);
}

static const uint32_t wild_numbers[] = { KTRACE_SYSCALL_OTHER, 100000, 0x80000000, UINT32_MAX };

static int make_wild_calls(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(wild_numbers); i++)
		syscall(wild_numbers[i]);
	return 0;
}

TEST_F(call, with_any_number_is_seen)
{
	watch(self->session, KTRACE_SYSCALL_OTHER, KTRACE_SYSCALL_NUMBER_SLOT + 1);
	trace_to_end(self->session, spawn(make_wild_calls));
	for (size_t i = 0; i < ARRAY_SIZE(wild_numbers); i++) {
		const struct ktrace_event *event = next_event(self->session);

		EXPECT_EQ(wild_numbers[i], event->words[ARG0 + KTRACE_SYSCALL_NUMBER_SLOT]);
		EXPECT_EQ(-ENOSYS, (long)event->words[VALUE]);
	}
}

static int be_denied(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_umask, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EXDEV),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
	      &(struct sock_fprog){ ARRAY_SIZE(rules), rules });
	return syscall(SYS_umask, 027) != -1;
}

TEST_F(call, denied_by_seccomp_is_seen)
{
	const struct ktrace_event *event;

	watch(self->session, SYS_umask, 1);
	trace_to_end(self->session, spawn(be_denied));
	event = next_event(self->session);
	EXPECT_EQ(-EXDEV, (long)event->words[VALUE]);
	EXPECT_EQ(027U, event->words[ARG0]);
	EXPECT_EQ(KTRACE_RECORD_NO_DURATION, event->flags);
	EXPECT_EQ(0U, counters_of(self->session, 0).unfinished);
}

static bool has_pool(void)
{
	char *kprobes;
	bool has;

	must(ktrace_file_read("/sys/kernel/debug/kprobes/list", &kprobes));
	has = strstr(kprobes, "anchor");
	free(kprobes);
	return has;
}

/* A session stops making tasks wait when its target turns out to be the system. */
TEST_F(call, own_function_leaves_no_pool_of_frames)
{
	uint64_t function = place_in_kernel(WRAPPER "umask").where;
	struct ktrace_place place = { SYS_umask, .functions = (uintptr_t)&function,
				      .function_count = 1, .flags = KTRACE_PLACE_SYS_ENTER };

	must(ktrace_attach(self->session, KTRACE_PROBE_SYSCALL_ENTRY, KTRACE_PROGRAM_RECORD, &place,
			   1));
	start_on_system(self->session);
	EXPECT_TRUE(has_pool());
	must(ktrace_stop(self->session));
	EXPECT_FALSE(has_pool());
}

static void ignore(int number)
{
}

static int take_signal_and_fork(void)
{
	signal(SIGUSR1, ignore);
	kill(getpid(), SIGUSR1);
	if (!syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))
		syscall(SYS_exit, 9);
	wait(NULL);
	return 0;
}

TEST_F(call, that_returns_oddly_counts_once)
{
	const unsigned int numbers[] = { SYS_rt_sigreturn, SYS_clone, SYS_exit, SYS_exit_group,
					 KTRACE_SYSCALL_OTHER };
	const struct ktrace_event *event;

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		watch(self->session, numbers[i], 1);
	trace_to_end(self->session, spawn(take_signal_and_fork));
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		EXPECT_EQ(numbers[i] != KTRACE_SYSCALL_OTHER, counters_of(self->session, i).hits);
		EXPECT_EQ(0U, counters_of(self->session, i).unfinished);
	}
	do
		event = next_event(self->session);
	while (event->site != KTRACE_FIRST_SITE + 2);
	EXPECT_EQ(9U, event->words[ARG0]);
	EXPECT_EQ(KTRACE_RECORD_NO_VALUE, event->flags);
}

static int block_for_ever(void)
{
	return syscall(SYS_ppoll, NULL, 0, NULL, NULL);
}

TEST_F(call, that_outlasts_the_session_is_unfinished)
{
	pid_t child = spawn(block_for_ever);

	watch(self->session, SYS_ppoll, 0);
	attach_syscall(self->session, KTRACE_PROBE_SYSCALL_ENTRY, KTRACE_PROGRAM_RECORD, SYS_ppoll,
		       0);
	start_on(self->session, child);
	let_go(child);
	EXPECT_EQ(KTRACE_FIRST_SITE + 1, next_event(self->session)->site);
	EXPECT_EQ(0U, drain(self->session).events);
	EXPECT_EQ(1U, counters_of(self->session, 0).unfinished);
	kill(child, SIGKILL);
	reap(child);
}

static int ask_for_parent(void)
{
	for (int i = 0; i < 5000; i++)
		if (syscall(SYS_getppid) != (IS_X86 ? int80(I386_GETPPID, 0, 0) : getppid()))
			return 1;
	return 0;
}

TEST_F_TIMEOUT(call, reaches_each_session_once, PATIENCE_S)
{
	struct ktrace_session *tiny =
		open_session(.ring_bytes = 4096, .flags = KTRACE_SETUP_NO_WAIT);
	pid_t child = spawn(ask_for_parent);
	uint64_t native = IS_X86 ? 5000 : 10000;
	struct drained drained;

	watch(self->session, SYS_getppid, 0);
	watch(self->session, KTRACE_SYSCALL_PLACE(KTRACE_SYSCALL_COMPAT, I386_GETPPID), 0);
	watch(tiny, SYS_getppid, 0);
	EXPECT_FALSE(start_on(tiny, child));
	trace_to_end(self->session, child);

	EXPECT_EQ(10000U, drain(self->session).events);
	drained = drain(tiny);
	EXPECT_GT(drained.lost, 0U);
	EXPECT_EQ(native, drained.events + drained.lost);
	EXPECT_EQ(native, counters_of(tiny, 0).hits);
	EXPECT_EQ(drained.lost, counters_of(tiny, 0).lost[KTRACE_LOST_RING]);
}

TEST_HARNESS_MAIN
