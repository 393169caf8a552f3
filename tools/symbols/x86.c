// SPDX-License-Identifier: GPL-2.0-only
/* x86-64's instructions, through Capstone. */
#include <err.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/isa.h"

#define REGISTERS 16

/* How far before its jump a table's address is normally loaded. */
#define TABLE_REACH 8

/* An endbr64, ftrace's call and the jump. */
#define MAX_WRAPPER_BYTES 14

#define JUMP 0xe9
#define SHORT_JUMP 0xeb
#define VEX2 0xc5
#define VEX3 0xc4
#define EVEX 0x62

/* The parts of each register, in DWARF's order. */
static const uint8_t register_parts[REGISTERS][5] = {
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
		for (int i = 0; i < REGISTERS; i++)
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

static enum ktrace_insn_op classify(const cs_insn *raw)
{
	const cs_x86_op *first = raw->detail->x86.operands;
	csh handle = decoders[0].handle;

	switch (raw->id) {
	case X86_INS_NOP:
	case X86_INS_ENDBR64:
		return KTRACE_INSN_NOP;
	case X86_INS_CALL:
		return KTRACE_INSN_CALL;
	case X86_INS_JMP:
	case X86_INS_LJMP:
		return KTRACE_INSN_JUMP;
	case X86_INS_UD2:
	case X86_INS_INT3:
		return KTRACE_INSN_TRAP;
	default:
		break;
	}
	if (cs_insn_group(handle, raw, CS_GRP_RET) || cs_insn_group(handle, raw, CS_GRP_IRET))
		return KTRACE_INSN_RETURN;
	if (cs_insn_group(handle, raw, CS_GRP_JUMP) ||
	    cs_insn_group(handle, raw, CS_GRP_BRANCH_RELATIVE))
		return KTRACE_INSN_BRANCH;
	if (writes_first_operand(raw) && first->type == X86_OP_MEM &&
	    first->mem.base != X86_REG_RSP &&
	    !(first->mem.base == X86_REG_RBP && first->mem.disp < 0))
		return KTRACE_INSN_STORE;
	return KTRACE_INSN_PLAIN;
}

static uint32_t written_registers(const cs_insn *raw, enum ktrace_insn_op op)
{
	const uint16_t *bits = decoders[0].register_bits;
	const cs_x86 *x86 = &raw->detail->x86;
	uint16_t writes = 0;

	if (op == KTRACE_INSN_CALL || raw->id == X86_INS_SYSCALL || raw->id == X86_INS_CMPXCHG)
		return KTRACE_ALL_REGISTERS;
	for (int i = 0; i < raw->detail->regs_write_count; i++)
		writes |= bits[raw->detail->regs_write[i]];
	for (int i = 0; i < x86->op_count && op != KTRACE_INSN_NOP; i++)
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

static void decode(const struct ktrace_image *image, const uint8_t *bytes, size_t size,
		   uint64_t address, struct ktrace_code_insn *insn)
{
	const cs_insn *raw = disassemble(false, bytes, size, address);

	*insn = (struct ktrace_code_insn){ .address = address,
					   .size = 1,
					   .op = KTRACE_INSN_UNKNOWN };
	if (!raw && measure(bytes, size))
		*insn = (struct ktrace_code_insn){ address, .size = measure(bytes, size),
						   .writes = KTRACE_ALL_REGISTERS };
	if (!raw)
		return;
	insn->size = raw->size;
	insn->opcode = raw->id;
	insn->is_syscall = raw->id == X86_INS_SYSCALL;
	insn->halts = raw->id == X86_INS_HLT;
	insn->op = classify(raw);
	insn->writes = written_registers(raw, insn->op);
	for (int i = 0; i < raw->detail->x86.op_count; i++)
		read_operand(image, raw, &raw->detail->x86.operands[i], insn);
}

static const cs_insn *spell(const uint8_t *bytes, size_t size, uint64_t address)
{
	return disassemble(true, bytes, size, address);
}

static bool follow_table(struct ktrace_flow *flow, int from)
{
	bool found = false;

	for (int i = from; i >= 0 && i > from - TABLE_REACH; i--)
		if (ktrace_flow_follow_table(flow, from, flow->nodes.items[i].insn.data))
			return true;
	/* The load was hoisted out of a loop. */
	ktrace_array_for_each(node, &flow->nodes)
		if (node->insn.op == KTRACE_INSN_PLAIN)
			found |= ktrace_flow_follow_table(flow, from, node->insn.data);
	return found;
}

static uint64_t stub_slot(struct ktrace_image *image, uint64_t address)
{
	struct ktrace_code_insn stub = {};

	if (ktrace_insn_read(image, address, &stub) && stub.op == KTRACE_INSN_NOP)
		ktrace_insn_read(image, stub.address + stub.size, &stub);
	return ktrace_insn_transfers(&stub) ? stub.data : 0;
}

static uint64_t pointer(struct ktrace_image *image, const struct ktrace_code_insn *insn)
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

/* It is asked of every function, and Capstone is too slow for that. */
static uint64_t wrapped_by(struct ktrace_image *image, const struct ktrace_image_symbol *symbol)
{
	uint64_t end = symbol->address + symbol->size;
	const uint8_t *code;

	if (symbol->size > MAX_WRAPPER_BYTES)
		return 0;
	code = ktrace_image_bytes(image, symbol->address, symbol->size);
	if (code && symbol->size >= 5 && code[symbol->size - 5] == JUMP)
		return ktrace_image_offset_at(image, end - 4, end);
	if (code && symbol->size >= 2 && code[symbol->size - 2] == SHORT_JUMP)
		return end + (int8_t)code[symbol->size - 1];
	return 0;
}

/* The offset falls by one with each byte, so its upper half holds for long stretches. */
static void find_transfers(const uint8_t *bytes, uint64_t start, uint64_t size, uint64_t target,
			   ktrace_suspect_t *suspect, void *context)
{
	for (uint64_t at = 0; at + sizeof(uint32_t) <= size;) {
		uint32_t wanted = target - (start + at + sizeof(wanted));
		uint64_t stretch = MIN((wanted & UINT16_MAX) + 1, size - sizeof(wanted) + 1 - at);
		const uint8_t *found = memchr(bytes + at + 2, wanted >> 16 & UINT8_MAX, stretch);
		uint64_t skipped = found ? (uint64_t)(found - 2 - bytes) - at : stretch;

		at += skipped;
		wanted -= skipped;
		if (found && !memcmp(bytes + at++, &wanted, sizeof(wanted)))
			suspect(context, start + at - 1);
	}
}

static bool is_any(uint8_t byte, const char *set)
{
	return byte && strchr(set, byte);
}

/* The kernel takes a vector instruction's opcode for an old one's, and may skip it as a jump. */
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

static bool takes_probe(struct ktrace_image *image, const struct ktrace_code_insn *insn)
{
	const uint8_t *code = ktrace_image_bytes(image, insn->address, insn->size);

	/* The kernel refuses a direct transfer with an operand-size prefix. */
	return insn->op != KTRACE_INSN_UNKNOWN && is_acceptable(code, code + insn->size) &&
	       !(insn->target && *code == 0x66);
}

static bool is_emulated(const uint8_t *code, const struct ktrace_code_insn *insn)
{
	uint8_t last = code[insn->size - 1];

	if (ktrace_insn_transfers(insn))
		return insn->target;
	return (insn->size == 1 || (insn->size == 2 && *code == 0x41)) && (last & 0xf8) == 0x50;
}

static bool is_idle(const uint8_t *code, const struct ktrace_code_insn *insn)
{
	const uint8_t *opcode = code + ((*code & 0xf0) == 0x40);

	if (insn->op == KTRACE_INSN_NOP)
		return insn->size > 1;
	return (insn->opcode == X86_INS_TEST || insn->opcode == X86_INS_CMP) &&
	       is_any(*opcode, "\x38\x39\x3a\x3b\x80\x81\x83\x84\x85\xf6\xf7") &&
	       opcode[1] >> 6 == 3;
}

/* Any bytes that read as a move or an exchange into %rsp, but for the one from %rbp. */
static bool may_switch_stacks(const uint8_t *code, size_t size)
{
	for (const uint8_t *at = code; at + 2 < code + size; at++) {
		bool to_register = !(at[0] & 4) && (at[2] & 0x38) == 0x20;
		bool to_operand = !(at[0] & 1) && (at[2] & 0xc7) == 0xc4;

		if ((at[0] & 0xf8) != 0x48 || !memcmp(at, "\x48\x89\xec", 3))
			continue;
		if ((at[1] == 0x8b && to_register) || (at[1] == 0x89 && to_operand) ||
		    (at[1] == 0x87 && (to_register || to_operand)))
			return true;
	}
	return false;
}

const struct ktrace_isa ktrace_x86_isa = {
	.decode = decode,
	.spell = spell,
	.follow_table = follow_table,
	.stub_slot = stub_slot,
	.pointer = pointer,
	.wrapped_by = wrapped_by,
	.find_transfers = find_transfers,
	.takes_probe = takes_probe,
	.is_emulated = is_emulated,
	.is_idle = is_idle,
	.may_switch_stacks = may_switch_stacks,
	.ftrace_section = "__mcount_loc",
	.nop = { "\x90", 1 },
	.bug = { "\x0f\x0b", 2 },
	.call_size = 5,
	.hook_reach = 4, /* after an endbr64 */
	.reloc_bias = 4,
};
