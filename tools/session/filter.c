// SPDX-License-Identifier: GPL-2.0-only
#include "session/filter.h"

#include <string.h>

#include "lang/condition.h"

#define SHALLOW_FRAMES 32
#define MOST_FRAMES 127

/* At these, the kernel's own stack says nothing. */
static bool is_entered_from_user(const struct ktrace_live_probe *probe)
{
	ktrace_array_for_each(tracepoint, &probe->resolution.tracepoints.all)
		if (probe->name.kind == KTRACE_PROBE_TRACEPOINT && (*tracepoint)->has_record)
			return false;
	return ktrace_probe_name_is_user(&probe->name) ||
	       probe->name.kind == KTRACE_PROBE_TRACEPOINT ||
	       probe->name.kind == KTRACE_PROBE_SYSCALL ||
	       probe->name.kind == KTRACE_PROBE_SYSCALL_ENTRY;
}

size_t ktrace_filter_stack_bytes(const struct ktrace_live_probe *probe)
{
	return is_entered_from_user(probe) ? KTRACE_USER_STACK_BYTES
					   : MOST_FRAMES * sizeof(uint64_t);
}

/* Most stacks are shallow, and their records need not be mostly zeroes. */
static void record_with_kernel_stack(struct ktrace_builder *builder)
{
	uint16_t frames = ktrace_builder_registers(builder, MOST_FRAMES);
	uint16_t deep = ktrace_builder_label(builder);

	KTRACE_EMIT(builder, STACK, .dst = frames, .imm = MOST_FRAMES);
	KTRACE_EMIT(builder, JUMP, .mode = KTRACE_GREATER, .dst = deep,
		    .a = frames + SHALLOW_FRAMES);
	KTRACE_EMIT(builder, PUT, .a = frames, .imm = SHALLOW_FRAMES);
	KTRACE_EMIT(builder, RECORD);
	ktrace_builder_place(builder, deep);
	KTRACE_EMIT(builder, PUT, .a = frames, .imm = MOST_FRAMES);
	KTRACE_EMIT(builder, RECORD);
}

static int load(struct ktrace_trace *trace, const struct ktrace_live_probe *probe)
{
	const struct ktrace_trace_options *options = trace->options;
	struct ktrace_builder builder = {};
	uint16_t dropped = ktrace_builder_label(&builder);
	bool is_root = probe->name.kind == KTRACE_PROBE_GRAPH_ROOT;
	bool wants_stack = options->wants_stacks && !is_root;
	char *typed = is_root ? ktrace_format("kprobe%s", strchr(probe->name.typed, ':'))
			      : ktrace_strdup(probe->name.typed);
	int error = 0;

	if (options->condition)
		error = ktrace_condition_emit(&builder, &trace->live.kernel, typed,
					      options->condition, dropped);
	free(typed);
	if (error) {
		ktrace_builder_free(&builder);
		return error;
	}
	if (options->count_only) {
		KTRACE_EMIT(&builder, END);
	} else if (wants_stack && !is_entered_from_user(probe)) {
		record_with_kernel_stack(&builder);
	} else {
		if (wants_stack)
			KTRACE_EMIT(&builder, USER_STACK);
		KTRACE_EMIT(&builder, RECORD);
	}
	ktrace_builder_place(&builder, dropped);
	KTRACE_EMIT(&builder, DROP);
	return ktrace_builder_load(&builder, trace->live.session);
}

int ktrace_filter_load(struct ktrace_trace *trace)
{
	const struct ktrace_trace_options *options = trace->options;
	/* The root of a graph comes next, and its condition decides for all beneath it. */
	size_t count = options->probe_count + (options->under && options->condition);

	for (size_t i = 0; i < count && (options->condition || options->wants_stacks); i++) {
		struct ktrace_live_probe *probe = &trace->live.probes.items[i];
		int program = probe->program ? (int)probe->program : load(trace, probe);

		if (program < 0)
			return program;
		probe->program = program;
	}
	return 0;
}
