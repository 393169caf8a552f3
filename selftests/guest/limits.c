// SPDX-License-Identifier: GPL-2.0-only
/* What a session can take, and who pays. device.c has the limits of single requests. */
#include <kselftest_harness.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/file.h"
#include "support/support.h"

#define MIB (1L << 20)
#define CGROUPS "/sys/fs/cgroup/"
#define PAYER CGROUPS "ktrace_payer/"
#define CPU_1 "/sys/devices/system/cpu/cpu1/online"

#define EXPECT_FAILURE(error, words, call)                                                   \
	do {                                                                                 \
		EXPECT_EQ(-(error), call);                                                   \
		EXPECT_NE(NULL, strstr(ktrace_error(), words)) TH_LOG("%s", ktrace_error()); \
	} while (0)

static const struct ktrace_insn nothing[] = { { KTRACE_OP_END } };

static struct ktrace_place *repeat(struct ktrace_place place, size_t count)
{
	struct ktrace_place *places = ktrace_calloc(count, sizeof(place));

	for (size_t i = 0; i < count; i++)
		places[i] = place;
	return places;
}

static int attach_counts(struct ktrace_session *session, struct ktrace_place *places, size_t count)
{
	return ktrace_attach(session, places->module ? KTRACE_PROBE_ENTRY : KTRACE_PROBE_SYSCALL,
			     KTRACE_PROGRAM_COUNT, places, count);
}

FIXTURE(limit)
{
	struct ktrace_session *session;
};

FIXTURE_SETUP(limit)
{
	self->session = open_session(.ring_bytes = 4096);
}

FIXTURE_TEARDOWN(limit)
{
	ktrace_close(self->session);
}

TEST_F_TIMEOUT(limit, programs_and_maps_have_limits, PATIENCE_S)
{
	const struct ktrace_map_create shape = { KTRACE_MAP_SHARED, 0, 1, 1, 1 };
	struct ktrace_session *session = self->session;

	for (int i = 0; i < KTRACE_MAX_PROGRAMS; i++)
		must(ktrace_program_load(session, nothing, 1, 0));
	EXPECT_FAILURE(E2BIG, "4096 programs", ktrace_program_load(session, nothing, 1, 0));
	for (int i = 0; i < KTRACE_MAX_MAPS; i++)
		must(ktrace_map_create(session, &shape));
	EXPECT_FAILURE(E2BIG, "256 maps", ktrace_map_create(session, &shape));
}

TEST_F_TIMEOUT(limit, probes_have_a_limit, PATIENCE_S)
{
	struct ktrace_place absent = { .where = (uintptr_t) "f", .module = (uintptr_t) "absent" };
	struct ktrace_session *session = self->session;

	for (int i = 0; i < KTRACE_MAX_PROBES; i++)
		must(attach_counts(session, &absent, 1));
	EXPECT_FAILURE(E2BIG, "65536 probes", attach_counts(session, &absent, 1));
}

TEST_F_TIMEOUT(limit, sites_have_a_limit, PATIENCE_S)
{
	struct ktrace_place *places = repeat((struct ktrace_place){}, KTRACE_MAX_PLACES);
	struct ktrace_session *session = self->session;

	for (int i = 0; i < KTRACE_MAX_SITES / KTRACE_MAX_PLACES; i++)
		must(attach_counts(session, places, KTRACE_MAX_PLACES));
	EXPECT_FAILURE(E2BIG, "1048576 sites", attach_counts(session, places, 1));
	free(places);
}

/* Counts run inline, where the guard cannot see them, unless there are many. */
TEST_F_TIMEOUT(limit, full_hook_refuses_another_site_and_is_guarded, PATIENCE_S)
{
	struct ktrace_session *session = self->session;
	struct pollfd end = { .fd = ktrace_fd(session) };
	struct ktrace_site_info sites[2];
	uint64_t calls = 0;

	for (int i = 0; i <= KTRACE_MAX_HOOK_SITES; i++)
		attach_syscall(session, KTRACE_PROBE_SYSCALL_ENTRY, KTRACE_PROGRAM_COUNT,
			       SYS_getppid, 0);
	must(ktrace_sites(session, KTRACE_FIRST_SITE + KTRACE_MAX_HOOK_SITES - 1, sites, 2));
	EXPECT_EQ(KTRACE_SITE_ARMED, sites[0].state);
	EXPECT_EQ(KTRACE_SITE_FAILED, sites[1].state);
	EXPECT_EQ(EMLINK, sites[1].error);

	start_on(session, getpid());
	for (; calls < 10; calls++)
		getppid();
	EXPECT_EQ(calls, counters_of(session, 0).hits);
	EXPECT_EQ(calls, counters_of(session, KTRACE_MAX_HOOK_SITES - 1).hits);
	while (!poll(&end, 1, 0))
		for (int i = 0; i < 1000; i++)
			getppid();
	EXPECT_EQ(KTRACE_COUNTERS_STARVED | KTRACE_COUNTERS_INEXACT, counters_of(session, 0).flags);
}

static long number_in(const char *path, const char *key)
{
	char *text;
	long number;

	must(ktrace_file_read(path, &text));
	number = atol(strstr(text, key) + strlen(key));
	free(text);
	return number;
}

TEST_F_TIMEOUT(limit, no_request_takes_over_half_of_the_free_memory, PATIENCE_S)
{
	const struct ktrace_map_create gibibyte = { KTRACE_MAP_SHARED, 0, 1, 126, 1 << 20 };
	struct ktrace_options large = { sizeof(large), .ring_bytes = KTRACE_MAX_RING_BYTES };
	struct ktrace_session *session = self->session;

	if (number_in("/proc/meminfo", "MemAvailable:") * 1024 >= 2048 * MIB)
		SKIP(return, "this machine can spare the largest map");
	EXPECT_FAILURE(ENOMEM, "can be spared", ktrace_map_create(session, &gibibyte));
	EXPECT_FAILURE(ENOMEM, "over half", ktrace_open(&session, &large));
}

/* The session is opened in a cgroup of its own, which the test then leaves and enters. */
FIXTURE(bill)
{
	struct ktrace_session *session;
	long paid;
};

static void enter_payer(bool enters)
{
	write_file(enters ? PAYER "cgroup.procs" : CGROUPS "cgroup.procs", "0");
}

/* What was charged since the last call, to within the kernel's batches. */
static long newly_paid(long *paid)
{
	long before = *paid;

	*paid = number_in(PAYER "memory.current", "");
	return *paid - before;
}

FIXTURE_SETUP(bill)
{
	write_file(CGROUPS "cgroup.subtree_control", "+memory");
	must_sys(mkdir(PAYER, 0755));
	enter_payer(true);
	self->session = open_session(.ring_bytes = 4096);
	newly_paid(&self->paid);
}

FIXTURE_TEARDOWN(bill)
{
	ktrace_close(self->session);
	enter_payer(false);
	eventually(!rmdir(PAYER));
}

TEST_F_TIMEOUT(bill, has_maps_programs_and_the_names_of_places, PATIENCE_S)
{
	static struct ktrace_insn insns[KTRACE_MAX_INSNS];
	char *name = ktrace_format("%*d", KTRACE_SYMBOL_BYTES - 1, 0);
	struct ktrace_place *places = repeat(
		(struct ktrace_place){ .where = (uintptr_t)name, .module = (uintptr_t) "absent" },
		8192);

	newly_paid(&self->paid);
	must(attach_counts(self->session, places, 8192));
	EXPECT_LE(4 * MIB, newly_paid(&self->paid));
	for (int i = 0; i < 64; i++)
		must(ktrace_program_load(self->session, insns, KTRACE_MAX_INSNS, 0));
	EXPECT_LE(64 * (long)sizeof(insns), newly_paid(&self->paid));
	must(ktrace_map_create(self->session,
			       &(struct ktrace_map_create){ KTRACE_MAP_SHARED, 0, 1, 126, 8192 }));
	EXPECT_LE(7 * MIB, newly_paid(&self->paid));
	free(places);
	free(name);
}

TEST_F_TIMEOUT(bill, past_the_limit_is_refused_and_kills_nobody, PATIENCE_S)
{
	struct ktrace_options large = { sizeof(large), .ring_bytes = 64 * MIB };
	const struct ktrace_map_create shape = { KTRACE_MAP_SHARED, 0, 1, 126, 65536 };
	struct ktrace_session *other;

	write_file(PAYER "memory.max", "16M");
	EXPECT_FAILURE(ENOMEM, "memory", ktrace_open(&other, &large));
	EXPECT_FAILURE(ENOMEM, "memory", ktrace_map_create(self->session, &shape));
	EXPECT_EQ(0, number_in(PAYER "memory.events", "oom_kill "));
}

TEST_F_TIMEOUT(bill, has_the_ring_of_a_cpu_that_another_brings_online, PATIENCE_S)
{
	struct ktrace_session *session;

	if (access(CPU_1, F_OK))
		SKIP(return, "needs a second CPU");
	write_file(CPU_1, "0");
	session = open_session(.ring_bytes = 8 * MIB);
	enter_payer(false);
	newly_paid(&self->paid);
	write_file(CPU_1, "1");
	EXPECT_LE(7 * MIB, newly_paid(&self->paid));
	ktrace_close(session);
}

TEST_F_TIMEOUT(bill, has_the_sites_in_a_module_that_another_loads, PATIENCE_S)
{
	struct ktrace_place *places =
		repeat((struct ktrace_place){ .where = (uintptr_t) "visitor_*",
					      .module = (uintptr_t) "ktrace_visitor" },
		       2000);

	must(attach_counts(self->session, places, 2000));
	enter_payer(false);
	newly_paid(&self->paid);
	/* NOLINTNEXTLINE(cert-env33-c) */
	ASSERT_EQ(0, system("insmod $KTRACE_MODULES/selftests/fixtures/ktrace_visitor.ko && "
			    "rmmod ktrace_visitor"));
	EXPECT_LE(MIB, newly_paid(&self->paid));
	free(places);
}

static void *rest(void *unused)
{
	pause();
	return NULL;
}

static int start_threads(void)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 << 10);
	pthread_attr_setguardsize(&small, 0);
	for (int i = 0; i < 3000; i++)
		must(-pthread_create(&thread, &small, rest, NULL));
	return raise(SIGSTOP);
}

TEST_F_TIMEOUT(bill, has_the_entries_of_tasks_that_another_starts, PATIENCE_S)
{
	pid_t child;

	enter_payer(false);
	child = spawn(start_threads);
	must(ktrace_target(self->session, KTRACE_TARGET_SYSTEM, 0, 0));
	newly_paid(&self->paid);
	let_go(child);
	must_sys(waitpid(child, NULL, WUNTRACED));
	EXPECT_LE(3000 * 256, newly_paid(&self->paid));
	kill(child, SIGKILL);
	reap(child);
}

TEST_HARNESS_MAIN
