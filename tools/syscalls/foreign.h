/* SPDX-License-Identifier: GPL-2.0-only */
/* Decoding the syscalls of another architecture, for its recordings. */
#ifndef KTRACE_SYSCALLS_FOREIGN_H
#define KTRACE_SYSCALLS_FOREIGN_H

/* Sets ktrace_traced_arch by its name in uname, before any syscall is looked up. */
int ktrace_syscalls_adopt(const char *machine);

#endif
