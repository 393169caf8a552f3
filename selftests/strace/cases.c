// SPDX-License-Identifier: GPL-2.0-only
/* The hard cases for a tracer. Its argument names one. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/arch.h"

#define PAGE 4096
#define WORDS 5000

/* A copy in a page that the task has not touched. */
static void *absent_copy(const void *bytes, size_t size)
{
	int fd = memfd_create("absent", 0);

	write(fd, bytes, size);
	return mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0);
}

static char *absent(const char *text)
{
	return absent_copy(text, strlen(text) + 1);
}

static void strings(void)
{
	char *pages = mmap(NULL, 2 * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct iovec parts[] = { { absent("far"), 3 }, { "near", 4 } };

	munmap(pages + PAGE, PAGE);
	access(memcpy(pages + PAGE - sizeof("/edge"), "/edge", sizeof("/edge")), F_OK);
	access(absent("/absent"), F_OK);
	access((char *)0x1234, F_OK);
	writev(-1, absent_copy(parts, sizeof(parts)), 2);
	sendmsg(-1,
		&(struct msghdr){ .msg_iov = absent_copy(parts, sizeof(parts)), .msg_iovlen = 1 },
		0);
	execv(absent("/bin/true"), (char *[]){ absent("zero"), "one", absent("two"), NULL });
}

static void large(void)
{
	static char data[1 << 20], *words[WORDS + 1];
	static struct iovec parts[IOV_MAX];
	int fd = open("/dev/null", O_WRONLY);

	write(fd, memset(data, 'x', sizeof(data)), sizeof(data));
	for (int i = 0; i < WORDS; i++)
		asprintf(&words[i], "w%d", i);
	for (int i = 0; i < IOV_MAX; i++)
		parts[i] = (struct iovec){ words[i], strlen(words[i]) };
	writev(fd, parts, IOV_MAX);
	execv("/bin/true", words);
}

static void mixed(void)
{
	int80(6, 0xff0000004dL, 0); /* close */
	close(78);
}

static void *exec_true(void *unused)
{
	usleep(100000);
	execl("/bin/true", "true", NULL);
	return NULL;
}

static void thread_exec(void)
{
	pthread_create(&(pthread_t){ 0 }, NULL, exec_true, NULL);
	pause();
}

static void denied(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_chdir, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};

	prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, filter });
	chdir("/denied");
}

static void hop(void)
{
	for (int i = 0; i < 200; i++) {
		cpu_set_t cpus = {};

		CPU_SET(i % 2, &cpus);
		if (sched_setaffinity(0, sizeof(cpus), &cpus))
			err(1, "CPU %d", i % 2);
		close(1000 + i);
	}
}

static void flood(void)
{
	for (int i = 0; i < 20000; i++)
		close(1000 + i);
}

/* Each of two tasks blocks for good on a full pipe, before the kernel has read its data. */
static void blocked(void)
{
	static char data[100000];
	int ends[2];

	pipe(ends);
	write(ends[1], data, fcntl(ends[1], F_SETPIPE_SZ, PAGE));
	if (fork())
		write(ends[1], absent("unseen"), 6);
	else
		write(ends[1], memset(data, 'y', sizeof(data)), sizeof(data));
}

/* Makes notices alone: children that stop, and that are sent a signal which they ignore. */
static void notices(void)
{
	for (int i = 0; i < 100; i++) {
		pid_t child = fork();

		if (!child)
			_exit(raise(SIGSTOP));
		waitpid(child, NULL, WUNTRACED);
		for (int sent = 0; sent < 20; sent++)
			kill(child, SIGWINCH);
		kill(child, SIGKILL);
		wait(NULL);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = { { "strings", strings }, { "large", large },
		      { "int80", mixed },     { "thread-exec", thread_exec },
		      { "denied", denied },   { "hop", hop },
		      { "flood", flood },     { "blocked", blocked },
		      { "notices", notices } };

	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			return 0;
		}
	}
	errx(2, "no such case");
}
