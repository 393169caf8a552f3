// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copies the current task's user stack, for user space to unwind.
 *
 * Only the part in use is copied: up to where the kernel started the first
 * thread, or to the thread's own block, which libc puts above any other's stack.
 * Pages that a large buffer has never touched are absent, and are left out.
 */
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>

#include "kmod/compat/arch.h"
#include "kmod/compat/kernel.h"
#include "kmod/engine/host.h"

/* Further than this from either top, it is a stack of the program's own making. */
#define LARGEST_STACK SZ_64M
#define MOST_ABSENT_PAGES 256

static unsigned long find_top(unsigned long pointer)
{
	unsigned long first = current->mm->start_stack, thread = ktrace_arch_thread_pointer();

	if (first - pointer < LARGEST_STACK)
		return first;
	return thread - pointer < LARGEST_STACK ? thread : 0;
}

/*
 * A return probe of the kernel's has put its trampoline in place of a return address.
 * The kernel frees parts of its list before it unlinks them, and a probe can fire there.
 */
static void restore_callers(struct ktrace_stack_run *run)
{
#ifdef CONFIG_UPROBES
	const struct uprobe_task *task = READ_ONCE(current->utask);
	struct return_instance call;

	/* Only the function's unwind table says where it has saved a link register. */
	if (!task || !KTRACE_ARCH_CALL_BYTES || get_kernel_nofault(call.next, &task->return_instances))
		return;
	for (int left = MAX_URETPROBE_DEPTH; left && call.next; left--) {
		void *slot;

		if (copy_from_kernel_nofault(&call, call.next, sizeof(call)))
			return;
		slot = (void *)(run + 1) + (call.stack - run->address);
		if (call.stack - run->address <= run->size - sizeof(long) && PAGE_ALIGNED(*(long *)slot))
			*(unsigned long *)slot = call.orig_ret_vaddr;
	}
#endif
}

/* Returns the end of what it put at @to. */
static void *copy_runs(void *to, void *end, unsigned long at, unsigned long top)
{
	unsigned int patience = top ? MOST_ABSENT_PAGES : 1;

	top = top ? round_up(top, sizeof(long)) : ULONG_MAX;
	while (at < top && end - to > sizeof(struct ktrace_stack_run)) {
		struct ktrace_stack_run *run = to;
		void *bytes = run + 1;
		size_t step;

		*run = (struct ktrace_stack_run){ at };
		do {
			step = min3(top - at, PAGE_SIZE - offset_in_page(at),
				    (unsigned long)(end - bytes - run->size));
			if (copy_from_user_nofault(bytes + run->size, (void __user *)at, step))
				break;
			run->size += step;
			at += step;
		} while (step);
		if (run->size) {
			restore_callers(run);
			to = bytes + run->size;
		}
		if (!step || !patience--)
			break;
		at += step;
	}
	return to;
}

struct ktrace_field ktrace_host_user_stack(void *to, size_t room)
{
	struct ktrace_stack_copy *copy = to;
	struct pt_regs *regs = task_pt_regs(current);
	unsigned long pointer;

	if (!current->mm || current->flags & (PF_KTHREAD | PF_USER_WORKER))
		return (struct ktrace_field){};
	if (room < sizeof(*copy) || !ktrace_arch_is_native(regs))
		return (struct ktrace_field){ .flags = KTRACE_FIELD_CUT };
	for (unsigned int i = 0; i < KTRACE_USER_REGISTERS; i++)
		ktrace_arch_register(regs, KTRACE_SAVED_USER, i, &copy->registers[i]);
	pointer = user_stack_pointer(regs);
	copy->time = ktime_get_mono_fast_ns();
	copy->top = find_top(pointer);
	/* In an epilogue, the unwind table still looks below the pointer for what was popped. */
	pointer = round_down(pointer - KTRACE_ARCH_RED_ZONE, sizeof(long));
	return (struct ktrace_field){ copy_runs(copy + 1, to + room, pointer, copy->top) - to };
}
