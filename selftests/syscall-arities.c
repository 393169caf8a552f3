// SPDX-License-Identifier: GPL-2.0-only
/* Prints each native syscall and how many arguments ktrace gives it. */
#include <stdio.h>

#include "syscalls/names.h"
#include "syscalls/syscall.h"

int main(void)
{
	for (unsigned int number = 0; number < KTRACE_SYSCALL_OTHER; number++) {
		const char *name = ktrace_syscall_name(KTRACE_SYSCALL_NATIVE, number);

		if (name)
			printf("%s %u\n", name,
			       ktrace_syscall_get(KTRACE_SYSCALL_NATIVE, number)->slot_count);
	}
	return 0;
}
