// SPDX-License-Identifier: GPL-2.0-only
/* Runs the corpus, and prints "truth NAME CALLS SUM-OF-FIRST-ARGUMENTS" for each function. */
#include <stdio.h>

#include "corpus.h"

volatile struct corpus_truth corpus_truth[CORPUS_SIZE];
volatile int corpus_depth = CORPUS_DEPTH;

void corpus_work(int n)
{
	__asm__ volatile("" : : "r"(n));
}

int main(void)
{
	static const char *const names[] = { CORPUS_FUNCTIONS(CORPUS_NAME) };

	corpus_run();
	for (int i = 0; i < CORPUS_SIZE; i++)
		printf(CORPUS_TRUTH_FORMAT, names[i], corpus_truth[i].calls, corpus_truth[i].sum);
	return 0;
}
