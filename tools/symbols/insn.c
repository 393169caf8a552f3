// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/insn.h"

#include <inttypes.h>
#include <string.h>

#include "symbols/isa.h"

void ktrace_insn_decode(const struct ktrace_image *image, const uint8_t *bytes, size_t size,
			uint64_t address, struct ktrace_code_insn *insn)
{
	ktrace_isa_of(image)->decode(image, bytes, size, address, insn);
}

bool ktrace_image_has(struct ktrace_image *image, uint64_t address, struct ktrace_bytes bytes)
{
	const uint8_t *code = ktrace_image_bytes(image, address, bytes.size);

	return code && !memcmp(code, bytes.bytes, bytes.size);
}

bool ktrace_insn_read(struct ktrace_image *image, uint64_t address, struct ktrace_code_insn *insn)
{
	for (size_t size = KTRACE_INSN_MAX_BYTES; size; size--) {
		const uint8_t *bytes = ktrace_image_bytes(image, address, size);

		if (bytes) {
			ktrace_insn_decode(image, bytes, size, address, insn);
			return true;
		}
	}
	return false;
}

const struct ktrace_reloc *ktrace_insn_slot(struct ktrace_image *image,
					    const struct ktrace_code_insn *insn)
{
	if (!image->relocs.count || !ktrace_insn_transfers(insn) ||
	    ktrace_image_symbol_at(image, insn->target))
		return NULL;
	return ktrace_image_reloc_in(
		image,
		insn->target ? ktrace_isa_of(image)->stub_slot(image, insn->target) : insn->data,
		1);
}

const char *ktrace_insn_callee(struct ktrace_image *image, const struct ktrace_code_insn *insn)
{
	const struct ktrace_image_symbol *symbol = ktrace_image_symbol_at(image, insn->target);
	const struct ktrace_reloc *slot = ktrace_insn_slot(image, insn);

	if (insn->import)
		return insn->import;
	if (symbol)
		return symbol->address == insn->target ? symbol->name : NULL;
	return slot ? slot->import : NULL;
}

uint64_t ktrace_insn_pointer(struct ktrace_image *image, const struct ktrace_code_insn *insn)
{
	return ktrace_isa_of(image)->pointer(image, insn);
}

void ktrace_insn_text(struct ktrace_image *image, const uint8_t *bytes,
		      const struct ktrace_code_insn *insn, char text[KTRACE_INSN_TEXT_BYTES])
{
	const struct ktrace_image_symbol *symbol = ktrace_image_symbol_at(image, insn->target);
	const char *callee = ktrace_insn_transfers(insn) ? ktrace_insn_callee(image, insn) : NULL;
	const cs_insn *raw = ktrace_isa_of(image)->spell(bytes, insn->size, insn->address);
	/* A test of a register names that before its target. */
	const char *last = raw && insn->target ? strrchr(raw->op_str, ' ') : NULL;
	int kept = last ? last + 1 - raw->op_str : 0;

	if (!raw)
		snprintf(text, KTRACE_INSN_TEXT_BYTES, "(%u unknown bytes)", insn->size);
	else if (callee)
		snprintf(text, KTRACE_INSN_TEXT_BYTES, "%-6s %.*s%s%s", raw->mnemonic, kept,
			 raw->op_str, callee, insn->target && !symbol ? "@plt" : "");
	else if (symbol)
		snprintf(text, KTRACE_INSN_TEXT_BYTES, "%-6s %.*s%s+%#" PRIx64, raw->mnemonic, kept,
			 raw->op_str, symbol->name, insn->target - symbol->address);
	else
		snprintf(text, KTRACE_INSN_TEXT_BYTES, raw->op_str[0] ? "%-6s %s" : "%s%s",
			 raw->mnemonic, raw->op_str);
}
