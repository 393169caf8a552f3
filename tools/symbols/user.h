/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the name of a uprobe, a uretprobe or a USDT probe into the places to attach it at. */
#ifndef KTRACE_SYMBOLS_USER_H
#define KTRACE_SYMBOLS_USER_H

#include "symbols/resolve.h"

struct ktrace_user_files {
	struct ktrace_user_file **items;
	size_t count, room;
};

/* What is known of user space. It starts out zeroed but for the target, and is read as needed. */
struct ktrace_user_space {
	pid_t pid;	     /* of the target, or zero */
	const char *command; /* the path of the program that is to be the target, or NULL */
	struct ktrace_user_files files;
	struct ktrace_prototypes prototypes;
};

/* Of @kernel, only the wishes are used. The places last no longer than @space. */
int ktrace_resolve_user(struct ktrace_user_space *space, const struct ktrace_kernel *kernel,
			const struct ktrace_probe_name *name, struct ktrace_resolution *resolution);

void ktrace_user_space_free(struct ktrace_user_space *space);

#endif
