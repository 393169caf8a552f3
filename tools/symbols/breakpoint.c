// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/breakpoint.h"

#include <capstone/x86.h>
#include <string.h>

#include "symbols/reach.h"

/* Enough for a function, its cold part, and what jumps back into it. */
#define NEARBY_EXTENTS 4
#define LONGEST_PROLOGUE 8

static bool is_any(uint8_t byte, const char *set)
{
	return byte && strchr(set, byte);
}

static bool is_acceptable(const uint8_t *code, const uint8_t *end)
{
	while (code < end && is_any(*code, "\x64\x65\x66\x67\xf2\xf3"))
		code++;
	code += code < end && (*code & 0xf0) == 0x40;
	if (code == end)
		return false;
	/* A stepped syscall would block with signals held back, and a fork inherit the step. */
	if (*code == 0x0f)
		return code + 1 < end && code[1] > 0x0b &&
		       !is_any(code[1], "\x30\x34\x35\x37\x78\x79\xae");
	/* Segment and lock prefixes; VEX and EVEX; ports; traps; flags and segments. */
	return !is_any(*code, "\x26\x2e\x36\x3e\xf0"
			      "\xc4\xc5\x62"
			      "\x6c\x6d\x6e\x6f\xe4\xe5\xe6\xe7\xec\xed\xee\xef"
			      "\xcc\xcd\xcf\xf1\xf4"
			      "\xfa\xfb\x9c\x8e");
}

static bool fits(struct ktrace_image *image, const struct ktrace_code_insn *insn)
{
	const uint8_t *code = ktrace_image_bytes(image, insn->address, insn->size);

	/* The kernel refuses a direct transfer with an operand-size prefix. */
	return insn->op != KTRACE_X86_UNKNOWN && is_acceptable(code, code + insn->size) &&
	       !(insn->target && *code == 0x66);
}

bool ktrace_breakpoint_fits(struct ktrace_image *image, uint64_t address)
{
	struct ktrace_code_insn insn;

	return ktrace_insn_read(image, address, &insn) && fits(image, &insn);
}

/* The instruction that runs after the one at @address and only then, or zero. */
static uint64_t sole_successor(const struct ktrace_reach *reach, uint64_t address)
{
	int node = ktrace_flow_find(&reach->flow, address);
	int next = node < 0 ? node : ktrace_flow_next(&reach->flow, node);

	if (next < 0 || ktrace_insn_transfers(&reach->flow.nodes.items[node].insn))
		return 0;
	return reach->flow.nodes.items[next].insn.address;
}

struct ktrace_breakpoint ktrace_breakpoint_find(struct ktrace_image *image, uint64_t address)
{
	struct ktrace_breakpoint breakpoint = { address };
	struct ktrace_code_insn insn;
	struct ktrace_reach reach;

	if (ktrace_breakpoint_fits(image, address))
		return breakpoint;
	if (!ktrace_reach_find(&reach, image, address, NEARBY_EXTENTS))
		return (struct ktrace_breakpoint){};
	while (breakpoint.address && ktrace_insn_read(image, breakpoint.address, &insn) &&
	       !fits(image, &insn)) {
		breakpoint.changed |= insn.writes;
		breakpoint.has_stored |= insn.op != KTRACE_X86_NOP;
		breakpoint.address = sole_successor(&reach, breakpoint.address);
	}
	ktrace_reach_free(&reach);
	return breakpoint;
}

static bool is_emulated(const uint8_t *code, const struct ktrace_code_insn *insn)
{
	uint8_t last = code[insn->size - 1];

	if (ktrace_insn_transfers(insn))
		return insn->target;
	return (insn->size == 1 || (insn->size == 2 && *code == 0x41)) && (last & 0xf8) == 0x50;
}

/* It cannot fault, and changes nothing but the flags. */
static bool is_idle(const uint8_t *code, const struct ktrace_code_insn *insn)
{
	const uint8_t *opcode = code + ((*code & 0xf0) == 0x40);

	if (insn->op == KTRACE_X86_NOP)
		return insn->size > 1;
	return (insn->opcode == X86_INS_TEST || insn->opcode == X86_INS_CMP) &&
	       is_any(*opcode, "\x38\x39\x3a\x3b\x80\x81\x83\x84\x85\xf6\xf7") &&
	       opcode[1] >> 6 == 3;
}

static uint64_t find_cheaper(struct ktrace_image *image, uint64_t entry)
{
	struct ktrace_code_insn insn = {};
	struct ktrace_reach reach;
	uint64_t at = entry, cheaper = entry;
	const uint8_t *code = NULL;

	for (int i = 0; i < LONGEST_PROLOGUE && ktrace_insn_read(image, cheaper, &insn); i++) {
		code = ktrace_image_bytes(image, cheaper, insn.size);
		if (!is_idle(code, &insn))
			break;
		cheaper += insn.size;
	}
	if (cheaper == entry || !is_emulated(code, &insn) || !fits(image, &insn) ||
	    !ktrace_reach_find(&reach, image, entry, NEARBY_EXTENTS))
		return entry;
	while (at && at != cheaper)
		at = sole_successor(&reach, at);
	ktrace_reach_free(&reach);
	return at ?: entry;
}

bool ktrace_function_is_go(const struct ktrace_image *image, uint64_t address)
{
	const struct ktrace_image_symbol *symbol = ktrace_image_symbol_at(image, address);

	/* The C in such a program has no package before its names. */
	return symbol && strchr(symbol->name, '.') &&
	       ktrace_image_section_named(image, ".go.buildinfo");
}

static bool grows_stack(struct ktrace_image *image, uint64_t address)
{
	struct ktrace_code_insn insn = {};

	while (!ktrace_insn_transfers(&insn) && insn.op != KTRACE_X86_RETURN &&
	       ktrace_insn_read(image, address, &insn))
		address += insn.size;
	return insn.op == KTRACE_X86_CALL &&
	       strstr(ktrace_insn_callee(image, &insn) ?: "", "runtime.morestack");
}

/* A Go function starts over when its stack has grown or its goroutine has yielded. */
static uint64_t pass_stack_check(struct ktrace_image *image, uint64_t entry)
{
	struct ktrace_code_insn insn;
	uint64_t at = entry;

	for (int i = 0; i < LONGEST_PROLOGUE && ktrace_insn_read(image, at, &insn); i++) {
		at += insn.size;
		if (!ktrace_insn_transfers(&insn))
			continue;
		if (insn.op != KTRACE_X86_BRANCH || !grows_stack(image, insn.target))
			break;
		entry = at;
	}
	return entry;
}

struct ktrace_breakpoint ktrace_breakpoint_find_entry(struct ktrace_image *image, uint64_t address)
{
	return ktrace_breakpoint_find(image, ktrace_function_is_go(image, address)
						     ? pass_stack_check(image, address)
						     : find_cheaper(image, address));
}
