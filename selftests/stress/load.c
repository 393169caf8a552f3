// SPDX-License-Identifier: GPL-2.0-only
/*
 * The soak's workloads.
 *
 *	load known COUNT	takes exactly 5 * COUNT steps, in tasks of all kinds
 *	load storms		forks, execs, starts threads and sends signals, for ever
 */
#include <err.h>
#include <sys/prctl.h>
#include <sys/sdt.h>
#include <sys/time.h>

#include "support/support.h"

static long count;

/* Does once each thing that the soak's sessions count. */
__attribute__((noinline)) long load_step(long number)
{
	DTRACE_PROBE1(load, step, number);
	fixture(FIXTURE_CALL_BY_TAIL, number);
	must_sys(prctl(PR_SET_NAME, "stepped"));
	return syscall(SYS_getppid) + number;
}

static long (*volatile step)(long number) = load_step;

/* It ends in a jump through a pointer. */
__attribute__((noinline)) long load_relay(long number)
{
	return step(number);
}

static void *take_steps(void *unused)
{
	for (long i = 0; i < count; i++)
		load_relay(i);
	fixture(FIXTURE_CALL, count);
	return NULL;
}

static void step_in_handler(int number)
{
	load_relay(number);
}

static void ignore(int number)
{
}

static int take_known_steps(char *program, char *count_text)
{
	struct itimerval often = { { 0, 50000 }, { 0, 50000 } };
	pid_t forked, replaced;
	pthread_t thread;

	signal(SIGALRM, ignore);
	fixture(FIXTURE_SLEEPERS, 0);
	forked = must_sys(fork());
	if (!forked)
		_exit(!!take_steps(NULL));
	replaced = must_sys(fork());
	if (!replaced)
		_exit(execl(program, program, "steps", count_text, NULL));
	must_sys(setitimer(ITIMER_REAL, &often, NULL));
	must(-pthread_create(&thread, NULL, take_steps, NULL));
	take_steps(NULL);
	for (long i = 0; i < count; i++)
		raise(SIGUSR1);
	pthread_join(thread, NULL);
	return reap(forked) || reap(replaced);
}

static void *exec_from_thread(void *program)
{
	take_steps(NULL);
	_exit(execl(program, program, "steps", "1", NULL));
}

/* A child dies in its steps, is stopped in them, or has a thread take its place by exec. */
static _Noreturn void raise_storms(char *program)
{
	static const int signals[] = { SIGUSR1, SIGSTOP, SIGCONT, SIGURG, SIGKILL };

	count = 2;
	for (unsigned int round = 0;; round++) {
		pid_t child = must_sys(fork());
		pthread_t thread;

		if (!child) {
			must(-pthread_create(&thread, NULL, exec_from_thread, program));
			for (;;)
				pause();
		}
		usleep(round % 7 * 10000);
		for (size_t i = 0; i < round % (ARRAY_SIZE(signals) + 1); i++)
			kill(child, signals[i]);
		kill(child, SIGCONT);
		reap(child);
		/* Virtual CPUs share one real one, however nice this is. */
		if (round % 16 == 15)
			sleep(5);
	}
}

int main(int argc, char **argv)
{
	const struct sigaction stepping = { .sa_handler = step_in_handler, .sa_flags = SA_RESTART };

	must_sys(sigaction(SIGUSR1, &stepping, NULL));
	count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	if (argc == 3 && !strcmp(argv[1], "known"))
		return take_known_steps(argv[0], argv[2]);
	if (argc == 3 && !strcmp(argv[1], "steps"))
		return !!take_steps(NULL);
	if (argc == 2 && !strcmp(argv[1], "storms"))
		raise_storms(argv[0]);
	errx(2, "usage: load (known COUNT | storms)");
}
