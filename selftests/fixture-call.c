// SPDX-License-Identifier: GPL-2.0-only
/* Makes one request of the fixture module for a shell, and prints the answer. */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "support/support.h"

#define REQUEST(name)                 \
	{                             \
#name, FIXTURE_##name \
	}

static const struct {
	const char *name;
	enum fixture_request request;
} requests[] = {
	REQUEST(CALL),	     REQUEST(TAKE_COUNT),     REQUEST(SLEEP),
	REQUEST(SLEEPERS),   REQUEST(WAKE),	      REQUEST(START_STORM),
	REQUEST(STOP_STORM), REQUEST(CALL_NAMESAKES), REQUEST(CALL_BY_TAIL),
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(requests); i++)
		if (!strcmp(argv[1], requests[i].name))
			return printf("%ld\n", fixture(requests[i].request,
						       argc > 2 ? strtol(argv[2], NULL, 0) : 0)) <
			       0;
	errx(2, "usage: fixture-call REQUEST [ARGUMENT]");
}
