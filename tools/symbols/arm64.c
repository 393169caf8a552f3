// SPDX-License-Identifier: GPL-2.0-only
/* arm64's code: what its kernel takes a probe on, and what takes two instructions to say. */
#include "symbols/arm64.h"

#include <err.h>
#include <stdio.h>

#include "symbols/notes.h"

/* The kernel looks this far back for the start of an exclusive sequence. */
#define LONGEST_EXCLUSIVE 32
/* A BTI, ftrace's two nops and the jump. */
#define MAX_WRAPPER_BYTES 16

#define ALTERNATIVE_IS_CALLBACK 0x8000

/* An entry of .altinstructions. Each place is an offset from where it is stored. */
struct alternative {
	int32_t original, replacement;
	uint16_t feature;
	uint8_t original_bytes, replacement_bytes;
};

/* clang-format off */
A64_FORM(exclusive,	0x3f800000, 0x08000000) /* CASP too, which the kernel takes for one */
A64_FORM(casp,		0xbfa00000, 0x08200000)
A64_FORM(block_move,	0x3b200c00, 0x19000400)
A64_FORM(system,	0xfe000000, 0xd4000000)
A64_FORM(barrier,	0xfffff01f, 0xd503301f)
A64_FORM(cache,		0xffd80000, 0xd5080000)
A64_FORM(mrs,		0xfff00000, 0xd5300000)
A64_FORM(mrs_daif,	0xffffffe0, 0xd53b4220)
A64_FORM(by_register,	0xfe000000, 0xd6000000)
A64_FORM(unsigned_jump,	0xff9ffc1f, 0xd61f0000) /* BR, BLR, RET */
A64_FORM(at_offset,	0x3b000000, 0x39000000) /* a load or store */
/* clang-format on */

static const char *const hints[] = {
	[7] = "xpaclri",    [8] = "pacia1716",	[10] = "pacib1716", [12] = "autia1716",
	[14] = "autib1716", [20] = "csdb",	[24] = "paciaz",    [25] = "paciasp",
	[26] = "pacibz",    [27] = "pacibsp",	[28] = "autiaz",    [29] = "autiasp",
	[30] = "autibz",    [31] = "autibsp",	[32] = "bti",	    [34] = "bti    c",
	[36] = "bti    j",  [38] = "bti    jc",
};

static const cs_insn *spell(const uint8_t *bytes, size_t size, uint64_t address)
{
	static cs_insn *insn;
	static csh handle;
	uint32_t word;

	if (!insn) {
		if (cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle))
			errx(2, "Capstone was built without arm64");
		insn = cs_malloc(handle);
	}
	if (size != A64_BYTES)
		return NULL;
	word = a64_word(bytes);
	if (a64_is_hint(word) && a64_bits(word, 5, 7) < ARRAY_SIZE(hints) &&
	    hints[a64_bits(word, 5, 7)]) {
		snprintf(insn->mnemonic, sizeof(insn->mnemonic), "%s", hints[a64_bits(word, 5, 7)]);
		insn->op_str[0] = '\0';
	} else if (!cs_disasm_iter(handle, &bytes, &size, &address, insn)) {
		snprintf(insn->mnemonic, sizeof(insn->mnemonic), ".inst");
		snprintf(insn->op_str, sizeof(insn->op_str), "0x%08x", word);
	}
	return insn;
}

/* Whether the kernel can step or emulate it, by arch/arm64/kernel/probes/decode-insn.c. */
static bool is_steppable(uint32_t word, const struct ktrace_code_insn *insn)
{
	if (a64_is_hint(word))
		return insn->op == KTRACE_INSN_NOP;
	if (a64_is_system(word))
		return a64_is_barrier(word) || a64_is_cache(word) ||
		       (a64_is_mrs(word) && !a64_is_mrs_daif(word));
	if (a64_is_by_register(word))
		return a64_is_unsigned_jump(word);
	if (a64_is_literal(word))
		return !insn->vector && insn->writes;
	return insn->op != KTRACE_INSN_TRAP && insn->op != KTRACE_INSN_UNKNOWN &&
	       !a64_is_exclusive(word) && !a64_is_block_move(word);
}

/*
 * A trap between an exclusive load and its store makes the store fail for ever.
 * kprobes refuse that, and take any acquire for such a load. uprobes do not check.
 */
static bool opens_or_ends_exclusive(const struct ktrace_image *image, uint32_t word)
{
	return image->kernel ? a64_is_ordered(word) : a64_is_exclusive(word) && !a64_is_casp(word);
}

static bool takes_probe(struct ktrace_image *image, const struct ktrace_code_insn *insn)
{
	for (uint64_t back = 1; back <= LONGEST_EXCLUSIVE; back++) {
		uint32_t word = a64_word_at(image, insn->address - back * A64_BYTES);

		if (!opens_or_ends_exclusive(image, word))
			continue;
		if (a64_bits(word, 22, 1))
			return false;
		break;
	}
	return is_steppable(a64_word_at(image, insn->address), insn);
}

/* For a Cortex-A53 erratum, the linker moves an instruction away, and jumps there and back. */
static uint32_t see_through_veneer(struct ktrace_image *image, struct ktrace_node *node,
				   uint32_t word)
{
	uint64_t here = node->insn.address, there = node->insn.target;
	const struct ktrace_image_symbol *host;
	const uint8_t *bytes;

	if (!a64_is_b(word) || !image->elf || image->relocatable)
		return word;
	bytes = ktrace_image_bytes(image, there, 2 * sizeof(word));
	if (!bytes || !a64_is_at_offset(a64_word(bytes)) ||
	    !a64_is_b(a64_word(bytes + A64_BYTES)) ||
	    ktrace_arm64_target(a64_word(bytes + A64_BYTES), there + A64_BYTES) != here + A64_BYTES)
		return word;
	host = ktrace_image_symbol_at(image, here);
	if (host && there - host->address < host->size)
		return word;
	ktrace_arm64_decode(image, bytes, A64_BYTES, here, &node->insn);
	return a64_word(bytes);
}

/* What a register was last given, in the order of the text: a page, or a word of the GOT. */
struct held {
	uint64_t page, slot;
};

static void complete_address(struct held *held, uint32_t word, struct ktrace_code_insn *insn)
{
	struct held base = held[A64_RN(word)];

	if (base.page && a64_is_add_number(word))
		insn->data = base.page + a64_bits(word, 10, 12);
	else if (base.page && a64_is_at_offset(word))
		insn->data = base.page + insn->displacement;
	else if (a64_is_unsigned_jump(word))
		insn->data = base.slot;
	for (uint32_t left = insn->op == KTRACE_INSN_CALL ? 0x7ffff : insn->writes; left;
	     left &= left - 1)
		held[__builtin_ctz(left)] = (struct held){};
	if (a64_is_adrp(word))
		held[A64_RD(word)].page = insn->data;
	else if (a64_is_load_pointer(word))
		held[A64_RD(word)].slot = insn->data;
}

static void relate(struct ktrace_image *image, struct ktrace_node *nodes, size_t count)
{
	struct held held[A64_SP + 1] = {};
	unsigned int exclusive = 0;
	const uint8_t *bytes;

	if (!count || nodes->insn.size != A64_BYTES)
		return;
	count -= (nodes[count - 1].insn.address + nodes[count - 1].insn.size) % A64_BYTES;
	bytes = ktrace_image_bytes(image, nodes->insn.address, count * A64_BYTES);
	for (struct ktrace_node *node = nodes; node < nodes + count; node++, bytes += A64_BYTES) {
		uint32_t word = see_through_veneer(image, node, a64_word(bytes));

		node->refused = exclusive || !is_steppable(word, &node->insn);
		exclusive -= !!exclusive;
		if (opens_or_ends_exclusive(image, word))
			exclusive = a64_bits(word, 22, 1) ? LONGEST_EXCLUSIVE : 0;
		if (!image->relocatable)
			complete_address(held, word, &node->insn);
	}
}

static uint64_t stub_slot(struct ktrace_image *image, uint64_t address)
{
	const struct ktrace_section *section = ktrace_image_section_at(image, address);
	struct ktrace_code_insn page;
	uint32_t load;

	if (!section || !strstr(section->name, "plt"))
		return 0;
	address += a64_is_bti(a64_word_at(image, address)) ? A64_BYTES : 0;
	load = a64_word_at(image, address + A64_BYTES);
	if (!a64_is_adrp(a64_word_at(image, address)) || !a64_is_load_pointer(load) ||
	    !ktrace_insn_read(image, address, &page))
		return 0;
	return page.data + a64_bits(load, 10, 12) * sizeof(uint64_t);
}

static uint64_t pointer(struct ktrace_image *image, const struct ktrace_code_insn *insn)
{
	uint32_t word = a64_word_at(image, insn->address);

	if (a64_is_adr(word) || a64_is_add_number(word))
		return insn->data;
	return insn->data && a64_is_load_pointer(word) ? ktrace_image_pointer_at(image, insn->data)
						       : 0;
}

static uint64_t wrapped_by(struct ktrace_image *image, const struct ktrace_image_symbol *symbol)
{
	struct ktrace_code_insn last;

	if (symbol->size < A64_BYTES || symbol->size > MAX_WRAPPER_BYTES ||
	    !ktrace_insn_read(image, symbol->address + symbol->size - A64_BYTES, &last))
		return 0;
	return last.op == KTRACE_INSN_JUMP ? last.target : 0;
}

static void find_transfers(const uint8_t *bytes, uint64_t start, uint64_t size, uint64_t target,
			   ktrace_suspect_t *suspect, void *context)
{
	for (uint64_t at = 0; at + A64_BYTES <= size; at += A64_BYTES) {
		uint32_t word = a64_word(bytes + at);

		if (a64_bits(word, 26, 3) == 5 && ktrace_arm64_target(word, start + at) == target)
			suspect(context, start + at);
	}
}

static bool is_emulated(const uint8_t *code, const struct ktrace_code_insn *insn)
{
	return ktrace_insn_transfers(insn) || insn->op == KTRACE_INSN_RETURN ||
	       a64_is_adr(a64_word(code)) || a64_is_adrp(a64_word(code));
}

static bool is_idle(const uint8_t *code, const struct ktrace_code_insn *insn)
{
	unsigned int group = insn->size == A64_BYTES ? a64_bits(a64_word(code), 25, 4) : 0;

	return !insn->writes &&
	       (insn->op == KTRACE_INSN_NOP || group >> 1 == 4 || (group & 7) == 5);
}

/* The table has the first of two nops in the function, or else of two more before it. */
static uint64_t ftrace_call(struct ktrace_image *image, uint64_t entry)
{
	uint64_t later = entry + 2 * sizeof(uint32_t);
	const struct ktrace_image_symbol *symbol = ktrace_image_symbol_at(image, later);

	if (symbol && symbol->address == later)
		entry = later + (a64_is_bti(a64_word_at(image, later)) ? A64_BYTES : 0);
	return entry + A64_BYTES;
}

/* A jump in either version of the code is one that the kernel may or may not make. */
static void read_alternative(struct ktrace_image *image, uint64_t at, struct alternative entry)
{
	uint64_t original = ktrace_image_offset_at(image, at, at);
	uint64_t other = ktrace_image_offset_at(image, at + 4, at + 4);

	for (unsigned int i = 0; i < entry.original_bytes; i += A64_BYTES) {
		struct ktrace_note note = { original + i, .kind = KTRACE_NOTE_PATCHED };
		struct ktrace_code_insn insn;

		if (a64_is_b(a64_word_at(image, note.address)))
			note.kind = KTRACE_NOTE_JUMP_LABEL;
		if (!(entry.feature & ALTERNATIVE_IS_CALLBACK) && i < entry.replacement_bytes &&
		    ktrace_insn_read(image, other + i, &insn) && insn.op != KTRACE_INSN_CALL &&
		    insn.target - other >= entry.replacement_bytes)
			note.target = insn.target;
		*ktrace_array_add(&image->notes) = note;
	}
}

static void read_notes(struct ktrace_image *image)
{
	struct ktrace_note span = ktrace_notes_span(image, ".altinstructions", "", "");
	const uint8_t *bytes = ktrace_image_bytes(image, span.address, span.target - span.address);
	struct alternative entry;

	for (uint64_t at = span.address; bytes && at + sizeof(entry) <= span.target;
	     at += sizeof(entry)) {
		memcpy(&entry, bytes + (at - span.address), sizeof(entry));
		read_alternative(image, at, entry);
	}
	*ktrace_array_add(&image->blacklist) = ktrace_notes_span(
		image, ".irqentry.text", "__irqentry_text_start", "__irqentry_text_end");
	*ktrace_array_add(&image->blacklist) =
		ktrace_notes_span(image, ".hyp.text", "__hyp_text_start", "__hyp_text_end");
}

const struct ktrace_isa ktrace_arm64_isa = {
	.decode = ktrace_arm64_decode,
	.relate = relate,
	.spell = spell,
	.follow_table = ktrace_arm64_follow_table,
	.stub_slot = stub_slot,
	.pointer = pointer,
	.wrapped_by = wrapped_by,
	.find_transfers = find_transfers,
	.takes_probe = takes_probe,
	.is_emulated = is_emulated,
	.is_idle = is_idle,
	.read_notes = read_notes,
	.ftrace_section = "__patchable_function_entries",
	.ftrace_call = ftrace_call,
	.nop = { "\x1f\x20\x03\xd5", A64_BYTES },
	.bug = { "\x00\x00\x21\xd4", A64_BYTES },
	.call_size = A64_BYTES,
	.hook_reach = 2 * A64_BYTES, /* after a BTI and the move of the return address */
};
