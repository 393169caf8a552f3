// SPDX-License-Identifier: GPL-2.0-only
#include "lang/faults.h"

#include <inttypes.h>

void ktrace_faults_add(struct ktrace_fault_list *list, const struct ktrace_handler *handler,
		       const uint64_t *counts)
{
	for (size_t i = 0; i < handler->program.insns.count; i++) {
		struct ktrace_insn insn = handler->program.insns.items[i];

		if (!counts[i])
			continue;
		*ktrace_array_add(&list->faults) =
			(struct ktrace_fault){ handler->spans.items[i], insn, counts[i] };
		list->is_fatal |= insn.op == KTRACE_OP_JUMP;
	}
}

static void tell_full(const struct ktrace_script *script, const struct ktrace_fault *fault)
{
	ktrace_array_for_each(each, &script->maps) {
		const struct ktrace_script_map *map = *each;

		if (map->shape.kind && map->shape.map == fault->insn.imm)
			ktrace_script_tell(
				script, fault->span, "%s %s: %" PRIu64 " update%s lost%s",
				map->name ?: "the table of stacks",
				map->shape.kind == KTRACE_MAP_TASK
					? "has no room in a task that ktrace does not follow"
					: "was full",
				fault->count, fault->count == 1 ? " was" : "s were",
				map->shape.kind == KTRACE_MAP_TASK
					? ""
					: "; config = { max_map_keys = N } makes room");
	}
}

static const char *describe(enum ktrace_op op)
{
	switch (op) {
	case KTRACE_OP_JUMP:
		return "the script was stopped: this loop passed the action budget of one hit";
	case KTRACE_OP_DIV:
	case KTRACE_OP_MOD:
		return "division by zero gave zero";
	case KTRACE_OP_ARG:
		return "this argument does not exist where the probe fired, and gave zero";
	case KTRACE_OP_PATH:
		return "this path could not be read";
	case KTRACE_OP_PUT:
		return "the output of one hit passed 60 KiB, and was lost";
	case KTRACE_OP_GET:
	case KTRACE_OP_DELETE:
		return "the map was busy on this CPU, so this failed";
	case KTRACE_OP_AGGREGATE:
	case KTRACE_OP_SET:
	case KTRACE_OP_INCREASE:
	case KTRACE_OP_INTERN:
		return NULL;
	default:
		return "a read failed here, of a bad address or of memory that was not resident";
	}
}

static int compare_faults(const void *first, const void *second)
{
	const struct ktrace_fault *one = first, *other = second;

	if (one->span.start != other->span.start)
		return one->span.start < other->span.start ? -1 : 1;
	return one->span.end != other->span.end ? (one->span.end < other->span.end ? -1 : 1)
						: one->insn.op - other->insn.op;
}

void ktrace_faults_tell(struct ktrace_fault_list *list, const struct ktrace_script *script)
{
	if (list->faults.count)
		qsort(list->faults.items, list->faults.count, sizeof(*list->faults.items),
		      compare_faults);
	ktrace_array_for_each(fault, &list->faults) {
		const char *text = describe(fault->insn.op);

		/* The handlers of one clause share its text. */
		if (fault + 1 < list->faults.items + list->faults.count &&
		    !compare_faults(fault, fault + 1))
			fault[1].count += fault->count;
		else if (!text)
			tell_full(script, fault);
		else if (fault->insn.op == KTRACE_OP_JUMP)
			ktrace_script_tell(script, fault->span, "%s", text);
		else
			ktrace_script_tell(script, fault->span, "%s (%" PRIu64 " time%s)", text,
					   fault->count, fault->count == 1 ? "" : "s");
	}
	free(list->faults.items);
}
