// SPDX-License-Identifier: GPL-2.0-only
/* Whose events a session sees, and under what names. Each workload marks itself with umask(). */
#include <kselftest_harness.h>
#include <linux/sched.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "support/support.h"

#define CGROUP "/sys/fs/cgroup/ktrace_selftest"

FIXTURE(target)
{
	struct ktrace_session *session;
};

static struct ktrace_session *watch_marks(void)
{
	struct ktrace_session *session = open_session();

	attach_syscall(session, KTRACE_PROBE_SYSCALL, KTRACE_PROGRAM_RECORD, SYS_umask, 1);
	return session;
}

FIXTURE_SETUP(target)
{
	self->session = watch_marks();
}

FIXTURE_TEARDOWN(target)
{
	ktrace_close(self->session);
}

static uint64_t mark_of(const struct ktrace_event *event)
{
	return event->words[2];
}

static void *exec_from_thread(void *unused)
{
	umask(4);
	execl("/bin/sh", "sh", "-c", "umask 5", NULL);
	return NULL;
}

static int branch_out(void)
{
	pthread_t thread;

	umask(1);
	if (!fork()) {
		umask(2);
		/* NOLINTBEGIN(clang-analyzer-*): the child of vfork() makes only bare syscalls */
		if (!vfork()) {
			umask(3);
			_exit(0);
		}
		/* NOLINTEND(clang-analyzer-*) */
		_exit(0);
	}
	wait(NULL);
	pthread_create(&thread, NULL, exec_from_thread, NULL);
	return pause();
}

TEST_F(target, tree_follows_fork_clone_and_exec_from_a_thread)
{
	pid_t child = spawn(branch_out);
	struct ktrace_task_name tasks[6] = {};
	const struct ktrace_event *event;

	start_on(self->session, child);
	umask(077);
	let_go(child);
	ASSERT_EQ(0, reap(child));
	must(ktrace_stop(self->session));
	/* The shell reads its mask before it sets it. */
	while (must(ktrace_next(self->session, &event, -1))) {
		ASSERT_LT(mark_of(event), ARRAY_SIZE(tasks));
		if (mark_of(event) == 5 || !strcmp(event->task->comm, "targets"))
			tasks[mark_of(event)] = *event->task;
	}
	for (int mark = 1; mark <= 5; mark++) {
		EXPECT_NE(0U, tasks[mark].tid);
		EXPECT_EQ(mark != 2 && mark != 3, tasks[mark].pid == (uint32_t)child);
		EXPECT_EQ(mark != 4, tasks[mark].pid == tasks[mark].tid);
	}
	EXPECT_STREQ("sh", tasks[5].comm);
}

static int mark_once(void)
{
	umask(1);
	return 0;
}

static pid_t *grandchild;

static int raise_grandchild(void)
{
	*grandchild = spawn(mark_once);
	return reap(*grandchild);
}

TEST_F(target, tree_takes_in_those_born_before)
{
	pid_t child;

	grandchild = shared_memory(sizeof(*grandchild));
	child = spawn(raise_grandchild);
	let_go(child);
	eventually(*(volatile pid_t *)grandchild);
	start_on(self->session, child);
	let_go(*grandchild);
	ASSERT_EQ(0, reap(child));
	EXPECT_EQ((uint32_t)*grandchild, next_event(self->session)->task->pid);
}

TEST_F(target, tree_ignores_a_reused_pid)
{
	pid_t child = spawn(mark_once), again;
	struct clone_args args = { .exit_signal = SIGCHLD,
				   .set_tid = (uintptr_t)&child,
				   .set_tid_size = 1 };

	start_on(self->session, child);
	let_go(child);
	reap(child);
	/* Some of these get its task_struct too. */
	for (int i = 0; i < 30; i++) {
		eventually((again = syscall(SYS_clone3, &args, sizeof(args))) >= 0);
		if (!again)
			_exit(mark_once());
		ASSERT_EQ(child, again);
		reap(again);
	}
	EXPECT_EQ(1U, drain(self->session).events);
}

#define STORM_TASKS 1500

static void *mark_in_thread(void *unused)
{
	umask(1);
	fixture(FIXTURE_CALL, 1);
	return NULL;
}

/* More than the module keeps in reserve. */
static int start_many_tasks(void)
{
	for (int i = 0; i < STORM_TASKS; i++) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, mark_in_thread, NULL) ||
		    pthread_join(thread, NULL))
			return 1;
	}
	return 0;
}

TEST_F_TIMEOUT(target, tree_keeps_up_with_a_fork_storm, PATIENCE_S)
{
	trace_to_end(self->session, spawn(start_many_tasks));
	EXPECT_EQ(STORM_TASKS, drain(self->session).events);
	EXPECT_EQ(0U, counters_of(self->session, 0).untracked);
}

static int visit_cgroups(void)
{
	umask(1);
	write_file(CGROUP "/cgroup.procs", "0");
	umask(2);
	write_file(CGROUP "/below/cgroup.procs", "0");
	if (!fork()) {
		umask(3);
		fixture(FIXTURE_CALL, 7);
		_exit(0);
	}
	wait(NULL);
	write_file(CGROUP "/../cgroup.procs", "0");
	umask(4);
	return fixture(FIXTURE_CALL, 100);
}

TEST_F(target, cgroup_is_judged_at_each_call)
{
	pid_t child = spawn(visit_cgroups);
	int counted = attach_fixture(self->session, KTRACE_PROBE_ENTRY, KTRACE_PROGRAM_COUNT,
				     "fixture_target", 0);

	must_sys(mkdir(CGROUP, 0755));
	must_sys(mkdir(CGROUP "/below", 0755));
	must(ktrace_target(self->session, KTRACE_TARGET_CGROUP, open(CGROUP, O_RDONLY), 0));
	must(ktrace_start(self->session));
	let_go(child);
	EXPECT_EQ(0, reap(child));
	eventually(!rmdir(CGROUP "/below"));
	must_sys(rmdir(CGROUP));

	EXPECT_EQ(2U, mark_of(next_event(self->session)));
	EXPECT_EQ(3U, mark_of(next_event(self->session)));
	EXPECT_EQ(0U, drain(self->session).events);
	EXPECT_EQ(7U, counters_of(self->session, counted).hits);
}

TEST_F(target, system_leaves_out_only_the_tracer)
{
	pid_t before = spawn(mark_once), after;
	pthread_t thread;

	attach_fixture(self->session, KTRACE_PROBE_ENTRY, KTRACE_PROGRAM_RECORD, "fixture_target",
		       0);
	must(ktrace_target(self->session, KTRACE_TARGET_SYSTEM, 0, KTRACE_TARGET_NOT_SELF));
	must(ktrace_start(self->session));
	mark_in_thread(NULL);
	pthread_create(&thread, NULL, mark_in_thread, NULL);
	pthread_join(thread, NULL);
	let_go(before);
	reap(before);
	after = spawn(mark_once);
	let_go(after);
	reap(after);

	EXPECT_EQ((uint32_t)before, next_event(self->session)->task->pid);
	EXPECT_EQ((uint32_t)after, next_event(self->session)->task->pid);
	EXPECT_EQ(0U, drain(self->session).events);
}

TEST_F(target, rename_shows_at_once)
{
	pin_to(0);
	start_on(self->session, getpid());
	umask(022);
	prctl(PR_SET_NAME, "renamed");
	umask(022);
	EXPECT_STREQ("targets", next_event(self->session)->task->comm);
	EXPECT_STREQ("renamed", next_event(self->session)->task->comm);
}

static int ready[2], marked[2];

/* Pid 1 of a namespace: it must see its child as 2, and the outsider as 0. */
static int trace_from_inside(void)
{
	struct ktrace_session *session = watch_marks();
	pid_t child = spawn(mark_once);
	char byte;

	start_on_system(session);
	let_go(child);
	reap(child);
	if (write(ready[1], "", 1) != 1 || read(marked[0], &byte, 1) != 1)
		return 1;
	return next_event(session)->task->pid != 2 || next_event(session)->task->tid != 0;
}

TEST(pids_are_those_of_the_tracer)
{
	pid_t init;
	char byte;

	must_sys(pipe(ready) || pipe(marked) ? -1 : 0);
	must_sys(unshare(CLONE_NEWPID));
	init = fork();
	if (!init)
		_exit(trace_from_inside());
	ASSERT_EQ(1, read(ready[0], &byte, 1));
	umask(022);
	ASSERT_EQ(1, write(marked[1], "", 1));
	EXPECT_EQ(0, reap(init));
}

static int mark_in_new_namespace(void)
{
	pid_t pid;

	must_sys(unshare(CLONE_NEWPID));
	pid = fork();
	if (!pid)
		_exit(mark_once());
	*grandchild = pid;
	return reap(pid);
}

TEST_F(target, pids_of_a_container_are_seen_from_outside)
{
	grandchild = shared_memory(sizeof(*grandchild));
	trace_to_end(self->session, spawn(mark_in_new_namespace));
	EXPECT_EQ((uint32_t)*grandchild, next_event(self->session)->task->pid);
}

TEST_HARNESS_MAIN
