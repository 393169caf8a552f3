// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/stems.h"

#include "base/intern.h"
#include "symbols/symbol_name.h"

#define PLAIN_SEARCHES 4

/* The result lasts as long as @name. */
static const char *stem_of(const char *name)
{
	const char *interned;
	char *stem;

	if (!name[ktrace_name_stem_length(name)])
		return name;
	stem = ktrace_name_stem(name);
	interned = ktrace_intern(stem);
	free(stem);
	return interned;
}

bool ktrace_stems_are_ready(struct ktrace_stems *stems, const struct ktrace_kallsyms *kallsyms)
{
	if (stems->next || stems->searches++ < PLAIN_SEARCHES)
		return stems->next;
	stems->next = ktrace_calloc(kallsyms->symbols.count, sizeof(*stems->next));
	for (uint32_t at = kallsyms->symbols.count; at; at--) {
		const char *stem = stem_of(kallsyms->symbols.items[at - 1].name);
		uint32_t *first = ktrace_table_at(&stems->firsts, stem);

		stems->next[at - 1] = *first;
		*first = at;
	}
	return true;
}

uint32_t ktrace_stems_first(const struct ktrace_stems *stems, const char *name)
{
	return ktrace_table_get(&stems->firsts, stem_of(name));
}

void ktrace_stems_free(struct ktrace_stems *stems)
{
	ktrace_table_free(&stems->firsts);
	free(stems->next);
}
