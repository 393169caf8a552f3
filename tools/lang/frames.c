// SPDX-License-Identifier: GPL-2.0-only
/* Stacks and symbols. A kernel frame is shown as a user frame that is in no file. */
#include <inttypes.h>
#include <sys/param.h>

#include "lang/render.h"

/* Serial numbers count up, and lost records leave gaps, but none as wide as this. */
#define WIDEST_GAP (1 << 26)

static void put_name(const struct ktrace_renderer *to, const struct ktrace_user_frame *frame,
		     bool with_offset)
{
	if (!frame->symbol) {
		ktrace_text_printf(to->out, "0x%" PRIx64, frame->address);
		return;
	}
	ktrace_render_traced(to, frame->symbol, strlen(frame->symbol));
	if (!with_offset)
		return;
	ktrace_text_literal(to->out, "+");
	ktrace_text_unsigned(to->out, frame->symbol_offset);
}

static void put_frame(const struct ktrace_renderer *to, enum ktrace_stack_mode mode,
		      const struct ktrace_user_frame *frame)
{
	if (mode == KTRACE_STACK_RAW) {
		ktrace_text_printf(to->out, "%" PRIx64 "\n", frame->address);
		return;
	}
	if (mode == KTRACE_STACK_PERF)
		ktrace_text_printf(to->out, "\t%" PRIx64 " ", frame->address);
	else
		ktrace_text_printf(to->out, "%*s", to->is_in_key ? 4 : 8, "");
	put_name(to, frame, true);
	if (mode == KTRACE_STACK_PERF && frame->file) {
		ktrace_text_literal(to->out, " (");
		ktrace_render_traced(to, frame->file, strlen(frame->file));
		ktrace_text_literal(to->out, ")");
	}
	ktrace_text_literal(to->out, "\n");
}

static void put_stack(const struct ktrace_renderer *to, const struct ktrace_datatype *type,
		      struct ktrace_user_stack stack)
{
	size_t count = MIN(stack.count, type->count);
	bool is_truncated = stack.is_truncated && count && count < type->count;

	if (to->how == KTRACE_RENDER_FOLDED) {
		ktrace_text_string(to->out, is_truncated ? KTRACE_STACK_TRUNCATED ";" : "");
		while (count--) {
			put_name(to, &stack.frames[count], false);
			ktrace_text_string(to->out, count ? ";" : "");
		}
		return;
	}
	ktrace_text_string(to->out, count ? "\n" : "");
	for (size_t i = 0; i < count; i++)
		put_frame(to, type->mode, &stack.frames[i]);
	if (is_truncated)
		ktrace_text_printf(to->out, "%*s" KTRACE_STACK_TRUNCATED "\n",
				   to->is_in_key ? 4 : 8, "");
}

/* A return address can lie just past its function, so it is looked up from @before it. */
static struct ktrace_user_frame kernel_frame(struct ktrace_runtime *runtime, uint64_t address,
					     bool before)
{
	const struct ktrace_symbol *symbol =
		ktrace_addresses_name(&runtime->script->addresses, address - before);

	return (struct ktrace_user_frame){ .address = address,
					   .symbol = symbol ? symbol->name : NULL,
					   .symbol_offset =
						   symbol ? address - symbol->address : 0 };
}

void ktrace_render_kernel_symbol(const struct ktrace_renderer *to, uint64_t address)
{
	struct ktrace_user_frame frame = kernel_frame(to->runtime, address, false);

	put_name(to, &frame, false);
}

void ktrace_render_user_symbol(const struct ktrace_renderer *to, pid_t pid, uint64_t address)
{
	struct ktrace_runtime *runtime = to->runtime;
	struct ktrace_user_frame frame = { address };

	if (runtime->unwinder)
		frame = ktrace_unwinder_name(runtime->unwinder, pid,
					     pid == runtime->pid ? runtime->time : UINT64_MAX,
					     address);
	put_name(to, &frame, false);
}

void ktrace_render_frames(const struct ktrace_renderer *to, const struct ktrace_datatype *type,
			  const uint64_t *frames, size_t count)
{
	struct ktrace_user_frame named[KTRACE_MAX_FRAMES];
	size_t i = 0;

	for (; i < count && frames[i]; i++)
		named[i] = kernel_frame(to->runtime, frames[i], i);
	put_stack(to, type, (struct ktrace_user_stack){ named, i });
}

/* Stacks stay in their table for good, so it is read only when an id is new. */
static void read_kernel_stacks(struct ktrace_runtime *runtime, bool is_deep)
{
	const struct ktrace_map_create *shape =
		&runtime->script->helpers[KTRACE_HELPER_STACKS + is_deep]->shape;
	__typeof__(*runtime->kernel_stacks) *stacks = &runtime->kernel_stacks[is_deep];
	uint64_t *entries;
	long count = runtime->host->read_map(runtime, shape->map, 0, &entries);

	for (const uint64_t *entry = entries; count-- > 0; entry += shape->key_words + 1) {
		uint64_t id = entry[shape->key_words];

		while (stacks->count <= id)
			*ktrace_array_add(stacks) = NULL;
		if (!stacks->items[id])
			stacks->items[id] =
				(uint64_t *)ktrace_arena_copy(&runtime->arena, (const char *)entry,
							      shape->key_words * sizeof(*entry));
	}
	free(entries);
}

void ktrace_render_kernel_stack(const struct ktrace_renderer *to,
				const struct ktrace_datatype *type, uint64_t id)
{
	bool is_deep = id & KTRACE_DEEP_STACK;
	__typeof__(*to->runtime->kernel_stacks) *stacks = &to->runtime->kernel_stacks[is_deep];

	id &= ~KTRACE_DEEP_STACK;
	if (id && (id >= stacks->count || !stacks->items[id]))
		read_kernel_stacks(to->runtime, is_deep);
	if (id < stacks->count && stacks->items[id])
		ktrace_render_frames(to, type, stacks->items[id],
				     is_deep ? KTRACE_MAX_FRAMES : KTRACE_SHALLOW_FRAMES);
}

static const struct ktrace_kept_stack *find_user_stack(const struct ktrace_runtime *runtime,
						       uint64_t serial)
{
	uint32_t number = serial < runtime->stack_of_serial.count
				  ? runtime->stack_of_serial.items[serial]
				  : 0;

	return number ? &runtime->user_stacks.items[number - 1] : NULL;
}

void ktrace_render_user_stack(const struct ktrace_renderer *to, const struct ktrace_datatype *type,
			      uint64_t serial)
{
	const struct ktrace_kept_stack *kept = find_user_stack(to->runtime, serial);

	if (kept)
		put_stack(to, type, kept->stack);
	else if (serial)
		ktrace_text_literal(to->out, "[lost]");
}

uint64_t ktrace_first_serial(const struct ktrace_runtime *runtime, uint64_t serial)
{
	const struct ktrace_kept_stack *kept = find_user_stack(runtime, serial);

	return kept ? kept->first_serial : serial;
}

void ktrace_keep_user_stack(struct ktrace_runtime *runtime, uint64_t serial,
			    const struct ktrace_field *copy)
{
	struct ktrace_user_stack stack = {};
	struct ktrace_text *identity = &runtime->scratch;
	uint32_t number;

	if (serial > runtime->stack_of_serial.count + WIDEST_GAP)
		return;
	if (runtime->unwinder)
		stack = ktrace_unwinder_unwind(runtime->unwinder, runtime->pid, copy);
	ktrace_text_cut(identity, 0);
	for (size_t i = 0; i < stack.count; i++) {
		ktrace_text_hex(identity, stack.frames[i].address);
		ktrace_text_string(identity, stack.frames[i].symbol ?: "");
	}
	ktrace_text_add(identity, "", 1);
	number = ktrace_table_get(&runtime->user_stack_numbers, identity->start);
	if (!number) {
		if (stack.count)
			stack.frames = (const void *)ktrace_arena_copy(
				&runtime->arena, (const char *)stack.frames,
				stack.count * sizeof(*stack.frames));
		*ktrace_array_add(&runtime->user_stacks) =
			(struct ktrace_kept_stack){ stack, serial };
		number = runtime->user_stacks.count;
		*ktrace_table_at(&runtime->user_stack_numbers,
				 ktrace_arena_format(&runtime->arena, "%s", identity->start)) =
			number;
	}
	while (runtime->stack_of_serial.count <= serial)
		*ktrace_array_add(&runtime->stack_of_serial) = 0;
	runtime->stack_of_serial.items[serial] = number;
}
