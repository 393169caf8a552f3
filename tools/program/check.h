/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's own verifier and table of instructions, without the module. */
#ifndef KTRACE_PROGRAM_CHECK_H
#define KTRACE_PROGRAM_CHECK_H

#include "program/builder.h"

#define KTRACE_SPELT_INSN_BYTES 128

/* Returns NULL, or why the instruction at *@rejected of a finished program would be refused. */
const char *ktrace_program_check(const struct ktrace_builder *program,
				 const struct ktrace_map_create *shapes, uint32_t map_count,
				 uint32_t *rejected);

void ktrace_insn_spell(const struct ktrace_insn *insn, char text[KTRACE_SPELT_INSN_BYTES]);

#endif
