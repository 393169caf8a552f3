// SPDX-License-Identifier: GPL-2.0-only
/* Makes many kinds of syscall, the same each time, in either ABI. Many of them fail. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/futex.h>
#include <poll.h>
#include <pty.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/msg.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/shm.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

static char buffer[256];
static struct iovec parts[] = { { buffer, 3 }, { buffer + 8, 40 } };

static void use_files(void)
{
	int fd = open("/dev/null", O_RDWR | O_APPEND | O_SYNC | O_NOATIME);
	int file = memfd_create("x<y", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	write(file, "\0017\t\"\\\377 and more than is shown by default", 40);
	pwritev(file, parts, 2, 40);
	preadv2(file, parts, 2, 1, RWF_NOWAIT);
	lseek(file, 0, SEEK_SET);
	readv(file, parts, 2);
	sendfile(fd, file, &(off_t){ 1 }, 4);
	fallocate(file, FALLOC_FL_KEEP_SIZE, 0, 10);
	ftruncate(file, 5);
	flock(fd, LOCK_EX | LOCK_NB);
	fcntl(file, F_SETLK, &(struct flock){ .l_type = F_WRLCK, .l_len = 3 });
	fcntl(file, F_ADD_SEALS, F_SEAL_GROW);
	fcntl(file, F_GET_SEALS);
	fcntl(fd, F_GETFL);
	dup3(fd, 20, O_CLOEXEC);
	access("/dev", R_OK | X_OK);
	faccessat(AT_FDCWD, "/none", W_OK, AT_EACCESS);
	mknod("/none/x", S_IFCHR | 0600, 0x103);
	fchown(file, -1, 5);
	setxattr("/none", "user.a", "b", 2, XATTR_CREATE);
	mount("a", "/none", "tmpfs", MS_NOSUID | MS_RDONLY, "size=1m");
	mount("a", "/none", NULL, MS_BIND | MS_REC, NULL);
	umount2("/none", MNT_DETACH);
	readlink("/dev/stdin", buffer, sizeof(buffer));
	inotify_add_watch(inotify_init1(IN_CLOEXEC), "/dev", IN_CREATE | IN_MODIFY);
	munmap(mremap(mmap(NULL, 4096, PROT_NONE, MAP_SHARED, file, 0), 4096, 8192, MREMAP_MAYMOVE),
	       8192);
	syscall(SYS_openat, AT_FDCWD, 1, O_RDONLY);
	syscall(600, 1, 2, 3, 4, 5, 6);
}

static void use_terminal(void)
{
	int fd = open("/dev/ptmx", O_RDWR | O_NOCTTY);
	struct termios modes;

	tcgetattr(fd, &modes);
	tcsetattr(fd, TCSADRAIN, &modes);
	ioctl(fd, TIOCGWINSZ, buffer);
	ioctl(fd, FIONREAD, buffer);
	ioctl(fd, FIOCLEX);
	ioctl(fd, _IOR(0xee, 1, int), 0);
	close(fd);
}

static void use_sockets(void)
{
	struct sockaddr_in6 six = { AF_INET6, htons(9), .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	struct mmsghdr messages[2] = { { { .msg_iov = parts, .msg_iovlen = 2 } },
				       { { .msg_iov = parts, .msg_iovlen = 1 } } };
	struct pollfd polled[2] = { { -1 }, { .events = POLLIN } };
	int pair[2], fd = socket(AF_INET6, SOCK_DGRAM, IPPROTO_UDP);

	connect(fd, &six, sizeof(six));
	setsockopt(fd, SOL_IPV6, IPV6_V6ONLY, &(int){ 1 }, sizeof(int));
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 2 }, sizeof(struct linger));
	getsockopt(fd, SOL_SOCKET, SO_TYPE, buffer, &(socklen_t){ 8 });
	socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, pair);
	bind(pair[0], &(struct sockaddr_un){ AF_UNIX, "\0name" }, 7);
	setsockopt(pair[1], SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int));
	sendmmsg(pair[0], messages, 2, MSG_DONTWAIT);
	polled[1].fd = pair[1];
	poll(polled, 2, 5);
	recvmmsg(pair[1], messages, 2, 0, NULL);
	recvmsg(pair[1], &messages->msg_hdr, 0);
	send(pair[0], "abc", 3, MSG_NOSIGNAL);
	recvfrom(pair[1], buffer, 2, MSG_TRUNC, (struct sockaddr *)(buffer + 64),
		 &(socklen_t){ 64 });
	ppoll(polled, 2, &(struct timespec){}, &(sigset_t){});
	shutdown(pair[0], SHUT_RDWR);
	epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, eventfd(1, EFD_CLOEXEC),
		  &(struct epoll_event){ EPOLLIN | EPOLLET });
}

static void use_ipc(void)
{
	semop(-1, &(struct sembuf){ 0, -1, SEM_UNDO }, 1);
	semget(7, 1, 0600);
	msgget(7, IPC_EXCL | 0600);
	msgsnd(-1, buffer, 4, IPC_NOWAIT);
	shmget(7, 4096, 0);
	shmctl(-1, IPC_RMID, NULL);
}

static void on_signal(int number)
{
}

static void use_tasks(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	sigset_t set = {};
	siginfo_t info = {};

	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_SIGINFO },
		  NULL);
	sigqueue(getpid(), SIGUSR1, (union sigval){ .sival_ptr = (void *)5 });
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
	raise(SIGWINCH);
	sigaddset(&set, SIGCHLD);
	sigprocmask(SIG_BLOCK, &set, NULL);
	signalfd(-1, &set, SFD_CLOEXEC);
	sigtimedwait(&set, &info, &(struct timespec){});
	sigaltstack(NULL, (stack_t *)buffer);
	if (!fork())
		*(volatile int *)8 = 0;
	waitid(P_ALL, 0, &info, WEXITED | WNOWAIT);
	wait(&(int){ 0 });
	prctl(PR_SET_NAME, "a name");
	prctl(PR_GET_DUMPABLE);
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	personality(0xffffffff);
	syscall(SYS_capget, &header, buffer);
	setresuid(-1, 0, -1);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 1024, 2048 });
	sched_getscheduler(0);
	setpriority(PRIO_PROCESS, 0, 1);
	unshare(CLONE_FILES | CLONE_NEWUTS);
	uname((void *)(char[sizeof(struct utsname)]){});
	timerfd_settime(timerfd_create(CLOCK_MONOTONIC, 0), 0, &(struct itimerspec){}, NULL);
	syscall(SYS_futex, buffer, FUTEX_WAIT_PRIVATE, 9, NULL);
	syscall(SYS_futex, buffer, FUTEX_WAKE_OP, 1, 2, buffer,
		FUTEX_OP(FUTEX_OP_ADD, 1, FUTEX_OP_CMP_GT, 2));
}

int main(void)
{
	use_files();
	use_terminal();
	use_sockets();
	use_ipc();
	use_tasks();
	return 0;
}
