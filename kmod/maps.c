// SPDX-License-Identifier: GPL-2.0-only
#include <linux/nospec.h>
#include <linux/random.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "kmod/engine/map.h"
#include "kmod/maps.h"
#include "kmod/tasks.h"

struct owned_map {
	struct ktrace_map map;
	/* Entries that a failed read took out. The next read delivers them first. */
	u64 *taken;
	size_t taken_count, taken_room;
	bool is_half_cleared; /* such a read has left others in the retired generation */
};

static DEFINE_MUTEX(task_words_lock);
static DECLARE_BITMAP(task_words, KTRACE_MAX_TASK_WORDS);

static struct owned_map *owner_of(struct ktrace_map *map)
{
	return container_of(map, struct owned_map, map);
}

static size_t entry_words(const struct ktrace_map *map)
{
	return (map->storage == KTRACE_STORAGE_TASK) + ktrace_map_entry_words(map);
}

static int take_task_words(struct ktrace_session *session, struct ktrace_map *map)
{
	bool found;

	mutex_lock(&task_words_lock);
	map->first_word = bitmap_find_next_zero_area(task_words, KTRACE_MAX_TASK_WORDS, 0,
						     map->value_words, 0);
	found = map->first_word < KTRACE_MAX_TASK_WORDS;
	if (found)
		bitmap_set(task_words, map->first_word, map->value_words);
	mutex_unlock(&task_words_lock);
	if (!found)
		return ktrace_refuse(session, -EBUSY, "too few of the %u task words are free",
				     KTRACE_MAX_TASK_WORDS);
	ktrace_tasks_clear_words(map->first_word, map->value_words);
	return 0;
}

static void free_map(struct ktrace_map *map)
{
	if (map->kind == KTRACE_MAP_TASK) {
		mutex_lock(&task_words_lock);
		bitmap_clear(task_words, map->first_word, map->value_words);
		mutex_unlock(&task_words_lock);
	}
	ktrace_map_destroy(map);
	kvfree(owner_of(map)->taken);
	kfree(owner_of(map));
}

int ktrace_map_create(struct ktrace_session *session, struct ktrace_map_create *create)
{
	struct owned_map *owned;
	const char *reason;
	int error;

	if (session->map_count == KTRACE_MAX_MAPS)
		return ktrace_refuse(session, -E2BIG, "a session has at most %u maps",
				     KTRACE_MAX_MAPS);
	owned = kzalloc(sizeof(*owned), KTRACE_GFP);
	if (!owned)
		return -ENOMEM;
	error = ktrace_map_init(&owned->map, create, get_random_u64(), &reason);
	if (error)
		ktrace_refuse(session, error, "%s", reason);
	else if (create->kind == KTRACE_MAP_TASK)
		error = take_task_words(session, &owned->map);
	if (error) {
		kfree(owned);
		return error;
	}
	create->map = session->map_count++;
	session->maps[create->map] = &owned->map;
	return 0;
}

static int make_room(struct owned_map *owned, size_t count)
{
	size_t entry_bytes = entry_words(&owned->map) * sizeof(u64);
	size_t room = max(2 * owned->taken_room, owned->taken_count + count);
	u64 *taken;

	if (owned->taken_room - owned->taken_count >= count)
		return 0;
	taken = kvmalloc_array(room, entry_bytes, KTRACE_GFP);
	if (!taken)
		return -ENOMEM;
	if (owned->taken)
		memcpy(taken, owned->taken, owned->taken_count * entry_bytes);
	kvfree(owned->taken);
	owned->taken = taken;
	owned->taken_room = room;
	return 0;
}

static u64 *next_entry(const struct owned_map *owned)
{
	return owned->taken + owned->taken_count * entry_words(&owned->map);
}

static int collect_parts(struct owned_map *owned, bool clear)
{
	struct ktrace_map *map = &owned->map;

	for (size_t part = 0; part < ktrace_map_parts(map); cond_resched()) {
		int count = make_room(owned, KTRACE_MAP_PART) ?:
			    ktrace_map_collect(map, part, clear, next_entry(owned));

		if (count == -EBUSY && !fatal_signal_pending(current))
			continue;
		if (count < 0)
			return count;
		owned->taken_count += count;
		part++;
	}
	return 0;
}

static int collect_and_clear(struct owned_map *owned)
{
	int error = owned->is_half_cleared ? collect_parts(owned, true) : 0;

	if (error)
		return error;
	if (ktrace_map_retire(&owned->map))
		synchronize_rcu_expedited();
	error = collect_parts(owned, true);
	owned->is_half_cleared = error;
	return error;
}

/* Returns false if it ran out of room. */
static bool collect_from_tasks(struct ktrace_session *session, struct owned_map *owned, bool clear)
{
	const struct ktrace_map *map = &owned->map;
	struct task_struct *process, *thread;

	for_each_process_thread(process, thread) {
		struct ktrace_task *task = ktrace_task_find(thread);
		u64 *to = next_entry(owned), *words = task ? task->words + map->first_word : NULL;

		if (!words || !memchr_inv(words, 0, map->value_words * sizeof(u64)))
			continue;
		if (owned->taken_count == owned->taken_room)
			return false;
		*to++ = task_pid_nr_ns(thread, session->pid_namespace);
		for (u32 i = 0; i < map->value_words; i++)
			to[i] = clear ? xchg(&words[i], 0) : READ_ONCE(words[i]);
		owned->taken_count++;
	}
	return true;
}

static int collect_task_words(struct ktrace_session *session, struct owned_map *owned, bool clear)
{
	size_t kept = owned->taken_count;

	for (size_t room = KTRACE_MAP_PART;; room *= 4) {
		int error = make_room(owned, room);
		bool is_done;

		if (error)
			return error;
		rcu_read_lock();
		is_done = collect_from_tasks(session, owned, clear);
		rcu_read_unlock();
		if (is_done)
			return 0;
		if (!clear)
			owned->taken_count = kept;
	}
}

static int deliver(struct ktrace_session *session, struct owned_map *owned,
		   struct ktrace_map_read *read)
{
	size_t bytes = owned->taken_count * entry_words(&owned->map) * sizeof(u64);
	u64 room = read->count;

	read->count = owned->taken_count;
	if (room < read->count)
		return ktrace_refuse(session, -ENOSPC, "the map has %llu entries", read->count);
	return copy_to_user(u64_to_user_ptr(read->entries), owned->taken, bytes) ? -EFAULT : 0;
}

static void keep(struct owned_map *owned, size_t count)
{
	owned->taken_count = count;
	if (count)
		return;
	kvfree(owned->taken);
	owned->taken = NULL;
	owned->taken_room = 0;
}

int ktrace_map_read(struct ktrace_session *session, struct ktrace_map_read *read)
{
	bool clear = read->flags & KTRACE_MAP_CLEAR;
	struct owned_map *owned;
	size_t kept;
	int error;

	if (read->map >= session->map_count)
		return ktrace_refuse(session, -ENOENT, "there is no map %u", read->map);
	if (read->flags & ~KTRACE_MAP_CLEAR)
		return ktrace_refuse(session, -EINVAL, "unknown read flags %#x", read->flags);
	owned = owner_of(session->maps[array_index_nospec(read->map, KTRACE_MAX_MAPS)]);

	kept = owned->taken_count;
	if (owned->map.storage == KTRACE_STORAGE_TASK)
		error = collect_task_words(session, owned, clear);
	else
		error = clear ? collect_and_clear(owned) : collect_parts(owned, false);
	error = error ?: deliver(session, owned, read);
	if (!clear)
		keep(owned, kept);
	return error;
}

void ktrace_map_read_arrived(struct ktrace_session *session, const struct ktrace_map_read *read)
{
	if (read->flags & KTRACE_MAP_CLEAR)
		keep(owner_of(session->maps[array_index_nospec(read->map, KTRACE_MAX_MAPS)]), 0);
}

void ktrace_maps_free(struct ktrace_session *session)
{
	for (u32 i = 0; i < session->map_count; i++)
		free_map(session->maps[i]);
}
