// SPDX-License-Identifier: GPL-2.0-only
#include "session/ending.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

#define TARGET_CHECK_US 100000
/* timeout(1) and sudo can deliver one interrupt twice. */
#define REPEAT_MS 1000

static const int interrupts[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };

static struct ktrace_session *volatile watched;
static pid_t command_pid, target_pid;
static int target_fd = -1;
static bool awaits_all;
static volatile sig_atomic_t ending_signal;

static bool has_command_ended(void)
{
	siginfo_t info = {};

	return command_pid && !waitid(P_PID, command_pid, &info, WEXITED | WNOHANG | WNOWAIT) &&
	       info.si_pid;
}

/* A thread has no pidfd, so only its pid can tell. */
static bool has_target_ended(void)
{
	if (target_fd >= 0)
		return poll(&(struct pollfd){ .fd = target_fd, .events = POLLIN }, 1, 0) > 0;
	return target_pid && kill(target_pid, 0) && errno == ESRCH;
}

static bool has_ended(void)
{
	if (awaits_all) /* NOLINTNEXTLINE(bugprone-signal-handler): it is one ioctl() */
		return watched && !ktrace_census(watched);
	return has_command_ended() || has_target_ended();
}

static void stop_session(void)
{
	if (watched)
		ktrace_stop(watched); /* NOLINT(bugprone-signal-handler): it is one ioctl() */
	watched = NULL;
}

/*
 * Each interrupt goes a step further. The first is for the command, which is
 * traced to its end; the terminal has already sent it one that was typed. The
 * next ends the trace, and the next ends us.
 */
static void on_interrupt(int number, const siginfo_t *info)
{
	static uint64_t last_ms;
	uint64_t now_ms = ktrace_clock_read(CLOCK_MONOTONIC) / 1000000;

	if (last_ms && now_ms - last_ms < REPEAT_MS)
		return;
	if (!last_ms && watched && command_pid && !has_command_ended()) {
		if (info->si_code != SI_KERNEL)
			kill(command_pid, number);
	} else if (watched) {
		ending_signal = number;
		stop_session();
	} else {
		signal(number, SIG_DFL);
		raise(number);
	}
	last_ms = now_ms;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	int saved = errno;

	if (number != SIGCHLD && number != SIGALRM)
		on_interrupt(number, info);
	else if (has_ended())
		stop_session();
	errno = saved;
}

void ktrace_ending_watch(struct ktrace_session *session, pid_t command, pid_t target,
			 bool until_empty)
{
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP };
	struct timeval period = { .tv_usec = TARGET_CHECK_US };
	struct sigaction hangup;

	watched = session;
	command_pid = command;
	awaits_all = until_empty;
	target_pid = target;
	target_fd = target ? pidfd_open(target, 0) : -1;

	sigaction(SIGHUP, NULL, &hangup);
	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < ARRAY_SIZE(interrupts); i++)
		if (interrupts[i] != SIGHUP || hangup.sa_handler != SIG_IGN) /* under nohup */
			sigaction(interrupts[i], &action, NULL);
	sigaction(SIGCHLD, &action, NULL);
	sigaction(SIGALRM, &action, NULL);
	signal(SIGPIPE, SIG_IGN);
	sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
	if (target || until_empty)
		setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL);
}

int ktrace_ending_signal(void)
{
	return ending_signal;
}

void ktrace_ending_forget(void)
{
	watched = NULL;
}
