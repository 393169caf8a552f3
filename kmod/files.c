// SPDX-License-Identifier: GPL-2.0-only
/*
 * Describes the file behind a descriptor, for KTRACE_OP_FILE.
 *
 * Only a syscall's programs get here: their task holds no lock, so it can take
 * the spinlocks that guard paths and sockets. Those sleep under PREEMPT_RT,
 * where only the part that needs none is told.
 */
#include <linux/file.h>
#include <net/af_unix.h>
#include <net/inet_sock.h>

#include "kmod/compat/kernel.h"
#include "kmod/machine.h"

/* The kernel's own function for this is private, and may be in a module. */
static struct sock *get_unix_peer(struct unix_sock *sock)
{
	struct sock *peer;

	spin_lock(&sock->lock);
	peer = sock->peer;
	if (peer)
		sock_hold(peer);
	spin_unlock(&sock->lock);
	return peer;
}

static size_t describe_unix(struct sock *sock, struct ktrace_file *to, size_t room)
{
	/* Pairs with the release in unix_bind(). */
	const struct unix_address *address = smp_load_acquire(&unix_sk(sock)->addr);
	struct sock *peer = get_unix_peer(unix_sk(sock));

	if (peer) {
		to->peer = sock_i_ino(peer);
		sock_put(peer);
	}
	if (!address)
		return 0;
	room = min(room, address->len - sizeof(sa_family_t));
	memcpy(to + 1, &address->name[0].sun_path, room);
	return room;
}

static void describe_inet(const struct sock *sock, struct ktrace_file *to)
{
	to->port = sock->sk_num;
	to->peer_port = ntohs(sock->sk_dport);
#if IS_ENABLED(CONFIG_IPV6)
	if (to->family == AF_INET6) {
		memcpy(to->address, &sock->sk_v6_rcv_saddr, sizeof(to->address));
		memcpy(to->peer_address, &sock->sk_v6_daddr, sizeof(to->peer_address));
		return;
	}
#endif
	memcpy(to->address, &sock->sk_rcv_saddr, sizeof(sock->sk_rcv_saddr));
	memcpy(to->peer_address, &sock->sk_daddr, sizeof(sock->sk_daddr));
}

static size_t describe_socket(struct socket *socket, struct ktrace_file *to, size_t room)
{
	struct sock *sock = socket->sk;
	struct sockaddr_nl name;

	to->family = sock->sk_family;
	to->protocol = sock->sk_protocol;
	if (!room)
		return 0;
	strscpy(to->protocol_name, sock->sk_prot_creator->name, sizeof(to->protocol_name));
	if (to->family == AF_UNIX)
		return describe_unix(sock, to, room);
	if (to->family == AF_INET || to->family == AF_INET6)
		describe_inet(sock, to);
	/* Netlink keeps its port to itself, and takes no sleeping lock to tell it. */
	if (to->family == AF_NETLINK && socket->ops->getname(socket, (struct sockaddr *)&name, 0) > 0)
		to->port = name.nl_pid;
	return 0;
}

static size_t describe_path(const struct path *path, struct ktrace_file *to, size_t room)
{
	const struct inode *inode = d_inode(path->dentry);
	char *name = (char *)(to + 1), *start;

	to->inode = inode->i_ino;
	to->device = new_encode_dev(inode->i_rdev);
	to->mode = inode->i_mode;
	to->links = inode->i_nlink;
	start = room ? d_path(path, name, min_t(size_t, room, PATH_MAX)) : NULL;
	if (IS_ERR_OR_NULL(start))
		return 0;
	room = strlen(start);
	memmove(name, start, room);
	return room;
}

static size_t describe_directory(struct ktrace_file *to, size_t room)
{
	struct fs_struct *fs = current->fs;
	size_t length;

	if (!room)
		return 0;
	/* Readers of the root take no lock, so d_path() can run under this one. */
	ktrace_fs_lock(fs);
	length = describe_path(&fs->pwd, to, room);
	ktrace_fs_unlock(fs);
	return length;
}

long ktrace_host_file(const struct ktrace_hit *hit, int fd, struct ktrace_file *to, size_t room)
{
	struct socket *socket;
	struct file *file;
	size_t length;

	if (!hit->regs || !ktrace_kind_is_syscall(hit->site->kind))
		return -EBADF;
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		room = 0;
	memset(to, 0, sizeof(*to));
	if (fd == AT_FDCWD)
		return describe_directory(to, room);

	file = fget_raw(fd);
	if (!file)
		return -EBADF;
	socket = sock_from_file(file);
	length = describe_path(&file->f_path, to, socket ? 0 : room);
	if (socket && socket->sk)
		length = describe_socket(socket, to, room);
	fput(file);
	return length;
}
