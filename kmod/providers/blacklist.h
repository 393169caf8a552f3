/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The functions whose return must not be hooked.
 *
 * The kprobe blacklist holds the return path itself, where a hook would never
 * end. The list is not exported, but a disabled kprobe, which patches nothing,
 * is checked against it. That check searches several of the kernel's tables, and
 * takes far too long for every function. So the names on the list are read from
 * the kernel's own debugfs, and only a function with such a name is checked.
 * Where they cannot be read, all are.
 */
#ifndef KTRACE_PROVIDERS_BLACKLIST_H
#define KTRACE_PROVIDERS_BLACKLIST_H

#include <linux/list.h>

/* Refuses those of the sites that would hook such a return. Holds ktrace_sites_lock. */
void ktrace_blacklist_vet(struct list_head *batch);

#endif
