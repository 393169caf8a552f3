// SPDX-License-Identifier: GPL-2.0-only
/*
 * Shared maps: one chained hash table for all CPUs, since tasks migrate.
 *
 * Each bucket has a lock, held with interrupts off for a bounded time. An NMI
 * or a breakpoint can still arrive on a CPU that holds one, so the lock names
 * its holder and nobody spins for ever: such an operation fails, and is counted
 * as a fault. Free nodes are on a lock-free stack whose head carries a version.
 */
#include "kmod/engine/map.h"

#define MOST_SPINS 16384

/* A link is a node's index plus one, or zero for none. */
struct ktrace_bucket {
	u32 holder; /* a CPU plus one */
	u32 first;
};

struct node {
	u32 next;
	u32 unused;
	u64 key[]; /* and then the value */
};

static struct node *node_at(const struct ktrace_map *map, u32 link)
{
	return (struct node *)&map->nodes[(size_t)(link - 1) * map->stride];
}

static s64 next_head(s64 head, u32 link)
{
	return (((u64)head >> 32) + 1) << 32 | link;
}

static void free_node(struct ktrace_map *map, u32 link)
{
	s64 head = atomic64_read(&map->free_nodes);

	do {
		WRITE_ONCE(node_at(map, link)->next, (u32)head);
	} while (!atomic64_try_cmpxchg(&map->free_nodes, &head, next_head(head, link)));
}

static u32 take_node(struct ktrace_map *map)
{
	/* Pairs with the cmpxchg in free_node(), as a failed one here does on a retry. */
	s64 head = atomic64_read_acquire(&map->free_nodes);

	while ((u32)head) {
		u32 next = READ_ONCE(node_at(map, head)->next);

		if (atomic64_try_cmpxchg(&map->free_nodes, &head, next_head(head, next)))
			break;
		head = atomic64_read_acquire(&map->free_nodes);
	}
	return head;
}

int ktrace_shared_init(struct ktrace_map *map)
{
	size_t buckets = roundup_pow_of_two(map->entries);
	size_t bytes = (size_t)map->entries * map->stride * sizeof(u64);

	if (bytes > KTRACE_MAX_MAP_BYTES)
		return -E2BIG;
	if (bytes / PAGE_SIZE > (size_t)si_mem_available() / 2)
		return -ENOMEM;
	map->mask = buckets - 1;
	map->buckets = ktrace_engine_alloc(buckets * sizeof(*map->buckets));
	map->nodes = ktrace_engine_alloc(bytes);
	if (!map->buckets || !map->nodes)
		return -ENOMEM;
	for (u32 link = 1; link < map->entries; link++)
		node_at(map, link)->next = link + 1;
	atomic64_set(&map->free_nodes, 1);
	return 0;
}

static bool lock_bucket(struct ktrace_bucket *bucket, unsigned long *flags)
{
	u32 self;

	raw_local_irq_save(*flags);
	self = raw_smp_processor_id() + 1;
	for (unsigned int spins = 0; spins < MOST_SPINS; spins++) {
		u32 holder = READ_ONCE(bucket->holder);

		if (!holder && !cmpxchg_acquire(&bucket->holder, 0, self))
			return true;
		if (holder == self)
			break;
		cpu_relax();
	}
	raw_local_irq_restore(*flags);
	return false;
}

static void unlock_bucket(struct ktrace_bucket *bucket, unsigned long flags)
{
	/* Pairs with the cmpxchg in lock_bucket(). */
	smp_store_release(&bucket->holder, 0);
	raw_local_irq_restore(flags);
}

static void unlink_node(struct ktrace_map *map, u32 *link)
{
	u32 gone = *link;

	WRITE_ONCE(*link, node_at(map, gone)->next);
	free_node(map, gone);
	atomic64_add(-1, &map->length);
}

static int apply(struct ktrace_map *map, u32 *link, enum ktrace_op op, const u64 *key,
		 const u64 *in, u64 *out)
{
	unsigned int length = 0;
	struct node *node;

	for (; *link; link = &node->next, length++) {
		node = node_at(map, *link);
		if (ktrace_words_equal(node->key, key, map->key_words))
			break;
	}
	if (!*link) {
		if (op == KTRACE_OP_GET || op == KTRACE_OP_DELETE)
			return -ENOENT;
		if (length < KTRACE_MAP_PART)
			WRITE_ONCE(*link, take_node(map));
		if (!*link)
			return -ENOSPC;
		node = node_at(map, *link);
		WRITE_ONCE(node->next, 0);
		ktrace_words_copy(node->key, key, map->key_words);
		ktrace_words_clear(node->key + map->key_words, map->value_words);
		if (op == KTRACE_OP_AGGREGATE && map->kind != KTRACE_MAP_SUM)
			node->key[map->key_words + 1] = *in;
		atomic64_add(1, &map->length);
	}

	if (op == KTRACE_OP_DELETE) {
		unlink_node(map, link);
	} else if (op == KTRACE_OP_INTERN) {
		node->key[map->key_words] = *link;
		*out = *link;
	} else if (op == KTRACE_OP_AGGREGATE) {
		ktrace_totals_fold(map, (struct ktrace_totals *)&node->key[map->key_words], *in);
	} else {
		ktrace_value_apply(op, node->key + map->key_words, map->value_words, in, out);
	}
	return 0;
}

/* Fails with -ENOENT for a key that is not there, -ENOSPC or -EBUSY. */
int ktrace_shared_apply(struct ktrace_map *map, enum ktrace_op op, const u64 *key, const u64 *in,
			u64 *out)
{
	u64 hash = ktrace_map_hash(map, key, map->key_words);
	struct ktrace_bucket *bucket = &map->buckets[hash & map->mask];
	unsigned long flags;
	int error;

	if (!lock_bucket(bucket, &flags))
		return -EBUSY;
	error = apply(map, &bucket->first, op, key, in, out);
	unlock_bucket(bucket, flags);
	return error;
}

int ktrace_shared_collect(struct ktrace_map *map, size_t part, bool clear, u64 *to)
{
	struct ktrace_bucket *bucket = &map->buckets[part];
	size_t words = ktrace_map_entry_words(map);
	unsigned long flags;
	int count = 0;

	if (!READ_ONCE(bucket->first))
		return 0;
	if (!lock_bucket(bucket, &flags))
		return -EBUSY;
	for (u32 link = bucket->first; link; link = node_at(map, link)->next)
		ktrace_words_copy(to + count++ * words, node_at(map, link)->key, words);
	while (clear && bucket->first)
		unlink_node(map, &bucket->first);
	unlock_bucket(bucket, flags);
	return count;
}
