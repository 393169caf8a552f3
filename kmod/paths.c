// SPDX-License-Identifier: GPL-2.0-only
/*
 * The text of a struct path whose address a program gives. d_path() would trust
 * that address and take locks, so this follows the pointers with reads that can
 * fail. A rename at the same moment can give a mix of both names.
 */
#include <linux/fs_struct.h>
#include <linux/magic.h>
#include <linux/mount.h>

#include "kmod/engine/host.h"

#define MOST_STEPS 128

/* How the private struct mount goes on, up to its public part. */
struct mount_tail {
	void *parent; /* the start of another */
	struct dentry *mountpoint;
	struct vfsmount public;
};

#define MOUNT_HEAD sizeof(struct hlist_node)

/* The text grows towards @start. */
struct text {
	char *start, *at;
};

#define PEEK(to, place) (!copy_from_kernel_nofault(&(to), &(place), sizeof(to)))

static bool prepend(struct text *text, const void *from, size_t length)
{
	size_t kept = min_t(size_t, length, text->at - text->start);

	text->at -= kept;
	return !copy_from_kernel_nofault(text->at, from + length - kept, kept);
}

static bool prepend_name(struct text *text, const struct dentry *dentry)
{
	struct qstr name;

	return PEEK(name, dentry->d_name) && prepend(text, name.name, name.len);
}

/* Pipes, sockets and their like are in no folder. */
static bool prepend_label(struct text *text, const struct dentry *dentry)
{
	const struct super_block *super;
	unsigned long magic, number;
	const struct inode *inode;
	char label[32];

	if (!PEEK(super, dentry->d_sb) || !PEEK(magic, super->s_magic) ||
	    !PEEK(inode, dentry->d_inode) || !PEEK(number, inode->i_ino))
		return false;
	if (magic == PIPEFS_MAGIC || magic == SOCKFS_MAGIC)
		return prepend(text, label,
			       scnprintf(label, sizeof(label), "%s:[%lu]",
					 magic == PIPEFS_MAGIC ? "pipe" : "socket", number));
	if (magic == ANON_INODE_FS_MAGIC)
		return prepend_name(text, dentry) && prepend(text, "anon_inode:", 11);
	return prepend_name(text, dentry) && prepend(text, "/", 1);
}

static bool walk(struct text *text, struct path path, const struct path *root)
{
	const char *end = text->at;

	for (int step = 0; step < MOST_STEPS && text->at > text->start; step++) {
		struct mount_tail *own = container_of(path.mnt, struct mount_tail, public), mount;
		struct dentry *parent;

		if (path_equal(&path, root))
			break;
		if (!PEEK(mount, *own) || !PEEK(parent, path.dentry->d_parent))
			return false;
		if (path.dentry == mount.public.mnt_root) {
			if (mount.parent + MOUNT_HEAD == own)
				break;
			own = mount.parent + MOUNT_HEAD;
			path = (struct path){ .mnt = &own->public, .dentry = mount.mountpoint };
		} else if (parent == path.dentry) {
			return prepend_label(text, path.dentry);
		} else if (prepend_name(text, path.dentry) && prepend(text, "/", 1)) {
			path.dentry = parent;
		} else {
			return false;
		}
	}
	return text->at < end || prepend(text, "/", 1);
}

long ktrace_host_path(u64 address, char *to, size_t room)
{
	struct text text = { to, to + room };
	struct path path, root = {};
	size_t length;

	/* A kernel thread, or a task that is exiting, may have no root. */
	if (current->fs && !PEEK(root, current->fs->root))
		return -EFAULT;
	if (!PEEK(path, *(struct path *)address) || !walk(&text, path, &root))
		return -EFAULT;
	length = to + room - text.at;
	memmove(to, text.at, length);
	return length;
}
