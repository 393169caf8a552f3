/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The other modules, and their functions. All of this needs ktrace_sites_lock,
 * which also keeps a module from coming to life or going.
 */
#ifndef KTRACE_MODULES_H
#define KTRACE_MODULES_H

#include <linux/module.h>

struct ktrace_module {
	struct list_head list;
	struct module *module;
	bool has_init; /* its init code is still there */
};

struct ktrace_function {
	const char *name;
	unsigned long address;
	unsigned long size;
};

struct ktrace_module *ktrace_module_find(const char *name);
bool ktrace_module_next_function(const struct ktrace_module *module, const char *pattern,
				 unsigned int *cursor, struct ktrace_function *function);
struct tracepoint *ktrace_module_get_tracepoint(const char *name, struct module **owner);

int ktrace_modules_init(void);
void ktrace_modules_exit(void);

#endif
