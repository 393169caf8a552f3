// SPDX-License-Identifier: GPL-2.0-only
#include <linux/delay.h>
#include <linux/ftrace.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/sched/task.h>
#include <linux/sizes.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>
#include <asm/insn.h>

#include "kmod/compat/arch.h"

/* DWARF's numbers for what follows x0 to x30. */
#define DWARF_SP 31
#define DWARF_PC 32
#define LAST_SAVED_BY_FTRACE 8

/* PAR_EL1 has a page's attributes in its top byte, whose high half is zero for a device. */
#define PAR_NORMAL_MEMORY GENMASK_ULL(63, 60)

#define HEAD_BYTES SZ_64K
#define MOST_OWN_FRAMES 32

#define INSN_BTI_C 0xd503245f
#define INSN_MOV_X9_LR 0xaa1e03e9
#define INSN_ADD_X9_LR 0x910003c9
#define INSN_NOP 0xd503201f

static bool has_erratum(unsigned int cpu)
{
	const struct arch_timer_erratum_workaround *workaround;

	if (!IS_ENABLED(CONFIG_ARM_ARCH_TIMER_OOL_WORKAROUND))
		return false;
	workaround = per_cpu(timer_unstable_counter_workaround, cpu);
	return workaround && workaround->read_cntvct_el0;
}

u32 ktrace_arm64_counter_khz(void)
{
	u32 hz = arch_timer_get_cntfrq();
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (has_erratum(cpu))
			return 0;
	/* Firmware can leave the wrong rate in the register. Delays go by the true one. */
	return hz / HZ == loops_per_jiffy ? hz / MSEC_PER_SEC : 0;
}

/* Asks the MMU, whose answer may replace one that interrupted code has yet to read. */
bool ktrace_arm64_is_device(unsigned long address)
{
	unsigned long flags;
	u64 outer, answer;

	raw_local_irq_save(flags);
	isb();
	outer = read_sysreg_par();
	asm volatile("at s1e1r, %0" : : "r"(address));
	isb();
	answer = read_sysreg_par();
	write_sysreg(outer, par_el1);
	raw_local_irq_restore(flags);
	return !(answer & SYS_PAR_EL1_F) && !(answer & PAR_NORMAL_MEMORY);
}

/*
 * The image lies among modules, and its bounds are not exported. All of its code is
 * before its data, and kallsyms knows all from its head's end up to the scheduler.
 */
bool ktrace_arm64_is_image(unsigned long address)
{
	unsigned long known = (unsigned long)schedule;
	char name[KSYM_SYMBOL_LEN];

	if (address >= known)
		return address < (unsigned long)&init_task;
	sprint_symbol(name, min(address + HEAD_BYTES, known));
	return strchr(name, '+') && !strchr(name, '[');
}

static bool read_saved(const struct pt_regs *regs, u64 dwarf, u64 *value)
{
	if (dwarf <= LAST_SAVED_BY_FTRACE)
		*value = regs->regs[array_index_nospec(dwarf, LAST_SAVED_BY_FTRACE + 1)];
	else if (dwarf == KTRACE_ARM64_FP)
		*value = KTRACE_ARM64_SAVED_FP(regs);
	else if (dwarf == KTRACE_ARM64_LR)
		*value = KTRACE_ARM64_SAVED_LR(regs);
	else if (dwarf == DWARF_SP)
		*value = KTRACE_ARM64_SAVED_SP(regs);
	else if (dwarf == DWARF_PC)
		*value = KTRACE_ARM64_SAVED_PC(regs);
	else
		return false;
	return true;
}

bool ktrace_arch_register(const struct pt_regs *regs, enum ktrace_saved saved, u64 dwarf,
			  u64 *value)
{
	static_assert(offsetof(struct pt_regs, sp) == DWARF_SP * sizeof(u64) &&
		      offsetof(struct pt_regs, pc) == DWARF_PC * sizeof(u64));

	if (saved == KTRACE_SAVED_ARGS)
		return read_saved(regs, dwarf, value);
	if (dwarf > DWARF_PC)
		return false;
	*value = ((const u64 *)regs)[array_index_nospec(dwarf, DWARF_PC + 1)];
	return true;
}

int ktrace_arch_register_word(unsigned int dwarf)
{
	return dwarf < KTRACE_ARCH_ARG_WORDS ? array_index_nospec(dwarf, KTRACE_ARCH_ARG_WORDS) : -1;
}

/*
 * The only unwinder that is exported starts from its own caller. So one pass
 * finds @pc, or with none the first frame outside this module, and a second
 * starts @after that.
 */
static unsigned int unwind(unsigned long pc, unsigned int after, u64 *frames, unsigned int room)
{
	unsigned long own[MOST_OWN_FRAMES];
	unsigned int count = stack_trace_save(own, ARRAY_SIZE(own), 0);

	for (unsigned int i = 0; room && i < count; i++)
		if (pc ? own[i] == pc : !within_module(own[i], THIS_MODULE))
			return stack_trace_save((unsigned long *)frames, room, i + after);
	return 0;
}

unsigned int ktrace_arch_stack_above(struct pt_regs *regs, const void *local, u64 *frames,
				     unsigned int room)
{
	return unwind(regs ? regs->pc : 0, 0, frames, room);
}

unsigned int ktrace_arch_stack(const struct pt_regs *regs, enum ktrace_saved saved,
			       unsigned long ip, u64 *frames, unsigned int room)
{
	unsigned long pc = saved == KTRACE_SAVED_ARGS ? KTRACE_ARM64_SAVED_PC(regs) : regs->pc;

	frames[0] = ip;
	return 1 + unwind(pc, 1, frames + 1, room - 1);
}

/* Another tracer's kprobe can stand in for any instruction but the call. */
static bool may_be(__le32 word, u32 insn)
{
	return le32_to_cpu(word) == insn || aarch64_insn_is_brk(le32_to_cpu(word));
}

static bool is_ftrace_call(const __le32 *code)
{
	u32 call = le32_to_cpu(code[1]);

	return (may_be(code[0], INSN_MOV_X9_LR) || may_be(code[0], INSN_ADD_X9_LR)) &&
	       (call == INSN_NOP || aarch64_insn_is_bl(call));
}

unsigned long ktrace_arch_ftrace_call(unsigned long function)
{
	__le32 code[3];

	if (!IS_ALIGNED(function, AARCH64_INSN_SIZE) ||
	    copy_from_kernel_nofault(code, (void *)function, sizeof(code)))
		return 0;
	if (is_ftrace_call(code))
		return function + AARCH64_INSN_SIZE;
	if (may_be(code[0], INSN_BTI_C) && is_ftrace_call(code + 1))
		return function + 2 * AARCH64_INSN_SIZE;
	return 0;
}
