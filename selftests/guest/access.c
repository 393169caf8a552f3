// SPDX-License-Identifier: GPL-2.0-only
/* Who may trace. lockdown.sh has the one refusal that cannot be undone. */
#include <kselftest_harness.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "support/support.h"

#define NOBODY 65534

static const unsigned long privileged[] = {
	KTRACE_IOC_SETUP, KTRACE_IOC_TARGET, KTRACE_IOC_ATTACH,
	KTRACE_IOC_LOAD,  KTRACE_IOC_RUN,    KTRACE_IOC_MAP_CREATE,
};

static size_t count_refusals(int fd)
{
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(privileged); i++) {
		uint64_t request[16] = {};
		struct ktrace_reason reason;
		int error = ioctl(fd, privileged[i], request) ? errno : 0;

		must_sys(ioctl(fd, KTRACE_IOC_REASON, &reason));
		count += error == EPERM && strstr(reason.text, "CAP_SYS_ADMIN");
	}
	return count;
}

static int open_error(const char *path)
{
	return open(path, O_RDWR) < 0 ? errno : 0;
}

TEST(unprivileged_user_is_refused_whatever_the_mode)
{
	char path[64];
	struct stat device;
	int node;

	must_sys(stat(KTRACE_DEVICE, &device));
	EXPECT_EQ(0600U, device.st_mode & 0777);
	umask(0);
	must_sys(mknod(KTRACE_DEVICE "-open", S_IFCHR | 0666, device.st_rdev));
	node = must_sys(open(KTRACE_DEVICE "-open", O_PATH));
	must_sys(unlink(KTRACE_DEVICE "-open"));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", node);
	EXPECT_EQ(0, open_error(path));

	must_sys(setresuid(NOBODY, NOBODY, NOBODY));
	EXPECT_EQ(EACCES, open_error(KTRACE_DEVICE));
	EXPECT_EQ(EPERM, open_error(path));
}

TEST(no_other_capability_will_do)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	int fd = ktrace_fd(open_session());

	EXPECT_EQ(0U, count_refusals(fd));
	must_sys(syscall(SYS_capget, &header, sets));
	sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective &= ~CAP_TO_MASK(CAP_SYS_ADMIN);
	must_sys(syscall(SYS_capset, &header, sets));
	EXPECT_EQ(EPERM, open_error(KTRACE_DEVICE));
	EXPECT_EQ(ARRAY_SIZE(privileged), count_refusals(fd));
}

/* It still owns the device, so only the module's own check stands in the way. */
TEST(root_of_a_user_namespace_is_refused)
{
	int fd = ktrace_fd(open_session());

	must_sys(unshare(CLONE_NEWUSER));
	write_file("/proc/self/uid_map", "0 0 1");
	ASSERT_EQ(0U, geteuid());
	EXPECT_EQ(EPERM, open_error(KTRACE_DEVICE));
	EXPECT_EQ(ARRAY_SIZE(privileged), count_refusals(fd));
}

/* Sends *@fd, or receives it. */
static void pass(int socket, int *fd, bool sends)
{
	char control[CMSG_SPACE(sizeof(int))] __attribute__((aligned(8))) = {}, byte = 0;
	struct msghdr message = { .msg_iov = &(struct iovec){ &byte, 1 },
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);

	*header = (struct cmsghdr){ CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(header), fd, sizeof(*fd));
	must_sys(sends ? sendmsg(socket, &message, 0) : recvmsg(socket, &message, 0));
	memcpy(fd, CMSG_DATA(header), sizeof(*fd));
}

static int sockets[2];

static int receive_as_nobody(void)
{
	int fd = -1;

	must_sys(setresuid(NOBODY, NOBODY, NOBODY));
	pass(sockets[1], &fd, false);
	return count_refusals(fd);
}

TEST(passed_descriptor_carries_no_privilege)
{
	pid_t child;
	int fd, status;

	must_sys(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	child = spawn(receive_as_nobody);
	fd = ktrace_fd(open_session());
	pass(sockets[0], &fd, true);
	let_go(child);
	status = reap(child);
	EXPECT_EQ((int)ARRAY_SIZE(privileged), WEXITSTATUS(status));
	EXPECT_EQ(0U, count_refusals(fd));
}

TEST_HARNESS_MAIN
