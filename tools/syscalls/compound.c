// SPDX-License-Identifier: GPL-2.0-only
/* The shapes that are made of others: pointers, structures and arrays. */
#include <inttypes.h>
#include <sys/param.h>

#include "syscalls/shapes.h"

static size_t alignment_of(const struct ktrace_shape *shape, enum ktrace_model model)
{
	size_t most = 1;

	if (shape->print)
		return MIN(shape->size[model],
			   model && ktrace_traced_arch == KTRACE_X86_64 ? 4 : 8);
	if (!shape->members)
		return shape->target ? alignment_of(shape->target, model)
				     : ktrace_model_long(model);
	for (const struct ktrace_member *member = shape->members; member->shape; member++) {
		size_t alignment = alignment_of(member->shape, model);

		most = MAX(most, alignment);
	}
	return most;
}

size_t ktrace_shape_lay_out(const struct ktrace_shape *shape, enum ktrace_model model,
			    uint16_t offsets[KTRACE_MAX_MEMBERS])
{
	size_t end = 0, most = 1;

	for (const struct ktrace_member *member = shape->members; member->shape; member++) {
		size_t alignment;

		/* Members that have offsets all do, in a structure that states its size. */
		if (member->offset) {
			*offsets++ = member->offset - 1;
			continue;
		}
		alignment = alignment_of(member->shape, model);
		most = MAX(most, alignment);
		*offsets = (end + alignment - 1) & -alignment;
		end = *offsets++ + ktrace_shape_size(member->shape, model);
	}
	return shape->size[model] ?: (end + most - 1) & -most;
}

size_t ktrace_shape_size(const struct ktrace_shape *shape, enum ktrace_model model)
{
	uint16_t offsets[KTRACE_MAX_MEMBERS];

	if (shape->size[model])
		return shape->size[model];
	if (shape->members)
		return ktrace_shape_lay_out(shape, model, offsets);
	return shape->count * ktrace_shape_size(shape->target, model);
}

#define LOAD_AS(type, bytes)                            \
	({                                              \
		type loaded;                            \
		memcpy(&loaded, bytes, sizeof(loaded)); \
		(uint64_t) loaded;                      \
	})

uint64_t ktrace_load(const void *bytes, unsigned int size, bool is_signed)
{
	if (size == 8)
		return LOAD_AS(uint64_t, bytes);
	if (size == 4)
		return is_signed ? LOAD_AS(int32_t, bytes) : LOAD_AS(uint32_t, bytes);
	if (size == 2)
		return is_signed ? LOAD_AS(int16_t, bytes) : LOAD_AS(uint16_t, bytes);
	return LOAD_AS(uint8_t, bytes);
}

void ktrace_put_object(struct ktrace_view *view, const struct ktrace_shape *shape,
		       const void *bytes)
{
	if (shape->print)
		shape->print(view, shape,
			     ktrace_load(bytes, shape->size[view->model], shape->is_signed));
	else
		shape->print_bytes(view, shape, bytes);
}

bool ktrace_is_nonzero(const struct ktrace_view *view, uint64_t value)
{
	return value;
}

static void put_members(struct ktrace_view *view, const struct ktrace_member *members,
			const void *bytes, const uint16_t *offsets)
{
	bool is_first = true, has_left_out = false;

	for (size_t i = 0; members[i].shape; i++) {
		const struct ktrace_shape *shape = members[i].shape;

		if (!members[i].name ||
		    (members[i].is_shown && !members[i].is_shown(view, view->frame[i])))
			continue;
		if (members[i].is_detail && view->manner & KTRACE_ABBREVIATED) {
			has_left_out = true;
			continue;
		}
		if (!is_first)
			put(view, ", ");
		is_first = false;
		ktrace_text_string(view->text, members[i].name);
		put(view, "=");
		if (shape->print)
			shape->print(view, shape, view->frame[i]);
		else
			shape->print_bytes(view, shape, bytes + offsets[i]);
	}
	if (has_left_out)
		put(view, ", ...");
}

void ktrace_put_members(struct ktrace_view *view, const struct ktrace_shape *shape,
			const void *bytes)
{
	const uint64_t *outer = view->frame;
	uint16_t offsets[KTRACE_MAX_MEMBERS];
	uint64_t frame[KTRACE_MAX_MEMBERS];

	ktrace_shape_lay_out(shape, view->model, offsets);
	for (size_t i = 0; shape->members[i].shape; i++) {
		const struct ktrace_shape *member = shape->members[i].shape;

		frame[i] = member->print ? ktrace_load(bytes + offsets[i],
						       member->size[view->model], member->is_signed)
					 : 0;
	}
	view->frame = frame;
	put_members(view, shape->members, bytes, offsets);
	view->frame = outer;
}

void ktrace_print_struct(struct ktrace_view *view, const struct ktrace_shape *shape,
			 const void *bytes)
{
	put(view, "{");
	ktrace_put_members(view, shape, bytes);
	put(view, "}");
}

void ktrace_capture_pointer(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			    unsigned int index)
{
	uint16_t address = ktrace_capture_value(capture, index);

	ktrace_capture_bytes(capture, address, 0,
			     ktrace_shape_size(shape->target, capture->syscall->model), 0);
	if (!shape->is_late || capture->phase == KTRACE_AT_EXIT)
		ktrace_capture_within(capture, shape->target, address);
}

/* What a pointer points to: a number stands in brackets. */
void ktrace_put_target(struct ktrace_view *view, const struct ktrace_shape *shape,
		       const void *bytes)
{
	if (shape->print)
		put(view, "[");
	ktrace_put_object(view, shape, bytes);
	if (shape->print)
		put(view, "]");
}

void ktrace_print_pointer(struct ktrace_view *view, const struct ktrace_shape *shape,
			  uint64_t value)
{
	size_t size = ktrace_shape_size(shape->target, view->model);
	const void *bytes = ktrace_peek_or_print(view, value, size);

	if (!bytes)
		return;
	view->before = shape->is_late ? ktrace_peek_before(view, value, size) : NULL;
	ktrace_put_target(view, shape->target, bytes);
}

void ktrace_print_answered(struct ktrace_view *view, const struct ktrace_shape *shape,
			   uint64_t value)
{
	if (view->error)
		view->memory = &view->entry;
	ktrace_print_pointer(
		view, SHAPE(.target = view->error ? shape->members->shape : shape->target), value);
}

/* A number that the call can change, such as an offset. */
void ktrace_print_changed(struct ktrace_view *view, const struct ktrace_shape *shape,
			  uint64_t value)
{
	size_t size = ktrace_shape_size(shape->target, view->model);
	const void *before = ktrace_peek_before(view, value, size);
	const void *after = view->error ? NULL : ktrace_peek(view, value, size);

	if (!before || !(view->manner & KTRACE_VERBOSE)) {
		ktrace_put_address(view, value);
		return;
	}
	put(view, "[");
	ktrace_put_object(view, shape->target, before);
	if (after && memcmp(before, after, size) != 0) {
		ktrace_text_string(view->text, shape->target == INT ? " => " : "] => [");
		ktrace_put_object(view, shape->target, after);
	}
	put(view, "]");
}

bool ktrace_has_enough(const struct ktrace_view *view, size_t count)
{
	return view->manner & KTRACE_ABBREVIATED && count >= view->style->string_limit;
}

/* Returns whether it stopped for lack of bytes. */
bool ktrace_put_elements(struct ktrace_view *view, const struct ktrace_shape *element,
			 const void *bytes, size_t size, uint64_t count, bool is_fixed)
{
	size_t stride = ktrace_shape_size(element, view->model);

	for (size_t i = 0; i < count; i++) {
		if (i)
			put(view, ", ");
		if ((i + 1) * stride > size || (!is_fixed && ktrace_has_enough(view, i))) {
			put(view, "...");
			return !ktrace_has_enough(view, i);
		}
		view->element = i;
		ktrace_put_object(view, element, bytes + i * stride);
	}
	return false;
}

void ktrace_print_elements(struct ktrace_view *view, const struct ktrace_shape *shape,
			   const void *bytes)
{
	put(view, "[");
	ktrace_put_elements(view, shape->target, bytes, SIZE_MAX, shape->count, true);
	put(view, "]");
}

void ktrace_capture_array(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			  unsigned int index)
{
	uint16_t address = ktrace_capture_value(capture, index);
	uint16_t size = ktrace_capture_length(capture, shape);

	if (!shape->count)
		size = ktrace_capture_least(capture, size, 0, ktrace_capture_elements(capture));
	KTRACE_EMIT(capture->builder, MUL, .dst = size, .a = size,
		    .imm = ktrace_shape_size(shape->target, capture->syscall->model));
	ktrace_capture_bytes(capture, address, size, 0, 0);
	ktrace_capture_each(capture, shape->target, address, size);
}

void ktrace_print_array(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	size_t stride = ktrace_shape_size(shape->target, view->model);
	uint64_t count = MIN(ktrace_length_of(view, shape), UINT32_MAX);
	const struct ktrace_field *field = ktrace_find(view, value, count * stride, 0);

	if (!value || (count && (!(view->manner & KTRACE_VERBOSE) || !field ||
				 (field->size < stride && !ktrace_has_enough(view, 0))))) {
		ktrace_put_address(view, value);
		return;
	}
	view->before = NULL;
	put(view, "[");
	if (count &&
	    ktrace_put_elements(view, shape->target, field + 1, field->size, count, shape->count) &&
	    field->flags & KTRACE_FIELD_MISSING)
		putf(view, " /* %#" PRIx64 " */", value + field->size / stride * stride);
	put(view, "]");
}

void ktrace_put_array(struct ktrace_view *view, const struct ktrace_shape *element,
		      uint64_t address, uint64_t count)
{
	const uint64_t *frame = view->frame;

	view->frame = &count;
	ktrace_print_array(view, SHAPE(.target = element), address);
	view->frame = frame;
}

/* A structure that starts with seconds and a part of one, which has @count digits. */
void ktrace_print_dated(struct ktrace_view *view, const struct ktrace_shape *shape,
			const void *bytes)
{
	unsigned int size = shape->members[0].shape->size[view->model];

	ktrace_print_struct(view, shape, bytes);
	ktrace_put_date(
		view, ktrace_load(bytes, size, true),
		ktrace_load(bytes + size, shape->members[1].shape->size[view->model], false),
		shape->count);
}
