// SPDX-License-Identifier: GPL-2.0-only
/* The device against callers who are mistaken, or not allowed. */
#include <kselftest_harness.h>
#include <poll.h>
#include <sched.h>

#include "support/support.h"
#include "symbols/kallsyms.h"

#define NOBODY 65534

FIXTURE(device)
{
	struct ktrace_session *session;
	int fd;
};

FIXTURE_SETUP(device)
{
	self->session = open_session(.ring_bytes = 4096);
	self->fd = ktrace_fd(self->session);
}

FIXTURE_TEARDOWN(device)
{
	ktrace_close(self->session);
}

static bool is_refused(int fd, unsigned long request, const void *argument, int error,
		       const char *words)
{
	int got = ioctl(fd, request, argument) ? errno : 0;
	struct ktrace_reason reason;

	must_sys(ioctl(fd, KTRACE_IOC_REASON, &reason));
	if (got == error && strstr(reason.text, words))
		return true;
	printf("# wanted '%s', got %s: '%s'\n", words, strerrorname_np(got), reason.text);
	return false;
}

#define EXPECT_REFUSED(fd, request, error, words, ...) \
	EXPECT_TRUE(is_refused(fd, KTRACE_IOC_##request, __VA_ARGS__, error, words))

TEST_F(device, refuses_unknown_requests)
{
	EXPECT_TRUE(
		is_refused(self->fd, _IO(KTRACE_IOC_TYPE, 200), NULL, ENOTTY, "unknown request"));
	EXPECT_TRUE(is_refused(self->fd, _IO('T', 6), NULL, ENOTTY, "unknown request"));
	EXPECT_TRUE(is_refused(self->fd,
			       _IOWR(KTRACE_IOC_TYPE, _IOC_NR(KTRACE_IOC_ATTACH), char[4000]), NULL,
			       ENOTTY, "24 bytes"));
	EXPECT_REFUSED(self->fd, ATTACH, EFAULT, "bad pointer", (void *)8);
}

TEST(setup_checks_each_field)
{
	int fd = must_sys(open(KTRACE_DEVICE, O_RDWR));
	struct pollfd ready = { .fd = fd, .events = POLLIN };

#define SETUP(...) &((struct ktrace_setup){ __VA_ARGS__ })
	EXPECT_REFUSED(fd, SETUP, EPROTO, "speaks ABI", SETUP(KTRACE_ABI + 1));
	EXPECT_REFUSED(fd, SETUP, EINVAL, "flags", SETUP(KTRACE_ABI, .flags = 2));
	EXPECT_REFUSED(fd, SETUP, EINVAL, "power of two", SETUP(KTRACE_ABI, .ring_bytes = 12288));
	EXPECT_REFUSED(fd, SETUP, EINVAL, "at least", SETUP(KTRACE_ABI, .ring_bytes = 64));
	EXPECT_REFUSED(fd, SETUP, E2BIG, "ring", SETUP(KTRACE_ABI, .ring_bytes = 1U << 31));
	EXPECT_REFUSED(fd, SETUP, E2BIG, "record", SETUP(KTRACE_ABI, .record_bytes = -1));
	EXPECT_REFUSED(fd, SETUP, E2BIG, "latency", SETUP(KTRACE_ABI, .latency_ms = -1));
	EXPECT_REFUSED(fd, START, EBADFD, "not set up", NULL);
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0));
	EXPECT_EQ(1, poll(&ready, 1, 0));
	EXPECT_EQ(POLLERR, ready.revents);
	EXPECT_EQ(0, ioctl(fd, KTRACE_IOC_SETUP, SETUP(KTRACE_ABI)));
	EXPECT_REFUSED(fd, SETUP, EBADFD, "set up", SETUP(KTRACE_ABI));
}

#define ATTACH(kind_, ...)                                                \
	&((struct ktrace_attach){ KTRACE_PROBE_##kind_, .place_count = 1, \
				  .places = (uintptr_t) & (struct ktrace_place){ __VA_ARGS__ } })

TEST_F(device, attach_checks_each_field)
{
	struct ktrace_kallsyms kallsyms;
	struct ktrace_place_piece odd_slot = { .address = 6, .stride = 1 };
	static const struct ktrace_arg odd_size = { .kind = KTRACE_ARG_MEMORY, .size = 3 };
	static char long_name[KTRACE_MODULE_BYTES + 1];
	struct ktrace_site_info site;

	memset(long_name, 'x', KTRACE_MODULE_BYTES);
	EXPECT_REFUSED(self->fd, ATTACH, EINVAL, "kind", &(struct ktrace_attach){ 99 });
	EXPECT_REFUSED(self->fd, ATTACH, ENOENT, "program", &((struct ktrace_attach){ 1, 7 }));
	EXPECT_REFUSED(self->fd, ATTACH, EINVAL, "needs a place", &(struct ktrace_attach){ 1 });
	EXPECT_REFUSED(self->fd, ATTACH, E2BIG, "places", &((struct ktrace_attach){ 1, 0, 8, -1 }));
	EXPECT_REFUSED(self->fd, ATTACH, EFAULT, "pointer",
		       &((struct ktrace_attach){ 1, 0, 8, 1 }));
	EXPECT_REFUSED(self->fd, ATTACH, EINVAL, "syscall's place", ATTACH(SYSCALL, 1026));
	EXPECT_REFUSED(self->fd, ATTACH, EINVAL, "offset", ATTACH(RETURN, .offset = 1));
	EXPECT_REFUSED(self->fd, ATTACH, E2BIG, "pieces", ATTACH(SYSCALL, .piece_count = 4));
	EXPECT_REFUSED(self->fd, ATTACH, EINVAL, "pointer", ATTACH(SYSCALL, .piece_count = 1));
	EXPECT_REFUSED(self->fd, ATTACH, EINVAL, "piece 0",
		       ATTACH(SYSCALL, .pieces = (uintptr_t)&odd_slot, .piece_count = 1));
	EXPECT_REFUSED(self->fd, ATTACH, E2BIG, "arguments", ATTACH(SYSCALL, .arg_count = 13));
	EXPECT_REFUSED(self->fd, ATTACH, EINVAL, "malformed",
		       ATTACH(SYSCALL, .args = (uintptr_t)&odd_size, .arg_count = 1));
	EXPECT_REFUSED(self->fd, ATTACH, EINVAL, "kernel proper", ATTACH(ENTRY, (uintptr_t)&site));
	EXPECT_REFUSED(self->fd, ATTACH, E2BIG, "longer",
		       ATTACH(ENTRY, (uintptr_t) "f", .module = (uintptr_t)long_name));
	EXPECT_EQ(0, ktrace_sites(self->session, KTRACE_FIRST_SITE, &site, 1));

	/* In the kernel's range, but no function. */
	must(ktrace_kallsyms_read(&kallsyms, KTRACE_KALLSYMS));
	EXPECT_EQ(0, ioctl(self->fd, KTRACE_IOC_ATTACH,
			   ATTACH(RETURN,
				  kallsyms.symbols.items[kallsyms.symbols.count / 4].address + 1)));
	ktrace_kallsyms_free(&kallsyms);
	EXPECT_EQ(1, ktrace_sites(self->session, KTRACE_FIRST_SITE, &site, 1));
	EXPECT_EQ(KTRACE_SITE_NOTRACE, site.state);
}

TEST_F(device, checks_each_index)
{
	const struct ktrace_insn wild[] = { { KTRACE_OP_STOP },
					    { KTRACE_OP_ADD, .dst = 5000 },
					    {} };
	struct ktrace_load load = { (uintptr_t)wild, ARRAY_SIZE(wild) };

	EXPECT_REFUSED(self->fd, DETACH, ENOENT, "no probe 3", (void *)3);
	EXPECT_REFUSED(self->fd, COUNTERS, ENOENT, "no probe", &(struct ktrace_counters){ -1 });
	EXPECT_REFUSED(self->fd, SITES, EINVAL, "count up", &(struct ktrace_sites){});
	EXPECT_REFUSED(self->fd, SYMBOL, ENOENT, "no site", &(struct ktrace_symbol_name){ 99 });
	EXPECT_REFUSED(self->fd, RUN, ENOENT, "no program", &(struct ktrace_run){});
	EXPECT_REFUSED(self->fd, FAULTS, ENOENT, "no program", &((struct ktrace_faults){ 0, 2 }));
	EXPECT_REFUSED(self->fd, MAP_READ, ENOENT, "no map", &(struct ktrace_map_read){});
	EXPECT_REFUSED(self->fd, MAP_CREATE, EINVAL, "kind", &(struct ktrace_map_create){});
	EXPECT_REFUSED(self->fd, MAP_CREATE, E2BIG, "1 GiB",
		       &((struct ktrace_map_create){ KTRACE_MAP_SHARED, 0, 128, 128, 1 << 24 }));
	EXPECT_REFUSED(self->fd, MAP_CREATE, EBUSY, "task words",
		       &((struct ktrace_map_create){ KTRACE_MAP_TASK, .value_words = 17 }));
	EXPECT_REFUSED(self->fd, LOAD, E2BIG, "instructions", &((struct ktrace_load){ 8, -1 }));
	EXPECT_REFUSED(self->fd, LOAD, ENOEXEC, "instruction 1: a register is out of range", &load);
	EXPECT_EQ(1U, load.rejected);
}

TEST_F(device, checks_targets_and_states)
{
#define TARGET(kind, ...) &((struct ktrace_target){ KTRACE_TARGET_##kind, __VA_ARGS__ })
	EXPECT_REFUSED(self->fd, START, EBADFD, "no target", NULL);
	EXPECT_REFUSED(self->fd, TARGET, EINVAL, "kind", &(struct ktrace_target){});
	EXPECT_REFUSED(self->fd, TARGET, ESRCH, "no process -5", TARGET(TREE, -5));
	EXPECT_REFUSED(self->fd, TARGET, EBADF, "cgroup", TARGET(CGROUP, self->fd));
	EXPECT_REFUSED(self->fd, TARGET, EINVAL, "flags", TARGET(SYSTEM, 0, 8));
	start_on(self->session, getpid());
	EXPECT_REFUSED(self->fd, TARGET, EBUSY, "trees", TARGET(SYSTEM));
	EXPECT_REFUSED(self->fd, START, EBADFD, "running", NULL);
	must(ktrace_stop(self->session));
	EXPECT_REFUSED(self->fd, ATTACH, EBADFD, "stopped", ATTACH(SYSCALL));
}

TEST(sessions_have_a_limit)
{
	int opened = 0;

	while (opened <= KTRACE_MAX_SESSIONS && open(KTRACE_DEVICE, O_RDWR) >= 0)
		opened++;
	EXPECT_EQ(EUSERS, errno);
	EXPECT_EQ(KTRACE_MAX_SESSIONS, opened);
}

static void *map(int fd, off_t offset, size_t size, int protection, int flags)
{
	errno = 0;
	return mmap(NULL, size, protection, flags, fd, offset);
}

TEST_F(device, only_the_tails_are_writable)
{
	const off_t parts[] = { KTRACE_MMAP_STATES, KTRACE_MMAP_DATA };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		void *page = map(self->fd, parts[i], 4096, PROT_READ, MAP_SHARED);

		EXPECT_EQ(-1, mprotect(page, 4096, PROT_READ | PROT_WRITE));
		EXPECT_EQ(EACCES, errno);
		EXPECT_EQ(MAP_FAILED, mremap(page, 4096, 1 << 24, MREMAP_MAYMOVE));
		map(self->fd, parts[i], 4096, PROT_WRITE, MAP_SHARED);
		EXPECT_EQ(EPERM, errno);
		map(self->fd, parts[i], 4096, PROT_READ, MAP_PRIVATE);
		EXPECT_EQ(EINVAL, errno);
		munmap(page, 4096);
	}
	map(self->fd, KTRACE_MMAP_TAILS, KTRACE_MMAP_DATA, PROT_WRITE, MAP_SHARED);
	EXPECT_EQ(EINVAL, errno);
	map(self->fd, KTRACE_MMAP_DATA + (1ULL << 40), 4096, PROT_READ, MAP_SHARED);
	EXPECT_EQ(EINVAL, errno);
}

TEST_F(device, nonsense_in_a_tail_only_loses_records)
{
	const struct ktrace_ring_state *state = map(self->fd, 0, 4096, PROT_READ, MAP_SHARED);
	uint64_t *tail = map(self->fd, KTRACE_MMAP_TAILS, 4096, PROT_WRITE, MAP_SHARED);
	const int64_t beyond_head[] = { 8, 1 << 20, INT64_MAX, INT64_MIN, -(1 << 20) };

	pin_to(0);
	attach_fixture(self->session, KTRACE_PROBE_ENTRY, KTRACE_PROGRAM_RECORD, "fixture_target",
		       1);
	start_on(self->session, getpid());
	for (size_t i = 0; i < ARRAY_SIZE(beyond_head); i++) {
		*tail = state->head + beyond_head[i];
		fixture(FIXTURE_CALL, 100);
		ASSERT_EQ(0U, state->head);
	}
	EXPECT_EQ(500U, counters_of(self->session, 0).lost[KTRACE_LOST_RING]);

	*tail = 0;
	fixture(FIXTURE_CALL, 10);
	EXPECT_EQ(10U, drain(self->session).events);
}

TEST_F(device, poll_reports_records_and_the_end)
{
	struct pollfd ready = { .fd = self->fd, .events = POLLIN };

	attach_fixture(self->session, KTRACE_PROBE_ENTRY, KTRACE_PROGRAM_RECORD, "fixture_target",
		       1);
	start_on(self->session, getpid());
	EXPECT_EQ(0, poll(&ready, 1, 200));
	fixture(FIXTURE_CALL, 1);
	EXPECT_EQ(1, poll(&ready, 1, -1));
	EXPECT_EQ(POLLIN, ready.revents);
	EXPECT_EQ(1U, drain(self->session).events);
	EXPECT_EQ(1, poll(&ready, 1, -1));
	EXPECT_EQ(POLLHUP, ready.revents);
}

TEST_F(device, collector_reads_on_after_dropping_its_privileges)
{
	attach_fixture(self->session, KTRACE_PROBE_ENTRY, KTRACE_PROGRAM_RECORD, "fixture_target",
		       1);
	start_on(self->session, getpid());
	fixture(FIXTURE_CALL, 1);
	must_sys(setresuid(NOBODY, NOBODY, NOBODY));
	fixture(FIXTURE_CALL, 5);

	EXPECT_REFUSED(self->fd, ATTACH, EPERM, "CAP_SYS_ADMIN", ATTACH(SYSCALL));
	EXPECT_REFUSED(self->fd, TARGET, EPERM, "CAP_SYS_ADMIN", TARGET(TREE, 1));
	EXPECT_REFUSED(self->fd, LOAD, EPERM, "CAP_SYS_ADMIN", &(struct ktrace_load){});
	EXPECT_EQ(6U, drain(self->session).events);
	EXPECT_EQ(6U, counters_of(self->session, 0).hits);
}

/* It still owns the device, so only the module's own check stands in the way. */
TEST_F(device, root_of_a_user_namespace_is_refused)
{
	must_sys(unshare(CLONE_NEWUSER));
	EXPECT_EQ(-1, open(KTRACE_DEVICE, O_RDWR));
	EXPECT_EQ(EPERM, errno);
	EXPECT_REFUSED(self->fd, ATTACH, EPERM, "first user namespace", ATTACH(SYSCALL));
}

TEST_HARNESS_MAIN
