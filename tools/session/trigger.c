// SPDX-License-Identifier: GPL-2.0-only
#include "session/trigger.h"

#include <errno.h>
#include <string.h>

#include "lang/condition.h"
#include "session/plan.h"

#define BLANKS " \t\r\n"

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, BLANKS);
}

int ktrace_trigger_plan(struct ktrace_live *live, const char *trigger)
{
	const char *name = skip_blanks(trigger);
	char *typed = ktrace_format("%.*s", (int)strcspn(name, BLANKS), name);
	int error = ktrace_plan_add(live, ktrace_pool_keep(&live->stream.pool, typed));

	if (error)
		return ktrace_fail(error, "--when %s", ktrace_error());
	live->probes.items[live->probes.count - 1].is_trigger = true;
	return 0;
}

static int emit_condition(struct ktrace_builder *builder, struct ktrace_live *live,
			  const char *typed, const char *text, uint16_t otherwise)
{
	const char *end = strrchr(text, '/');
	char *condition;
	int error;

	if (*text != '/' || end == text || *skip_blanks(end + 1))
		return ktrace_fail(
			-EINVAL,
			"--when: put the condition between slashes, as in '%s /retval < 0/'",
			typed);
	condition = ktrace_format("%.*s", (int)(end - text - 1), text + 1);
	error = ktrace_condition_emit(builder, &live->kernel, typed, condition, otherwise);
	free(condition);
	return error;
}

int ktrace_trigger_load(struct ktrace_live *live, const char *trigger)
{
	struct ktrace_live_probe *probe = &live->probes.items[live->probes.count - 1];
	const char *rest = skip_blanks(skip_blanks(trigger) + strlen(probe->name.typed));
	struct ktrace_builder builder = {};
	uint16_t otherwise = ktrace_builder_label(&builder);
	int result = *rest ? emit_condition(&builder, live, probe->name.typed, rest, otherwise) : 0;

	if (result) {
		ktrace_builder_free(&builder);
		return result;
	}
	KTRACE_EMIT(&builder, STOP);
	KTRACE_EMIT(&builder, RECORD);
	ktrace_builder_place(&builder, otherwise);
	KTRACE_EMIT(&builder, DROP);
	result = ktrace_builder_load(&builder, live->session);
	if (result < 0)
		return result;
	probe->program = result;
	return 0;
}
