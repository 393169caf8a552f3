// SPDX-License-Identifier: GPL-2.0-only
/*
 * One function for each thing that a compiler can do to a call, and plain loops
 * that look alike. Most count themselves with COUNT(). Where that would spoil
 * the shape, by coming first, their callers count them with CALL().
 */
#include "corpus.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wmissing-declarations"

#define COUNT(name, first) \
	(corpus_truth[CORPUS_##name].calls++, corpus_truth[CORPUS_##name].sum += (first))
#define CALL(function, first, ...) (COUNT(function, first), shape_##function(first, ##__VA_ARGS__))

#define APART __attribute__((__noinline__))
#define INLINE __inline__ __attribute__((__always_inline__))
#define count_down(n) for (; (n) > 0; (n)--)

struct node {
	int key;
	struct node *left, *right;
};

static volatile int sink;
static struct node nodes[15];

/* Controls: a plain probe sees these right, or else too often. */

APART void shape_leaf(int n)
{
	COUNT(leaf, n);
}

APART void shape_for_loop(int n)
{
	COUNT(for_loop, n);
	for (int i = 0; i < n; i++)
		corpus_work(i);
}

APART void shape_while_first(int n)
{
	while (n > 0)
		corpus_work(n--);
}

APART void shape_do_first(int n)
{
	do {
		sink += n;
	} while (--n > 0);
}

APART void shape_goto_first(int n)
{
again:
	corpus_work(n);
	if (--n > 0)
		goto again;
}

/* GCC knows what this leaves alone, so its caller needs no prologue before the loop. */
static APART void work_nearby(int n)
{
	sink += n;
}

APART void shape_call_first(int n)
{
again:
	work_nearby(n);
	if (n-- > 0)
		goto again;
	sink++;
}

APART void shape_endless_first(int n)
{
	for (;;) {
		corpus_work(n);
		if (n-- <= 0)
			return;
	}
}

APART void shape_macro_first(int n)
{
	count_down(n)
	{
		corpus_work(n);
		sink++;
	}
}

APART void shape_nested_loops(int n)
{
	int total = 0;

	COUNT(nested_loops, n);
	for (int i = 0; i < n; i++)
		for (int j = 0; j < i; j++)
			total += sink;
	corpus_work(total);
}

APART int shape_retry(int n)
{
	COUNT(retry, n);
retry:
	corpus_work(n);
	if (n & 3) {
		n--;
		goto retry;
	}
	return n;
}

APART void shape_dispatch(int n)
{
	COUNT(dispatch, n);
	while (n--)
		switch (n & 7) {
		case 0:
			sink++;
			break;
		case 1:
			sink ^= 5;
			break;
		case 2:
			corpus_work(2);
			break;
		case 3:
			sink *= 3;
			break;
		case 5:
			sink -= 9;
			break;
		}
}

/* Recursion */

APART void shape_tail(int n)
{
	COUNT(tail, n);
	if (!n)
		return;
	corpus_work(n);
	shape_tail(n - 1);
}

APART int shape_accumulate(int n)
{
	COUNT(accumulate, n);
	return n ? n + shape_accumulate(n - 1) : 0;
}

APART int shape_ackermann(int m, int n)
{
	COUNT(ackermann, m);
	if (!m)
		return n + 1;
	if (!n)
		return shape_ackermann(m - 1, 1);
	return shape_ackermann(m - 1, shape_ackermann(m, n - 1));
}

APART int shape_gcd(int a, int b)
{
	if (!b)
		return a;
	COUNT(gcd, b);
	return shape_gcd(b, a % b);
}

static int shape_unrolled(int n)
{
	COUNT(unrolled, n);
	if (!n)
		return 1;
	return 2 * shape_unrolled(n - 1);
}

int shape_fibonacci(int n)
{
	COUNT(fibonacci, n);
	if (n < 2)
		return n;
	return shape_fibonacci(n - 1) + shape_fibonacci(n - 2);
}

void shape_tree(int depth, const struct node *node)
{
	COUNT(tree, depth);
	if (!node)
		return;
	shape_tree(depth + 1, node->left);
	corpus_work(node->key);
	shape_tree(depth + 1, node->right);
}

APART const struct node *shape_search(int key, const struct node *node)
{
	if (!node || node->key == key)
		return node;
	COUNT(search, key);
	if (key & 1)
		return shape_search(key, node->left);
	return shape_search(key, node->right);
}

APART int shape_two_tails(int n)
{
	COUNT(two_tails, n);
	if (n <= 1)
		return n;
	if (n & 1)
		return shape_two_tails(3 * n + 1);
	corpus_work(n);
	return shape_two_tails(n / 2);
}

APART void shape_skip_first(int n, int first)
{
	if (first)
		corpus_work(-1);
	COUNT(skip_first, n);
	if (n)
		shape_skip_first(n - 1, 0);
}

APART void shape_skip_or_fail(int n, int first)
{
	if (first) {
		if (n & 1)
			return;
	}
	corpus_work(n);
	if (n) {
		COUNT(skip_or_fail, n - 1);
		shape_skip_or_fail(n - 1, 0);
	}
}

APART void shape_skip_mode(int n, int mode)
{
	if (mode) {
		corpus_work(n);
		if (n) {
			COUNT(skip_mode, n - 1);
			shape_skip_mode(n - 1, 1);
		}
	}
}

APART void shape_loop_then_tail(int n, int rounds)
{
	do {
		corpus_work(rounds);
	} while (--rounds > 0);
	COUNT(loop_then_tail, n);
	if (n)
		shape_loop_then_tail(n - 1, 3);
}

APART void shape_tail_in_loop(int n)
{
	COUNT(tail_in_loop, n);
	for (int i = 0; i < n; i++) {
		corpus_work(i);
		if (i == 2)
			return shape_tail_in_loop(n - 1);
	}
}

APART int shape_switch_tail(int n)
{
	COUNT(switch_tail, n);
	switch (n % 6) {
	case 0:
		return n;
	case 1:
		sink++;
		return shape_switch_tail(n + 1);
	case 2:
		corpus_work(n);
		return shape_switch_tail(n + 2);
	case 3:
		return sink;
	case 4:
		sink ^= n;
		return shape_switch_tail(n + 1);
	default:
		return shape_switch_tail(n + 1);
	}
}

/* As drop_sysctl_table() does. */
APART void shape_release(int level, struct node *node)
{
	struct node *parent = node->left;

	if (--node->key < -100)
		return;
	corpus_work(level);
	if (parent) {
		COUNT(release, level + 1);
		shape_release(level + 1, parent);
	}
}

int shape_odd(int n);

int shape_even(int n)
{
	COUNT(even, n);
	return n ? shape_odd(n - 1) : 1;
}

int shape_odd(int n)
{
	COUNT(odd, n);
	return n ? shape_even(n - 1) : 0;
}

static void shape_pong(int n);

APART void shape_ping(int n)
{
	COUNT(ping, n);
	if (n)
		shape_pong(n);
}

static void shape_pong(int n)
{
	COUNT(pong, n);
	corpus_work(n);
	shape_ping(n - 1);
}

/* Inlining */

int shape_small(int n)
{
	COUNT(small, n);
	return n + 1;
}

static INLINE void shape_guarded(int n)
{
	if (n & 1)
		corpus_work(n);
}

static int shape_in_loop(int n)
{
	COUNT(in_loop, n);
	return n * 3;
}

static void shape_in_unrolled(int n)
{
	COUNT(in_unrolled, n);
	sink = n;
}

static int shape_in_condition(int n)
{
	COUNT(in_condition, n);
	if (n > 3)
		return 1;
	corpus_work(n);
	return 0;
}

static INLINE void shape_twice(int n)
{
	COUNT(twice, n);
	if (n & 2)
		return;
	corpus_work(n);
}

static int shape_inner(int n)
{
	COUNT(inner, n);
	return n ^ sink;
}

static int shape_outer(int n)
{
	return shape_inner(n) + shape_inner(n + 1);
}

static INLINE void shape_inline_while(int n)
{
	while (n > 0)
		corpus_work(n--);
}

static INLINE void shape_inline_do(int n)
{
	do {
		sink += n;
	} while (--n > 0);
}

static INLINE void shape_inline_goto(int n)
{
again:
	corpus_work(n);
	if (--n > 0)
		goto again;
}

static void shape_inline_tail(int n)
{
	COUNT(inline_tail, n);
	corpus_work(n);
	if (n)
		shape_inline_tail(n - 1);
}

void shape_split(int n)
{
	if (__builtin_expect(n & 3, 1))
		return;
	for (int i = 0; i < n; i++) {
		corpus_work(i);
		corpus_work(i * n);
		corpus_work(sink + 1);
		corpus_work(sink * 7);
	}
	corpus_work(sink - n);
	corpus_work(sink | n);
}

/* Clones */

static APART void shape_constant(int scale, int n)
{
	COUNT(constant, scale);
	corpus_work(scale * n);
}

static APART int shape_by_field(int n, const struct node *node)
{
	COUNT(by_field, n);
	return node->key + n;
}

static APART void shape_dead_argument(int unused, int n)
{
	corpus_work(n);
	sink++;
}

static INLINE void shape_changes_argument(int n)
{
	n += 100;
	corpus_work(n);
}

static APART __attribute__((__cold__)) void complain(int n)
{
	corpus_work(-n);
}

APART void shape_cold_caller(int n)
{
	COUNT(cold_caller, n);
	if (n % 3 == 1) {
		complain(n);
		shape_small(n);
	}
	corpus_work(n);
}

APART int shape_tail_callee(int n)
{
	COUNT(tail_callee, n);
	return n + 7;
}

APART int shape_tail_caller(int n)
{
	COUNT(tail_caller, n);
	return shape_tail_callee(n * 2);
}

static APART void shape_twin_a(int n)
{
	sink = sink * 5 + n;
}

static APART void shape_twin_b(int n)
{
	sink = sink * 5 + n;
}

static APART void run_controls(int n)
{
	shape_leaf(n);
	shape_for_loop(n);
	CALL(while_first, n);
	CALL(do_first, n);
	CALL(goto_first, n);
	CALL(call_first, n);
	CALL(endless_first, n);
	CALL(macro_first, n);
	shape_nested_loops(n);
	sink = shape_retry(n);
	shape_dispatch(n);
}

static APART void run_recursion(int n)
{
	shape_tail(n);
	sink = shape_accumulate(n);
	sink = CALL(gcd, 89 + n, 55);
	sink = shape_unrolled(3);
	sink = shape_fibonacci(n % 8);
	shape_tree(0, nodes);
	sink = !CALL(search, n, nodes);
	sink = shape_two_tails(n);
	shape_skip_first(n, 1);
	CALL(skip_or_fail, n, 1);
	CALL(skip_mode, n, n & 1);
	shape_loop_then_tail(n, 2);
	shape_tail_in_loop(n);
	sink = shape_switch_tail(n);
	CALL(release, n, nodes);
	sink = shape_even(n) + shape_odd(n);
	shape_ping(n);
	sink = shape_ackermann(2, n % 3);
}

static APART void run_inlined(int n)
{
	int total = shape_small(n), left = n;

	CALL(guarded, n);
	CALL(guarded, n >> 1);
	for (int i = 0; i < n; i++)
		total += shape_in_loop(i);
	for (int i = 0; i < 4; i++)
		shape_in_unrolled(i);
	while (shape_in_condition(left))
		left--;
	shape_twice(n);
	shape_twice(n + 1);
	if (n & 1)
		total += CALL(outer, n);
	for (int i = 0; i < n; i++) {
		CALL(inline_while, i);
		CALL(inline_do, i);
	}
	CALL(inline_goto, n);
	shape_inline_tail(n);
	CALL(split, n);
	CALL(split, n + 1);
	CALL(changes_argument, n);
	sink = total;
}

static APART void run_clones(int n)
{
	shape_constant(12, n);
	shape_constant(12, n + 1);
	sink = shape_by_field(n, &nodes[n & 7]);
	CALL(dead_argument, n + 40, n);
	shape_cold_caller(n);
	sink = shape_tail_caller(n);
	CALL(twin_a, n);
	CALL(twin_b, n);
	CALL(twin_b, n + 1);
}

void corpus_run(void)
{
	for (int i = 0; i < 15; i++)
		nodes[i] = (struct node){ i, i < 7 ? &nodes[2 * i + 1] : 0,
					  i < 7 ? &nodes[2 * i + 2] : 0 };
	for (int n = 0; n <= corpus_depth; n++) {
		run_controls(n);
		run_recursion(n);
		run_inlined(n);
		run_clones(n);
	}
}
