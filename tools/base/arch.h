/* SPDX-License-Identifier: GPL-2.0-only */
/* The architectures that ktrace knows. Each build reads the files and recordings of all of them. */
#ifndef KTRACE_BASE_ARCH_H
#define KTRACE_BASE_ARCH_H

#include <stdbool.h>
#include <stdint.h>

enum ktrace_arch {
	KTRACE_X86_64,
	KTRACE_ARM64,
	KTRACE_ARCHES,
};

#if defined(__x86_64__)
#define KTRACE_HOST KTRACE_X86_64
#elif defined(__aarch64__) && !defined(__AARCH64EB__)
#define KTRACE_HOST KTRACE_ARM64
#else
#error "ktrace supports x86-64 and little-endian arm64 only"
#endif

/* Arrays of two are for its own programs, and then for 32-bit ones. Registers go by DWARF. */
struct ktrace_arch_facts {
	const char *machine; /* as uname has it */
	const char *abis[2];
	uint16_t elf_machine;
	uint8_t sp[2], fp, ip;
	uint8_t arg_registers; /* how many of a function's words are in registers */
	uint8_t args[8];
	uint8_t call_bytes;    /* that a call pushes */
	uint64_t address_mask; /* leaves out the signature of a return address */
};

extern const struct ktrace_arch_facts ktrace_arches[KTRACE_ARCHES];

/* That of the events at hand: this machine's, but for a recording. */
extern enum ktrace_arch ktrace_traced_arch;

static inline const char *ktrace_abi_name(bool is_compat)
{
	return ktrace_arches[ktrace_traced_arch].abis[is_compat];
}

#endif
