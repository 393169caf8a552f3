// SPDX-License-Identifier: GPL-2.0-only
/*
 * debugfs ktrace/sites, for `ktrace dis`: one line for each armed site of any
 * session, with its hook, its enum ktrace_probe_kind, its probe's number and the
 * process that opened the session.
 */
#include <linux/debugfs.h>
#include <linux/seq_file.h>

#include "kmod/control.h"
#include "kmod/listing.h"
#include "kmod/probe.h"

static struct dentry *folder;

static void show_session(struct seq_file *file, struct ktrace_session *session)
{
	struct ktrace_site *site;

	mutex_lock(&ktrace_sites_lock);
	for (u32 id = KTRACE_FIRST_SITE; (site = ktrace_site_find(session, id)); id++)
		if (site->state == KTRACE_SITE_ARMED)
			seq_printf(file, "%lx %u %u %d\n",
				   ktrace_kind_is_syscall(site->kind) ? site->address : site->hook,
				   site->kind, site->probe->id, pid_vnr(session->owner));
	mutex_unlock(&ktrace_sites_lock);
}

static int sites_show(struct seq_file *file, void *unused)
{
	if (ktrace_access_denial())
		return -EPERM;
	for (unsigned int slot = 0; slot < KTRACE_MAX_SESSIONS; slot++) {
		struct ktrace_session *session = ktrace_session_get(slot);

		if (!session)
			continue;
		show_session(file, session);
		ktrace_session_put(session);
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(sites);

void __init ktrace_listing_init(void)
{
	folder = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("sites", 0400, folder, NULL, &sites_fops);
}

void ktrace_listing_exit(void)
{
	debugfs_remove_recursive(folder);
}
