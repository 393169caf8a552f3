// SPDX-License-Identifier: GPL-2.0-only
/* Makes each syscall of its ABI once, in a child with no privilege and with bad arguments. */
#include <err.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NUMBERS 470
#define NOBODY 65534

static void make_call(long number)
{
	/* This ends those that block, whatever signals they hold off. */
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	timer_t timer;

	if (timer_create(CLOCK_MONOTONIC, &event, &timer) ||
	    timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_sec = 3 }, NULL))
		err(1, "a timer");
#ifdef SYS_vfork
	/* Its child would overwrite the address that syscall() returns to. */
	if (number == SYS_vfork) {
		vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork): both only exit */
		_exit(0);
	}
#endif
	syscall(number, -1L, -1L, -1L, -1L, -1L, -1L);
	_exit(0);
}

int main(void)
{
	if (setgid(NOBODY) || setuid(NOBODY))
		err(1, "dropping privileges");
	for (long number = 0; number < NUMBERS; number++) {
		pid_t child = fork();

		if (!child)
			make_call(number);
		if (child < 0 || waitpid(child, NULL, 0) != child)
			err(1, "a child");
	}
	return 0;
}
