// SPDX-License-Identifier: GPL-2.0-only
/* /dev/ktrace, and the module's own life. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "kmod/control.h"
#include "kmod/fetches.h"
#include "kmod/hotplug.h"
#include "kmod/listing.h"
#include "kmod/modules.h"
#include "kmod/site.h"
#include "kmod/tracepoint.h"

static int ktrace_open(struct inode *inode, struct file *file)
{
	struct ktrace_session *session;

	if (ktrace_access_denial())
		return -EPERM;
	session = ktrace_session_create();
	if (IS_ERR(session))
		return PTR_ERR(session);
	file->private_data = session;
	return nonseekable_open(inode, file);
}

static int ktrace_release(struct inode *inode, struct file *file)
{
	ktrace_session_stop(file->private_data);
	ktrace_session_put(file->private_data);
	return 0;
}

static long ktrace_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	return ktrace_control(file->private_data, command, argument);
}

/* Takes no lock of the session's: requests hold that while they fault in user memory. */
static int ktrace_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct ktrace_session *session = file->private_data;

	if (ktrace_session_state(session) == KTRACE_STATE_OPEN)
		return -EBADFD;
	return ktrace_rings_mmap(&session->rings, vma);
}

static __poll_t ktrace_poll(struct file *file, poll_table *table)
{
	struct ktrace_session *session = file->private_data;
	__poll_t events = 0;

	if (ktrace_session_state(session) == KTRACE_STATE_OPEN)
		return EPOLLERR;
	poll_wait(file, &session->rings.readers, table);
	ktrace_backlog_pump(&session->backlog);
	if (ktrace_session_state(session) >= KTRACE_STATE_STOPPING) {
		events = EPOLLHUP;
		ktrace_rings_age(&session->rings);
	}
	if (ktrace_rings_are_ready(&session->rings))
		events |= EPOLLIN | EPOLLRDNORM;
	return events;
}

static const struct file_operations ktrace_fops = {
	.owner = THIS_MODULE,
	.open = ktrace_open,
	.release = ktrace_release,
	.unlocked_ioctl = ktrace_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = ktrace_mmap,
	.poll = ktrace_poll,
};

static struct miscdevice ktrace_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "ktrace",
	.fops = &ktrace_fops,
	.mode = 0600,
};

static int __init ktrace_init(void)
{
	int error = ktrace_rings_init();

	if (error)
		return error;
	error = ktrace_modules_init();
	if (error)
		goto exit_rings;
	error = ktrace_hotplug_init();
	if (error)
		goto exit_modules;
	ktrace_fetches_init();
	error = misc_register(&ktrace_device);
	if (error)
		goto exit_hotplug;
	ktrace_listing_init();
	return 0;

exit_hotplug:
	ktrace_hotplug_exit();
exit_modules:
	ktrace_modules_exit();
exit_rings:
	ktrace_rings_exit();
	return error;
}

static void __exit ktrace_exit(void)
{
	ktrace_listing_exit();
	misc_deregister(&ktrace_device);
	ktrace_hotplug_exit();
	ktrace_modules_exit();
	ktrace_rings_exit();
	/* No session is left, but a handler or task work may be on its last instructions. */
	tracepoint_synchronize_unregister();
	synchronize_rcu_tasks();
}

module_init(ktrace_init);
module_exit(ktrace_exit);

MODULE_DESCRIPTION("Traces kernel functions and syscalls into per-CPU rings");
MODULE_LICENSE("GPL");
