// SPDX-License-Identifier: GPL-2.0-only
#include "syscalls/capture.h"

#include "base/errors.h"

/* No turn of a loop costs more than this. An iovec's fits, with its share of the rest. */
#define TURN_COST 62

_Static_assert(KTRACE_MAX_FOLLOWED *TURN_COST < KTRACE_MAX_BUDGET, "loops must end by themselves");

static uint16_t new_register(struct ktrace_capture *capture)
{
	return ktrace_builder_registers(capture->builder, 1);
}

uint16_t ktrace_capture_load(struct ktrace_capture *capture, uint16_t base, unsigned int offset,
			     unsigned int size)
{
	uint16_t value = new_register(capture);

	KTRACE_EMIT(capture->builder, LOAD, .mode = KTRACE_USER | __builtin_ctz(size), .dst = value,
		    .b = base, .imm = offset);
	return value;
}

uint16_t ktrace_capture_value(struct ktrace_capture *capture, unsigned int index)
{
	const struct ktrace_source *source = &capture->frame[index];
	uint16_t value;

	if (source->base)
		return ktrace_capture_load(capture, source->base, source->at, source->size);
	if (capture->args)
		return capture->args + source->at;
	value = new_register(capture);
	KTRACE_EMIT(capture->builder, ARG, .dst = value, .imm = source->at);
	return value;
}

uint16_t ktrace_capture_least(struct ktrace_capture *capture, uint16_t value, uint16_t other,
			      int64_t plus)
{
	struct ktrace_builder *builder = capture->builder;
	uint16_t least = new_register(capture), done = ktrace_builder_label(builder);

	KTRACE_EMIT(builder, ADD, .dst = least, .b = other, .imm = plus);
	KTRACE_EMIT(builder, JUMP, .mode = KTRACE_GREATER | KTRACE_EQUAL, .dst = done, .a = value,
		    .b = least);
	KTRACE_EMIT(builder, ADD, .dst = least, .a = value);
	ktrace_builder_place(builder, done);
	return least;
}

void ktrace_capture_bytes(struct ktrace_capture *capture, uint16_t address, uint16_t size,
			  int64_t bytes, unsigned int mode)
{
	KTRACE_EMIT(capture->builder, CAPTURE, .mode = KTRACE_USER | KTRACE_TAGGED | mode,
		    .a = address, .b = size, .imm = bytes);
}

bool ktrace_capture_iovec(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			  unsigned int index, uint16_t size, int64_t bytes)
{
	const struct ktrace_source *base = &capture->frame[index];
	const struct ktrace_source *length = &capture->frame[shape->length];

	if (!base->base || base->at || shape->by_result || shape->count ||
	    length->at != base->size || length->size != base->size)
		return false;
	ktrace_capture_bytes(capture, base->base, size, bytes, __builtin_ctz(base->size));
	return true;
}

static void capture_frame(struct ktrace_capture *capture, const struct ktrace_source *frame,
			  const struct ktrace_shape *shape, unsigned int index)
{
	const struct ktrace_source *outer = capture->frame;

	capture->frame = frame;
	if (shape->capture)
		shape->capture(capture, shape, index);
	capture->frame = outer;
}

void ktrace_capture_within(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			   uint16_t address)
{
	enum ktrace_model model = capture->syscall->model;
	struct ktrace_source frame[KTRACE_MAX_MEMBERS] = { { address, 0, shape->size[model] } };
	uint16_t offsets[KTRACE_MAX_MEMBERS];
	unsigned int count;

	if (!shape->members) {
		capture_frame(capture, frame, shape, 0);
		return;
	}
	ktrace_shape_lay_out(shape, model, offsets);
	for (count = 0; shape->members[count].shape; count++)
		frame[count] = (struct ktrace_source){ address, offsets[count],
						       shape->members[count].shape->size[model] };
	for (unsigned int i = 0; i < count; i++) {
		const struct ktrace_shape *member = shape->members[i].shape;

		/* Of the structures within others, only those that come first have pointers. */
		if (member->members && !offsets[i])
			ktrace_capture_within(capture, member, address);
		else
			capture_frame(capture, frame, member, i);
	}
}

uint16_t ktrace_capture_turn(struct ktrace_capture *capture, uint16_t done)
{
	struct ktrace_builder *builder = capture->builder;
	uint16_t again = ktrace_builder_label(builder);

	ktrace_builder_place(builder, again);
	KTRACE_EMIT(builder, SUB, .dst = capture->fuel, .a = capture->fuel, .imm = 1);
	KTRACE_EMIT(builder, JUMP, .mode = KTRACE_LESS | KTRACE_SIGNED, .dst = done,
		    .a = capture->fuel);
	capture->has_loop = true;
	return again;
}

void ktrace_capture_each(struct ktrace_capture *capture, const struct ktrace_shape *element,
			 uint16_t address, uint16_t size)
{
	struct ktrace_builder *builder = capture->builder;
	uint16_t at = new_register(capture), end = new_register(capture), again;
	uint16_t done = ktrace_builder_label(builder);
	size_t start = builder->insns.count, body;
	bool had_loop = capture->has_loop;

	KTRACE_EMIT(builder, ADD, .dst = at, .a = address);
	KTRACE_EMIT(builder, ADD, .dst = end, .a = address, .b = size);
	KTRACE_EMIT(builder, JUMP, .mode = KTRACE_EQUAL, .dst = done, .a = size);
	again = ktrace_capture_turn(capture, done);
	body = builder->insns.count;
	capture->has_loop = false;
	ktrace_capture_within(capture, element, at);
	if (builder->insns.count == body) {
		builder->insns.count = start;
		capture->has_loop = had_loop;
		return;
	}
	/* A turn around another loop costs several plain ones. */
	if (capture->has_loop)
		KTRACE_EMIT(builder, SUB, .dst = capture->fuel, .a = capture->fuel, .imm = 8);
	capture->has_loop = true;
	KTRACE_EMIT(builder, ADD, .dst = at, .a = at,
		    .imm = ktrace_shape_size(element, capture->syscall->model));
	KTRACE_EMIT(builder, JUMP, .mode = KTRACE_LESS, .dst = again, .a = at, .b = end);
	ktrace_builder_place(builder, done);
}

uint32_t ktrace_capture_elements(const struct ktrace_capture *capture)
{
	if (capture->manner & KTRACE_ABBREVIATED &&
	    !(capture->style->dumps & capture->syscall->traits))
		return capture->style->string_limit;
	return KTRACE_MAX_CAPTURE_BYTES;
}

/* Jumps to @skip unless the kernel has written through a pointer of this shape. */
static void require_written(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			    uint16_t skip)
{
	struct ktrace_builder *builder = capture->builder;

	if (shape->written == KTRACE_ON_INTERRUPT)
		KTRACE_EMIT(builder, JUMP, .mode = KTRACE_LESS, .dst = skip, .a = capture->result,
			    .imm = -KTRACE_LARGEST_ERRNO);
	else if (shape->written != KTRACE_ON_ANY)
		KTRACE_EMIT(builder, JUMP, .mode = KTRACE_GREATER | KTRACE_EQUAL, .dst = skip,
			    .a = capture->result, .imm = -KTRACE_LARGEST_ERRNO);
}

static void capture_item(struct ktrace_capture *capture, const struct ktrace_source *frame,
			 const struct ktrace_shape *shape, unsigned int index)
{
	struct ktrace_builder *builder = capture->builder;
	size_t start = builder->insns.count, body;
	uint16_t skip;

	if (!shape->capture)
		return;
	skip = ktrace_builder_label(builder);
	if (capture->phase == KTRACE_AT_EXIT)
		require_written(capture, shape, skip);
	body = builder->insns.count;
	capture_frame(capture, frame, shape, index);
	if (builder->insns.count == body)
		builder->insns.count = start;
	ktrace_builder_place(builder, skip);
}

static void capture_signature(struct ktrace_capture *capture,
			      const struct ktrace_signature *signature);

/* Each variant ends the program, so its registers serve the next one again. */
static void capture_variants(struct ktrace_capture *capture,
			     const struct ktrace_signature *signature)
{
	struct ktrace_builder *builder = capture->builder;
	size_t start = builder->insns.count, registers;
	uint16_t selector = new_register(capture);
	uint16_t value = ktrace_capture_value(capture, signature->selector);
	bool has_any = false;

	KTRACE_EMIT(builder, AND, .dst = selector, .a = value,
		    .imm = signature->mask ?: UINT32_MAX);
	registers = builder->registers;
	for (const struct ktrace_variant *variant = signature->variants; variant->signature.args[0];
	     variant++) {
		uint16_t next = ktrace_builder_label(builder);
		size_t test = KTRACE_EMIT(builder, JUMP, .mode = KTRACE_LESS | KTRACE_GREATER,
					  .dst = next, .a = selector, .imm = variant->value);

		capture_signature(capture, &variant->signature);
		builder->registers = registers;
		/* One that captures nothing can do as the others do. */
		if (builder->insns.count == test + 1) {
			builder->insns.count = test;
			continue;
		}
		KTRACE_EMIT(builder, END);
		ktrace_builder_place(builder, next);
		has_any = true;
	}
	if (!has_any)
		builder->insns.count = start;
}

static void capture_signature(struct ktrace_capture *capture,
			      const struct ktrace_signature *signature)
{
	if (signature->variants)
		capture_variants(capture, signature);
	if (signature->capture_entry && capture->phase == KTRACE_AT_ENTRY)
		signature->capture_entry(capture);
	for (unsigned int i = 0; i < KTRACE_SYSCALL_ARGS && signature->args[i]; i++)
		if (ktrace_shape_phases(signature->args[i]) & capture->phase)
			capture_item(capture, capture->frame, signature->args[i], i);
	if (signature->result && capture->phase == KTRACE_AT_EXIT) {
		uint16_t args = capture->args;

		capture->args = capture->result;
		capture_item(capture, &(struct ktrace_source){}, signature->result, 0);
		capture->args = args;
	}
}

static void capture_all(struct ktrace_capture *capture)
{
	const struct ktrace_syscall *syscall = capture->syscall;
	struct ktrace_source frame[KTRACE_SYSCALL_ARGS];
	uint16_t base = 0;

	/* socketcall's one program has all its calls to pay for. */
	if (capture->has_loop)
		KTRACE_EMIT(capture->builder, ADD, .dst = capture->fuel,
			    .imm = KTRACE_MAX_FOLLOWED * (syscall->first_slot ? 3 : 4) / 4);
	if (capture->uses_left)
		KTRACE_EMIT(capture->builder, ADD, .dst = capture->left, .a = capture->result);
	if (syscall->traits & KTRACE_CALL_INDIRECT) {
		capture->frame = &(struct ktrace_source){ .at = syscall->first_slot };
		base = ktrace_capture_value(capture, 0);
		if (capture->phase == KTRACE_AT_ENTRY)
			ktrace_capture_bytes(capture, base, 0, 4 * syscall->slot_count, 0);
	}
	for (unsigned int i = 0; i < KTRACE_SYSCALL_ARGS; i++)
		frame[i] = (struct ktrace_source){ base, (base ? 4 : 1) * syscall->slots[i], 4 };
	capture->frame = frame;
	if (!(capture->manner & KTRACE_RAW) || capture->style->path_count || capture->style->dumps)
		capture_signature(capture, syscall->signature);
	capture->frame = NULL;
}

bool ktrace_capture_call(struct ktrace_capture *capture)
{
	struct ktrace_builder *builder = capture->builder;
	size_t start = builder->insns.count;

	capture->left = new_register(capture);
	capture->fuel = new_register(capture);
	capture->spare = new_register(capture);
	capture->has_loop = false;
	capture->uses_left = false;
	capture_all(capture);
	/* Only now is it known that these counters need their first values. */
	if (capture->has_loop || capture->uses_left) {
		builder->insns.count = start;
		capture_all(capture);
	}
	return builder->insns.count > start;
}
