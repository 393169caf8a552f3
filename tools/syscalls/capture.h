/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a syscall's description into the instructions that capture what it points to. */
#ifndef KTRACE_SYSCALLS_CAPTURE_H
#define KTRACE_SYSCALLS_CAPTURE_H

#include "program/builder.h"
#include "syscalls/style.h"
#include "syscalls/syscall.h"

/* The most elements of arrays that one record follows; IOV_MAX and one message around them. */
#define KTRACE_MAX_FOLLOWED 1030

/* Where a program finds an item of a frame. */
struct ktrace_source {
	uint16_t base; /* the register with its structure's address, or zero for an argument */
	uint16_t at;   /* the offset from there, or the argument's slot */
	uint8_t size;
};

struct ktrace_capture {
	struct ktrace_builder *builder;
	const struct ktrace_call_style *style;
	const struct ktrace_syscall *syscall;
	unsigned int manner;
	enum ktrace_phase phase;
	uint16_t args;	 /* the first of the registers that hold the arguments, if any do */
	uint16_t result; /* at the exit */

	/* What its place can take without a program. */
	struct ktrace_place_piece pieces[KTRACE_MAX_PIECES];
	unsigned int piece_count;

	const struct ktrace_source *frame;
	uint16_t left;	/* counts down the bytes that the call has filled */
	uint16_t fuel;	/* counts down the turns of all loops, which keeps them within the budget */
	uint16_t extra; /* how much of its data a socket needs beyond the limit */
	uint16_t spare; /* takes what nothing reads */
	bool has_loop;
	bool uses_left;
};

/* Adds the captures, and returns whether there are any. The fields down to @result are set. */
bool ktrace_capture_call(struct ktrace_capture *capture);

/* Tries to say it all in pieces, and returns whether that could be done. It adds no instruction. */
bool ktrace_capture_in_pieces(struct ktrace_capture *capture);

/* For shapes. The first three return a register, which is not to be changed. */
uint16_t ktrace_capture_value(struct ktrace_capture *capture, unsigned int index);
uint16_t ktrace_capture_load(struct ktrace_capture *capture, uint16_t base, unsigned int offset,
			     unsigned int size);
uint16_t ktrace_capture_least(struct ktrace_capture *capture, uint16_t value, uint16_t other,
			      int64_t plus);

/* How many bytes of a string or a buffer are needed. */
uint32_t ktrace_capture_limit(const struct ktrace_capture *capture,
			      const struct ktrace_shape *shape);

/* Captures register @size plus @bytes bytes at register @address, unless that is NULL. */
void ktrace_capture_bytes(struct ktrace_capture *capture, uint16_t address, uint16_t size,
			  int64_t bytes, unsigned int mode);

/* Does so for an iovec of input, if item @index starts one: the module follows that itself. */
bool ktrace_capture_iovec(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			  unsigned int index, uint16_t size, int64_t bytes);

/* Captures what the @shape at register @address refers to. */
void ktrace_capture_within(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			   uint16_t address);

/* The same for each element of an array, whose size in bytes is in register @size. */
void ktrace_capture_each(struct ktrace_capture *capture, const struct ktrace_shape *element,
			 uint16_t address, uint16_t size);

/* Begins a turn of a loop, which ends at label @done when the fuel does. Returns its label. */
uint16_t ktrace_capture_turn(struct ktrace_capture *capture, uint16_t done);

/* How many elements of an array are shown. */
uint32_t ktrace_capture_elements(const struct ktrace_capture *capture);

#endif
