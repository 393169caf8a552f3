// SPDX-License-Identifier: GPL-2.0-only
/* Writing to the parameter "run" runs the corpus. Reading it gives the truth, as program.c does. */
#include <linux/module.h>
#include <linux/sysfs.h>

#include "corpus.h"

volatile struct corpus_truth corpus_truth[CORPUS_SIZE];
volatile int corpus_depth = CORPUS_DEPTH;

void corpus_work(int n)
{
	__asm__ volatile("" : : "r"(n));
}

static int run(const char *text, const struct kernel_param *parameter)
{
	memset((void *)corpus_truth, 0, sizeof(corpus_truth));
	corpus_run();
	return 0;
}

static int tell_truth(char *page, const struct kernel_param *parameter)
{
	static const char *const names[] = { CORPUS_FUNCTIONS(CORPUS_NAME) };
	int length = 0;

	for (int i = 0; i < CORPUS_SIZE; i++)
		length += sysfs_emit_at(page, length, CORPUS_TRUTH_FORMAT, names[i],
					corpus_truth[i].calls, corpus_truth[i].sum);
	return length;
}

module_param_call(run, run, tell_truth, NULL, 0600);

MODULE_DESCRIPTION("Functions that count their own calls, for ktrace's tests");
MODULE_LICENSE("GPL");
