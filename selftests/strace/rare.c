// SPDX-License-Identifier: GPL-2.0-only
/* Makes the calls of system tools and run-times, the same each time, in new namespaces. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/audit.h>
#include <linux/fiemap.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <linux/if_packet.h>
#include <linux/io_uring.h>
#include <linux/kcmp.h>
#include <linux/keyctl.h>
#include <linux/landlock.h>
#include <linux/mempolicy.h>
#include <linux/nsfs.h>
#include <linux/perf_event.h>
#include <linux/random.h>
#include <linux/rtnetlink.h>
#include <linux/seccomp.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/fanotify.h>
#include <sys/ioctl.h>
#include <sys/klog.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/swap.h>
#include <sys/syscall.h>
#include <sys/timex.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define LOOPBACK htonl(INADDR_LOOPBACK)
#define SET(fd, level, name, ...) setsockopt(fd, level, name, &(__VA_ARGS__), sizeof(__VA_ARGS__))
#define GET(fd, level, name, size) getsockopt(fd, level, name, buffer, &(socklen_t){ size })

static char buffer[1024] __attribute__((aligned(8)));

static void use_interfaces(void)
{
	static const unsigned long queries[] = { SIOCGIFHWADDR,	 SIOCGIFMETRIC, SIOCGIFDSTADDR,
						 SIOCGIFBRDADDR, SIOCGIFMAP,	SIOCGIFINDEX };
	int fd = socket(AF_INET, SOCK_DGRAM, 0), packets = socket(AF_PACKET, SOCK_RAW, 0);

	ioctl(fd, SIOCSIFFLAGS, &(struct ifreq){ .ifr_name = "lo", .ifr_flags = IFF_UP });
	for (size_t i = 0; i < sizeof(queries) / sizeof(*queries); i++)
		ioctl(fd, queries[i], &(struct ifreq){ .ifr_name = "lo" });
	ioctl(fd, SIOCGIFINDEX, &(struct ifreq){ .ifr_name = "none" });
	ioctl(fd, SIOCGIFNAME, &(struct ifreq){ .ifr_ifindex = 1 });
	ioctl(fd, SIOCGIFNAME, &(struct ifreq){ .ifr_ifindex = 99 });
	ioctl(fd, SIOCGIFCONF, &(struct ifconf){});
	ioctl(fd, SIOCGIFCONF, &(struct ifconf){ 10 * sizeof(struct ifreq), { buffer } });
	ioctl(fd, SIOCATMARK, buffer);
	bind(packets, (void *)&(struct sockaddr_ll){ AF_PACKET, htons(3), 99 },
	     sizeof(struct sockaddr_ll));
	getsockname(packets, (void *)buffer, &(socklen_t){ 64 });
	SET(packets, SOL_PACKET, PACKET_AUXDATA, (int){ 1 });
}

static void use_options(void)
{
	struct sockaddr_in self = { AF_INET, htons(4321), { LOOPBACK } };
	struct sockaddr_in6 six = { AF_INET6, htons(4321), .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	struct iovec part = { buffer, 8 };
	struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1, .msg_control = buffer + 64 };
	int stream = socket(AF_INET, SOCK_STREAM, 0), fd = socket(AF_INET, SOCK_DGRAM, 0);

	SET(stream, SOL_SOCKET, SO_RCVTIMEO, (struct timeval){ 1, 2 });
	GET(stream, SOL_SOCKET, SO_RCVTIMEO, 16);
	GET(stream, SOL_SOCKET, SO_DOMAIN, 4);
	GET(stream, SOL_SOCKET, SO_PROTOCOL, 4);
	GET(stream, SOL_SOCKET, SO_KEEPALIVE, 8);
	GET(stream, SOL_TCP, TCP_CONGESTION, 16);
	GET(stream, SOL_TCP, TCP_INFO, 8);
	setsockopt(stream, SOL_SOCKET, SO_BINDTODEVICE, "lo", 3);
	SET(fd, SOL_IP, IP_ADD_MEMBERSHIP, (struct ip_mreq){ { htonl(0xe00000fb) }, { LOOPBACK } });
	SET(fd, SOL_IP, IP_MULTICAST_TTL, (char){ 1 });
	SET(fd, SOL_IP, IP_PKTINFO, (int){ 1 });
	SET(fd, SOL_IP, IP_RECVTOS, (int){ 1 });
	SET(fd, SOL_IP, IP_RECVORIGDSTADDR, (int){ 1 });
	bind(fd, &self, sizeof(self));
	sendto(fd, "four", 4, 0, &self, sizeof(self));
	message.msg_controllen = 256;
	recvmsg(fd, &message, 0);
	connect(fd, &(struct sockaddr){ AF_UNSPEC }, sizeof(struct sockaddr));
	close(fd);

	fd = socket(AF_INET6, SOCK_DGRAM, 0);
	SET(fd, SOL_IPV6, IPV6_RECVPKTINFO, (int){ 1 });
	SET(fd, SOL_IPV6, IPV6_JOIN_GROUP, (struct ipv6_mreq){ IN6ADDR_LOOPBACK_INIT, 1 });
	bind(fd, &six, sizeof(six));
	sendto(fd, "six", 3, 0, &six, sizeof(six));
	message.msg_controllen = 256;
	recvmsg(fd, &message, MSG_DONTWAIT);
	six = (struct sockaddr_in6){ AF_INET6, .sin6_addr.s6_addr = { 0xfe, 0x80 },
				     .sin6_scope_id = 1 };
	bind(fd, &six, sizeof(six));
}

static void ask(int fd, int type, int flags, const void *body, size_t size)
{
	static char answer[8192];
	struct nlmsghdr *header = (void *)buffer;

	*header = (struct nlmsghdr){ NLMSG_LENGTH(size), type, NLM_F_REQUEST | flags };
	memcpy(header + 1, body, size);
	send(fd, header, header->nlmsg_len, 0);
	while (recv(fd, answer, sizeof(answer), MSG_DONTWAIT) > 0)
		;
}

static void use_netlink(void)
{
	int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
	struct {
		struct ifaddrmsg fixed;
		struct rtattr header;
		in_addr_t value;
	} address = { { AF_INET, 8, .ifa_index = 1 }, { 8, IFA_LOCAL }, LOOPBACK };

	bind(fd, (void *)&(struct sockaddr_nl){ AF_NETLINK, .nl_pid = 4321 },
	     sizeof(struct sockaddr_nl));
	ask(fd, RTM_GETADDR, NLM_F_DUMP, &(struct rtgenmsg){ AF_INET }, sizeof(struct rtgenmsg));
	ask(fd, RTM_NEWADDR, NLM_F_ACK | NLM_F_EXCL, &address, sizeof(address));
	ask(fd, RTM_GETROUTE, NLM_F_DUMP, &(struct rtmsg){}, sizeof(struct rtmsg));
	ask(fd, RTM_GETNEIGH, NLM_F_DUMP, &(struct ndmsg){ AF_INET6 }, sizeof(struct ndmsg));
	ask(fd, RTM_SETLINK, NLM_F_ACK, &(struct ifinfomsg){ .ifi_index = 99 },
	    sizeof(struct ifinfomsg));
	ask(fd, NLMSG_NOOP, NLM_F_ACK, "odd", 3);
}

static void use_ipc(void)
{
	int queue = msgget(IPC_PRIVATE, 0600), set = semget(IPC_PRIVATE, 2, 0600);
	int memory = shmget(IPC_PRIVATE, 4096, 0600);

	msgctl(queue, IPC_STAT, (void *)buffer);
	msgctl(queue, IPC_SET, (void *)buffer);
	msgctl(queue, MSG_STAT, (void *)buffer);
	msgctl(queue, MSG_INFO, (void *)buffer);
	shmctl(memory, IPC_STAT, (void *)buffer);
	shmctl(memory, IPC_SET, (void *)buffer);
	shmctl(memory, SHM_INFO, (void *)buffer);
	shmctl(memory, IPC_INFO, (void *)buffer);
	semctl(set, 0, IPC_STAT, buffer);
	semctl(set, 0, IPC_SET, buffer);
	semctl(set, 0, SEM_INFO, buffer);
	semctl(set, 1, SETVAL, 3);
}

static void use_memory(void)
{
	char *pages = mmap(NULL, 8192, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	unsigned long nodes[2] = { 1 };

	*pages = 1;
	mincore(pages, 8192, (void *)buffer);
	syscall(SYS_mbind, pages, 8192, MPOL_BIND | MPOL_F_STATIC_NODES, nodes, 65, 0);
	syscall(SYS_set_mempolicy, MPOL_PREFERRED, nodes, 3);
	syscall(SYS_get_mempolicy, buffer, nodes, 8 * sizeof(nodes), 0, 0);
	syscall(SYS_migrate_pages, 0, 3, nodes, nodes);
	syscall(SYS_futex_waitv, &(struct futex_waitv){ 1, (size_t)pages + 8, FUTEX_32 }, 1, 0,
		NULL, CLOCK_MONOTONIC);
}

static void use_files(void)
{
	int file = memfd_create("rare", 0), own = open("/proc/self/ns/ipc", O_RDONLY);
	struct iocb request = { 7, .aio_lio_opcode = IOCB_CMD_PWRITE, .aio_fildes = file,
				.aio_buf = (size_t) "data", .aio_nbytes = 4 };
	struct file_handle *handle = memset(buffer, 0, sizeof(buffer));
	aio_context_t context = 0;

	name_to_handle_at(AT_FDCWD, "/tmp", handle, &(int){ 0 }, 0);
	name_to_handle_at(AT_FDCWD, "/none", handle, &(int){ 0 }, 0);
	handle->handle_bytes = 4;
	open_by_handle_at(-1, handle, O_RDONLY);
	ioctl(file, FS_IOC_FIEMAP, &(struct fiemap){ 0, ~0ULL, FIEMAP_FLAG_SYNC });
	ioctl(file, FS_IOC_FSGETXATTR, buffer);
	ioctl(file, FIGETBSZ, buffer);
	ioctl(file, BLKDISCARD, (long long[]){ 1, 2 });
	ioctl(file, FITRIM, &(struct fstrim_range){ 1, 2, 3 });
	ioctl(own, NS_GET_NSTYPE);
	ioctl(own, NS_GET_USERNS);
	ioctl(open("/dev/urandom", O_RDONLY), RNDGETENTCNT, buffer);
	ioctl(open("/dev/ptmx", O_RDWR | O_NOCTTY), TIOCGPTPEER, O_RDWR | O_NOCTTY);
	fanotify_mark(fanotify_init(FAN_CLASS_NOTIF | FAN_CLOEXEC, O_RDONLY), FAN_MARK_ADD,
		      FAN_OPEN | FAN_ONDIR, AT_FDCWD, "/none");
	swapon("/none", SWAP_FLAG_PREFER | 5);
	syscall(SYS_io_setup, 1, &context);
	syscall(SYS_io_submit, context, 1, (struct iocb *[]){ &request });
	syscall(SYS_io_getevents, context, 1, 1, buffer, NULL);
	syscall(SYS_io_uring_setup, 0, &(struct io_uring_params){ .flags = IORING_SETUP_CLAMP });
	syscall(SYS_io_uring_setup, 2, &(struct io_uring_params){});
	syscall(SYS_epoll_pwait, epoll_create1(0), buffer, 1, 0, NULL, 123);
	syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
	syscall(SYS_landlock_create_ruleset, &(__u64){ LANDLOCK_ACCESS_FS_EXECUTE }, 8, 4);
}

static void use_system(void)
{
	struct perf_event_attr event = { PERF_TYPE_SOFTWARE, PERF_ATTR_SIZE_VER7,
					 PERF_COUNT_SW_TASK_CLOCK, .disabled = 1 };
	int counter = syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	ioctl(counter, PERF_EVENT_IOC_ENABLE, 0);
	adjtimex(&(struct timex){});
	klogctl(10, NULL, 0);
	klogctl(3, buffer, 0);
	clock_getres(-6, (void *)buffer);
	syscall(SYS_sched_getattr, 0, buffer, 56, 0);
	syscall(SYS_sched_getattr, 0, buffer, 48, 0);
	syscall(SYS_kcmp, 0, 0, KCMP_FILE, 1, 2);
	syscall(SYS_kcmp, 0, 0, KCMP_VM, 0, 0);
	syscall(SYS_keyctl, KEYCTL_GET_KEYRING_ID, KEY_SPEC_THREAD_KEYRING, 0);
	syscall(SYS_keyctl, KEYCTL_READ, 1, buffer, 8);
	syscall(SYS_keyctl, KEYCTL_SEARCH, KEY_SPEC_THREAD_KEYRING, "user", "none", 0);
	syscall(SYS_membarrier, 0, 0, 0);
	syscall(SYS_rseq, NULL, 32, 1, 0x53053053);
	syscall(SYS_pidfd_open, 0, O_NONBLOCK);
	ptrace(PTRACE_SEIZE, 0, NULL, PTRACE_O_TRACESYSGOOD);
	ptrace(PTRACE_ATTACH, 0, NULL, NULL);
	ptrace(PTRACE_CONT, 0, NULL, SIGINT);
	ptrace(PTRACE_SETOPTIONS, 0, NULL, PTRACE_O_TRACEEXEC);
	sigaction(SIGUSR2, &(struct sigaction){ .sa_flags = SA_INTERRUPT }, NULL);
}

static void use_controls(void)
{
	struct sock_filter filter[] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 4),
					BPF_JUMP(BPF_JMP | BPF_JEQ, AUDIT_ARCH_ARM, 0, 1),
					BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | 1),
					BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW) };

	prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0);
	prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0);
	prctl(PR_SET_MM, PR_SET_MM_ARG_START, 0, 0, 0);
	prctl(PR_GET_SPECULATION_CTRL, PR_SPEC_STORE_BYPASS, 0, 0, 0);
	prctl(PR_MCE_KILL_GET, 0, 0, 0, 0);
	prctl(PR_GET_TSC, buffer, 0, 0, 0);
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
	prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0);
	syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &(int){ SECCOMP_RET_LOG });
	syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){ 4, filter });
	prctl(PR_GET_SECCOMP);
}

int main(void)
{
	use_interfaces();
	use_netlink();
	use_options();
	use_ipc();
	use_memory();
	use_files();
	use_system();
	use_controls();
	return 0;
}
