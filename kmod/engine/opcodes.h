/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one table of instructions. The verifier makes its rules from it, and the
 * interpreter its dispatch, so that neither knows an instruction that the other
 * does not.
 *
 * OP(name, handler, next, dst, a, b, imm, allowed modes, cost)
 *
 * @next is the instruction that most often follows, which is tried first. A
 * register operand is NONE, ONE, TWO, or a run whose length is the COUNT or the
 * BYTES in @imm, or the map's KEY or VALUE; or @dst is a TARGET. @imm is ZERO,
 * ANY, a COUNT, BYTES, an ARG, or a map of some kind. A run adds to the cost.
 */
#ifndef KTRACE_ENGINE_OPCODES_H
#define KTRACE_ENGINE_OPCODES_H

#define KTRACE_ORDER   (KTRACE_ALWAYS | KTRACE_SIGNED)
#define KTRACE_INTEGER (KTRACE_SIZE_MASK | KTRACE_SIGNED)
#define KTRACE_MEMORY  (KTRACE_USER | KTRACE_STRING)

#define KTRACE_OPCODES(OP) \
	OP(END, end, END, NONE, NONE, NONE, ZERO, 0, 1) \
	OP(RECORD, record, END, NONE, NONE, NONE, ZERO, 0, 1) \
	OP(DROP, drop, END, NONE, NONE, NONE, ZERO, 0, 1) \
	OP(STOP, stop, END, NONE, NONE, NONE, ZERO, 0, 4) \
	OP(JUMP, jump, CONTEXT, TARGET, ONE, ONE, ANY, KTRACE_ORDER | KTRACE_FATAL, 1) \
	OP(JUMP_MISSING, jump_missing, CONTEXT, TARGET, NONE, NONE, ZERO, 0, 1) \
	OP(COMPARE, compare, JUMP, ONE, ONE, ONE, ANY, KTRACE_ORDER, 1) \
	OP(ADD, add, ADD, ONE, ONE, ONE, ANY, 0, 1) \
	OP(SUB, sub, LOG2, ONE, ONE, ONE, ANY, 0, 1) \
	OP(MUL, mul, ADD, ONE, ONE, ONE, ANY, 0, 1) \
	OP(DIV, divide, LOG2, ONE, ONE, ONE, ANY, KTRACE_SIGNED, 4) \
	OP(MOD, divide, JUMP, ONE, ONE, ONE, ANY, KTRACE_SIGNED, 4) \
	OP(SHR, shr, AND, ONE, ONE, ONE, ANY, KTRACE_SIGNED, 1) \
	OP(SHL, shl, OR, ONE, ONE, ONE, ANY, 0, 1) \
	OP(AND, and, JUMP, ONE, ONE, ONE, ANY, 0, 1) \
	OP(OR, or, ADD, ONE, ONE, ONE, ANY, 0, 1) \
	OP(XOR, xor, OR, ONE, ONE, ONE, ANY, 0, 1) \
	OP(EXTEND, extend, JUMP, ONE, ONE, NONE, ZERO, KTRACE_INTEGER, 1) \
	OP(SWAP, swap, PUT, ONE, ONE, NONE, ZERO, KTRACE_SIZE_MASK, 1) \
	OP(LOG2, log2, AGGREGATE, ONE, ONE, NONE, ZERO, KTRACE_SIGNED, 1) \
	OP(COPY, copy, AGGREGATE, COUNT, COUNT, NONE, COUNT, 0, 1) \
	OP(ARG, arg, LOAD, ONE, NONE, NONE, ARG, 0, 2) \
	OP(CONTEXT, context, SET, ONE, NONE, NONE, ZERO, 0xff, 2) \
	OP(REGISTER, register, PUT, ONE, NONE, NONE, ANY, 0, 2) \
	OP(COMM, comm, AGGREGATE, TWO, NONE, NONE, ZERO, 0, 1) \
	OP(STACK, stack, INTERN, COUNT, NONE, NONE, COUNT, 0, 1024) \
	OP(LOAD, load, LOAD, ONE, NONE, ONE, ANY, KTRACE_INTEGER | KTRACE_USER, 16) \
	OP(READ, read, PUT, BYTES, ONE, ONE, BYTES, KTRACE_MEMORY | KTRACE_BOUNDED, 16) \
	OP(PATH, path, PUT, BYTES, ONE, NONE, BYTES, 0, 4096) \
	OP(DIFFER, differ, JUMP, ONE, BYTES, BYTES, BYTES, 0, 2) \
	OP(PUT, put, END, NONE, COUNT, NONE, COUNT, 0, 1) \
	OP(CAPTURE, capture, END, NONE, ONE, ONE, ANY, \
	   KTRACE_MEMORY | KTRACE_NOW | KTRACE_TAGGED | KTRACE_SIZE_MASK, 16) \
	OP(FILE, file, END, ONE, ONE, NONE, ZERO, KTRACE_STRING, 32) \
	OP(USER_STACK, user_stack, END, NONE, NONE, NONE, ZERO, 0, 4096) \
	OP(AGGREGATE, aggregate, END, NONE, KEY, ONE, AGGREGATE, 0, 8) \
	OP(TALLY, tally, END, NONE, NONE, NONE, TALLY, KTRACE_ON_CPU, 16) \
	OP(GET, get, JUMP, VALUE, KEY, NONE, STORE, 0, 16) \
	OP(SET, set, END, NONE, KEY, VALUE, STORE, 0, 16) \
	OP(INCREASE, increase, END, ONE, KEY, ONE, STORE, 0, 16) \
	OP(DELETE, delete, END, NONE, KEY, NONE, STORE, 0, 16) \
	OP(INTERN, intern, AGGREGATE, ONE, KEY, NONE, SHARED, 0, 16) \
	OP(LENGTH, length, JUMP, ONE, NONE, NONE, SHARED, 0, 2)

#endif
