// SPDX-License-Identifier: GPL-2.0-only
/* Each failed allocation is told, and leaves the session fit for use. `faults` runs this. */
#include <kselftest_harness.h>

#include "base/file.h"
#include "stress/failure.h"
#include "support/places.h"

#define CALLS 3
#define FIRST_INSTRUCTION_BYTES 5 /* the call to ftrace, on the x86-64 debug kernel */
#define LONG_PATIENCE_S (4 * PATIENCE_S)

#define EXPECT_SHORTAGE(failure, error)                                               \
	EXPECT_TRUE((failure).has_come && ((error) == -ENOMEM || (error) == -EFAULT)) \
	TH_LOG("turn %u: %d: %s", (failure).turn, (int)(error), ktrace_error())

__attribute__((noinline)) long probed_in_user_space(void)
{
	return syscall(SYS_getppid);
}

static uint32_t tracepoint_id(void)
{
	uint32_t id;
	char *text;

	must(ktrace_file_read("/sys/kernel/tracing/events/task/task_rename/id", &text));
	id = strtoul(text, NULL, 10);
	free(text);
	return id;
}

/* Fires each probe below CALLS times, but for the timer's. */
static void work(void)
{
	fixture(FIXTURE_CALL, CALLS);
	for (int i = 0; i < CALLS; i++) {
		probed_in_user_space();
		write_file("/proc/thread-self/comm", "renamed");
		raise(SIGURG);
	}
}

FIXTURE(probe)
{
	struct ktrace_session *session;
	struct ktrace_user_place user;
	struct ktrace_arg arg;
	struct ktrace_place place;
};

FIXTURE_VARIANT(probe)
{
	enum ktrace_probe_kind kind;
	uint64_t where;
	const char *name;
	bool is_inside;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(probe, entry) { KTRACE_PROBE_ENTRY, .name = "fixture_target" };
FIXTURE_VARIANT_ADD(probe, exit) { KTRACE_PROBE_RETURN, .name = "fixture_target" };
FIXTURE_VARIANT_ADD(probe, inside) { KTRACE_PROBE_ENTRY, .name = "fixture_target", true };
FIXTURE_VARIANT_ADD(probe, syscall) { KTRACE_PROBE_SYSCALL, SYS_getppid };
FIXTURE_VARIANT_ADD(probe, task) { KTRACE_PROBE_TASK, KTRACE_TASK_UNDELIVERED };
FIXTURE_VARIANT_ADD(probe, tracepoint) { KTRACE_PROBE_TRACEPOINT, .name = "task_rename" };
FIXTURE_VARIANT_ADD(probe, raw) { KTRACE_PROBE_RAW_TRACEPOINT, .name = "task_rename" };
FIXTURE_VARIANT_ADD(probe, timer) { KTRACE_PROBE_PROFILE, KTRACE_MAX_PERIOD_NS };
FIXTURE_VARIANT_ADD(probe, graph) { KTRACE_PROBE_GRAPH_ROOT, .name = "fixture_target" };
FIXTURE_VARIANT_ADD(probe, user) { KTRACE_PROBE_USER };
/* clang-format on */

FIXTURE_SETUP(probe)
{
	struct ktrace_place *place = &self->place;

	self->session = open_session(.flags = KTRACE_SETUP_NO_WAIT, .ring_bytes = 4096);
	must(ktrace_target(self->session, KTRACE_TARGET_THREAD, gettid(), 0));
	must(ktrace_start(self->session));
	self->arg.kind = KTRACE_ARG_SLOT;
	*place = (struct ktrace_place){ .where = variant->where ?: (uintptr_t)variant->name,
					.args = (uintptr_t)&self->arg,
					.arg_count = 1 };
	if (variant->name && !strcmp(variant->name, "fixture_target"))
		place->module = (uintptr_t)FIXTURE_MODULE;
	if (variant->kind == KTRACE_PROBE_TRACEPOINT)
		place->offset = tracepoint_id();
	if (variant->is_inside)
		place->offset = FIRST_INSTRUCTION_BYTES;
	if (variant->kind == KTRACE_PROBE_USER)
		*place = place_in_self(probed_in_user_space, &self->user);
}

FIXTURE_TEARDOWN(probe)
{
	ktrace_close(self->session);
}

/* Each of these probes has one site. */
static struct ktrace_site_info site_of(struct ktrace_session *session, int probe)
{
	struct ktrace_site_info site;

	must(ktrace_sites(session, KTRACE_FIRST_SITE + probe, &site, 1) - 1);
	return site;
}

#define ATTACH() ktrace_attach(self->session, variant->kind, KTRACE_PROGRAM_RECORD, &self->place, 1)
/* In a graph, each end of a call is a hit. */
#define WANTED_HITS                                             \
	(variant->kind == KTRACE_PROBE_PROFILE	    ? 0         \
	 : variant->kind == KTRACE_PROBE_GRAPH_ROOT ? 2 * CALLS \
						    : CALLS)

TEST_F_TIMEOUT(probe, counts_or_says_that_it_failed, LONG_PATIENCE_S)
{
	for_each_failure(failure)
	{
		int probe = failing(failure, ATTACH());
		struct ktrace_site_info site;

		if (probe < 0) {
			EXPECT_SHORTAGE(failure, probe);
			continue;
		}
		site = site_of(self->session, probe);
		work();
		if (site.state == KTRACE_SITE_ARMED) {
			EXPECT_EQ(WANTED_HITS, counters_of(self->session, probe).hits)
			TH_LOG("turn %u", failure.turn);
		} else {
			EXPECT_EQ(KTRACE_SITE_FAILED, site.state);
			EXPECT_SHORTAGE(failure, -(int)site.error);
		}
		must(ktrace_detach(self->session, probe));
	}
}

/* Some kinds need no memory to go, so the counters are read too. */
TEST_F_TIMEOUT(probe, goes_without_memory_and_comes_back, LONG_PATIENCE_S)
{
	for_each_failure(failure)
	{
		int probe = must(ATTACH());
		struct ktrace_counters counters;

		work();
		if (failing(failure, ktrace_detach(self->session, probe)
					     ?: ktrace_counters(self->session, probe, &counters)))
			EXPECT_EQ(KTRACE_SITE_GONE, site_of(self->session, probe).state);
		work();
		EXPECT_EQ(WANTED_HITS, counters_of(self->session, probe).hits)
		TH_LOG("turn %u", failure.turn);
	}
}

FIXTURE(session)
{
	struct ktrace_session *session;
};

FIXTURE_SETUP(session)
{
	self->session = NULL;
}

FIXTURE_TEARDOWN(session)
{
	if (self->session)
		ktrace_close(self->session);
}

TEST_F_TIMEOUT(session, opens_or_says_why_not, LONG_PATIENCE_S)
{
	struct ktrace_options options = { sizeof(options), .ring_bytes = 4096 };

	for_each_failure(failure)
	{
		struct ktrace_session *session;
		int error = failing(failure, ktrace_open(&session, &options));

		if (!error) {
			ktrace_close(session);
			continue;
		}
		EXPECT_SHORTAGE(failure, error);
	}
}

static int call_fixture(void)
{
	return fixture(FIXTURE_CALL, CALLS);
}

TEST_F_TIMEOUT(session, takes_a_target_whole_or_not_at_all, LONG_PATIENCE_S)
{
	/* It keeps the hook and the reserve of tasks, which have hundreds of like allocations. */
	self->session = open_session(.ring_bytes = 4096);
	attach_fixture(self->session, KTRACE_PROBE_ENTRY, KTRACE_PROGRAM_COUNT, "fixture_target",
		       0);
	start_on_system(self->session);
	for_each_failure(failure)
	{
		struct ktrace_session *session = open_session(.ring_bytes = 4096);
		pid_t child = spawn(call_fixture);
		int error;

		attach_fixture(session, KTRACE_PROBE_ENTRY, KTRACE_PROGRAM_COUNT, "fixture_target",
			       0);
		error = failing(failure, ktrace_target(session, KTRACE_TARGET_TREE, child, 0));
		if (error < 0)
			EXPECT_SHORTAGE(failure, error);
		trace_to_end(session, child);
		EXPECT_EQ(CALLS, counters_of(session, 0).hits);
		ktrace_close(session);
	}
}

/* A load that failed only in copying out its number has taken one. */
TEST_F_TIMEOUT(session, loads_a_program_or_says_why_not, LONG_PATIENCE_S)
{
	const struct ktrace_insn insns[] = { { KTRACE_OP_PUT, .imm = 1 }, { KTRACE_OP_END } };

	for_each_failure(failure)
	{
		struct ktrace_session *session = open_session(.ring_bytes = 4096);
		int program = failing(failure, ktrace_program_load(session, insns, 2, 0));

		if (program < 0) {
			EXPECT_SHORTAGE(failure, program);
			program = must(ktrace_program_load(session, insns, 2, 0));
		}
		must(ktrace_program_run(session, program));
		EXPECT_EQ(1, drain(session).events);
		ktrace_close(session);
	}
}

TEST_F_TIMEOUT(session, makes_a_map_or_says_why_not, LONG_PATIENCE_S)
{
	static const struct ktrace_map_create shapes[] = { { KTRACE_MAP_SUM, 0, 1, 2, 500 },
							   { KTRACE_MAP_SHARED, 0, 1, 1, 500 },
							   { KTRACE_MAP_TASK, 0, 0, 1, 0 } };

	self->session = open_session(.ring_bytes = 4096);
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		for_each_failure(failure)
		{
			int map = failing(failure, ktrace_map_create(self->session, &shapes[i]));

			if (map < 0)
				EXPECT_SHORTAGE(failure, map);
		}
	}
}

#define KEYS 300

/* Counts once under each key. */
static int load_filler(struct ktrace_session *session, int map)
{
	struct ktrace_builder builder = {};
	uint16_t key = ktrace_builder_constant(&builder, 0), again = ktrace_builder_label(&builder);

	ktrace_builder_place(&builder, again);
	KTRACE_EMIT(&builder, AGGREGATE, .a = key, .imm = map);
	KTRACE_EMIT(&builder, ADD, .dst = key, .a = key, .imm = 1);
	KTRACE_EMIT(&builder, JUMP, KTRACE_LESS, again, key, .imm = KEYS);
	return must(ktrace_builder_load(&builder, session));
}

TEST_F_TIMEOUT(session, read_that_failed_leaves_all_for_the_next, LONG_PATIENCE_S)
{
	const struct ktrace_map_create shape = { KTRACE_MAP_SUM, 0, 1, 2, KEYS };
	int map, filler;

	self->session = open_session(.ring_bytes = 4096);
	map = must(ktrace_map_create(self->session, &shape));
	filler = load_filler(self->session, map);
	for_each_failure(failure)
	{
		uint64_t *entries;
		long count;

		must(ktrace_program_run(self->session, filler));
		count = failing(failure,
				ktrace_map_read(self->session, map, KTRACE_MAP_CLEAR, &entries));
		if (count < 0) {
			EXPECT_SHORTAGE(failure, count);
			count = must(
				ktrace_map_read(self->session, map, KTRACE_MAP_CLEAR, &entries));
		}
		EXPECT_EQ(count, KEYS)
		TH_LOG("turn %u: %ld entries", failure.turn, count);
		free(entries);
	}
}

/* A write from a page that is not resident: its task has to finish the record. */
static int write_short_of_memory(void)
{
	int null = must_sys(open("/dev/null", O_WRONLY));

	/* The first has more allocations, which would shift the turns. */
	must_sys(pwrite(null, shared_memory(4096), 100, 0));
	for_each_failure(failure)
	{
		void *page = shared_memory(4096);

		failing(failure, pwrite(null, page, 100, 0));
	}
	return 0;
}

TEST_F_TIMEOUT(session, record_that_its_task_cannot_hold_is_counted, LONG_PATIENCE_S)
{
	struct ktrace_builder builder = {};
	uint16_t address = ktrace_builder_registers(&builder, 1);
	struct ktrace_counters counters;
	struct drained drained;

	self->session = open_session();
	KTRACE_EMIT(&builder, ARG, .dst = address, .imm = 1);
	KTRACE_EMIT(&builder, CAPTURE, KTRACE_USER, .a = address, .imm = 100);
	attach_syscall(self->session, KTRACE_PROBE_SYSCALL,
		       must(ktrace_builder_load(&builder, self->session)), SYS_pwrite64, 2);
	trace_to_end(self->session, spawn(write_short_of_memory));
	drained = drain(self->session);
	counters = counters_of(self->session, 0);
	EXPECT_GT(drained.lost, 0);
	EXPECT_EQ(lost_in(counters), drained.lost);
	EXPECT_EQ(counters.hits, drained.events + drained.lost);
}

TEST_F_TIMEOUT(session, module_that_comes_is_probed_or_counted, LONG_PATIENCE_S)
{
	const struct ktrace_place place = { (uintptr_t) "visitor_greet",
					    { (uintptr_t) "ktrace_visitor" } };
	char *path =
		ktrace_format("%s/selftests/fixtures/ktrace_visitor.ko", getenv("KTRACE_MODULES"));
	int file = must_sys(open(path, O_RDONLY | O_CLOEXEC));
	struct ktrace_counters before, after = {};

	self->session = open_session(.ring_bytes = 4096);
	must(ktrace_attach(self->session, KTRACE_PROBE_ENTRY, KTRACE_PROGRAM_COUNT, &place, 1));
	start_on_system(self->session);
	for_each_failure(failure)
	{
		struct ktrace_site_info site = { .state = KTRACE_SITE_GONE };
		bool is_told;

		before = counters_of(self->session, 0);
		if (failing(failure, syscall(SYS_finit_module, file, "", 0)))
			continue;
		must(ktrace_sites(self->session, KTRACE_FIRST_SITE, &site, 1));
		must_sys(syscall(SYS_delete_module, "ktrace_visitor", 0));
		after = counters_of(self->session, 0);
		/* Short of memory, ftrace itself leaves a module out. */
		is_told = after.unarmed > before.unarmed || site.state == KTRACE_SITE_NOTRACE;
		EXPECT_EQ(is_told ? 0 : 2, after.hits - before.hits)
		TH_LOG("turn %u", failure.turn);
	}
	EXPECT_GT(after.unarmed, 0);
	free(path);
}

TEST_HARNESS_MAIN
