/* SPDX-License-Identifier: GPL-2.0-only */
/* Maps. All of their memory is allocated when they are made, and any context may use them. */
#ifndef KTRACE_ENGINE_MAP_H
#define KTRACE_ENGINE_MAP_H

#include "kmod/engine/platform.h"

/* The most entries that a lookup passes, and that one part of a map holds. */
#define KTRACE_MAP_PART 64

enum ktrace_storage { KTRACE_STORAGE_PER_CPU, KTRACE_STORAGE_SHARED, KTRACE_STORAGE_TASK };

struct ktrace_map {
	enum ktrace_map_kind kind;
	enum ktrace_storage storage;
	u32 key_words, value_words;
	u32 entries;
	u32 mask; /* of a slot's or bucket's index */
	u32 stride; /* in words, between slots or nodes */
	u64 seed; /* keeps a traced program from choosing keys that collide */
	u64 flip; /* xor that makes the better of two values the greater, unsigned */

	/* Per CPU */
	struct ktrace_table **tables; /* two generations, of one for each CPU */
	struct ktrace_table **live; /* the generation that programs update */

	/* In tasks */
	u32 first_word;
	bool is_task_word; /* and it has no other */

	/* Shared */
	struct ktrace_bucket *buckets;
	u64 *nodes;
	atomic64_t free_nodes;
	atomic64_t length;
};

/* An aggregate's value. */
struct ktrace_totals {
	local_t count;
	local_t result;
};

static inline bool ktrace_map_is_aggregate(const struct ktrace_map *map)
{
	return map->kind <= KTRACE_MAP_MAX;
}

static inline size_t ktrace_map_entry_words(const struct ktrace_map *map)
{
	return map->key_words + map->value_words;
}

static __always_inline u64 ktrace_map_hash(const struct ktrace_map *map, const u64 *key, u32 words)
{
	u64 hash = map->seed;

	/* Only a product's top bytes depend on all of the word, so those go to the bottom. */
	for (u32 i = 0; i < words; i++)
		hash = swab64((hash ^ key[i]) * 0x9e3779b97f4a7c15ULL);
	return hash;
}

/* Keys are a few words long, where these beat memcmp() and memcpy(). */
static __always_inline bool ktrace_words_equal(const u64 *one, const u64 *other, u32 count)
{
	for (u32 i = 0; i < count; i++)
		if (one[i] != other[i])
			return false;
	return true;
}

static __always_inline void ktrace_words_copy(u64 *to, const u64 *from, u32 count)
{
	for (u32 i = 0; i < count; i++)
		to[i] = READ_ONCE(from[i]);
}

static __always_inline void ktrace_words_clear(u64 *words, u32 count)
{
	for (u32 i = 0; i < count; i++)
		WRITE_ONCE(words[i], 0);
}

int ktrace_map_init(struct ktrace_map *map, const struct ktrace_map_create *shape, u64 seed,
		    const char **reason);
void ktrace_map_destroy(struct ktrace_map *map);

/*
 * Reading. To clear a map, retire it first and, if that returns true, wait for
 * running programs. Collecting a part returns how many entries it put at @to,
 * or -EBUSY to be tried again.
 */
bool ktrace_map_retire(struct ktrace_map *map);
size_t ktrace_map_parts(const struct ktrace_map *map);
int ktrace_map_collect(struct ktrace_map *map, size_t part, bool clear, u64 *to);

int ktrace_aggregate_init(struct ktrace_map *map);
int ktrace_aggregate_collect(struct ktrace_map *map, size_t part, bool clear, u64 *to);

int ktrace_shared_init(struct ktrace_map *map);
int ktrace_shared_apply(struct ktrace_map *map, enum ktrace_op op, const u64 *key, const u64 *in,
			u64 *out);
int ktrace_shared_collect(struct ktrace_map *map, size_t part, bool clear, u64 *to);

static __always_inline void ktrace_totals_fold(const struct ktrace_map *map,
					       struct ktrace_totals *totals, u64 value)
{
	local_inc(&totals->count);
	if (likely(map->kind == KTRACE_MAP_SUM)) {
		local_add(value, &totals->result);
		return;
	}
	for (u64 best = local_read(&totals->result); (value ^ map->flip) > (best ^ map->flip);
	     best = local_read(&totals->result))
		local_cmpxchg(&totals->result, best, value);
}

/* What a map's operation does to a value that exists. @in may be @out. */
static __always_inline void ktrace_value_apply(enum ktrace_op op, u64 *value, u32 words,
					       const u64 *in, u64 *out)
{
	if (op == KTRACE_OP_GET)
		ktrace_words_copy(out, value, words);
	else if (op == KTRACE_OP_SET)
		ktrace_words_copy(value, in, words);
	else if (op == KTRACE_OP_INCREASE)
		*out = local_add_return(*in, (local_t *)value);
	else
		ktrace_words_clear(value, words);
}

#endif
