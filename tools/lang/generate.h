/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The code generator. Each instruction costs the traced task, so a value is made
 * where it is needed, and a constant rides in the instruction that uses it.
 * Registers are a stack: variables at the bottom, and what a term needs above.
 */
#ifndef KTRACE_LANG_GENERATE_H
#define KTRACE_LANG_GENERATE_H

#include "lang/action.h"
#include "lang/term.h"

struct ktrace_loop {
	struct ktrace_excerpt span;
	uint16_t top, next, end; /* labels */
};

struct ktrace_generator {
	struct ktrace_script *script;
	struct ktrace_handler *handler;
	struct ktrace_builder *builder;
	struct ktrace_excerpt span; /* of the term at hand */
	size_t registers;	    /* in use */
	const struct ktrace_loop *loop;
	const struct ktrace_term *known; /* a lookup whose result is still in a register */
	uint16_t known_register;
	uint16_t end;	 /* a label */
	uint16_t serial; /* the register with the number of this hit's user stack */
};

/* What an instruction takes as B. */
struct ktrace_operand {
	uint16_t reg;
	int64_t imm;
};

void ktrace_emit(struct ktrace_generator *generator, struct ktrace_insn insn);

#define KTRACE_OP(generator, name, ...) \
	ktrace_emit(generator, (struct ktrace_insn){ .op = KTRACE_OP_##name, __VA_ARGS__ })

uint16_t ktrace_take_registers(struct ktrace_generator *generator, size_t count);
uint16_t ktrace_new_label(struct ktrace_generator *generator);
void ktrace_emit_copy(struct ktrace_generator *generator, uint16_t to, uint16_t from, size_t count);
void ktrace_emit_zeroes(struct ktrace_generator *generator, uint16_t to, size_t count);

/* Whether the term is the lookup that has been done already. */
bool ktrace_is_known(const struct ktrace_generator *generator, const struct ktrace_term *term);

/* values.c */

/* Makes the value in the registers from @to on. */
void ktrace_emit_into(struct ktrace_generator *generator, const struct ktrace_term *term,
		      uint16_t to);
/* Returns registers that hold it, which must not be written to. */
uint16_t ktrace_emit_value(struct ktrace_generator *generator, const struct ktrace_term *term);
struct ktrace_operand ktrace_emit_operand(struct ktrace_generator *generator,
					  const struct ktrace_term *term);
/* Puts the term in @to, or @most if that is less. */
void ktrace_emit_length(struct ktrace_generator *generator, const struct ktrace_term *term,
			uint16_t to, uint32_t most);

/* generate.c */

void ktrace_emit_effect(struct ktrace_generator *generator, const struct ktrace_term *term);
/* Goes to @label if the term's truth is @truth. */
void ktrace_emit_branch(struct ktrace_generator *generator, const struct ktrace_term *term,
			bool truth, uint16_t label);
/* These two take a @to of zero for a term whose value is not needed. */
void ktrace_emit_choice(struct ktrace_generator *generator, const struct ktrace_term *term,
			uint16_t to);
void ktrace_emit_map(struct ktrace_generator *generator, const struct ktrace_term *term,
		     uint16_t to);
/* Does all of a TERM_LET or TERM_SEQUENCE but the term that gives its value, and returns that. */
const struct ktrace_term *ktrace_emit_prelude(struct ktrace_generator *generator,
					      const struct ktrace_term *term);

/* A script that is a condition: goes to @otherwise unless it holds. */
void ktrace_generate_condition(struct ktrace_script *script, struct ktrace_builder *builder,
			       uint16_t otherwise);

/* records.c */

void ktrace_emit_action(struct ktrace_generator *generator, const struct ktrace_term *term);
void ktrace_emit_fold(struct ktrace_generator *generator, const struct ktrace_term *term);
void ktrace_emit_user_stack(struct ktrace_generator *generator);

#endif
