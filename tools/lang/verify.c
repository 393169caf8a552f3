// SPDX-License-Identifier: GPL-2.0-only
#include "lang/script.h"
#include "program/check.h"

void ktrace_verify_handler(struct ktrace_script *script, const struct ktrace_handler *handler)
{
	struct ktrace_map_create shapes[KTRACE_MAX_MAPS];
	uint32_t rejected;
	const char *reason;

	ktrace_array_for_each(map, &script->maps)
		if ((*map)->shape.kind)
			shapes[(*map)->shape.map] = (*map)->shape;
	reason = ktrace_program_check(&handler->program, shapes, script->kernel_maps, &rejected);
	if (reason)
		ktrace_script_fail(script, handler->spans.items[rejected],
				   "the verifier refuses the clause here: %s", reason);
}
