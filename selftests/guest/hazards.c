// SPDX-License-Identifier: GPL-2.0-only
/* Corners where the module could lose data or use freed memory. The debug kernel sees the latter. */
#include <kselftest_harness.h>
#include <setjmp.h>

#include "support/places.h"

#define RING_BYTES 4096
#define LEAPS 3

FIXTURE(hazard)
{
	struct ktrace_session *session;
};

FIXTURE_SETUP(hazard)
{
	self->session = open_session(.ring_bytes = RING_BYTES);
}

FIXTURE_TEARDOWN(hazard)
{
	ktrace_close(self->session);
}

TEST_F(hazard, tail_before_the_start_lets_nothing_be_overwritten)
{
	int fd = ktrace_fd(self->session);
	const struct ktrace_ring_state *state = mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0);
	uint64_t *tail = mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, fd, KTRACE_MMAP_TAILS);

	pin_to(0);
	attach_fixture(self->session, KTRACE_PROBE_ENTRY, KTRACE_PROGRAM_RECORD, "fixture_target",
		       1);
	start_on(self->session, getpid());
	*tail = -RING_BYTES * 3 / 4;
	fixture(FIXTURE_CALL, 1000);
	EXPECT_LE(state->head, RING_BYTES / 4U);
}

static jmp_buf landing;

__attribute__((noinline)) void leap(void)
{
	longjmp(landing, 1);
}

/* Each call makes the kernel free what it had kept for the return of the last. */
static int leap_again_and_again(void)
{
	for (volatile int i = 0; i < LEAPS; i++)
		if (!setjmp(landing))
			leap();
	return 0;
}

TEST_F_TIMEOUT(hazard, user_stack_is_copied_while_the_kernel_frees_its_returns, PATIENCE_S)
{
	const struct ktrace_insn copy[] = { { KTRACE_OP_USER_STACK }, { KTRACE_OP_DROP } };
	struct ktrace_user_place user = { .role = KTRACE_USER_FOLLOW };
	struct ktrace_place kfree = place_in_kernel("kfree");
	struct ktrace_place follow = place_in_self(leap, &user);
	int copier = must(ktrace_attach(self->session, KTRACE_PROBE_RETURN,
					must(ktrace_program_load(self->session, copy, 2, 0)),
					&kfree, 1));

	must(ktrace_attach(self->session, KTRACE_PROBE_USER_RETURN, KTRACE_PROGRAM_COUNT, &follow,
			   1));
	trace_to_end(self->session, spawn(leap_again_and_again));
	EXPECT_GE(counters_of(self->session, copier).filtered, LEAPS - 1U);
}

TEST_HARNESS_MAIN
