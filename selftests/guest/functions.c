// SPDX-License-Identifier: GPL-2.0-only
/* Function entries, returns and instructions, against the fixture's own counts. */
#include <kselftest_harness.h>

#include "base/arch.h"
#include "support/support.h"

#define RECORD KTRACE_PROGRAM_RECORD
#define COUNT KTRACE_PROGRAM_COUNT

FIXTURE(probe)
{
	struct ktrace_session *session;
};

FIXTURE_SETUP(probe)
{
	self->session = open_session();
	fixture(FIXTURE_TAKE_COUNT, 0);
}

FIXTURE_TEARDOWN(probe)
{
	ktrace_close(self->session);
}

TEST_F(probe, entry_has_register_and_stack_arguments)
{
	attach_fixture(self->session, KTRACE_PROBE_ENTRY, RECORD, "fixture_target", 6);
	attach_fixture(self->session, KTRACE_PROBE_ENTRY, RECORD, "fixture_target", 8);
	start_on(self->session, getpid());
	fixture(FIXTURE_CALL, 100);

	for (uint64_t call = 0; call < 200; call++) {
		const struct ktrace_event *event = next_event(self->session);

		ASSERT_EQ(event->site == KTRACE_FIRST_SITE ? 6U : 8U, event->word_count);
		ASSERT_EQ(call / 2, event->words[0]);
		for (size_t i = 1; i < event->word_count; i++)
			ASSERT_EQ(i + 1, event->words[i]);
		ASSERT_EQ((uint32_t)gettid(), event->task->tid);
		ASSERT_STREQ("functions", event->task->comm);
	}
	EXPECT_EQ(0U, drain(self->session).events);
}

TEST_F(probe, argument_table_reads_registers_memory_and_constants)
{
	const struct ktrace_arch_facts *arch = &ktrace_arches[KTRACE_HOST];
	const uint8_t second = arch->args[1], unsaved = IS_X86 ? 3 : 19;
	const int tenth = arch->call_bytes + sizeof(long) * (9 - arch->arg_registers);
	const struct ktrace_arg args[] = {
		{ .kind = KTRACE_ARG_REGISTER, .index = second, .value = 40 },
		{ .kind = KTRACE_ARG_MEMORY, .index = arch->sp[0], .size = 4, .value = tenth },
		{ .kind = KTRACE_ARG_CONSTANT, .value = 99 },
		{ .kind = KTRACE_ARG_MISSING },
		{ .kind = KTRACE_ARG_MEMORY, .index = second, .size = 8 },
		{ .kind = KTRACE_ARG_REGISTER, .index = unsaved }, /* ftrace does not save it */
	};
	const uint64_t expected[] = { 42, 10, 99, 0, 0, 0 };
	struct ktrace_place place = { (uintptr_t) "fixture_target",
				      .module = (uintptr_t)FIXTURE_MODULE, (uintptr_t)args,
				      .arg_count = ARRAY_SIZE(args) };
	const struct ktrace_event *event;

	must(ktrace_attach(self->session, KTRACE_PROBE_ENTRY, RECORD, &place, 1));
	start_on(self->session, getpid());
	fixture(FIXTURE_CALL, 1);
	event = next_event(self->session);
	EXPECT_EQ(0, memcmp(expected, event->words, sizeof(expected)));
	EXPECT_EQ(0x38U, event->flags);
}

static void *sleep_in_fixture(void *result)
{
	return (void *)fixture(FIXTURE_SLEEP, (long)result);
}

static pthread_t start_sleeper(long result)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 64 << 10);
	must_sys(-(errno = pthread_create(&thread, &attributes, sleep_in_fixture, (void *)result)));
	return thread;
}

TEST_F(probe, return_has_value_and_duration)
{
	const struct ktrace_event *event;
	uint64_t before, asleep, awake, after, duration;
	pthread_t thread;

	attach_fixture(self->session, KTRACE_PROBE_RETURN, RECORD, "fixture_sleep", 0);
	start_on(self->session, getpid());
	before = now_ns();
	thread = start_sleeper(77);
	eventually(fixture(FIXTURE_SLEEPERS, 0) == 1);
	asleep = now_ns();
	usleep(200000);
	awake = now_ns();
	fixture(FIXTURE_WAKE, 0);
	pthread_join(thread, NULL);
	after = now_ns();

	event = next_event(self->session);
	duration = ktrace_nanoseconds(self->session, event->words[1]);
	EXPECT_EQ(77U, event->words[0]);
	/* The counter's rate is only calibrated, to well within a percent. */
	EXPECT_GE(duration, (awake - asleep) * 0.99);
	EXPECT_LE(duration, (after - before) * 1.01);
	EXPECT_GE(event->time, awake);
	EXPECT_LE(event->time, after);
}

TEST_F_TIMEOUT(probe, thousand_sleepers_lose_no_return, PATIENCE_S)
{
	enum {
		SLEEPERS = 1000
	};
	int probe = attach_fixture(self->session, KTRACE_PROBE_RETURN, RECORD, "fixture_sleep", 0);
	pthread_t threads[SLEEPERS];
	uint64_t sum = 0;

	start_on(self->session, getpid());
	for (long i = 0; i < SLEEPERS; i++)
		threads[i] = start_sleeper(i);
	eventually(fixture(FIXTURE_SLEEPERS, 0) == SLEEPERS);
	EXPECT_EQ(SLEEPERS, counters_of(self->session, probe).unfinished);
	fixture(FIXTURE_WAKE, 0);
	for (int i = 0; i < SLEEPERS; i++) {
		pthread_join(threads[i], NULL);
		sum += next_event(self->session)->words[0];
	}
	EXPECT_EQ(SLEEPERS * (SLEEPERS - 1) / 2, sum);
	EXPECT_EQ(0U, missed_in(counters_of(self->session, probe)));
	EXPECT_EQ(0U, counters_of(self->session, probe).unfinished);
}

TEST_F(probe, return_goes_only_to_those_who_saw_the_entry)
{
	struct ktrace_session *keeper = open_session(), *early = open_session(), *late;
	pthread_t thread;

	attach_fixture(keeper, KTRACE_PROBE_RETURN, RECORD, "fixture_sleep", 0);
	attach_fixture(early, KTRACE_PROBE_RETURN, RECORD, "fixture_sleep", 0);
	start_on(keeper, getpid());
	start_on(early, getpid());
	thread = start_sleeper(1);
	eventually(fixture(FIXTURE_SLEEPERS, 0) == 1);

	/* This one takes the slot that the frame still names. */
	ktrace_close(early);
	late = open_session();
	attach_fixture(late, KTRACE_PROBE_RETURN, RECORD, "fixture_sleep", 0);
	start_on(late, getpid());
	fixture(FIXTURE_WAKE, 0);
	pthread_join(thread, NULL);
	EXPECT_EQ(1U, drain(keeper).events);
	EXPECT_EQ(0U, drain(late).events);
}

TEST_F(probe, call_outlives_its_session)
{
	struct ktrace_session *session = open_session();
	pthread_t thread;
	void *result;

	attach_fixture(session, KTRACE_PROBE_RETURN, RECORD, "fixture_sleep", 0);
	start_on(session, getpid());
	thread = start_sleeper(5);
	eventually(fixture(FIXTURE_SLEEPERS, 0) == 1);
	must(ktrace_stop(session));
	EXPECT_EQ(1U, counters_of(session, 0).unfinished);
	ktrace_close(session);
	fixture(FIXTURE_WAKE, 0);
	pthread_join(thread, &result);
	EXPECT_EQ(5, (long)result);
}

TEST_F(probe, sessions_on_one_site_are_independent)
{
	struct ktrace_session *other = open_session();
	int entry = attach_fixture(self->session, KTRACE_PROBE_ENTRY, RECORD, "fixture_target", 1);

	attach_fixture(self->session, KTRACE_PROBE_RETURN, RECORD, "fixture_target", 0);
	attach_fixture(other, KTRACE_PROBE_ENTRY, COUNT, "fixture_target", 0);
	fixture(FIXTURE_CALL, 1);
	start_on(self->session, getpid());
	fixture(FIXTURE_CALL, 10);
	start_on_system(other);
	fixture(FIXTURE_CALL, 100);
	must(ktrace_detach(self->session, entry));
	fixture(FIXTURE_CALL, 1000);
	EXPECT_EQ(110U + 1110U, drain(self->session).events);
	fixture(FIXTURE_CALL, 10000);

	EXPECT_EQ(110U, counters_of(self->session, entry).hits);
	EXPECT_EQ(0U, drain(other).events);
	EXPECT_EQ(11100U, counters_of(other, 0).hits);
}

TEST_F_TIMEOUT(probe, each_instruction_takes_a_kprobe_or_says_why_not, PATIENCE_S)
{
	enum {
		OFFSETS = 40
	};
	struct ktrace_site_info sites[OFFSETS];
	int states[KTRACE_SITE_STATES] = {}, counted = 0;

	for (uint32_t i = 0; i < OFFSETS; i++) {
		struct ktrace_place place = { (uintptr_t) "fixture_target",
					      .module = (uintptr_t)FIXTURE_MODULE,
					      .offset = i == OFFSETS - 1 ? 1 << 20
									 : (IS_X86 ? 9 : 8) + i };

		must(ktrace_attach(self->session, KTRACE_PROBE_ENTRY, COUNT, &place, 1));
	}
	start_on(self->session, getpid());
	fixture(FIXTURE_CALL, 50);

	ASSERT_EQ(OFFSETS, ktrace_sites(self->session, KTRACE_FIRST_SITE, sites, OFFSETS));
	for (int i = 0; i < OFFSETS; i++) {
		struct ktrace_counters counters = counters_of(self->session, i);

		states[sites[i].state]++;
		counted += counters.hits == 50;
		/* What follows the function's return is padding. */
		EXPECT_TRUE(!counters.hits ||
			    (counters.hits == 50 && sites[i].state == KTRACE_SITE_ARMED));
		EXPECT_EQ(KTRACE_COUNTERS_INEXACT, counters.flags);
	}
	EXPECT_GE(counted, 5);
	EXPECT_GE(states[KTRACE_SITE_MISALIGNED], 5);
	EXPECT_EQ(KTRACE_SITE_OUTSIDE, sites[OFFSETS - 1].state);
}

TEST_F(probe, unsafe_functions_are_refused)
{
	struct ktrace_site_info sites[3];

	attach_fixture(self->session, KTRACE_PROBE_ENTRY, COUNT, "fixture_untraceable", 0);
	attach_fixture(self->session, KTRACE_PROBE_RETURN, COUNT, "fixture_blacklisted", 0);
	attach_fixture(self->session, KTRACE_PROBE_ENTRY, COUNT, "fixture_blacklisted", 0);
	ASSERT_EQ(3, ktrace_sites(self->session, KTRACE_FIRST_SITE, sites, 3));
	EXPECT_EQ(KTRACE_SITE_NOTRACE, sites[0].state);
	EXPECT_EQ(KTRACE_SITE_BLACKLISTED, sites[1].state);
	EXPECT_EQ(KTRACE_SITE_ARMED, sites[2].state);
}

TEST_F(probe, idle_cpu_holds_nothing_back)
{
	pin_to(0);
	attach_fixture(self->session, KTRACE_PROBE_ENTRY, RECORD, "fixture_target", 1);
	start_on(self->session, getpid());
	for (int i = 0; i < 3; i++) {
		fixture(FIXTURE_CALL, 1);
		EXPECT_EQ(0U, next_event(self->session)->task->cpu);
	}
}

TEST_F_TIMEOUT(probe, events_of_different_cpus_come_in_order, PATIENCE_S)
{
	enum {
		HOPS = 300
	};
	int cpus = sysconf(_SC_NPROCESSORS_ONLN);

	if (cpus < 2)
		SKIP(return, "needs two CPUs");
	attach_fixture(self->session, KTRACE_PROBE_ENTRY, RECORD, "fixture_target", 1);
	start_on(self->session, getpid());
	for (int hop = 0; hop < HOPS; hop++) {
		pin_to(hop % cpus);
		fixture(FIXTURE_CALL, 1 + hop % 3);
	}
	for (int hop = 0; hop < HOPS; hop++) {
		for (int call = 0; call <= hop % 3; call++) {
			const struct ktrace_event *event = next_event(self->session);

			ASSERT_EQ((uint32_t)(hop % cpus), event->task->cpu);
			ASSERT_EQ((uint64_t)call, event->words[0]);
		}
	}
}

TEST(full_ring_marks_its_loss_in_place)
{
	struct ktrace_session *session = open_session(.ring_bytes = 4096);
	const struct ktrace_event *event;
	uint64_t kept = 0;

	pin_to(0);
	attach_fixture(session, KTRACE_PROBE_ENTRY, RECORD, "fixture_target", 1);
	start_on(session, getpid());
	fixture(FIXTURE_CALL, 1000);
	while (ktrace_next(session, &event, 200) > 0)
		ASSERT_EQ(kept++, event->words[0]);
	fixture(FIXTURE_CALL, 1);

	event = next_event(session);
	EXPECT_EQ(KTRACE_NOTICE_LOST, event->site);
	EXPECT_EQ(1000 - kept, event->words[0]);
	EXPECT_EQ(KTRACE_FIRST_SITE, next_event(session)->site);
	EXPECT_EQ(1001U, counters_of(session, 0).hits);
	EXPECT_EQ(1000 - kept, counters_of(session, 0).lost[KTRACE_LOST_RING]);
}

/* A timer calls the function that its CPU is already busy recording. */
FIXTURE(storm){};

FIXTURE_VARIANT(storm)
{
	long context;
	uint32_t ring_bytes;
	bool reads;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(storm, interrupt) { FIXTURE_IN_INTERRUPT, 16 << 20, true };
FIXTURE_VARIANT_ADD(storm, interrupt_tiny_ring) { FIXTURE_IN_INTERRUPT, 4096, true };
FIXTURE_VARIANT_ADD(storm, interrupt_stopped_reader) { FIXTURE_IN_INTERRUPT, 4096, false };
FIXTURE_VARIANT_ADD(storm, nmi) { FIXTURE_IN_NMI, 16 << 20, true };
FIXTURE_VARIANT_ADD(storm, nmi_tiny_ring) { FIXTURE_IN_NMI, 4096, true };
/* clang-format on */

FIXTURE_SETUP(storm)
{
	fixture(FIXTURE_TAKE_COUNT, 0);
}

FIXTURE_TEARDOWN(storm)
{
	fixture(FIXTURE_STOP_STORM, 0);
}

#define STORM_CALLS 100000

struct weather {
	struct ktrace_session *session;
	long context;
};

static void *raise_storm(void *argument)
{
	const struct weather *weather = argument;

	pin_to(0);
	fixture(FIXTURE_START_STORM, weather->context);
	fixture(FIXTURE_CALL, STORM_CALLS);
	fixture(FIXTURE_STOP_STORM, 0);
	must(ktrace_stop(weather->session));
	return NULL;
}

TEST_F_TIMEOUT(storm, every_call_is_accounted_for, PATIENCE_S)
{
	struct weather weather = { open_session(.ring_bytes = variant->ring_bytes),
				   variant->context };
	uint64_t delivered[2] = {}, marked = 0, nested = 0, next = 0, calls;
	struct ktrace_counters entries, returns;
	const struct ktrace_event *event;
	pthread_t thread;

	attach_fixture(weather.session, KTRACE_PROBE_ENTRY, RECORD, "fixture_target", 2);
	attach_fixture(weather.session, KTRACE_PROBE_RETURN, RECORD, "fixture_target", 0);
	start_on_system(weather.session);
	pthread_create(&thread, NULL, raise_storm, &weather);
	if (!variant->reads)
		pthread_join(thread, NULL);

	while (must(ktrace_next(weather.session, &event, -1))) {
		if (event->site == KTRACE_NOTICE_LOST) {
			marked += event->words[0];
			continue;
		}
		delivered[event->site - KTRACE_FIRST_SITE]++;
		if (event->site != KTRACE_FIRST_SITE)
			continue;
		ASSERT_EQ(2U, event->words[1]);
		if (event->words[0] == (uint64_t)variant->context) {
			nested++;
			continue;
		}
		ASSERT_LT(event->words[0], STORM_CALLS);
		ASSERT_GE(event->words[0], next);
		next = event->words[0] + 1;
	}
	if (variant->reads)
		pthread_join(thread, NULL);

	calls = fixture(FIXTURE_TAKE_COUNT, 0);
	entries = counters_of(weather.session, 0);
	returns = counters_of(weather.session, 1);
	EXPECT_GT(calls, STORM_CALLS + 10);
	EXPECT_EQ(calls, entries.hits);
	EXPECT_EQ(calls, returns.hits + returns.missed[KTRACE_MISSED_NMI]);
	EXPECT_EQ(variant->context == FIXTURE_IN_NMI ? calls - STORM_CALLS : 0, missed_in(returns));
	EXPECT_EQ(entries.hits, delivered[0] + lost_in(entries));
	EXPECT_EQ(returns.hits, delivered[1] + lost_in(returns));
	EXPECT_EQ(marked, lost_in(entries) + lost_in(returns));
	if (variant->ring_bytes > 4096) {
		EXPECT_EQ(calls - STORM_CALLS, nested);
	} else {
		EXPECT_GT(marked, 0U);
	}
}

TEST_HARNESS_MAIN
