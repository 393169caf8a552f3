// SPDX-License-Identifier: GPL-2.0-only
/* Programs and maps. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "internal.h"

int ktrace_program_load(struct ktrace_session *session, const struct ktrace_insn *insns,
			size_t count, uint32_t budget)
{
	struct ktrace_load load = { (uintptr_t)insns, MIN(count, UINT32_MAX), budget, 0, 0 };

	return ktrace_request(session, KTRACE_IOC_LOAD, &load) ?: (int)load.program;
}

int ktrace_program_run(struct ktrace_session *session, uint32_t program)
{
	struct ktrace_run run = { .program = program };

	return ktrace_request(session, KTRACE_IOC_RUN, &run) ?: (int)run.state;
}

int ktrace_program_faults(struct ktrace_session *session, uint32_t program, uint64_t *faults,
			  size_t count)
{
	struct ktrace_faults request = { (uintptr_t)faults, program, MIN(count, UINT32_MAX) };

	return ktrace_request(session, KTRACE_IOC_FAULTS, &request);
}

int ktrace_map_create(struct ktrace_session *session, const struct ktrace_map_create *shape)
{
	struct ktrace_map_create create = *shape;
	int error = ktrace_request(session, KTRACE_IOC_MAP_CREATE, &create);

	if (error)
		return error;
	session->maps[create.map] = create;
	/* A reader gets the tid as the key. */
	if (create.kind == KTRACE_MAP_TASK)
		session->maps[create.map].key_words = 1;
	return create.map;
}

static int compare_keys(const void *one, const void *other, void *shape)
{
	const uint64_t *left = one, *right = other;

	for (uint32_t i = 0; i < ((const struct ktrace_map_create *)shape)->key_words; i++)
		if (left[i] != right[i])
			return left[i] < right[i] ? -1 : 1;
	return 0;
}

static void combine(const struct ktrace_map_create *shape, uint64_t *value, const uint64_t *other)
{
	bool is_less = shape->flags & KTRACE_SIGNED ? (int64_t)other[1] < (int64_t)value[1]
						    : other[1] < value[1];

	value[0] += other[0];
	if (shape->kind == KTRACE_MAP_SUM)
		value[1] += other[1];
	else if (is_less == (shape->kind == KTRACE_MAP_MIN))
		value[1] = other[1];
}

/* A shared map has a key twice if it was set again during a clear. Both values stay. */
static size_t merge(struct ktrace_map_create *shape, uint64_t *entries, size_t count)
{
	size_t words = shape->key_words + shape->value_words, kept = 0;
	uint64_t *last = NULL;

	qsort_r(entries, count, words * sizeof(*entries), compare_keys, shape);
	if (shape->kind > KTRACE_MAP_MAX)
		return count;
	for (const uint64_t *entry = entries; count--; entry += words) {
		if (last && !compare_keys(last, entry, shape))
			combine(shape, last + shape->key_words, entry + shape->key_words);
		else
			last = memmove(entries + kept++ * words, entry, words * sizeof(*entry));
	}
	return kept;
}

long ktrace_map_read(struct ktrace_session *session, uint32_t map, uint32_t flags,
		     uint64_t **entries)
{
	struct ktrace_map_read read = { .map = map, .flags = flags };
	struct ktrace_map_create *shape;
	int error;

	*entries = NULL;
	if (map >= KTRACE_MAX_MAPS || !session->maps[map].kind)
		return ktrace_fail(-ENOENT, "there is no map %u", map);
	shape = &session->maps[map];
	do {
		/* Leave room for what is added between two tries. */
		read.count += read.count / 4 + 1024;
		free(*entries);
		*entries = calloc(read.count,
				  (shape->key_words + shape->value_words) * sizeof(**entries));
		if (!*entries)
			return ktrace_fail(-ENOMEM, "out of memory");
		read.entries = (uintptr_t)*entries;
		error = ktrace_request(session, KTRACE_IOC_MAP_READ, &read);
	} while (error == -ENOSPC);

	if (!error)
		return merge(shape, *entries, read.count);
	free(*entries);
	*entries = NULL;
	return error;
}
