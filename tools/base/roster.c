// SPDX-License-Identifier: GPL-2.0-only
#include "base/roster.h"

#include "base/memory.h"

#define FEWEST_BUCKETS 1024

static struct ktrace_listed **link_to(const struct ktrace_roster *roster, uint64_t key)
{
	struct ktrace_listed **link = &roster->buckets[key & roster->mask];

	while (*link && (*link)->key != key)
		link = &(*link)->next;
	return link;
}

static void append(struct ktrace_roster *roster, struct ktrace_listed *entry)
{
	entry->next = NULL;
	*link_to(roster, entry->key) = entry;
}

static void grow(struct ktrace_roster *roster)
{
	size_t count = roster->buckets ? 4 * (roster->mask + 1) : FEWEST_BUCKETS;
	struct ktrace_roster old = *roster;

	roster->buckets = ktrace_calloc(count, sizeof(struct ktrace_listed *));
	roster->mask = count - 1;
	ktrace_roster_for_each(entry, &old)
		append(roster, entry);
	free(old.buckets);
}

void ktrace_roster_add(struct ktrace_roster *roster, struct ktrace_listed *entry, uint64_t key)
{
	if (roster->count == roster->mask)
		grow(roster);
	entry->key = key;
	append(roster, entry);
	roster->count++;
}

void ktrace_roster_remove(struct ktrace_roster *roster, struct ktrace_listed *entry)
{
	*link_to(roster, entry->key) = entry->next;
	roster->count--;
}

struct ktrace_listed *ktrace_roster_next(const struct ktrace_roster *roster,
					 const struct ktrace_listed *entry)
{
	size_t bucket = entry ? (entry->key & roster->mask) + 1 : 0;

	if (entry && entry->next)
		return entry->next;
	for (; roster->count && bucket <= roster->mask; bucket++)
		if (roster->buckets[bucket])
			return roster->buckets[bucket];
	return NULL;
}

void ktrace_roster_free(struct ktrace_roster *roster)
{
	free(roster->buckets);
	*roster = (struct ktrace_roster){};
}
