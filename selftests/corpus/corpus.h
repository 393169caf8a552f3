/* SPDX-License-Identifier: GPL-2.0-only */
/* Functions that know how often they are called. They build as a program and as a module. */
#ifndef KTRACE_CORPUS_H
#define KTRACE_CORPUS_H

/* clang-format off */
#define CORPUS_FUNCTIONS(each) \
	each(leaf) each(for_loop) each(while_first) each(do_first) each(goto_first) \
	each(call_first) each(endless_first) each(macro_first) each(nested_loops) each(retry) \
	each(dispatch) each(tail) each(accumulate) each(gcd) each(unrolled) each(fibonacci) \
	each(tree) each(search) each(two_tails) each(skip_first) each(skip_or_fail) \
	each(skip_mode) each(loop_then_tail) each(tail_in_loop) each(switch_tail) each(release) \
	each(even) each(odd) each(ping) each(pong) each(small) each(guarded) each(in_loop) \
	each(in_unrolled) each(in_condition) each(twice) each(outer) each(inner) \
	each(inline_while) each(inline_do) each(inline_goto) each(inline_tail) each(split) \
	each(constant) each(by_field) each(dead_argument) each(changes_argument) \
	each(cold_caller) each(tail_caller) each(tail_callee) each(twin_a) each(twin_b) \
	each(ackermann)
/* clang-format on */

#define CORPUS_DEPTH 11
#define CORPUS_TRUTH_FORMAT "truth shape_%s %u %u\n"

#define CORPUS_NAME(name) #name,
#define CORPUS_NUMBER(name) CORPUS_##name,
enum {
	CORPUS_FUNCTIONS(CORPUS_NUMBER) CORPUS_SIZE
};

struct corpus_truth {
	unsigned int calls;
	unsigned int sum; /* of the first arguments */
};

extern volatile struct corpus_truth corpus_truth[CORPUS_SIZE];

/* The compiler must not see this value. */
extern volatile int corpus_depth;

void corpus_run(void);
void corpus_work(int n);

#endif
