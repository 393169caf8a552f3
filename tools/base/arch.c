// SPDX-License-Identifier: GPL-2.0-only
#include "base/arch.h"

#include <elf.h>

const struct ktrace_arch_facts ktrace_arches[KTRACE_ARCHES] = {
	[KTRACE_X86_64] = {
		.machine = "x86_64",
		.abis = { "x86-64", "i386" },
		.elf_machine = EM_X86_64,
		.sp = { 7, 7 },
		.fp = 6,
		.ip = 16,
		.arg_registers = 6,
		.args = { 5, 4, 1, 2, 8, 9 },
		.call_bytes = 8,
		.address_mask = UINT64_MAX,
	},
	[KTRACE_ARM64] = {
		.machine = "aarch64",
		.abis = { "arm64", "arm" },
		.elf_machine = EM_AARCH64,
		.sp = { 31, 13 },
		.fp = 29,
		.ip = 32,
		.arg_registers = 8,
		.args = { 0, 1, 2, 3, 4, 5, 6, 7 },
		.address_mask = (1ULL << 48) - 1,
	},
};

enum ktrace_arch ktrace_traced_arch = KTRACE_HOST;
