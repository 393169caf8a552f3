// SPDX-License-Identifier: GPL-2.0-only
/* A workload that is built as a 32-bit program. */
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
	return syscall(SYS_dup2, -1, 7) != -1;
}
