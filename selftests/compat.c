// SPDX-License-Identifier: GPL-2.0-only
/* A workload that is built as a 32-bit program. */
#include <unistd.h>

int main(void)
{
	return dup2(-1, 7) != -1;
}
