// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "syscalls/shapes.h"

const struct ktrace_field *ktrace_find(struct ktrace_view *view, uint64_t tag, size_t size,
				       uint32_t kind)
{
	struct ktrace_pieces *pieces = view->memory;
	const uint64_t *at = pieces->next;
	const struct ktrace_field *best = NULL;

	if (pieces->start == pieces->end)
		return view->fetch ? view->fetch(view, tag, size, kind) : NULL;
	/* Pieces are mostly asked for in the order in which they were captured. */
	do {
		bool is_tagged = *at++ == tag;
		const struct ktrace_field *field = ktrace_field_take(&at);

		if (at >= pieces->end)
			at = pieces->start;
		if (!is_tagged ||
		    (field->flags & (KTRACE_FIELD_FILE | KTRACE_FIELD_STRING)) != kind)
			continue;
		if (field->size >= size) {
			pieces->next = at;
			return field;
		}
		if (!best || field->size > best->size)
			best = field;
	} while (at != pieces->next);
	return best;
}

const void *ktrace_peek(struct ktrace_view *view, uint64_t address, size_t size)
{
	const struct ktrace_field *field = ktrace_find(view, address, size, 0);

	return field && field->size >= size ? field + 1 : NULL;
}

const void *ktrace_peek_before(struct ktrace_view *view, uint64_t address, size_t size)
{
	struct ktrace_pieces *memory = view->memory;
	const void *bytes;

	view->memory = &view->entry;
	bytes = ktrace_peek(view, address, size);
	view->memory = memory;
	return bytes;
}

const void *ktrace_peek_or_print(struct ktrace_view *view, uint64_t address, size_t size)
{
	const void *bytes = view->manner & KTRACE_VERBOSE ? ktrace_peek(view, address, size) : NULL;

	if (!bytes)
		ktrace_put_address(view, address);
	return bytes;
}

void ktrace_put_separator(struct ktrace_view *view)
{
	if (!view->has_args)
		view->has_args = true;
	else if (view->marks)
		ktrace_text_add(view->text, &(char){ KTRACE_ARG_MARK }, 1);
	else
		put(view, ", ");
}

static bool was_written(const struct ktrace_view *view, const struct ktrace_shape *shape)
{
	switch (shape->written) {
	case KTRACE_ON_SUCCESS:
		return !view->error;
	case KTRACE_ON_POSITIVE:
		return !view->error && view->result;
	case KTRACE_ON_INTERRUPT:
		return view->error == EINTR || ktrace_error_is_restart(view->error);
	default:
		return true;
	}
}

void ktrace_put_arg(struct ktrace_view *view, unsigned int index)
{
	const struct ktrace_shape *shape = view->signature->args[index];

	view->memory = shape->is_late ? &view->exit : &view->entry;
	if (shape->is_late && !was_written(view, shape))
		ktrace_put_address(view, view->args[index]);
	else
		shape->print(view, shape, view->args[index]);
}

static uint64_t fit(uint64_t value, const struct ktrace_shape *shape, enum ktrace_model model)
{
	unsigned int spare = 64 - 8 * shape->size[model];

	return shape->is_signed ? (uint64_t)((int64_t)(value << spare) >> spare)
				: value << spare >> spare;
}

void ktrace_put_value(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	shape->print(view, shape, fit(value, shape, view->model));
}

static const struct ktrace_signature *choose_variant(const struct ktrace_view *view,
						     const uint64_t *slots)
{
	const struct ktrace_signature *signature = view->syscall->signature;
	const struct ktrace_variant *variant = signature->variants;

	while (variant && variant->signature.args[0]) {
		uint32_t value = slots[view->syscall->slots[signature->selector]];

		if (variant->value == (value & (signature->mask ?: UINT32_MAX))) {
			signature = &variant->signature;
			variant = signature->variants;
		} else {
			variant++;
		}
	}
	return signature;
}

static void take_args(struct ktrace_view *view, const uint64_t *slots)
{
	const struct ktrace_syscall *syscall = view->syscall;
	const struct ktrace_shape *const *shapes;

	view->signature = choose_variant(view, slots);
	shapes = view->signature->args;
	for (unsigned int i = 0; i < syscall->arg_count && shapes[i]; i++) {
		uint64_t value = slots[syscall->slots[i]];

		/* i386 passes 64 bits in two registers. */
		if (view->model && shapes[i]->size[view->model] == 8)
			value |= slots[syscall->slots[i] + 1] << 32;
		view->args[i] = fit(value, shapes[i], view->model);
		view->has_more |= shapes[i]->phases & KTRACE_AT_EXIT;
	}
}

static void put_raw(struct ktrace_view *view, const uint64_t *slots, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		ktrace_put_separator(view);
		ktrace_text_hex(view->text, slots[i]);
	}
	view->manner |= KTRACE_RAW;
	view->has_more = true;
}

static void put_early_args(struct ktrace_view *view)
{
	const struct ktrace_signature *signature = view->signature;

	if (signature->print_entry) {
		signature->print_entry(view);
		view->printed = KTRACE_SYSCALL_ARGS;
		return;
	}
	for (; view->printed < KTRACE_SYSCALL_ARGS; view->printed++) {
		const struct ktrace_shape *shape = signature->args[view->printed];

		if (!shape)
			return;
		if (shape == ABSENT)
			continue;
		ktrace_put_separator(view);
		if (shape->is_late)
			return;
		shape->print(view, shape, view->args[view->printed]);
	}
}

static void decode_entry(struct ktrace_view *view, const uint64_t *slots)
{
	const struct ktrace_syscall *syscall = view->syscall;
	size_t start = ktrace_text_length(view->text);

	take_args(view, slots);
	put_early_args(view);
	/* Even a raw call is matched against paths, and has its data dumped. */
	if (view->manner & KTRACE_RAW) {
		ktrace_text_cut(view->text, start);
		view->has_args = false;
		/* The calls of ipc() have their arguments out of order. */
		if (syscall->slots[0])
			put_raw(view, view->args, syscall->arg_count);
		else
			put_raw(view, slots, syscall->slot_count);
	}
}

void ktrace_decode_entry(struct ktrace_view *view, const uint64_t *slots)
{
	const struct ktrace_syscall *syscall = view->syscall;
	uint64_t words[KTRACE_SYSCALL_ARGS] = {};
	const uint32_t *indirect;

	view->model = syscall->model;
	view->memory = &view->entry;
	view->frame = view->args;
	view->printed = 0;
	view->has_args = false;
	view->has_more = false;
	view->is_on_path = false;
	view->is_partial = false;
	if (!(syscall->traits & KTRACE_CALL_INDIRECT)) {
		decode_entry(view, slots);
		return;
	}
	indirect = ktrace_peek(view, slots[syscall->first_slot], 4 * syscall->slot_count);
	if (!indirect) {
		view->signature = NULL;
		put_raw(view, &slots[syscall->first_slot], 1);
		return;
	}
	for (unsigned int i = 0; i < syscall->slot_count; i++)
		words[i] = indirect[i];
	decode_entry(view, words);
}

static void put_late_args(struct ktrace_view *view)
{
	const struct ktrace_signature *signature = view->signature;

	view->left = view->result;
	view->memory = &view->exit;
	if (signature->print_exit)
		signature->print_exit(view);
	for (unsigned int i = view->printed; i < KTRACE_SYSCALL_ARGS && signature->args[i]; i++) {
		if (signature->args[i] == ABSENT)
			continue;
		if (i > view->printed)
			ktrace_put_separator(view);
		ktrace_put_arg(view, i);
	}
}

void ktrace_decode_exit(struct ktrace_view *view, uint64_t value)
{
	size_t start = ktrace_text_length(view->text);

	view->error = ktrace_decode_error(view->syscall, value);
	view->result = view->model ? (uint32_t)value : value;
	if (view->has_more && view->signature)
		put_late_args(view);
	if (view->manner & KTRACE_RAW)
		ktrace_text_cut(view->text, start);
}

/* The C library does not know the codes that are meant to stay in the kernel. */
static const struct {
	const char *name, *text;
} inner_errors[] = {
	{ "ERESTARTSYS", "To be restarted if SA_RESTART is set" },
	{ "ERESTARTNOINTR", "To be restarted" },
	{ "ERESTARTNOHAND", "To be restarted if no handler" },
	{ "ENOIOCTLCMD", NULL },
	{ "ERESTART_RESTARTBLOCK", "Interrupted by signal" },
	[524 - KTRACE_ERESTARTSYS] = { "ENOTSUPP", NULL },
};

const char *ktrace_errno_name(int error)
{
	size_t inner = error - KTRACE_ERESTARTSYS;

	return inner < ARRAY_SIZE(inner_errors) ? inner_errors[inner].name : strerrorname_np(error);
}

static void put_error(struct ktrace_view *view)
{
	const char *name = ktrace_errno_name(view->error);

	if (ktrace_error_is_restart(view->error) && !(view->manner & KTRACE_RAW)) {
		putf(view, "? %s (%s)", name, inner_errors[view->error - KTRACE_ERESTARTSYS].text);
	} else if (name) {
		put(view, "-1 ");
		ktrace_text_string(view->text, name);
		put(view, " (");
		ktrace_text_string(view->text,
				   strerrordesc_np(view->error) ?: strerror(view->error));
		put(view, ")");
	} else {
		putf(view, "-1 (errno %d)", view->error);
	}
}

void ktrace_decode_result(struct ktrace_view *view)
{
	if (view->error) {
		put_error(view);
	} else if (view->manner & KTRACE_RAW) {
		ktrace_text_hex(view->text, view->result);
	} else if (view->signature->result) {
		view->memory = &view->exit;
		ktrace_put_value(view, view->signature->result, view->result);
	} else {
		ktrace_text_unsigned(view->text, view->result);
	}
}
