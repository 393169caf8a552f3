/* SPDX-License-Identifier: GPL-2.0-only */
/* Syscalls by number and by name, in both ABIs of the traced architecture. */
#ifndef KTRACE_SYSCALLS_NAMES_H
#define KTRACE_SYSCALLS_NAMES_H

#include "symbols/resolve.h"

/* NULL for a number that has none. */
const char *ktrace_syscall_name(enum ktrace_syscall_abi abi, unsigned int number);

/* A number without a name goes by syscall_NUMBER. */
int ktrace_resolve_syscall(const struct ktrace_probe_name *name,
			   struct ktrace_resolution *resolution);

#endif
