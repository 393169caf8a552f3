// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/insn.h"

#include <capstone/capstone.h>
#include <err.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define VEX2 0xc5
#define VEX3 0xc4
#define EVEX 0x62

/* The parts of each register, in DWARF's order. */
static const uint8_t register_parts[KTRACE_X86_REGISTERS][5] = {
#define LEGACY(r)                                                                                \
	{                                                                                        \
		X86_REG_R##r##X, X86_REG_E##r##X, X86_REG_##r##X, X86_REG_##r##L, X86_REG_##r##H \
	}
#define POINTER(r)                                                      \
	{                                                               \
		X86_REG_R##r, X86_REG_E##r, X86_REG_##r, X86_REG_##r##L \
	}
#define NUMBERED(n)                                                             \
	{                                                                       \
		X86_REG_R##n, X86_REG_R##n##D, X86_REG_R##n##W, X86_REG_R##n##B \
	}
	LEGACY(A),    LEGACY(D),    LEGACY(C),	  LEGACY(B),	POINTER(SI),  POINTER(DI),
	POINTER(BP),  POINTER(SP),  NUMBERED(8),  NUMBERED(9),	NUMBERED(10), NUMBERED(11),
	NUMBERED(12), NUMBERED(13), NUMBERED(14), NUMBERED(15),
};

static struct {
	csh handle;
	cs_insn *insn;
	uint16_t register_bits[X86_REG_ENDING];
} decoders[2];

/* Text is in AT&T's syntax, but Capstone describes operands better in Intel's. */
static const cs_insn *disassemble(bool att, const uint8_t *bytes, size_t size, uint64_t address)
{
	__typeof__(&decoders[0]) decoder = &decoders[att];

	if (!decoder->insn) {
		if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder->handle))
			errx(2, "Capstone was built without x86");
		cs_option(decoder->handle, att ? CS_OPT_SYNTAX : CS_OPT_DETAIL,
			  att ? CS_OPT_SYNTAX_ATT : CS_OPT_ON);
		decoder->insn = cs_malloc(decoder->handle);
		for (int i = 0; i < KTRACE_X86_REGISTERS; i++)
			for (int part = 0; part < 5 && register_parts[i][part]; part++)
				decoder->register_bits[register_parts[i][part]] = 1 << i;
	}
	if (!cs_disasm_iter(decoder->handle, &bytes, &size, &address, decoder->insn))
		return NULL;
	return decoder->insn;
}

/* Capstone's own access flags are wrong for many instructions. */
static bool writes_first_operand(const cs_insn *raw)
{
	switch (raw->id) {
	case X86_INS_CMP:
	case X86_INS_TEST:
	case X86_INS_BT:
	case X86_INS_PUSH:
	case X86_INS_DIV:
	case X86_INS_IDIV:
	case X86_INS_MUL:
		return false;
	default:
		return raw->detail->x86.op_count;
	}
}

static enum ktrace_x86_op classify(const cs_insn *raw)
{
	const cs_x86_op *first = raw->detail->x86.operands;
	csh handle = decoders[0].handle;

	switch (raw->id) {
	case X86_INS_NOP:
	case X86_INS_ENDBR64:
		return KTRACE_X86_NOP;
	case X86_INS_CALL:
		return KTRACE_X86_CALL;
	case X86_INS_JMP:
	case X86_INS_LJMP:
		return KTRACE_X86_JUMP;
	case X86_INS_UD2:
	case X86_INS_INT3:
		return KTRACE_X86_TRAP;
	default:
		break;
	}
	if (cs_insn_group(handle, raw, CS_GRP_RET) || cs_insn_group(handle, raw, CS_GRP_IRET))
		return KTRACE_X86_RETURN;
	if (cs_insn_group(handle, raw, CS_GRP_JUMP) ||
	    cs_insn_group(handle, raw, CS_GRP_BRANCH_RELATIVE))
		return KTRACE_X86_BRANCH;
	if (writes_first_operand(raw) && first->type == X86_OP_MEM &&
	    first->mem.base != X86_REG_RSP &&
	    !(first->mem.base == X86_REG_RBP && first->mem.disp < 0))
		return KTRACE_X86_STORE;
	return KTRACE_X86_PLAIN;
}

static uint16_t written_registers(const cs_insn *raw, enum ktrace_x86_op op)
{
	const uint16_t *bits = decoders[0].register_bits;
	const cs_x86 *x86 = &raw->detail->x86;
	uint16_t writes = 0;

	if (op == KTRACE_X86_CALL || raw->id == X86_INS_SYSCALL || raw->id == X86_INS_CMPXCHG)
		return UINT16_MAX;
	for (int i = 0; i < raw->detail->regs_write_count; i++)
		writes |= bits[raw->detail->regs_write[i]];
	for (int i = 0; i < x86->op_count && op != KTRACE_X86_NOP; i++)
		if (x86->operands[i].type == X86_OP_REG &&
		    (i ? x86->operands[i].access != CS_AC_READ : writes_first_operand(raw)))
			writes |= bits[x86->operands[i].reg];
	return writes;
}

static void read_operand(const struct ktrace_image *image, const cs_insn *raw,
			 const cs_x86_op *operand, struct ktrace_code_insn *insn)
{
	const cs_x86_encoding *encoding = &raw->detail->x86.encoding;
	uint64_t end = insn->address + insn->size, *value;
	const struct ktrace_reloc *reloc;

	if (operand->type == X86_OP_REG) {
		insn->vector |= operand->size >= 16;
		return;
	}
	if (operand->type == X86_OP_IMM && ktrace_insn_transfers(insn)) {
		value = &insn->target;
		*value = operand->imm;
		reloc = ktrace_image_reloc_in(image, insn->address, insn->size);
	} else if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP) {
		value = &insn->data;
		*value = end + operand->mem.disp;
		reloc = ktrace_image_reloc_in(image, insn->address + encoding->disp_offset, 1);
	} else {
		if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_INVALID)
			insn->data = operand->mem.disp;
		else if (operand->type == X86_OP_MEM)
			insn->displacement = operand->mem.disp;
		return;
	}
	if (reloc) {
		insn->import = reloc->import;
		*value = reloc->import ? 0 : reloc->value + (end - reloc->address);
	}
}

/*
 * Capstone lags behind new instructions. All of those have a ModRM byte and
 * none of them jumps, so their length is all that the flow needs. Returns zero
 * for anything else.
 */
static size_t measure(const uint8_t *bytes, size_t size)
{
	static const uint8_t extensible[] = { 0x00, 0x01, 0x1c, 0x1e, 0xae, 0xc7 };
	static const uint8_t with_immediate[] = { 0x70, 0x71, 0x72, 0x73, 0xc2, 0xc4, 0xc5, 0xc6 };
	uint8_t code[2 * KTRACE_INSN_MAX_BYTES] = {}, *at = code, map, opcode, mode, base;

	memcpy(code, bytes, MIN(size, KTRACE_INSN_MAX_BYTES));
	at += strspn((char *)at, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3");
	at += (*at & 0xf0) == 0x40;
	if (*at == VEX2 || *at == VEX3 || *at == EVEX) {
		map = *at == VEX2 ? 1 : at[1] & 7;
		at += *at == VEX2 ? 2 : *at == VEX3 ? 3 : 4;
	} else if (at[0] == 0x0f && (at[1] == 0x38 || at[1] == 0x3a)) {
		map = at[1] == 0x38 ? 2 : 3;
		at += 2;
	} else if (at[0] == 0x0f && memchr(extensible, at[1], sizeof(extensible))) {
		map = 1;
		at++;
	} else {
		return 0;
	}

	opcode = *at++;
	mode = *at >> 6;
	base = *at++ & 7;
	if (mode != 3 && base == 4)
		base = *at++ & 7;
	at += mode == 1 ? 1 : mode == 2 || (!mode && base == 5) ? 4 : 0;
	at += map == 3 || (map == 1 && memchr(with_immediate, opcode, sizeof(with_immediate)));
	return (size_t)(at - code) <= size ? at - code : 0;
}

void ktrace_insn_decode(const struct ktrace_image *image, const uint8_t *bytes, size_t size,
			uint64_t address, struct ktrace_code_insn *insn)
{
	const cs_insn *raw = disassemble(false, bytes, size, address);

	*insn = (struct ktrace_code_insn){ .address = address,
					   .size = 1,
					   .op = KTRACE_X86_UNKNOWN };
	if (!raw && measure(bytes, size))
		*insn = (struct ktrace_code_insn){ address, .size = measure(bytes, size),
						   .writes = UINT16_MAX };
	if (!raw)
		return;
	insn->size = raw->size;
	insn->opcode = raw->id;
	insn->op = classify(raw);
	insn->writes = written_registers(raw, insn->op);
	for (int i = 0; i < raw->detail->x86.op_count; i++)
		read_operand(image, raw, &raw->detail->x86.operands[i], insn);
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
	struct ktrace_code_insn stub = *insn;

	if (!image->relocs.count || ktrace_image_symbol_at(image, insn->target))
		return NULL;
	if (insn->target && ktrace_insn_read(image, insn->target, &stub) &&
	    stub.op == KTRACE_X86_NOP)
		ktrace_insn_read(image, stub.address + stub.size, &stub);
	return ktrace_insn_transfers(&stub) ? ktrace_image_reloc_in(image, stub.data, 1) : NULL;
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
	const uint8_t *bytes = ktrace_image_bytes(image, insn->address, insn->size);
	const cs_insn *raw = bytes ? disassemble(false, bytes, insn->size, insn->address) : NULL;
	const cs_x86_op *source = raw ? &raw->detail->x86.operands[1] : NULL;

	if (insn->opcode == X86_INS_LEA)
		return insn->data;
	if (!source || (insn->opcode != X86_INS_MOV && insn->opcode != X86_INS_MOVABS))
		return 0;
	/* Only a program with fixed addresses has them as plain numbers. */
	if (source->type == X86_OP_IMM)
		return ktrace_image_segment_at(image, 0).p_type == PT_NULL ? source->imm : 0;
	return insn->data ? ktrace_image_pointer_at(image, insn->data) : 0;
}

void ktrace_insn_text(struct ktrace_image *image, const uint8_t *bytes,
		      const struct ktrace_code_insn *insn, char text[KTRACE_INSN_TEXT_BYTES])
{
	const struct ktrace_image_symbol *symbol = ktrace_image_symbol_at(image, insn->target);
	const char *callee = ktrace_insn_transfers(insn) ? ktrace_insn_callee(image, insn) : NULL;
	const cs_insn *raw = disassemble(true, bytes, insn->size, insn->address);

	if (!raw)
		snprintf(text, KTRACE_INSN_TEXT_BYTES, "(%u unknown bytes)", insn->size);
	else if (callee)
		snprintf(text, KTRACE_INSN_TEXT_BYTES, "%-6s %s%s", raw->mnemonic, callee,
			 insn->target && !symbol ? "@plt" : "");
	else if (symbol)
		snprintf(text, KTRACE_INSN_TEXT_BYTES, "%-6s %s+%#" PRIx64, raw->mnemonic,
			 symbol->name, insn->target - symbol->address);
	else
		snprintf(text, KTRACE_INSN_TEXT_BYTES, raw->op_str[0] ? "%-6s %s" : "%s%s",
			 raw->mnemonic, raw->op_str);
}
