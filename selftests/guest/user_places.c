// SPDX-License-Identifier: GPL-2.0-only
/* Places in user programs, as a custom reader gives them to the device. */
#include <dlfcn.h>
#include <kselftest_harness.h>

#include "support/support.h"

#define CALLS 25

static __attribute__((noinline)) void probed(long n)
{
	__asm__ volatile("" : : "r"(n) : "memory");
}

static int call_it(void)
{
	for (long n = 0; n < CALLS; n++)
		probed(n);
	return 0;
}

FIXTURE(user)
{
	struct ktrace_session *session;
	struct ktrace_user_place file;
	struct ktrace_place place;
};

FIXTURE_SETUP(user)
{
	Dl_info program;

	ASSERT_TRUE(dladdr(probed, &program));
	self->session = open_session(.ring_bytes = 4096);
	self->file.fd = must_sys(open("/proc/self/exe", O_RDONLY));
	/* The linker gives a program's code the same offsets in the file as in memory. */
	self->place = (struct ktrace_place){ .where = (char *)probed - (char *)program.dli_fbase,
					     .user = (uintptr_t)&self->file };
}

FIXTURE_TEARDOWN(user)
{
	ktrace_close(self->session);
}

#define ATTACH(session) \
	ktrace_attach(session, KTRACE_PROBE_USER, KTRACE_PROGRAM_COUNT, &self->place, 1)

TEST_F(user, bad_places_are_refused)
{
	struct ktrace_user_place good = self->file;
	struct ktrace_site_info site;

	self->file.fd = -1;
	EXPECT_EQ(-EBADF, ATTACH(self->session));
	self->file.fd = ktrace_fd(self->session);
	EXPECT_EQ(-EINVAL, ATTACH(self->session));
	self->file = (struct ktrace_user_place){ good.fd, .role = KTRACE_USER_EXIT };
	EXPECT_EQ(-EINVAL, ATTACH(self->session));
	self->file = (struct ktrace_user_place){ good.fd, .semaphore = 1 };
	EXPECT_EQ(-EINVAL, ATTACH(self->session));
	self->file = good;
	self->place.user = 0;
	EXPECT_EQ(-EFAULT, ATTACH(self->session));

	self->place = (struct ktrace_place){ .where = 1L << 40, .user = (uintptr_t)&self->file };
	must(ATTACH(self->session));
	must(ktrace_sites(self->session, KTRACE_FIRST_SITE, &site, 1));
	EXPECT_EQ(KTRACE_SITE_FAILED, site.state);
}

TEST_F(user, removing_one_probe_leaves_the_others_firing)
{
	struct ktrace_session *other = open_session(.ring_bytes = 4096);
	int removed = must(ATTACH(self->session)), kept = must(ATTACH(self->session));
	pid_t child = spawn(call_it);

	must(ATTACH(other));
	start_on(other, child);
	start_on(self->session, child);
	must(ktrace_detach(self->session, removed));
	ktrace_close(other);
	let_go(child);
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(0, counters_of(self->session, removed).hits);
	EXPECT_EQ(CALLS, counters_of(self->session, kept).hits);
}

TEST_F(user, a_system_wide_session_can_confine_them)
{
	pid_t inside = spawn(call_it), outside = spawn(call_it);
	int probe = must(ATTACH(self->session));

	must(ktrace_target(self->session, KTRACE_TARGET_TREE, inside, KTRACE_TARGET_USER_PROBES));
	EXPECT_EQ(-EBUSY, ktrace_target(self->session, KTRACE_TARGET_TREE, outside, 0));
	start_on_system(self->session);
	let_go(inside);
	let_go(outside);
	EXPECT_EQ(0, reap(inside) | reap(outside));
	EXPECT_EQ(CALLS, counters_of(self->session, probe).hits);
}

TEST_HARNESS_MAIN
