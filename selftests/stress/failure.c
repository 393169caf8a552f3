// SPDX-License-Identifier: GPL-2.0-only
#include "stress/failure.h"

#include <err.h>
#include <stdio.h>

#include "support/support.h"

static int fail_nth;

bool failure_next(struct failure *failure)
{
	if (failure->has_come)
		return ++failure->turn;
	if (failure->turn == 1)
		errx(1, "nothing was made to fail");
	dprintf(STDOUT_FILENO, "# %u failures\n", failure->turn - 1);
	return false;
}

void failure_arm(const struct failure *failure)
{
	char text[16];

	fail_nth = must_sys(open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC));
	must_sys(write(fail_nth, text, snprintf(text, sizeof(text), "%u", failure->turn)));
}

/* A failure that is still due can strike these two calls' own copies. */
void failure_disarm(struct failure *failure)
{
	char left[16] = "";
	int error = errno;

	failure->has_come = pread(fail_nth, left, sizeof(left), 0) > 0 && left[0] == '0';
	if (write(fail_nth, "0", 1) < 0 && errno != EFAULT)
		err(1, "fail-nth");
	close(fail_nth);
	errno = error;
}
