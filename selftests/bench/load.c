// SPDX-License-Identifier: GPL-2.0-only
/*
 * The benchmarks' workload. It prints the nanoseconds that one turn of a loop
 * took in the best of its rounds, which is one that nothing else ran in.
 *
 *	load getppid|files|processes|keys|threads|server ROUNDS TURNS [SIZE]
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define STACK_BYTES (1 << 16)
#define MESSAGE_BYTES 200

static long size = 1;
static pthread_barrier_t barrier;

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

/* The first argument takes @size values. */
static void vary_argument(long turns)
{
	while (turns--)
		syscall(SYS_close, 1000 + turns % size);
}

static void run_threads(void *(*work)(void *), long turns)
{
	pthread_t *threads = calloc(size, sizeof(*threads));
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_BYTES);
	pthread_barrier_init(&barrier, NULL, size);
	for (long i = 0; i < size; i++)
		if (!threads || pthread_create(&threads[i], &small, work, (void *)(turns / size)))
			errx(1, "cannot start a thread");
	for (long i = 0; i < size; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

static void *yield(void *turns)
{
	pthread_barrier_wait(&barrier);
	for (long i = 0; i < (long)turns; i++)
		sched_yield();
	return NULL;
}

/* Each call comes from another thread than the one before. */
static void take_turns(long turns)
{
	run_threads(yield, turns);
}

static void *echo(void *listener)
{
	int fd = accept((int)(long)listener, NULL, NULL);
	char message[MESSAGE_BYTES];
	ssize_t length;

	while ((length = recv(fd, message, sizeof(message), 0)) > 0)
		send(fd, message, length, 0);
	close(fd);
	return NULL;
}

static void *converse(void *turns)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	long listener = socket(AF_INET, SOCK_STREAM, 0), fd = socket(AF_INET, SOCK_STREAM, 0);
	char message[MESSAGE_BYTES] = "GET /index.html HTTP/1.1\r\nHost: localhost\r\n\r\n";
	socklen_t length = sizeof(address);
	pthread_t server;

	if (bind(listener, &address, length) || listen(listener, 1) ||
	    getsockname(listener, &address, &length) ||
	    pthread_create(&server, NULL, echo, (void *)listener) || connect(fd, &address, length))
		err(1, "loopback");
	for (long i = 0; i < (long)turns; i++)
		if (send(fd, message, sizeof(message), 0) < 0 ||
		    recv(fd, message, sizeof(message), MSG_WAITALL) < 0)
			err(1, "loopback");
	close(fd);
	pthread_join(server, NULL);
	close(listener);
	return NULL;
}

/* Each of @size clients has a thread that serves it. */
static void serve(long turns)
{
	run_threads(converse, turns);
}

static const struct {
	const char *name;
	void (*work)(long turns);
} loads[] = {
	{ "getppid", ask_for_parent }, { "files", use_files },	  { "processes", start_processes },
	{ "keys", vary_argument },     { "threads", take_turns }, { "server", serve },
};

int main(int argc, char **argv)
{
	void (*work)(long turns) = NULL;
	double best = 1e30;
	long turns;

	for (size_t i = 0; argc >= 4 && i < sizeof(loads) / sizeof(*loads); i++)
		if (!strcmp(argv[1], loads[i].name))
			work = loads[i].work;
	if (!work)
		errx(2, "usage: load KIND ROUNDS TURNS [SIZE]");
	if (argc > 4)
		size = strtol(argv[4], NULL, 10);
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
