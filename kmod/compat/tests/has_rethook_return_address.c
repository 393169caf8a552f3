// SPDX-License-Identifier: GPL-2.0-only
#include <linux/bug.h>
#include <linux/rethook.h>

void test(rethook_handler_t handler)
{
#ifdef NEW
	handler(NULL, NULL, 0, NULL);
#else
	handler(NULL, NULL, NULL);
#endif
}
