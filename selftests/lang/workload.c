// SPDX-License-Identifier: GPL-2.0-only
/* Does a little of what each of Debian's bpftrace scripts looks for. debian.sh knows the truth. */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

static long must(long result)
{
	if (result < 0)
		err(1, "a step failed");
	return result;
}

/* A tracer cannot read a constant whose page was never touched. */
static char *resident(const char *text)
{
	static char copy[64];

	return strncpy(copy, text, sizeof(copy) - 1);
}

static void use_files(void)
{
	int fd = must(open(resident("known-file"), O_CREAT | O_RDWR, 0600));

	open(resident("known-missing"), O_RDONLY);
	statfs(resident("known-missing"), &(struct statfs){});
	must(statx(AT_FDCWD, resident("known-file"), 0, STATX_SIZE, &(struct statx){}));
	must(fsync(fd));
	must(fdatasync(fd));
	close(fd);
	for (int i = 0; i < 7; i++) {
		must(symlink("known-file", "link"));
		must(unlink("link"));
	}
	for (int i = 0; i < 3; i++) {
		must(mknod("node", S_IFREG | 0600, 0));
		must(unlink("node"));
	}
}

static void read_disk(const char *path)
{
	static char block[8192] __attribute__((aligned(4096)));
	int fd = must(open(path, O_RDONLY | O_DIRECT));

	for (int i = 0; i < 5; i++)
		must(read(fd, block, sizeof(block)));
	close(fd);
}

static int bound_socket(uint32_t host, uint16_t port, struct sockaddr_in *address)
{
	int fd = must(socket(AF_INET, SOCK_STREAM, 0));

	*address = (struct sockaddr_in){ AF_INET, htons(port), { htonl(INADDR_LOOPBACK + host) } };
	must(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)));
	must(bind(fd, (struct sockaddr *)address, sizeof(*address)));
	return fd;
}

static void use_sockets(void)
{
	struct sockaddr_in server, own;
	int listener = bound_socket(1, 7001, &server), client = bound_socket(2, 7002, &own), served,
	    pair[2];
	char bytes[4096] = "known\1";
	struct addrinfo *found;

	must(listen(listener, 17));
	must(connect(client, (struct sockaddr *)&server, sizeof(server)));
	served = must(accept(listener, NULL, NULL));
	must(write(served, bytes, sizeof(bytes)));
	must(recv(client, bytes, sizeof(bytes), MSG_WAITALL));
	/* A reset leaves nothing behind that would keep the ports from the next run. */
	must(setsockopt(client, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 },
			sizeof(struct linger)));
	close(client);
	close(served);
	close(listener);

	must(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	must(write(pair[0], bytes, 6));
	must(read(pair[1], bytes, 6));
	if (!getaddrinfo(resident("127.0.0.7"), NULL, &(struct addrinfo){ AI_NUMERICHOST }, &found))
		freeaddrinfo(found);
}

static void *known_thread(void *unused)
{
	return NULL;
}

static void use_tasks(void)
{
	char name[] = "/bin/true", first[] = "known", second[] = "two words";
	pthread_t thread;

	pthread_create(&thread, NULL, known_thread, NULL);
	pthread_join(thread, NULL);
	if (!must(fork()))
		_exit(execv(name, (char *[]){ name, first, second, NULL }));
	wait(NULL);
	kill(getpid(), SIGCONT);
	kill(4000000, SIGTERM);
	syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 12000000 }, NULL);
	for (int i = 0; i < 20000; i++)
		syscall(SYS_getpgid, 0);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: workload DISK");
	use_files();
	read_disk(argv[1]);
	use_sockets();
	use_tasks();
	must(syscall(SYS_setresuid, 11, 12, 13));
	syscall(SYS_setuid, 0);
	return 0;
}
