/* SPDX-License-Identifier: GPL-2.0-only */
/* Probe names, as every subcommand takes them. */
#ifndef KTRACE_SYMBOLS_PROBE_NAME_H
#define KTRACE_SYMBOLS_PROBE_NAME_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "uapi/ktrace.h"

/* What names the kernel proper in place of a module. */
#define KTRACE_VMLINUX "vmlinux"

struct ktrace_probe_name {
	const char *typed;    /* borrowed */
	const char *provider; /* bpftrace's name for it, in full: "kprobe", "kfunc", "usdt" */
	enum ktrace_probe_kind kind;
	/* A kernel module, a tracepoint's group or a USDT provider. A glob; NULL for any. */
	char *module;
	char *file;    /* of a user probe: NULL for the target's executable, "*" for all it maps */
	char *pattern; /* of the function, syscall or event; or the file of @line; or a timer's rate */
	uint32_t line;
	uint32_t offset;
	bool has_offset;
	bool is_usdt;
	pid_t pid;	 /* of a user probe that names its process, else zero */
	uint64_t period; /* of a timer, in nanoseconds */
};

int ktrace_probe_name_parse(struct ktrace_probe_name *name, const char *typed);
void ktrace_probe_name_free(struct ktrace_probe_name *name);

static inline bool ktrace_probe_name_is_user(const struct ktrace_probe_name *name)
{
	return name->kind == KTRACE_PROBE_USER || name->kind == KTRACE_PROBE_USER_RETURN;
}

#endif
