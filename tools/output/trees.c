// SPDX-License-Identifier: GPL-2.0-only
#include "output/trees.h"

#include <assert.h>
#include <sys/queue.h>

#include "base/errors.h"
#include "output/nesting.h"
#include "output/outlet.h"
#include "syscalls/decode.h"

#define MOST_STEPS 32768
#define PATIENCE_NS 1000000000
#define NO_STEP SIZE_MAX
/* A failing call can make others that fail while it cleans up. */
#define SUSPECTS 4

struct step {
	struct ktrace_kept_call kept;
	bool is_hidden, is_abandoned;
};

/* The return that was the first with an errno. */
struct origin {
	int error;
	const struct ktrace_label *label;
	size_t step;
};

/* The origins of the latest errnos that an open call has been given. */
struct suspects {
	struct origin origins[SUSPECTS];
};

/* Steps are numbered from the start of the tree. */
struct tree {
	KTRACE_ARRAY(struct step) steps;
	size_t handed_on;
	KTRACE_ARRAY(struct suspects) levels;
	uint64_t due; /* zero unless it is in the queue */
	TAILQ_ENTRY(tree) queue;
};

struct ktrace_trees {
	struct ktrace_nesting nesting;
	struct ktrace_outlet *outlet;
	struct ktrace_graph_limits limits;
	TAILQ_HEAD(, tree) queue;
	struct tree *spare;
};

int ktrace_call_error(const struct ktrace_call *call)
{
	const struct ktrace_label *label = call->label;
	struct ktrace_type type = ktrace_result_type(label);
	uint64_t error = -ktrace_value_of(call->value, type);

	if (!ktrace_label_returns(label) || call->missing & KTRACE_RECORD_NO_VALUE)
		return 0;
	/* An int leaves the upper half of its register clear. */
	if (!label->prototype && label->kind != KTRACE_PROBE_SYSCALL && call->value <= UINT32_MAX)
		error = -(int64_t)(int32_t)call->value;
	/* An unsigned long can hold an errno, but with all its bits set it is a limit. */
	if (type.style == KTRACE_STYLE_NONE || (type.style == KTRACE_STYLE_UNSIGNED && error == 1))
		return 0;
	return error - 1 < KTRACE_LARGEST_ERRNO && ktrace_errno_name(error) ? error : 0;
}

static void hand_on(struct ktrace_trees *trees, struct tree *tree)
{
	struct ktrace_outlet *outlet = trees->outlet;

	ktrace_array_for_each(step, &tree->steps) {
		if (step->is_abandoned && outlet->abandon)
			outlet->abandon(outlet, ktrace_call_recall(&step->kept));
		else if (!step->is_abandoned && !step->is_hidden)
			outlet->take(outlet, ktrace_call_recall(&step->kept));
	}
	tree->handed_on += tree->steps.count;
	tree->steps.count = 0;
	if (tree->due)
		TAILQ_REMOVE(&trees->queue, tree, queue);
	tree->due = 0;
}

static size_t add_step(struct ktrace_trees *trees, struct tree *tree,
		       const struct ktrace_call *call)
{
	/* What a limit may yet leave out is not shown for being slow. */
	if (!tree->due && !trees->limits.errors_only && !trees->limits.min_duration) {
		tree->due = trees->nesting.now + PATIENCE_NS;
		TAILQ_INSERT_TAIL(&trees->queue, tree, queue);
	}
	ktrace_call_keep(&ktrace_array_add(&tree->steps)->kept, call);
	return tree->handed_on + tree->steps.count - 1;
}

/* NULL once it has been handed on. */
static struct step *step_at(struct tree *tree, size_t number)
{
	assert(tree->steps.items || !tree->steps.count);
	return number - tree->handed_on < tree->steps.count
		       ? &tree->steps.items[number - tree->handed_on]
		       : NULL;
}

static bool is_too_deep(const struct ktrace_trees *trees, const struct ktrace_call *call)
{
	return trees->limits.depth && call->depth >= trees->limits.depth;
}

static void enter(struct ktrace_nesting *nesting, struct ktrace_thread *thread,
		  struct ktrace_open_call *open)
{
	struct ktrace_trees *trees = (struct ktrace_trees *)nesting;
	struct tree *tree = thread->private;

	if (!tree) {
		tree = thread->private = trees->spare ?: ktrace_calloc(1, sizeof(*tree));
		trees->spare = NULL;
	}
	if (trees->limits.errors_only)
		(void)ktrace_array_add(&tree->levels);
	if (tree->steps.count >= MOST_STEPS)
		hand_on(trees, tree);
	open->mark = is_too_deep(trees, &open->entry.call)
			     ? NO_STEP
			     : add_step(trees, tree, &open->entry.call);
}

static void suspect(struct suspects *suspects, struct origin origin)
{
	size_t at = 0;

	while (at < SUSPECTS - 1 && suspects->origins[at].error != origin.error)
		at++;
	memmove(&suspects->origins[1], &suspects->origins[0], at * sizeof(origin));
	suspects->origins[0] = origin;
}

/* Follows the errno of @call, whose step is @number, down to where it came from. */
static void trace_error(struct tree *tree, const struct ktrace_call *call, size_t number)
{
	const struct suspects *suspects = &tree->levels.items[--tree->levels.count];
	struct origin origin = { call ? ktrace_call_error(call) : 0, NULL, number };
	struct step *step = step_at(tree, number);

	if (!origin.error)
		return;
	origin.label = call->label;
	for (size_t i = 0; i < SUSPECTS; i++)
		if (suspects->origins[i].error == origin.error)
			origin = suspects->origins[i];
	if (step && origin.step == number)
		step->kept.call.is_origin = true;
	if (tree->levels.count) {
		suspect(&tree->levels.items[tree->levels.count - 1], origin);
	} else if (step) {
		/* The others were dealt with on the way, and are not the cause. */
		ktrace_array_for_each(other, &tree->steps)
			other->kept.call.is_origin = other == step_at(tree, origin.step);
		step->kept.call.origin = origin.label;
	}
}

static bool is_wanted(const struct ktrace_trees *trees, const struct ktrace_call *call)
{
	uint64_t duration = call->missing & KTRACE_RECORD_NO_DURATION ? 0 : call->duration;

	return duration >= trees->limits.min_duration && !is_too_deep(trees, call) &&
	       (!trees->limits.errors_only || ktrace_call_error(call));
}

/* Returns the number of the step that closes the call, or NO_STEP. */
static size_t close_call(struct ktrace_trees *trees, struct tree *tree,
			 const struct ktrace_open_call *open, const struct ktrace_call *call)
{
	struct ktrace_call unfinished = open->entry.call;
	struct step *entry = step_at(tree, open->mark);
	bool is_last = entry && open->mark + 1 == tree->handed_on + tree->steps.count;
	size_t number;

	if (open->mark == NO_STEP)
		return NO_STEP;
	unfinished.duration = trees->nesting.now - unfinished.time;
	unfinished.missing &= ~KTRACE_RECORD_NO_DURATION;
	if (entry && !is_wanted(trees, call ?: &unfinished)) {
		entry->is_hidden = true;
		tree->steps.count -= is_last;
		return NO_STEP;
	}
	if (is_last)
		entry->kept.call.is_leaf = true;
	number = add_step(trees, tree, call ?: &unfinished);
	step_at(tree, number)->is_abandoned = !call;
	return number;
}

static void free_tree(struct tree *tree)
{
	if (!tree)
		return;
	free(tree->steps.items);
	free(tree->levels.items);
	free(tree);
}

static void leave(struct ktrace_nesting *nesting, struct ktrace_thread *thread,
		  struct ktrace_open_call *open, const struct ktrace_call *call)
{
	struct ktrace_trees *trees = (struct ktrace_trees *)nesting;
	struct tree *tree = thread->private;
	size_t number;

	/* It may point into its record, so it cannot be held. */
	if (!open) {
		if (!is_wanted(trees, call))
			return;
		if (tree)
			hand_on(trees, tree);
		trees->outlet->take(trees->outlet, call);
		return;
	}
	number = close_call(trees, tree, open, call);
	if (trees->limits.errors_only)
		trace_error(tree, call, number);
	if (thread->calls.count)
		return;
	hand_on(trees, tree);
	free_tree(trees->spare);
	trees->spare = tree;
	thread->private = NULL;
}

struct ktrace_trees *ktrace_trees_open(struct ktrace_outlet *outlet,
				       const struct ktrace_graph_limits *limits)
{
	struct ktrace_trees *trees = ktrace_calloc(1, sizeof(*trees));

	trees->nesting.enter = enter;
	trees->nesting.leave = leave;
	trees->outlet = outlet;
	trees->limits = *limits;
	TAILQ_INIT(&trees->queue);
	return trees;
}

bool ktrace_trees_release(struct ktrace_trees *trees, uint64_t now)
{
	struct tree *tree;

	while ((tree = TAILQ_FIRST(&trees->queue)) && tree->due < now)
		hand_on(trees, tree);
	return tree;
}

void ktrace_trees_take(struct ktrace_trees *trees, const struct ktrace_call *call)
{
	ktrace_trees_release(trees, call->time);
	ktrace_nesting_take(&trees->nesting, call);
	if (!call->label)
		trees->outlet->take(trees->outlet, call);
}

void ktrace_trees_finish(struct ktrace_trees *trees, uint64_t now)
{
	ktrace_trees_release(trees, now);
	trees->nesting.now = now;
	ktrace_nesting_abandon(&trees->nesting);
}

void ktrace_trees_free(struct ktrace_trees *trees)
{
	ktrace_nesting_free(&trees->nesting);
	free_tree(trees->spare);
	free(trees);
}
