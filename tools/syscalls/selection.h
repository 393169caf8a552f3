/* SPDX-License-Identifier: GPL-2.0-only */
/* Sets of syscalls, as -e trace= and its kin write them. */
#ifndef KTRACE_SYSCALLS_SELECTION_H
#define KTRACE_SYSCALLS_SELECTION_H

#include "syscalls/style.h"
#include "syscalls/syscall.h"

/* Gives @manner to the syscalls in @set and takes it from the rest. @manners is by index. */
int ktrace_syscalls_select(uint8_t manners[KTRACE_SYSCALLS], enum ktrace_manner manner,
			   const char *set);

#endif
