// SPDX-License-Identifier: GPL-2.0-only
#include "output/profile.h"

#include <sys/param.h>

static struct ktrace_profile *profile_of(struct ktrace_nesting *nesting)
{
	return ktrace_container_of(nesting, struct ktrace_profile, nesting);
}

static uint32_t descend(struct ktrace_profile *profile, uint32_t parent, const char *name,
			size_t length)
{
	char *key = ktrace_text_reserve(&profile->key, KTRACE_NUMBER_BYTES + length + 2);
	char *start = ktrace_put_literal(ktrace_put_hex(key, parent), " ");
	uint32_t number;

	*(char *)mempcpy(start, name, length) = '\0';
	number = ktrace_table_get(&profile->numbers, key);
	if (!number) {
		char *kept = ktrace_strdup(key);

		number = *ktrace_table_at(&profile->numbers, kept) = profile->paths.count;
		*ktrace_array_add(&profile->paths) =
			(struct ktrace_path){ kept, kept + (start - key), parent };
	}
	return number;
}

static uint32_t path_of_task(struct ktrace_profile *profile, const struct ktrace_task_name *task)
{
	return descend(profile, 0, task->comm, strnlen(task->comm, sizeof(task->comm)));
}

static uint32_t path_of_call(struct ktrace_profile *profile, const struct ktrace_thread *thread,
			     const struct ktrace_call *call)
{
	const struct ktrace_open_call *top = ktrace_thread_top(thread);

	return descend(profile, top ? top->mark : path_of_task(profile, call->task),
		       call->label->name, strlen(call->label->name));
}

/* A function is one frame, wherever in it the call was made. */
static size_t function_length(const char *frame)
{
	const char *offset = strrchr(frame, '+');

	return offset && offset[1] == '0' ? (size_t)(offset - frame) : strlen(frame);
}

static void count_stack(struct ktrace_profile *profile, const struct ktrace_call *call)
{
	const struct ktrace_label *label = call->label;
	uint32_t path = path_of_task(profile, call->task);

	for (size_t i = call->frame_count; i--;)
		path = descend(profile, path, call->frames[i], function_length(call->frames[i]));
	if (!ktrace_label_is_timer(label) &&
	    strcmp(profile->paths.items[path].name, label->name) != 0)
		path = descend(profile, path, label->name, strlen(label->name));
	profile->paths.items[path].own++;
}

static void count_latency(struct ktrace_profile *profile, const struct ktrace_call *call)
{
	size_t index = ktrace_label_index(call->label);
	struct ktrace_latencies *latencies;

	if (!ktrace_label_returns(call->label) || call->missing & KTRACE_RECORD_NO_DURATION)
		return;
	latencies = *ktrace_array_reach(&profile->latencies, index)
			    ?: ktrace_calloc(1, sizeof(*latencies));
	profile->latencies.items[index] = latencies;
	latencies->label = call->label;
	latencies->count++;
	latencies->errors += !!ktrace_call_error(call);
	latencies->total += call->duration;
	latencies->longest = MAX(latencies->longest, call->duration);
	latencies->buckets[call->duration ? 64 - __builtin_clzll(call->duration) : 0]++;
}

static void enter(struct ktrace_nesting *nesting, struct ktrace_thread *thread,
		  struct ktrace_open_call *open)
{
	struct ktrace_profile *profile = profile_of(nesting);

	if (!profile->has_stacks)
		open->mark = path_of_call(profile, thread, &open->entry.call);
}

static void leave(struct ktrace_nesting *nesting, struct ktrace_thread *thread,
		  struct ktrace_open_call *open, const struct ktrace_call *call)
{
	struct ktrace_profile *profile = profile_of(nesting);
	uint64_t weight = 1;
	uint32_t path;

	if (call)
		count_latency(profile, call);
	if (profile->has_stacks || (!open && !call))
		return;
	if (profile->weighs_time) {
		if (!open || !call)
			return;
		weight = call->duration - MIN(open->inside, call->duration);
	}
	path = open ? open->mark : path_of_call(profile, thread, call);
	profile->paths.items[path].own += weight;
}

static void take(struct ktrace_outlet *outlet, const struct ktrace_call *call)
{
	struct ktrace_profile *profile = (struct ktrace_profile *)outlet;

	profile->first_time = profile->first_time ?: call->time;
	if (call->label)
		profile->events++;
	else
		*(call->is_dropped ? &profile->dropped : &profile->lost) += call->lost;
	if (call->label && profile->has_stacks)
		count_stack(profile, call);
	ktrace_nesting_take(&profile->nesting, call);
}

static void free_profile(struct ktrace_outlet *outlet)
{
	struct ktrace_profile *profile = (struct ktrace_profile *)outlet;

	ktrace_array_for_each(path, &profile->paths)
		free(path->key);
	ktrace_array_for_each(latencies, &profile->latencies)
		free(*latencies);
	free(profile->paths.items);
	free(profile->latencies.items);
	ktrace_table_free(&profile->numbers);
	ktrace_text_free(&profile->key);
	ktrace_nesting_free(&profile->nesting);
}

struct ktrace_profile *ktrace_profile_open(const struct ktrace_outlet_style *style)
{
	struct ktrace_profile *profile = ktrace_calloc(1, sizeof(*profile));

	profile->outlet.take = take;
	profile->outlet.free = free_profile;
	profile->nesting.enter = enter;
	profile->nesting.leave = leave;
	profile->weighs_time = style->is_graph;
	profile->has_stacks = style->has_stacks && !style->is_graph;
	ktrace_array_add(&profile->paths)->name = "all";
	return profile;
}

static int compare_names(const void *one, const void *other, void *paths)
{
	return strcmp(((const struct ktrace_path *)paths)[*(const uint32_t *)other].name,
		      ((const struct ktrace_path *)paths)[*(const uint32_t *)one].name);
}

void ktrace_profile_settle(struct ktrace_profile *profile)
{
	struct ktrace_path *paths;
	uint32_t *order;
	size_t count;

	ktrace_nesting_abandon(&profile->nesting);
	paths = profile->paths.items;
	count = profile->paths.count - 1;
	order = ktrace_calloc(count, sizeof(*order));
	/* A child has a higher number than its parent. */
	for (uint32_t number = count; number; number--) {
		paths[number].total += paths[number].own;
		paths[paths[number].parent].total += paths[number].total;
		order[number - 1] = number;
	}
	qsort_r(order, count, sizeof(*order), compare_names, paths);
	for (size_t i = 0; i < count; i++) {
		struct ktrace_path *path = &paths[order[i]];

		path->next_sibling = paths[path->parent].first_child;
		paths[path->parent].first_child = order[i];
	}
	free(order);
}

uint32_t ktrace_profile_walk(const struct ktrace_profile *profile, uint32_t path, bool descends,
			     uint32_t *depth)
{
	const struct ktrace_path *paths = profile->paths.items;

	if (descends && paths[path].first_child) {
		++*depth;
		return paths[path].first_child;
	}
	for (; path && !paths[path].next_sibling; path = paths[path].parent)
		--*depth;
	return paths[path].next_sibling;
}
