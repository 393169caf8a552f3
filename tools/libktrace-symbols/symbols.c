// SPDX-License-Identifier: GPL-2.0-only
/* The command's own planner, behind an interface that can stay as it is. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "libktrace-symbols/libktrace-symbols.h"
#include "output/diagnostic.h"
#include "session/plan.h"

struct ktrace_symbols {
	struct ktrace_live live;
	struct ktrace_text notes;
};

static __thread struct ktrace_text *notes;

/* The library is linked with this in place of the command's, which prints. */
void ktrace_say(const char *format, ...)
{
	va_list arguments;
	char *line;

	va_start(arguments, format);
	if (notes && vasprintf(&line, format, arguments) >= 0) {
		ktrace_text_printf(notes, "%s\n", line);
		free(line);
	}
	va_end(arguments);
}

static int plan(struct ktrace_live *live, const char *const *names, size_t count, uint32_t program)
{
	struct ktrace_counters first;
	int error = 0;

	if (!ktrace_counters(live->session, 0, &first))
		return ktrace_fail(-EBUSY, "probes by name must be the first of their session");
	for (size_t i = 0; i < count && !error; i++)
		error = ktrace_plan_add(
			live, ktrace_pool_keep(&live->stream.pool, ktrace_strdup(names[i])));
	return error ?: ktrace_plan_attach(live, program);
}

int ktrace_symbols_attach(struct ktrace_symbols **symbols, struct ktrace_session *session,
			  const char *const *names, size_t count, uint32_t program, uint32_t flags)
{
	struct ktrace_symbols *made;
	int result;

	*symbols = NULL;
	if (flags & ~(KTRACE_SYMBOLS_PLAIN | KTRACE_SYMBOLS_COMPLETE))
		return ktrace_fail(-EINVAL, "unknown flags %#x", flags);
	made = ktrace_calloc(1, sizeof(*made));
	made->live.session = session;
	made->live.kernel.wants_prototypes = program != KTRACE_PROGRAM_COUNT;
	made->live.kernel.wants_plain = flags & KTRACE_SYMBOLS_PLAIN;
	made->live.requires_complete = flags & KTRACE_SYMBOLS_COMPLETE;

	notes = &made->notes;
	result = plan(&made->live, names, count, program);
	notes = NULL;
	ktrace_text_add(&made->notes, "", 1);
	if (result >= 0) {
		*symbols = made;
		return result;
	}
	/* The notes say why nothing could be probed. */
	ktrace_fail(result, "%s%s", made->notes.start, ktrace_error());
	ktrace_symbols_free(made);
	return result;
}

const char *ktrace_symbols_coverage(const struct ktrace_symbols *symbols, uint32_t probe)
{
	return ktrace_coverage_name(probe < symbols->live.probes.count
					    ? symbols->live.probes.items[probe].coverage
					    : KTRACE_COVERAGE_UNKNOWN);
}

const char *ktrace_symbols_notes(const struct ktrace_symbols *symbols)
{
	return symbols->notes.start;
}

int ktrace_symbols_name(struct ktrace_symbols *symbols, const struct ktrace_event *event,
			struct ktrace_site_name *name)
{
	struct ktrace_live *live = &symbols->live;
	const struct ktrace_label *label = ktrace_stream_label(&live->stream, event->site);
	struct ktrace_site_info site;

	if (!label) {
		int error;

		if (ktrace_sites(live->session, event->site, &site, 1) != 1 ||
		    site.probe >= live->probes.count)
			return ktrace_fail(-ENOENT, "site %u was not attached by name",
					   event->site);
		error = ktrace_live_define(live, &event);
		if (error)
			return error;
		label = ktrace_stream_label(&live->stream, event->site);
	}
	*name = (struct ktrace_site_name){ label->probe, label->name, label->module, label->copy };
	return 0;
}

void ktrace_symbols_free(struct ktrace_symbols *symbols)
{
	if (!symbols)
		return;
	symbols->live.session = NULL;
	ktrace_live_free(&symbols->live);
	ktrace_text_free(&symbols->notes);
	free(symbols);
}
