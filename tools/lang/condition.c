// SPDX-License-Identifier: GPL-2.0-only
#include "lang/condition.h"

#include "lang/generate.h"

struct condition {
	struct ktrace_script script;
	struct ktrace_builder *builder;
	uint16_t otherwise;
};

static void generate(struct ktrace_script *script)
{
	const struct condition *condition = (struct condition *)script;

	ktrace_generate_condition(script, condition->builder, condition->otherwise);
}

int ktrace_condition_emit(struct ktrace_builder *builder, struct ktrace_kernel *kernel,
			  const char *typed, const char *text, uint16_t otherwise)
{
	struct condition condition = {
		{ .name = "condition", .kernel = kernel, .condition_probe = typed },
		builder,
		otherwise
	};
	int error = ktrace_script_compile(&condition.script, text, strlen(text))
			    ?: ktrace_script_try(&condition.script, generate);

	if (error)
		ktrace_script_explain(&condition.script);
	ktrace_script_free(&condition.script);
	return error ? ktrace_fail(error, "%s: the condition cannot be used", typed) : 0;
}
