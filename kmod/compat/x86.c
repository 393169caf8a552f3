// SPDX-License-Identifier: GPL-2.0-only
#include <linux/ftrace.h>
#include <linux/nospec.h>
#include <linux/uaccess.h>
#include <asm/ibt.h>
#include <asm/text-patching.h>
#include <asm/unwind.h>

#include "kmod/compat/arch.h"

#define REGISTER(name, in_ftrace) { offsetof(struct pt_regs, name), in_ftrace }

static const struct {
	u8 offset;
	bool saved_by_ftrace;
} dwarf_registers[] = {
	REGISTER(ax, true),   REGISTER(dx, true),   REGISTER(cx, true),   REGISTER(bx, false),
	REGISTER(si, true),   REGISTER(di, true),   REGISTER(bp, true),   REGISTER(sp, true),
	REGISTER(r8, true),   REGISTER(r9, true),   REGISTER(r10, false), REGISTER(r11, false),
	REGISTER(r12, false), REGISTER(r13, false), REGISTER(r14, false), REGISTER(r15, false),
	REGISTER(ip, true),
};

bool ktrace_arch_register(const struct pt_regs *regs, enum ktrace_saved saved, u64 dwarf,
			  u64 *value)
{
	if (dwarf >= ARRAY_SIZE(dwarf_registers))
		return false;
	dwarf = array_index_nospec(dwarf, ARRAY_SIZE(dwarf_registers));
	if (saved == KTRACE_SAVED_ARGS && !dwarf_registers[dwarf].saved_by_ftrace)
		return false;
	*value = *(const u64 *)((const void *)regs + dwarf_registers[dwarf].offset);
	return true;
}

int ktrace_arch_register_word(unsigned int dwarf)
{
	size_t word;

	if (dwarf >= ARRAY_SIZE(dwarf_registers))
		return -1;
	dwarf = array_index_nospec(dwarf, ARRAY_SIZE(dwarf_registers));
	word = (dwarf_registers[dwarf].offset - offsetof(struct pt_regs, r9)) / sizeof(u64);
	return word < KTRACE_ARCH_ARG_WORDS ? word : -1;
}

static unsigned int unwind(struct pt_regs *regs, const void *first, u64 *frames, unsigned int room)
{
	struct unwind_state state;
	unsigned int count = 0;

	unwind_start(&state, current, regs, (unsigned long *)first);
	for (; count < room && !unwind_done(&state); unwind_next_frame(&state)) {
		frames[count] = unwind_get_return_address(&state);
		if (!frames[count])
			break;
		count++;
	}
	return count;
}

unsigned int ktrace_arch_stack_above(struct pt_regs *regs, const void *local, u64 *frames,
				     unsigned int room)
{
	return unwind(NULL, regs ? (void *)kernel_stack_pointer(regs) : local, frames, room);
}

unsigned int ktrace_arch_stack(const struct pt_regs *regs, enum ktrace_saved saved,
			       unsigned long ip, u64 *frames, unsigned int room)
{
	struct pt_regs start = { .ip = ip, .sp = regs->sp, .bp = regs->bp, .cs = __KERNEL_CS };

	frames[0] = ip;
	return 1 + unwind(&start, (void *)start.sp, frames + 1, room - 1);
}

/* The kernel replaces the pad of a function that is never called through a pointer. */
static bool is_landing_pad(u32 code)
{
#ifdef CONFIG_X86_KERNEL_IBT
	return code == gen_endbr() || code == gen_endbr_poison();
#else
	return false;
#endif
}

unsigned long ktrace_arch_ftrace_call(unsigned long function)
{
	static const u8 nop[CALL_INSN_SIZE] = { BYTES_NOP5 };
	u8 code[ENDBR_INSN_SIZE + CALL_INSN_SIZE] __aligned(4);
	unsigned int at;

	if (copy_from_kernel_nofault(code, (void *)function, sizeof(code)))
		return 0;
	at = is_landing_pad(*(u32 *)code) ? ENDBR_INSN_SIZE : 0;

	/* A BPF trampoline can be reached by a jump in place of the call. */
	if (IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_JMP) && code[at] == JMP32_INSN_OPCODE)
		return function + at;
	/* A breakpoint stands in while another tracer patches the call. */
	if (code[at] == CALL_INSN_OPCODE || code[at] == INT3_INSN_OPCODE ||
	    !memcmp(code + at, nop, sizeof(nop)))
		return function + at;
	return 0;
}
