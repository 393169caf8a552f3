// SPDX-License-Identifier: GPL-2.0-only
/*
 * The workload of the benchmarks of user probes. It prints the nanoseconds that
 * one call took in the best of its rounds.
 *
 *	user_load stepped|opens_with_push|marked ROUNDS TURNS
 */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sdt.h>
#include <time.h>

#define FUNCTION(name, code)                                                          \
	".globl " name "; .type " name ", @function; " name ": " code "; .size " name \
	", . - " name "\n"

__asm__(".pushsection .text\n" FUNCTION("stepped", "mov %rdi, %rax; ret")
		FUNCTION("opens_with_push", "endbr64; push %rbx; pop %rbx; ret") ".macro many; " FUNCTION(
			"many_\\@", "endbr64; push %rbx; pop %rbx; ret") ".endm\n"
									 ".rept 500; many; .endr\n"
									 ".popsection");

void marked(long n);

void marked(long n)
{
	DTRACE_PROBE1(load, mark, n);
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int argc, char **argv)
{
	void (*function)(long n) = argc == 4 ? dlsym(RTLD_DEFAULT, argv[1]) : NULL;
	double best = 1e30;
	long turns;

	if (!function)
		errx(2, "usage: user_load FUNCTION ROUNDS TURNS");
	turns = strtol(argv[3], NULL, 10);
	for (long rounds = strtol(argv[2], NULL, 10); rounds--;) {
		double start = now(), took;

		for (long i = 0; i < turns; i++)
			function(i);
		took = now() - start;
		best = took < best ? took : best;
	}
	printf("%.0f\n", best / turns);
	return 0;
}
