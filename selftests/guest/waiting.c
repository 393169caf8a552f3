// SPDX-License-Identifier: GPL-2.0-only
/* A target waits for the reader rather than lose a syscall, and comes to no harm by it. */
#include <kselftest_harness.h>
#include <sys/stat.h>
#include <sys/time.h>

#include "base/file.h"
#include "support/support.h"

#define CALLS 20000
#define FREEZER "/sys/fs/cgroup/ktrace_selftest"

static volatile long *progress;

FIXTURE(waiter)
{
	struct ktrace_session *session;
	pid_t child;
};

static void note_signal(int number)
{
	progress[1]++;
}

/* Fails if any call is interrupted, or returns what it should not. */
static int count_up(void)
{
	int null = open("/dev/null", O_WRONLY);

	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = note_signal }, NULL);
	for (long i = 0; i < CALLS; i++) {
		if (pwrite(null, "", 1, i) != 1)
			return 1;
		*progress = i + 1;
	}
	return 0;
}

static void await_standstill(pid_t child)
{
	eventually(*progress && state_of(child) == 'S');
}

/* The child is forked first, so that it does not hold the session open. */
FIXTURE_SETUP(waiter)
{
	progress = shared_memory(2 * sizeof(*progress));
	self->child = spawn(count_up);
	self->session = open_session(.ring_bytes = 16384);
	attach_syscall(self->session, KTRACE_PROBE_SYSCALL, KTRACE_PROGRAM_RECORD, SYS_pwrite64, 4);
	ASSERT_TRUE(start_on(self->session, self->child));
	let_go(self->child);
	await_standstill(self->child);
	ASSERT_LT(*progress, CALLS);
}

FIXTURE_TEARDOWN(waiter)
{
	ktrace_close(self->session);
}

static void expect_calls(struct __test_metadata *_metadata, struct ktrace_session *session,
			 uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		ASSERT_EQ(i, next_event(session)->words[5]);
	EXPECT_EQ(0U, drain(session).events);
	EXPECT_EQ(count, counters_of(session, 0).hits);
	EXPECT_EQ(0U, lost_in(counters_of(session, 0)));
}

TEST_F_TIMEOUT(waiter, loses_nothing, PATIENCE_S)
{
	expect_calls(_metadata, self->session, CALLS);
	EXPECT_EQ(0, reap(self->child));
}

TEST_F_TIMEOUT(waiter, takes_signals_without_eintr, PATIENCE_S)
{
	for (long signals = 1; signals <= 300; signals++) {
		kill(self->child, SIGUSR1);
		eventually(progress[1] == signals);
	}
	expect_calls(_metadata, self->session, CALLS);
	EXPECT_EQ(0, reap(self->child));
}

TEST_F_TIMEOUT(waiter, can_be_stopped, PATIENCE_S)
{
	int status;

	kill(self->child, SIGSTOP);
	ASSERT_EQ(self->child, waitpid(self->child, &status, WUNTRACED));
	EXPECT_TRUE(WIFSTOPPED(status));
	let_go(self->child);
	expect_calls(_metadata, self->session, CALLS);
	EXPECT_EQ(0, reap(self->child));
}

static bool is_frozen(void)
{
	char *events;
	bool frozen;

	must(ktrace_file_read(FREEZER "/cgroup.events", &events));
	frozen = strstr(events, "frozen 1");
	free(events);
	return frozen;
}

TEST_F_TIMEOUT(waiter, can_be_frozen, PATIENCE_S)
{
	must_sys(mkdir(FREEZER, 0755));
	write_file(FREEZER "/cgroup.procs", "%d", self->child);
	write_file(FREEZER "/cgroup.freeze", "1");
	eventually(is_frozen());
	write_file(FREEZER "/cgroup.freeze", "0");
	expect_calls(_metadata, self->session, CALLS);
	EXPECT_EQ(0, reap(self->child));
	eventually(!rmdir(FREEZER));
}

/* The write fails if any task refuses to freeze. */
TEST_F_TIMEOUT(waiter, does_not_hold_up_suspend, PATIENCE_S)
{
	write_file("/sys/module/suspend/parameters/pm_test_delay", "0");
	write_file("/sys/power/pm_test", "freezer");
	write_file("/sys/power/state", "freeze");
	write_file("/sys/power/pm_test", "none");
	expect_calls(_metadata, self->session, CALLS);
	EXPECT_EQ(0, reap(self->child));
}

TEST_F(waiter, can_be_killed_and_its_last_call_still_arrives)
{
	kill(self->child, SIGKILL);
	EXPECT_EQ(SIGKILL, reap(self->child));
	expect_calls(_metadata, self->session, *progress + 1);
}

TEST_F_TIMEOUT(waiter, goes_free_when_the_session_stops, PATIENCE_S)
{
	uint64_t made = *progress + 1;

	must(ktrace_stop(self->session));
	EXPECT_EQ(0, reap(self->child));
	expect_calls(_metadata, self->session, made);
}

static int hold_session(void)
{
	return pause();
}

TEST_F_TIMEOUT(waiter, goes_free_when_the_tracer_dies, PATIENCE_S)
{
	pid_t tracer = spawn(hold_session);

	ktrace_close(self->session);
	self->session = NULL;
	usleep(200000);
	EXPECT_LT(*progress, CALLS);
	kill(tracer, SIGKILL);
	reap(tracer);
	EXPECT_EQ(0, reap(self->child));
}

TEST(tracer_inside_its_tree_never_waits_for_itself)
{
	struct ktrace_session *session = open_session(.ring_bytes = 4096);

	attach_syscall(session, KTRACE_PROBE_SYSCALL, KTRACE_PROGRAM_RECORD, SYS_getppid, 0);
	EXPECT_FALSE(start_on(session, getpid()));
	for (int i = 0; i < 1000; i++)
		getppid();
	EXPECT_GT(drain(session).lost, 0U);
}

#define READERS 200
#define READ_BYTES (1 << 20)
#define READ_WORDS (READ_BYTES / sizeof(uint64_t))

static int source;

/* Reader N reads from word N on, in a file whose words count up. */
static void *read_a_megabyte(void *number)
{
	void *buffer =
		mmap(NULL, READ_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ssize_t got;

	got = pread(source, buffer, READ_BYTES, (long)number * sizeof(uint64_t));
	munmap(buffer, READ_BYTES);
	if (got != READ_BYTES)
		_exit(1);
	return NULL;
}

static int run_readers(void)
{
	pthread_t threads[READERS];

	for (long i = 0; i < READERS; i++)
		if (pthread_create(&threads[i], NULL, read_a_megabyte, (void *)i))
			return 1;
	for (int i = 0; i < READERS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

static int capture_what_is_read(struct ktrace_session *session)
{
	struct ktrace_builder builder = {};
	uint16_t offset = ktrace_builder_registers(&builder, 3), buffer = offset + 1,
		 size = offset + 2;

	KTRACE_EMIT(&builder, ARG, .dst = offset, .imm = 3);
	KTRACE_EMIT(&builder, ARG, .dst = buffer, .imm = 1);
	KTRACE_EMIT(&builder, CONTEXT, .dst = size, .mode = KTRACE_CONTEXT_VALUE);
	KTRACE_EMIT(&builder, CAPTURE, .a = buffer, .b = size, .mode = KTRACE_USER);
	KTRACE_EMIT(&builder, PUT, .a = offset, .imm = 1);
	return must(ktrace_builder_load(&builder, session));
}

FIXTURE(crowd){};

FIXTURE_SETUP(crowd)
{
	static uint64_t words[READ_WORDS + READERS];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = i;
	source = must_sys(memfd_create("words", 0));
	ASSERT_EQ(sizeof(words), write(source, words, sizeof(words)));
}

FIXTURE_TEARDOWN(crowd)
{
	close(source);
}

TEST_F_TIMEOUT(crowd, of_large_reads_is_captured_whole, PATIENCE_S)
{
	pid_t child = spawn(run_readers);
	struct ktrace_session *session = open_session(.ring_bytes = 64 << 10);
	bool seen[READERS] = {};

	attach_syscall(session, KTRACE_PROBE_SYSCALL, capture_what_is_read(session), SYS_pread64,
		       4);
	start_on(session, child);
	let_go(child);
	eventually(counters_of(session, 0).hits == READERS);

	for (int i = 0; i < READERS; i++) {
		const uint64_t *words = next_event(session)->words;
		const struct ktrace_field *field = ktrace_field_take(&words);
		const uint64_t *data = (const uint64_t *)(field + 1);
		uint64_t reader = *words / sizeof(uint64_t), wrong = 0;

		ASSERT_EQ(READ_BYTES, field->size);
		ASSERT_EQ(KTRACE_FIELD_LATE, field->flags);
		ASSERT_LT(reader, READERS);
		ASSERT_FALSE(seen[reader]);
		seen[reader] = true;
		for (size_t at = 0; at < READ_WORDS; at++)
			wrong += data[at] != reader + at;
		ASSERT_EQ(0U, wrong);
	}
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(0U, drain(session).events);
	EXPECT_EQ(0U, lost_in(counters_of(session, 0)));
}

TEST_HARNESS_MAIN
