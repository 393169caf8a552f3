/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds programs: hands out registers, and resolves jumps to labels. */
#ifndef KTRACE_PROGRAM_BUILDER_H
#define KTRACE_PROGRAM_BUILDER_H

#include "base/memory.h"
#include "libktrace/libktrace.h"

/* Starts out zeroed. Passing a limit is only reported by ktrace_builder_finish(). */
struct ktrace_builder {
	KTRACE_ARRAY(struct ktrace_insn) insns;
	KTRACE_ARRAY(size_t) labels; /* where each is placed, plus one */
	size_t registers;
};

/* Returns the first of @count new registers in a row. */
uint16_t ktrace_builder_registers(struct ktrace_builder *builder, size_t count);

uint16_t ktrace_builder_label(struct ktrace_builder *builder);
void ktrace_builder_place(struct ktrace_builder *builder, uint16_t label);

/* Returns the instruction's index, by which its faults are counted. A jump's @dst is a label. */
size_t ktrace_builder_add(struct ktrace_builder *builder, struct ktrace_insn insn);

#define KTRACE_EMIT(builder, name, ...) \
	ktrace_builder_add(builder, (struct ktrace_insn){ .op = KTRACE_OP_##name, __VA_ARGS__ })

/* These return the first of the new registers that they fill. A string keeps its NUL. */
uint16_t ktrace_builder_constant(struct ktrace_builder *builder, int64_t value);
uint16_t ktrace_builder_string(struct ktrace_builder *builder, const char *text);

/* Ends the program, which is then in @insns. */
int ktrace_builder_finish(struct ktrace_builder *builder);
void ktrace_builder_free(struct ktrace_builder *builder);

/* Finishes, loads and frees. Returns the program's number. */
int ktrace_builder_load(struct ktrace_builder *builder, struct ktrace_session *session);

/* Reads what a KTRACE_OP_CAPTURE put at *@words, whose bytes follow it, and moves past them. */
static inline const struct ktrace_field *ktrace_field_take(const uint64_t **words)
{
	const struct ktrace_field *field = (const void *)*words;

	*words += 1 + (field->size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
	return field;
}

#endif
