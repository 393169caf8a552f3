// SPDX-License-Identifier: GPL-2.0-only
/* Programs in the kernel. unit/engine.c tries each instruction by itself. */
#include <kselftest_harness.h>
#include <sys/uio.h>

#include "support/support.h"
#include "symbols/kallsyms.h"

FIXTURE(program)
{
	struct ktrace_session *session;
	struct ktrace_builder builder;
};

FIXTURE_SETUP(program)
{
	self->session = open_session(.record_bytes = KTRACE_MAX_RECORD_BYTES);
	fixture(FIXTURE_TAKE_COUNT, 0);
}

FIXTURE_TEARDOWN(program)
{
	ktrace_close(self->session);
}

#define EMIT(...) KTRACE_EMIT(&self->builder, __VA_ARGS__)
#define REGISTERS(count) ktrace_builder_registers(&self->builder, count)
#define LABEL() ktrace_builder_label(&self->builder)
#define PLACE(label) ktrace_builder_place(&self->builder, label)
#define LOAD() must(ktrace_builder_load(&self->builder, self->session))
#define MAP(...) must(ktrace_map_create(self->session, &(struct ktrace_map_create){ __VA_ARGS__ }))
#define WORD (KTRACE_USER | 3)

#define VECTORS 1024

static size_t vector_size(size_t i)
{
	return i == 500 ? 300000 : i % 97;
}

static int write_vectors(void)
{
	static struct iovec vectors[VECTORS];

	for (size_t i = 0; i < VECTORS; i++)
		vectors[i] =
			(struct iovec){ memset(ktrace_calloc(vector_size(i), 1), i, vector_size(i)),
					vector_size(i) };
	return writev(open("/dev/null", O_WRONLY), vectors, VECTORS) < 0;
}

TEST_F(program, captures_the_buffers_of_writev)
{
	uint16_t vector = REGISTERS(1), left = REGISTERS(1), base = REGISTERS(1),
		 size = REGISTERS(1);
	uint16_t again = LABEL(), done = LABEL();
	const struct ktrace_event *event;
	const uint64_t *words;

	EMIT(ARG, .dst = vector, .imm = 1);
	EMIT(ARG, .dst = left, .imm = 2);
	PLACE(again);
	EMIT(JUMP, .dst = done, .a = left, .mode = KTRACE_EQUAL);
	EMIT(LOAD, .dst = base, .b = vector, .imm = offsetof(struct iovec, iov_base), .mode = WORD);
	EMIT(LOAD, .dst = size, .b = vector, .imm = offsetof(struct iovec, iov_len), .mode = WORD);
	EMIT(CAPTURE, .a = base, .b = size, .mode = KTRACE_USER);
	EMIT(ADD, .dst = vector, .a = vector, .imm = sizeof(struct iovec));
	EMIT(SUB, .dst = left, .a = left, .imm = 1);
	EMIT(JUMP, .dst = again, .mode = KTRACE_ALWAYS);
	PLACE(done);
	attach_syscall(self->session, KTRACE_PROBE_SYSCALL_ENTRY, LOAD(), SYS_writev, 3);
	trace_to_end(self->session, spawn(write_vectors));

	event = next_event(self->session);
	words = event->words;
	for (size_t i = 0; i < VECTORS; i++) {
		const struct ktrace_field *field = ktrace_field_take(&words);

		ASSERT_EQ(vector_size(i), field->size);
		ASSERT_EQ(0U, field->flags & ~KTRACE_FIELD_LATE);
		for (size_t at = 0; at < field->size; at++)
			ASSERT_EQ(i % 256, ((const uint8_t *)(field + 1))[at]);
	}
	EXPECT_EQ(event->words + event->word_count, words);
}

#define ARGUMENTS 300

static char *argument_text(int i)
{
	return i == 7 ? ktrace_format("%5000d", i) : ktrace_format("argument %.*d", i % 30, i);
}

static int exec_with_arguments(void)
{
	char *argv[ARGUMENTS + 1] = {};

	for (int i = 0; i < ARGUMENTS; i++)
		argv[i] = argument_text(i);
	return execv("/bin/true", argv);
}

TEST_F(program, captures_the_argv_of_execve)
{
	uint16_t argv = REGISTERS(1), text = REGISTERS(1), again = LABEL(), done = LABEL();
	const struct ktrace_event *event;
	const uint64_t *words;

	EMIT(ARG, .dst = argv, .imm = 1);
	PLACE(again);
	EMIT(LOAD, .dst = text, .b = argv, .mode = WORD);
	EMIT(JUMP, .dst = done, .a = text, .mode = KTRACE_EQUAL);
	EMIT(CAPTURE, .a = text, .imm = 1 << 17, .mode = KTRACE_USER | KTRACE_STRING | KTRACE_NOW);
	EMIT(ADD, .dst = argv, .a = argv, .imm = sizeof(char *));
	EMIT(JUMP, .dst = again, .mode = KTRACE_ALWAYS);
	PLACE(done);
	attach_syscall(self->session, KTRACE_PROBE_SYSCALL_ENTRY, LOAD(), SYS_execve, 3);
	trace_to_end(self->session, spawn(exec_with_arguments));

	event = next_event(self->session);
	words = event->words;
	for (int i = 0; i < ARGUMENTS; i++) {
		const struct ktrace_field *field = ktrace_field_take(&words);
		char *expected = argument_text(i);

		ASSERT_EQ(strlen(expected), field->size);
		ASSERT_EQ(0U, field->flags);
		ASSERT_EQ(0, memcmp(expected, field + 1, field->size));
		free(expected);
	}
	EXPECT_EQ(event->words + event->word_count, words);
}

/* The path is on a page that was never touched, and ends where the mapping does. */
static int pass_awkward_paths(void)
{
	int file = memfd_create("path", 0);
	char *pages;

	if (pwrite(file, "/nowhere", 9, 4096 - 9) != 9)
		return 1;
	pages = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE, file, 0);
	munmap(pages + 4096, 4096);
	syscall(SYS_chdir, pages + 4096 - 9);
	syscall(SYS_chdir, pages + 4096 - 9);
	syscall(SYS_chdir, pages + 4096);
	return 0;
}

TEST_F(program, string_that_is_not_resident_is_finished_by_its_task)
{
	const uint32_t flags[] = { KTRACE_FIELD_LATE, 0, KTRACE_FIELD_LATE | KTRACE_FIELD_MISSING };
	uint16_t path = REGISTERS(1);

	EMIT(ARG, .dst = path);
	EMIT(CAPTURE, .a = path, .imm = 4096, .mode = KTRACE_USER | KTRACE_STRING);
	attach_syscall(self->session, KTRACE_PROBE_SYSCALL_ENTRY, LOAD(), SYS_chdir, 1);
	trace_to_end(self->session, spawn(pass_awkward_paths));
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		const struct ktrace_field *field = (const void *)next_event(self->session)->words;

		EXPECT_EQ(flags[i], field->flags);
		ASSERT_EQ(i < 2 ? 8U : 0U, field->size);
		EXPECT_EQ(0, memcmp("/nowhere", field + 1, field->size));
	}
}

#define NAPS 20
#define NAP_NS (1 << 23)

static int take_naps(void)
{
	for (int i = 0; i < NAPS; i++)
		syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = NAP_NS }, NULL);
	return 0;
}

/* Both ways: by a start time kept for each thread, and by the duration that the module offers. */
TEST_F(program, builds_a_latency_histogram)
{
	int starts = MAP(KTRACE_MAP_SHARED, .key_words = 1, .value_words = 1, .entries = 16);
	int by_start = MAP(KTRACE_MAP_SUM, .key_words = 1, .value_words = 2, .entries = 64);
	int by_duration = MAP(KTRACE_MAP_SUM, .key_words = 1, .value_words = 2, .entries = 64);
	enum {
		TID = 1,
		NOW,
		START,
		TOOK,
		BUCKET
	};
	uint64_t *entries, began = now_ns(), elapsed;

	EMIT(CONTEXT, .dst = TID, .mode = KTRACE_CONTEXT_TID);
	EMIT(CONTEXT, .dst = NOW, .mode = KTRACE_CONTEXT_TIME);
	EMIT(SET, .a = TID, .b = NOW, .imm = starts);
	attach_syscall(self->session, KTRACE_PROBE_SYSCALL_ENTRY, LOAD(), SYS_nanosleep, 0);

	EMIT(CONTEXT, .dst = TID, .mode = KTRACE_CONTEXT_TID);
	EMIT(CONTEXT, .dst = NOW, .mode = KTRACE_CONTEXT_TIME);
	EMIT(GET, .dst = START, .a = TID, .imm = starts);
	EMIT(DELETE, .a = TID, .imm = starts);
	EMIT(SUB, .dst = TOOK, .a = NOW, .b = START);
	EMIT(LOG2, .dst = BUCKET, .a = TOOK);
	EMIT(AGGREGATE, .a = BUCKET, .b = TOOK, .imm = by_start);
	EMIT(CONTEXT, .dst = TOOK, .mode = KTRACE_CONTEXT_DURATION);
	EMIT(LOG2, .dst = BUCKET, .a = TOOK);
	EMIT(AGGREGATE, .a = BUCKET, .b = TOOK, .imm = by_duration);
	attach_syscall(self->session, KTRACE_PROBE_SYSCALL, LOAD(), SYS_nanosleep, 0);
	trace_to_end(self->session, spawn(take_naps));
	elapsed = now_ns() - began;

	for (int map = by_start; map <= by_duration; map++) {
		long buckets = must(ktrace_map_read(self->session, map, 0, &entries));
		uint64_t naps = 0, total = 0;

		for (const uint64_t *entry = entries; buckets--; entry += 3) {
			EXPECT_GE(entry[0], 24U);
			EXPECT_EQ(entry[0], 64U - __builtin_clzll(entry[2] / entry[1]));
			naps += entry[1];
			total += entry[2];
		}
		EXPECT_EQ(NAPS, naps);
		EXPECT_LT(total, elapsed);
		free(entries);
	}
	EXPECT_EQ(0, ktrace_map_read(self->session, starts, 0, &entries));
	EXPECT_EQ(0U, drain(self->session).events);
}

static volatile bool storm_is_over;

static void *call_in_storm(void *unused)
{
	fixture(FIXTURE_START_STORM, FIXTURE_IN_NMI);
	fixture(FIXTURE_CALL, 60000);
	fixture(FIXTURE_STOP_STORM, 0);
	storm_is_over = true;
	return NULL;
}

static uint64_t take_total(struct ktrace_session *session, int map, size_t entry_words)
{
	uint64_t *entries, total = 0;
	long count = must(ktrace_map_read(session, map, KTRACE_MAP_CLEAR, &entries));

	while (count--)
		total += entries[count * entry_words + 1];
	free(entries);
	return total;
}

TEST_F_TIMEOUT(program, clearing_loses_no_update_even_from_an_nmi, PATIENCE_S)
{
	int aggregate = MAP(KTRACE_MAP_SUM, .key_words = 1, .value_words = 2, .entries = 256);
	int shared = MAP(KTRACE_MAP_SHARED, .key_words = 1, .value_words = 1, .entries = 256);
	uint16_t key = REGISTERS(1), one = ktrace_builder_constant(&self->builder, 1);
	uint64_t aggregated = 0, increased = 0, faults[6], calls;
	pthread_t thread;
	bool is_last;
	int program;

	EMIT(ARG, .dst = key);
	EMIT(AND, .dst = key, .a = key, .imm = 127);
	EMIT(AGGREGATE, .a = key, .imm = aggregate);
	EMIT(INCREASE, .dst = REGISTERS(1), .a = key, .b = one, .imm = shared);
	program = LOAD();
	attach_fixture(self->session, KTRACE_PROBE_ENTRY, program, "fixture_target", 1);
	start_on_system(self->session);
	pthread_create(&thread, NULL, call_in_storm, NULL);
	do {
		is_last = storm_is_over;
		aggregated += take_total(self->session, aggregate, 3);
		increased += take_total(self->session, shared, 2);
	} while (!is_last);
	pthread_join(thread, NULL);

	calls = fixture(FIXTURE_TAKE_COUNT, 0);
	must(ktrace_program_faults(self->session, program, faults, ARRAY_SIZE(faults)));
	EXPECT_EQ(calls, aggregated);
	EXPECT_EQ(calls, increased + faults[4]);
}

TEST_F(program, failed_read_of_a_map_takes_nothing_out)
{
	int map = MAP(KTRACE_MAP_SUM, .key_words = 1, .value_words = 2, .entries = 4);
	struct ktrace_map_read read = { .map = map, .flags = KTRACE_MAP_CLEAR };
	uint16_t key = REGISTERS(1);
	uint64_t faults[3];
	int program;

	EMIT(ARG, .dst = key);
	EMIT(AGGREGATE, .a = key, .imm = map);
	program = LOAD();
	pin_to(0);
	attach_fixture(self->session, KTRACE_PROBE_ENTRY, program, "fixture_target", 1);
	start_on(self->session, getpid());
	fixture(FIXTURE_CALL, 10);

	EXPECT_EQ(-1, ioctl(ktrace_fd(self->session), KTRACE_IOC_MAP_READ, &read));
	EXPECT_EQ(ENOSPC, errno);
	EXPECT_EQ(4U, read.count);
	EXPECT_EQ(-1, ioctl(ktrace_fd(self->session), KTRACE_IOC_MAP_READ, &read));
	EXPECT_EQ(EFAULT, errno);
	EXPECT_EQ(4U, take_total(self->session, map, 3));
	must(ktrace_program_faults(self->session, program, faults, ARRAY_SIZE(faults)));
	EXPECT_EQ(6U, faults[1]);
}

static int call_twice(void)
{
	return fixture(FIXTURE_CALL, 2);
}

TEST_F(program, task_map_is_each_task_s_own)
{
	int map = MAP(KTRACE_MAP_TASK, .value_words = 1);
	uint16_t sum = ktrace_builder_constant(&self->builder, 1);
	pid_t child;

	EMIT(INCREASE, .dst = sum, .b = sum, .imm = map);
	EMIT(PUT, .a = sum, .imm = 1);
	attach_fixture(self->session, KTRACE_PROBE_ENTRY, LOAD(), "fixture_target", 0);
	start_on(self->session, getpid());
	call_twice();
	child = spawn(call_twice);
	let_go(child);
	reap(child);
	call_twice();
	for (const char *expected = "121234"; *expected; expected++)
		EXPECT_EQ((uint64_t)(*expected - '0'), next_event(self->session)->words[0]);
}

static const char *function_at(const struct ktrace_kallsyms *kallsyms, uint64_t address)
{
	const struct ktrace_symbol *best = &(struct ktrace_symbol){ .name = "" };

	ktrace_array_for_each(symbol, &kallsyms->symbols)
		if (symbol->address <= address && symbol->address > best->address)
			best = symbol;
	return best->name;
}

TEST_F_TIMEOUT(program, stacks_start_at_the_probe_and_are_interned, PATIENCE_S)
{
	enum {
		DEPTH = 8
	};
	int stacks = MAP(KTRACE_MAP_SHARED, .key_words = DEPTH, .value_words = 1, .entries = 8);
	uint16_t id = REGISTERS(1), frames = REGISTERS(DEPTH);
	struct ktrace_kallsyms kallsyms;
	uint64_t *entries;
	int program;

	EMIT(STACK, .dst = frames, .imm = DEPTH);
	EMIT(INTERN, .dst = id, .a = frames, .imm = stacks);
	EMIT(PUT, .a = id, .imm = 1 + DEPTH);
	program = LOAD();
	attach_fixture(self->session, KTRACE_PROBE_ENTRY, program, "fixture_target", 0);
	attach_fixture(self->session, KTRACE_PROBE_RETURN, program, "fixture_target", 0);
	start_on(self->session, getpid());
	fixture(FIXTURE_CALL, 3);

	must(ktrace_kallsyms_read(&kallsyms, KTRACE_KALLSYMS));
	for (uint64_t i = 0; i < 6; i++) {
		const uint64_t *words = next_event(self->session)->words;
		const uint64_t *caller = words + (i % 2 ? 1 : 2);

		EXPECT_EQ(1 + i % 2, words[0]);
		EXPECT_STREQ(i % 2 ? "fixture_ioctl" : "fixture_target",
			     function_at(&kallsyms, words[1]));
		EXPECT_STREQ("fixture_ioctl", function_at(&kallsyms, caller[0]));
		EXPECT_STREQ(SYSCALL_FUNCTION("ioctl"), function_at(&kallsyms, caller[1]));
	}
	EXPECT_EQ(2, ktrace_map_read(self->session, stacks, 0, &entries));
}

/* Both return hooks share one return address, and neither may show in a stack. */
TEST_F_TIMEOUT(program, stacks_are_right_across_a_tail_call, PATIENCE_S)
{
	enum {
		DEPTH = 3,
		LAND_ENTRY = KTRACE_FIRST_SITE,
		LAND_RETURN,
		LEAP_RETURN
	};
	uint16_t frames = REGISTERS(DEPTH);
	struct ktrace_kallsyms kallsyms;
	int program;

	EMIT(STACK, .dst = frames, .imm = DEPTH);
	EMIT(PUT, .a = frames, .imm = DEPTH);
	program = LOAD();
	attach_fixture(self->session, KTRACE_PROBE_ENTRY, program, "fixture_land", 0);
	attach_fixture(self->session, KTRACE_PROBE_RETURN, program, "fixture_land", 0);
	attach_fixture(self->session, KTRACE_PROBE_RETURN, program, "fixture_leap", 0);
	start_on(self->session, getpid());
	EXPECT_EQ(7, fixture(FIXTURE_CALL_BY_TAIL, 5));

	must(ktrace_kallsyms_read(&kallsyms, KTRACE_KALLSYMS));
	for (uint32_t site = LAND_ENTRY; site <= LEAP_RETURN; site++) {
		const struct ktrace_event *event = next_event(self->session);
		const uint64_t *caller = event->words + (site == LAND_ENTRY);

		EXPECT_EQ(site, event->site);
		EXPECT_STREQ("fixture_ioctl", function_at(&kallsyms, caller[0]));
		EXPECT_STREQ(SYSCALL_FUNCTION("ioctl"), function_at(&kallsyms, caller[1]));
	}
}

TEST_F(program, filters_and_stops_its_session)
{
	uint16_t call = REGISTERS(1), keep = LABEL(), go_on = LABEL();
	const struct ktrace_event *event;

	EMIT(ARG, .dst = call);
	EMIT(JUMP, .dst = keep, .a = call, .imm = 7, .mode = KTRACE_GREATER);
	EMIT(DROP);
	PLACE(keep);
	EMIT(JUMP, .dst = go_on, .a = call, .imm = 9, .mode = KTRACE_LESS);
	EMIT(STOP);
	PLACE(go_on);
	EMIT(RECORD);
	attach_fixture(self->session, KTRACE_PROBE_ENTRY, LOAD(), "fixture_target", 1);
	start_on(self->session, getpid());
	fixture(FIXTURE_CALL, 100);

	EXPECT_EQ(8U, next_event(self->session)->words[0]);
	EXPECT_EQ(9U, next_event(self->session)->words[0]);
	EXPECT_EQ(0, ktrace_next(self->session, &event, -1));
	EXPECT_EQ(2U, counters_of(self->session, 0).hits);
	EXPECT_EQ(8U, counters_of(self->session, 0).filtered);
}

TEST_F(program, runs_once_before_and_after_the_session)
{
	uint16_t pid = REGISTERS(1), comm = REGISTERS(2);
	const struct ktrace_event *event;
	int program;

	EMIT(CONTEXT, .dst = pid, .mode = KTRACE_CONTEXT_PID);
	EMIT(COMM, .dst = comm);
	EMIT(PUT, .a = pid, .imm = 3);
	program = LOAD();
	EXPECT_EQ(KTRACE_STATE_CREATED, ktrace_program_run(self->session, program));
	must(ktrace_stop(self->session));
	EXPECT_EQ(KTRACE_STATE_STOPPED, ktrace_program_run(self->session, program));
	for (int i = 0; i < 2; i++) {
		event = next_event(self->session);
		EXPECT_EQ(KTRACE_NOTICE_RUN, event->site);
		EXPECT_EQ((uint64_t)getpid(), event->words[0]);
		EXPECT_STREQ("programs", (const char *)&event->words[1]);
	}
}

TEST_F(program, that_never_ends_is_cut_off_and_counted)
{
	uint16_t value = REGISTERS(1), again = LABEL();
	uint64_t faults[3];
	int program;

	PLACE(again);
	EMIT(LOAD, .dst = value, .imm = 16, .mode = 3);
	EMIT(JUMP, .dst = again, .mode = KTRACE_ALWAYS);
	program = LOAD();
	attach_fixture(self->session, KTRACE_PROBE_ENTRY, program, "fixture_target", 0);
	start_on(self->session, getpid());
	fixture(FIXTURE_CALL, 2);

	must(ktrace_program_faults(self->session, program, faults, ARRAY_SIZE(faults)));
	EXPECT_GT(faults[0], 1000U);
	EXPECT_EQ(2U, faults[1]);
	EXPECT_EQ(2U, counters_of(self->session, 0).lost[KTRACE_LOST_PROGRAM]);
	EXPECT_EQ(2U, drain(self->session).lost);
}

TEST_HARNESS_MAIN
