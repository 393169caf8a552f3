/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one table of instructions. The verifier makes its rules from it, and the
 * interpreter its dispatch, so that neither knows an instruction that the other
 * does not.
 *
 * OP(name, handler, dst, a, b, imm, allowed modes, cost)
 *
 * A register operand is NONE, ONE, TWO, or a run whose length is the COUNT or
 * the BYTES in @imm, or the map's KEY or VALUE; or @dst is a TARGET. @imm is
 * ZERO, ANY, a COUNT, BYTES, or a MAP of some kind. A run adds to the cost.
 */
#ifndef KTRACE_ENGINE_OPCODES_H
#define KTRACE_ENGINE_OPCODES_H

#define KTRACE_ORDER   (KTRACE_ALWAYS | KTRACE_SIGNED)
#define KTRACE_INTEGER (KTRACE_SIZE_MASK | KTRACE_SIGNED)
#define KTRACE_MEMORY  (KTRACE_USER | KTRACE_STRING)

#define KTRACE_OPCODES(OP)                                                                   \
	OP(END,		 end,		NONE,	NONE,  NONE,  ZERO,	 0, 1)               \
	OP(RECORD,	 record,	NONE,	NONE,  NONE,  ZERO,	 0, 1)               \
	OP(DROP,	 drop,		NONE,	NONE,  NONE,  ZERO,	 0, 1)               \
	OP(STOP,	 stop,		NONE,	NONE,  NONE,  ZERO,	 0, 4)               \
	OP(JUMP,	 jump,		TARGET, ONE,   ONE,   ANY,	 KTRACE_ORDER, 1)    \
	OP(JUMP_MISSING, jump_missing,	TARGET, NONE,  NONE,  ZERO,	 0, 1)               \
	OP(COMPARE,	 compare,	ONE,	ONE,   ONE,   ANY,	 KTRACE_ORDER, 1)    \
	OP(ADD,		 add,		ONE,	ONE,   ONE,   ANY,	 0, 1)               \
	OP(SUB,		 sub,		ONE,	ONE,   ONE,   ANY,	 0, 1)               \
	OP(MUL,		 mul,		ONE,	ONE,   ONE,   ANY,	 0, 1)               \
	OP(DIV,		 divide,	ONE,	ONE,   ONE,   ANY,	 KTRACE_SIGNED, 4)   \
	OP(MOD,		 divide,	ONE,	ONE,   ONE,   ANY,	 KTRACE_SIGNED, 4)   \
	OP(SHR,		 shr,		ONE,	ONE,   ONE,   ANY,	 KTRACE_SIGNED, 1)   \
	OP(SHL,		 shl,		ONE,	ONE,   ONE,   ANY,	 0, 1)               \
	OP(AND,		 and,		ONE,	ONE,   ONE,   ANY,	 0, 1)               \
	OP(OR,		 or,		ONE,	ONE,   ONE,   ANY,	 0, 1)               \
	OP(XOR,		 xor,		ONE,	ONE,   ONE,   ANY,	 0, 1)               \
	OP(EXTEND,	 extend,	ONE,	ONE,   NONE,  ZERO,	 KTRACE_INTEGER, 1)  \
	OP(LOG2,	 log2,		ONE,	ONE,   NONE,  ZERO,	 0, 1)               \
	OP(COPY,	 copy,		COUNT,	COUNT, NONE,  COUNT,	 0, 1)               \
	OP(ARG,		 arg,		ONE,	NONE,  NONE,  ANY,	 0, 2)               \
	OP(CONTEXT,	 context,	ONE,	NONE,  NONE,  ZERO,	 0xff, 2)            \
	OP(REGISTER,	 register,	ONE,	NONE,  NONE,  ANY,	 0, 2)               \
	OP(COMM,	 comm,		TWO,	NONE,  NONE,  ZERO,	 0, 1)               \
	OP(STACK,	 stack,		COUNT,	NONE,  NONE,  COUNT,	 0, 1024)            \
	OP(LOAD,	 load,		ONE,	NONE,  ONE,   ANY,                           \
	   KTRACE_INTEGER | KTRACE_USER, 16)                                                 \
	OP(READ,	 read,		BYTES,	ONE,   NONE,  BYTES,	 KTRACE_MEMORY, 16)  \
	OP(DIFFER,	 differ,	ONE,	BYTES, BYTES, BYTES,	 0, 2)               \
	OP(PUT,		 put,		NONE,	COUNT, NONE,  COUNT,	 0, 1)               \
	OP(CAPTURE,	 capture,	NONE,	ONE,   ONE,   ANY,                           \
	   KTRACE_MEMORY | KTRACE_NOW | KTRACE_TAGGED, 16)                                   \
	OP(FILE,	 file,		ONE,	ONE,   NONE,  ZERO,	 KTRACE_STRING, 32)  \
	OP(AGGREGATE,	 aggregate,	NONE,	KEY,   ONE,   AGGREGATE, 0, 8)               \
	OP(GET,		 map,		VALUE,	KEY,   NONE,  STORE,	 0, 16)              \
	OP(SET,		 map,		NONE,	KEY,   VALUE, STORE,	 0, 16)              \
	OP(INCREASE,	 map,		ONE,	KEY,   ONE,   STORE,	 0, 16)              \
	OP(DELETE,	 map,		NONE,	KEY,   NONE,  STORE,	 0, 16)              \
	OP(INTERN,	 map,		ONE,	KEY,   NONE,  SHARED,	 0, 16)

#endif
