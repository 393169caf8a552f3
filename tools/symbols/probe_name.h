/* SPDX-License-Identifier: GPL-2.0-only */
/* Probe names, as every subcommand takes them. */
#ifndef KTRACE_SYMBOLS_PROBE_NAME_H
#define KTRACE_SYMBOLS_PROBE_NAME_H

#include <stdbool.h>
#include <stdint.h>

#include "uapi/ktrace.h"

/* What names the kernel proper in place of a module. */
#define KTRACE_VMLINUX "vmlinux"

struct ktrace_probe_name {
	const char *typed; /* borrowed */
	enum ktrace_probe_kind kind;
	char *module;  /* may be a glob; NULL for anywhere */
	char *pattern; /* of a function or a syscall; or the file of @line */
	uint32_t line;
	uint32_t offset;
	bool has_offset;
};

int ktrace_probe_name_parse(struct ktrace_probe_name *name, const char *typed);
void ktrace_probe_name_free(struct ktrace_probe_name *name);

#endif
