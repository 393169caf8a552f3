// SPDX-License-Identifier: GPL-2.0-only
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/jhash.h>
#include <linux/kprobes.h>
#include <linux/mount.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uio.h>
#include <linux/xarray.h>

#include "kmod/providers/blacklist.h"
#include "kmod/providers/hooks.h"

/* kprobes has few hash buckets, and each batch waits for a grace period. */
#define VET_BATCH 512
/* Checking this many takes less time than reading the list. */
#define FEW_FUNCTIONS 8
#define LIST_BYTES    SZ_1M

struct vetting {
	struct kprobe probes[VET_BATCH];
	struct kprobe *registered[VET_BATCH];
	unsigned int count;
	struct xarray suspects; /* by the hash of a name */
	bool has_suspects;
	char name[KSYM_SYMBOL_LEN];
};

/* A clone, such as f.isra.0, is on the list if its original is. */
static u32 hash_name(const char *name)
{
	return jhash(name, strcspn(name, "\n ."), 0);
}

/* The mount is our own, so nothing that user space has mounted can stand in for the file. */
static struct file *open_list(void)
{
	struct file_system_type *type = get_fs_type("debugfs");
	struct vfsmount *mount;
	struct file *file;

	if (!type)
		return ERR_PTR(-ENODEV);
	mount = vfs_kern_mount(type, SB_KERNMOUNT, type->name, NULL);
	module_put(type->owner);
	if (IS_ERR(mount))
		return ERR_CAST(mount);
	file = file_open_root_mnt(mount, "kprobes/blacklist", O_RDONLY, 0);
	mntput(mount);
	return file;
}

/* Returns whether @text has the whole list. The file has no read_iter() for kernel_read(). */
static bool read_list(char *text)
{
	struct kvec space = { text, LIST_BYTES - 1 };
	struct file *file = open_list();
	ssize_t result = -EINVAL;
	struct iov_iter iter;
	struct kiocb request;

	if (IS_ERR(file))
		return false;
	init_sync_kiocb(&request, file);
	iov_iter_kvec(&iter, ITER_DEST, &space, 1, space.iov_len);
	if (file->private_data) {
		do {
			result = seq_read_iter(&request, &iter);
		} while (result > 0);
	}
	fput(file);
	return !result && iov_iter_count(&iter);
}

/* A line is "START-END\tNAME", with a module after the name if it has one. */
static noinline bool find_suspects(struct xarray *suspects)
{
	char *text = kvzalloc(LIST_BYTES, GFP_KERNEL);
	bool is_whole = text && read_list(text);

	for (const char *at = text; is_whole && (at = strchr(at, '\t'));)
		is_whole = !xa_is_err(xa_store(suspects, hash_name(++at), xa_mk_value(1), GFP_KERNEL));
	kvfree(text);
	/* This function is on the list to prove that the list was understood. */
	return is_whole && xa_load(suspects, hash_name(__func__));
}
NOKPROBE_SYMBOL(find_suspects);

static void flush(struct vetting *vetting)
{
	unregister_kprobes(vetting->registered, vetting->count);
	vetting->count = 0;
}

/*
 * What the blacklist lacks. With PROVE_RCU the return path calls RCU's checks,
 * and without the graph tracer nothing else protects __switch_to(), which
 * returns in another task.
 */
static bool is_unlisted_hazard(const char *name)
{
	return (IS_ENABLED(CONFIG_PROVE_RCU) && strstarts(name, "rcu_")) ||
	       !strcmp(name, "__switch_to") || ktrace_returns_call(name);
}

/* Returns -EINVAL for a function that is on the list. */
static int vet(struct vetting *vetting, unsigned long function)
{
	struct kprobe *probe = &vetting->probes[vetting->count];
	int error;

	sprint_symbol_no_offset(vetting->name, function);
	if (is_unlisted_hazard(vetting->name))
		return -EINVAL;
	if (vetting->has_suspects && !xa_load(&vetting->suspects, hash_name(vetting->name)))
		return 0;

	*probe = (struct kprobe){ .addr = (void *)function, .flags = KPROBE_FLAG_DISABLED };
	error = register_kprobe(probe);
	if (error)
		return error;
	vetting->registered[vetting->count++] = probe;
	if (vetting->count == VET_BATCH)
		flush(vetting);
	return 0;
}

void ktrace_blacklist_vet(struct list_head *batch)
{
	unsigned int count = ktrace_hooks_count(batch, true);
	struct ktrace_site *site, *next;
	struct vetting *vetting;

	if (!count)
		return;
	vetting = kvzalloc(sizeof(*vetting), GFP_KERNEL);
	if (vetting) {
		xa_init(&vetting->suspects);
		vetting->has_suspects = count > FEW_FUNCTIONS && find_suspects(&vetting->suspects);
	}
	list_for_each_entry_safe(site, next, batch, batch) {
		int error;

		if (!ktrace_site_takes_frames(site))
			continue;
		error = vetting ? vet(vetting, site->address) : -ENOMEM;
		if (error == -EINVAL)
			ktrace_site_refuse(site, KTRACE_SITE_BLACKLISTED);
		else if (error)
			ktrace_site_fail(site, error);
		cond_resched();
	}
	if (!vetting)
		return;
	flush(vetting);
	xa_destroy(&vetting->suspects);
	kvfree(vetting);
}
