// SPDX-License-Identifier: GPL-2.0-only
/*
 * The benchmarks' workload. It prints the nanoseconds that one turn of a loop
 * took in the best of its rounds, which is one that nothing else ran in.
 *
 *	load getppid|files|processes ROUNDS TURNS
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1e9 + time.tv_nsec;
}

static void ask_for_parent(long turns)
{
	while (turns--)
		syscall(SYS_getppid);
}

static void use_files(long turns)
{
	char buffer[64];

	while (turns--) {
		int fd = open("/dev/zero", O_RDWR);

		if (read(fd, buffer, sizeof(buffer)) < 0 || write(fd, buffer, sizeof(buffer)) < 0)
			err(1, "/dev/zero");
		close(fd);
	}
}

static void start_processes(long turns)
{
	while (turns--) {
		/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): it only exits */
		pid_t child = vfork();

		if (!child)
			_exit(0);
		if (child < 0 || waitpid(child, NULL, 0) != child)
			err(1, "a child");
	}
}

int main(int argc, char **argv)
{
	double best = 1e30;
	void (*work)(long turns);
	long turns;

	if (argc != 4)
		errx(2, "usage: load getppid|files|processes ROUNDS TURNS");
	work = !strcmp(argv[1], "files")       ? use_files
	       : !strcmp(argv[1], "processes") ? start_processes
					       : ask_for_parent;
	turns = strtol(argv[3], NULL, 10);
	for (long rounds = strtol(argv[2], NULL, 10); rounds--;) {
		double start = now(), took;

		work(turns);
		took = now() - start;
		best = took < best ? took : best;
	}
	printf("%.0f\n", best / turns);
	return 0;
}
