/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The verifier and the interpreter. uapi/program.h describes the machine.
 *
 * Every operand that reaches memory is a constant in its instruction: a run of
 * registers, a map, a jump's target. The verifier checks each once, so it needs
 * no data flow and the interpreter no bounds check. The only
 * addresses that a program computes go to reads that cannot fault.
 */
#ifndef KTRACE_ENGINE_ENGINE_H
#define KTRACE_ENGINE_ENGINE_H

#include "kmod/engine/capture.h"
#include "kmod/engine/map.h"

struct ktrace_program {
	const struct ktrace_insn *insns;
	u32 count;
	u32 budget;
	local_t *faults; /* a row for each CPU, with one for each instruction */
	u32 fault_stride;

	/* The verifier fills these in. */
	u32 *cost_before; /* each instruction, and the end */
	bool reads_args;
	bool may_record; /* the default record */
};

static inline local_t *ktrace_program_faults_on(const struct ktrace_program *program,
						unsigned int cpu)
{
	return program->faults + (size_t)cpu * program->fault_stride;
}

struct ktrace_machine {
	const struct ktrace_hit *hit;
	struct ktrace_map *const *maps;
	unsigned int cpu;
	struct ktrace_draft draft;
	/* Two whole words of 32 bits, so that one store starts a run. */
	u32 spent; /* on loops */
	u32 missing;
	u64 registers[KTRACE_REGISTERS];
	u64 record[];
};

enum ktrace_outcome {
	KTRACE_OUTCOME_END,
	KTRACE_OUTCOME_RECORD,
	KTRACE_OUTCOME_DROP,
	KTRACE_OUTCOME_ABORT,
};

/* Returns NULL, or why it rejects the instruction at *@rejected. */
const char *ktrace_verify(struct ktrace_program *program, struct ktrace_map *const *maps,
			  u32 map_count, u32 *rejected);
enum ktrace_outcome ktrace_interpret(struct ktrace_machine *machine,
				     const struct ktrace_program *program);

#endif
