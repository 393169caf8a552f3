/* SPDX-License-Identifier: GPL-2.0-only */
/* A hash table of structures, by a number whose low bits vary, such as a tid. */
#ifndef KTRACE_BASE_ROSTER_H
#define KTRACE_BASE_ROSTER_H

#include <stddef.h>
#include <stdint.h>

/* A member of each structure. */
struct ktrace_listed {
	struct ktrace_listed *next;
	uint64_t key;
};

/* Starts out zeroed. */
struct ktrace_roster {
	struct ktrace_listed **buckets;
	size_t count, mask;
};

static inline struct ktrace_listed *ktrace_roster_find(const struct ktrace_roster *roster,
						       uint64_t key)
{
	struct ktrace_listed *entry = roster->buckets ? roster->buckets[key & roster->mask] : NULL;

	while (entry && entry->key != key)
		entry = entry->next;
	return entry;
}

/* No other entry has @key. */
void ktrace_roster_add(struct ktrace_roster *roster, struct ktrace_listed *entry, uint64_t key);
void ktrace_roster_remove(struct ktrace_roster *roster, struct ktrace_listed *entry);

/* The entry after @entry, or the first if that is NULL. Only adding changes their order. */
struct ktrace_listed *ktrace_roster_next(const struct ktrace_roster *roster,
					 const struct ktrace_listed *entry);

/* Leaves it zeroed. The entries are the caller's. */
void ktrace_roster_free(struct ktrace_roster *roster);

/* The body may remove the entry. */
#define ktrace_roster_for_each(entry, roster)                                           \
	for (struct ktrace_listed * after, *(entry) = ktrace_roster_next(roster, NULL); \
	     (entry) && (after = ktrace_roster_next(roster, entry), 1); (entry) = after)

#endif
