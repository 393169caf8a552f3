// SPDX-License-Identifier: GPL-2.0-only
#include "syscalls/shapes.h"

static bool is_kind(const struct ktrace_field *field, uint32_t kind)
{
	return (field->flags & (KTRACE_FIELD_FILE | KTRACE_FIELD_STRING)) == kind;
}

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
		if (!is_tagged || !is_kind(field, kind))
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

static inline bool was_written(const struct ktrace_view *view, const struct ktrace_shape *shape)
{
	switch (shape->written) {
	case KTRACE_ON_SUCCESS:
		return !view->error;
	case KTRACE_ON_POSITIVE:
		return !view->error && view->result;
	case KTRACE_ON_INTERRUPT:
		return ktrace_error_is_interrupt(view->error);
	default:
		return true;
	}
}

static inline void put_arg(struct ktrace_view *view, const struct ktrace_shape *shape,
			   uint64_t value)
{
	view->memory = &view->entry;
	if (shape->is_late) {
		view->memory = &view->exit;
		if (!was_written(view, shape))
			shape = ADDRESS;
	}
	shape->print(view, shape, value);
}

void ktrace_put_arg(struct ktrace_view *view, unsigned int index)
{
	put_arg(view, view->signature->args[index], view->args[index]);
}

static inline uint64_t fit(uint64_t value, const struct ktrace_shape *shape,
			   enum ktrace_model model)
{
	unsigned int spare = 64 - 8 * shape->size[model];

	if (shape->size[model] == sizeof(value))
		return value;
	if (shape->size[model] == sizeof(int))
		return shape->is_signed ? (uint64_t)(int)value : (uint32_t)value;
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

static inline const struct ktrace_signature *
take_args(struct ktrace_view *view, const uint64_t *slots, enum ktrace_model model)
{
	const struct ktrace_syscall *syscall = view->syscall;
	const struct ktrace_signature *signature = choose_variant(view, slots);

	view->signature = signature;
	for (size_t i = 0; signature->args[i]; i++) {
		const struct ktrace_shape *shape = signature->args[i];
		uint64_t value = slots[model ? syscall->slots[i] : i];

		/* i386 passes 64 bits in two registers. */
		if (model && shape->size[model] == 8)
			value |= slots[syscall->slots[i] + 1] << 32;
		view->args[i] = fit(value, shape, model);
	}
	return signature;
}

static void put_raw(struct ktrace_view *view, const uint64_t *slots, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		ktrace_put_separator(view);
		ktrace_text_hex(view->text, slots[i]);
	}
	view->manner |= KTRACE_RAW;
	view->has_more = !(view->syscall->traits & KTRACE_CALL_EXITS);
}

static void put_early_args(struct ktrace_view *view)
{
	const struct ktrace_signature *signature = view->signature;
	size_t i = 0;

	for (const struct ktrace_shape *const *shape = signature->args; *shape; shape++)
		view->has_more |= (*shape)->phases & KTRACE_AT_EXIT;
	if (signature->print_entry) {
		signature->print_entry(view);
		view->printed = KTRACE_SYSCALL_ARGS;
		return;
	}
	for (const struct ktrace_shape *shape; (shape = signature->args[i]); i++) {
		if (shape == ABSENT)
			continue;
		ktrace_put_separator(view);
		if (shape->is_late)
			break;
		shape->print(view, shape, view->args[i]);
	}
	view->printed = i;
}

void ktrace_decode_entry(struct ktrace_view *view, const uint64_t *slots)
{
	const struct ktrace_syscall *syscall = view->syscall;
	size_t start = ktrace_text_length(view->text);
	uint64_t words[KTRACE_SYSCALL_ARGS + 1] = {};

	view->model = syscall->model;
	view->memory = &view->entry;
	view->frame = view->args;
	view->has_args = false;
	view->has_more = false;
	view->is_on_path = false;
	view->is_partial = false;
	if (syscall->traits & KTRACE_CALL_INDIRECT) {
		const uint32_t *indirect =
			ktrace_peek(view, slots[syscall->first_slot], 4 * syscall->slot_count);

		if (!indirect) {
			view->signature = NULL;
			put_raw(view, &slots[syscall->first_slot], 1);
			return;
		}
		for (unsigned int i = 0; i < syscall->slot_count; i++)
			words[i] = indirect[i];
		slots = words;
	}
	take_args(view, slots, view->model);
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

static void put_late_args(struct ktrace_view *view)
{
	const struct ktrace_signature *signature = view->signature;

	view->left = view->result;
	view->memory = &view->exit;
	if (signature->print_exit)
		signature->print_exit(view);
	for (size_t i = view->printed; signature->args[i]; i++) {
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
	size_t inner = (size_t)error - KTRACE_ERESTARTSYS;

	return inner < ARRAY_SIZE(inner_errors) ? inner_errors[inner].name : strerrorname_np(error);
}

static __attribute__((noinline)) void put_error(struct ktrace_view *view)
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

/* Most numbers are small, and are worth no call. */
static inline bool is_small(const struct ktrace_shape *shape, const struct ktrace_shape *bare_fd,
			    uint64_t value)
{
	return value < 100 && (shape == bare_fd || shape->print == ktrace_print_decimal);
}

void ktrace_decode_whole(struct ktrace_view *view, const uint64_t *slots, uint64_t value,
			 unsigned int column)
{
	const struct ktrace_shape *bare_fd = ktrace_style_wants_paths(view->style) ? NULL : FD;
	const struct ktrace_syscall *syscall = view->syscall;
	const struct ktrace_signature *signature;
	struct ktrace_text *text = view->text;

	view->model = KTRACE_MODEL_NATIVE;
	view->frame = view->args;
	view->error = -value <= KTRACE_LARGEST_ERRNO ? -value : 0;
	view->result = view->left = value;
	signature = take_args(view, slots, KTRACE_MODEL_NATIVE);
	ktrace_text_add_padded(text, syscall->opening, syscall->opening_length,
			       sizeof(syscall->opening));
	for (size_t i = 0; signature->args[i]; i++) {
		const struct ktrace_shape *shape = signature->args[i];

		if (is_small(shape, bare_fd, view->args[i])) {
			text->at = ktrace_put_literal(
				ktrace_put_small(ktrace_text_reserve(text, 4), view->args[i]),
				", ");
		} else if (shape != ABSENT) {
			put_arg(view, shape, view->args[i]);
			ktrace_text_literal(text, ", ");
		}
	}
	if (signature->args[0])
		text->at -= strlen(", ");
	ktrace_put_equals(text, column);
	if (value < 100 && (!signature->result || signature->result == bare_fd)) {
		text->at = ktrace_put_literal(ktrace_put_small(ktrace_text_reserve(text, 3), value),
					      "\n");
	} else {
		ktrace_decode_result(view);
		ktrace_text_literal(text, "\n");
	}
}
