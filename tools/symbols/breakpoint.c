// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/breakpoint.h"

#include <string.h>

#include "symbols/isa.h"
#include "symbols/reach.h"

/* Enough for a function, its cold part, and what jumps back into it. */
#define NEARBY_EXTENTS 4
#define LONGEST_PROLOGUE 8

bool ktrace_breakpoint_fits(struct ktrace_image *image, uint64_t address)
{
	struct ktrace_code_insn insn;

	return ktrace_insn_read(image, address, &insn) &&
	       ktrace_isa_of(image)->takes_probe(image, &insn);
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
	       !ktrace_isa_of(image)->takes_probe(image, &insn)) {
		breakpoint.changed |= insn.writes;
		breakpoint.has_stored |= insn.op != KTRACE_INSN_NOP;
		breakpoint.address = sole_successor(&reach, breakpoint.address);
	}
	ktrace_reach_free(&reach);
	return breakpoint;
}

static uint64_t find_cheaper(struct ktrace_image *image, uint64_t entry)
{
	struct ktrace_code_insn insn = {};
	struct ktrace_reach reach;
	uint64_t at = entry, cheaper = entry;
	const uint8_t *code = NULL;

	for (int i = 0; i < LONGEST_PROLOGUE && ktrace_insn_read(image, cheaper, &insn); i++) {
		code = ktrace_image_bytes(image, cheaper, insn.size);
		if (!ktrace_isa_of(image)->is_idle(code, &insn))
			break;
		cheaper += insn.size;
	}
	if (cheaper == entry || !ktrace_isa_of(image)->is_emulated(code, &insn) ||
	    !ktrace_isa_of(image)->takes_probe(image, &insn) ||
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

	while (!ktrace_insn_transfers(&insn) && insn.op != KTRACE_INSN_RETURN &&
	       ktrace_insn_read(image, address, &insn))
		address += insn.size;
	return insn.op == KTRACE_INSN_CALL &&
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
		if (insn.op != KTRACE_INSN_BRANCH || !grows_stack(image, insn.target))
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
