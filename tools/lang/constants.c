// SPDX-License-Identifier: GPL-2.0-only
#include "lang/constants.h"

#include <errno.h>
#include <limits.h>
#include <linux/limits.h>
#include <string.h>
#include <sys/stat.h>

#include "syscalls/constants.h"
#include "syscalls/decode.h"

#define LAST_ERRNO 530
#define NAMED(name)            \
	{                      \
		name, 1, #name \
	}
#define KERNEL(name, value)     \
	{                       \
		value, 1, #name \
	}

/* What no syscall's description names. The kernel's own are in no header of user space. */
static const struct ktrace_constant others[] = {
	KERNEL(NULL, 0),
	KERNEL(TASK_RUNNING, 0),
	KERNEL(TASK_INTERRUPTIBLE, 0x1),
	KERNEL(TASK_UNINTERRUPTIBLE, 0x2),
	KERNEL(__TASK_STOPPED, 0x4),
	KERNEL(__TASK_TRACED, 0x8),
	KERNEL(EXIT_DEAD, 0x10),
	KERNEL(EXIT_ZOMBIE, 0x20),
	KERNEL(TASK_PARKED, 0x40),
	KERNEL(TASK_DEAD, 0x80),
	KERNEL(TASK_WAKEKILL, 0x100),
	KERNEL(TASK_WAKING, 0x200),
	KERNEL(TASK_NOLOAD, 0x400),
	KERNEL(TASK_NEW, 0x800),
	KERNEL(TASK_KILLABLE, 0x102),
	KERNEL(TASK_IDLE, 0x402),
	KERNEL(TASK_COMM_LEN, 16),
	KERNEL(PF_EXITING, 0x4),
	KERNEL(PF_WQ_WORKER, 0x20),
	KERNEL(PF_KTHREAD, 0x200000),
	KERNEL(FMODE_READ, 0x1),
	KERNEL(FMODE_WRITE, 0x2),
	KERNEL(FMODE_EXEC, 0x20),
	KERNEL(VM_READ, 0x1),
	KERNEL(VM_WRITE, 0x2),
	KERNEL(VM_EXEC, 0x4),
	KERNEL(VM_SHARED, 0x8),
	KERNEL(MINORBITS, 20),
	KERNEL(MAX_ERRNO, 4095),
	KERNEL(PAGE_SHIFT, 12),
	KERNEL(PAGE_SIZE, 4096),
	KERNEL(SECTOR_SHIFT, 9),
	KERNEL(SECTOR_SIZE, 512),
	KERNEL(NSEC_PER_USEC, 1000),
	KERNEL(NSEC_PER_MSEC, 1000000),
	KERNEL(NSEC_PER_SEC, 1000000000),
	KERNEL(AT_FDCWD, -100),
	NAMED(EWOULDBLOCK),
	NAMED(ENOTSUP),
	NAMED(INT_MAX),
	NAMED(UINT_MAX),
	NAMED(LONG_MAX),
	NAMED(NAME_MAX),
	NAMED(PATH_MAX),
	NAMED(S_IFMT),
	NAMED(S_IRWXU),
	NAMED(S_IRUSR),
	NAMED(S_IWUSR),
	NAMED(S_IXUSR),
	NAMED(S_IRWXG),
	NAMED(S_IRGRP),
	NAMED(S_IWGRP),
	NAMED(S_IXGRP),
	NAMED(S_IRWXO),
	NAMED(S_IROTH),
	NAMED(S_IWOTH),
	NAMED(S_IXOTH),
	{},
};

static const struct ktrace_names other_names = { others };

static const struct ktrace_names *const sets[] = {
	&other_names,
#include "generated/constant_sets.h"
};

/* Stops at the first that @visit returns true for. */
static bool each(bool (*visit)(void *context, const char *name), void *context, int64_t *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		for (const struct ktrace_constant *at = sets[i]->list; at->length; at++) {
			*value = at->value;
			if (visit(context, at->name))
				return true;
		}
	}
	for (*value = 1; *value <= LAST_ERRNO; ++*value)
		if (visit(context, ktrace_errno_name(*value) ?: ""))
			return true;
	return false;
}

static bool is_wanted(void *wanted, const char *name)
{
	return *name == *(char *)wanted && !strcmp(wanted, name);
}

bool ktrace_constant_find(const char *name, int64_t *value)
{
	return each(is_wanted, (void *)name, value);
}

static bool offer(void *nearest, const char *name)
{
	if (*name)
		ktrace_nearest_offer(nearest, name);
	return false;
}

void ktrace_constants_offer(struct ktrace_nearest *nearest)
{
	each(offer, nearest, &(int64_t){ 0 });
}
