// SPDX-License-Identifier: GPL-2.0-only
/* Work on the bytes of a string in registers, for which the machine has no one instruction. */
#include "lang/check.h"

#define LOW_BITS 0x0101010101010101ULL
#define HIGH_BITS 0x8080808080808080ULL

static struct ktrace_term *combine(struct ktrace_checker *checker, enum ktrace_op op,
				   struct ktrace_term *a, struct ktrace_term *b)
{
	return ktrace_term_binary(checker, op, KTRACE_UINT64, a, b);
}

/* The lowest bit of @marks is the top one of the first NUL, and all up to that is kept. */
static struct ktrace_term *trim_word(struct ktrace_checker *checker, struct ktrace_term *value)
{
	struct ktrace_term *word = ktrace_term_hold(checker, value), *marks, *kept;

	marks = combine(checker, KTRACE_OP_AND,
			ktrace_term_apply(checker, KTRACE_OP_SUB, word, LOW_BITS),
			ktrace_term_apply(checker, KTRACE_OP_XOR, word, UINT64_MAX));
	marks = ktrace_term_hold(checker,
				 ktrace_term_apply(checker, KTRACE_OP_AND, marks, HIGH_BITS));
	kept = combine(checker, KTRACE_OP_XOR, marks,
		       ktrace_term_apply(checker, KTRACE_OP_SUB, marks, 1));
	kept = combine(checker, KTRACE_OP_AND, word, kept);
	return ktrace_term_release(checker, word, ktrace_term_release(checker, marks, kept));
}

struct ktrace_term *ktrace_term_trim(struct ktrace_checker *checker, struct ktrace_term *string)
{
	struct ktrace_datatype *type = ktrace_datatype_make(&checker->script->arena, *string->type);
	struct ktrace_term *held = ktrace_term_hold(checker, string), *trimmed;
	size_t count = ktrace_words(type);
	struct ktrace_term **words = ktrace_term_list(checker, count);

	type->is_ragged = false;
	for (size_t i = 0; i < count; i++) {
		struct ktrace_term *word =
			ktrace_term_part(checker, held, KTRACE_UINT64, i * KTRACE_WORD);

		/* The string goes on only if it has filled the word before. */
		if (i)
			word = ktrace_term_choose(
				checker,
				ktrace_term_apply(checker, KTRACE_OP_SHR, words[i - 1], 56), word,
				ktrace_term_number(checker, 0));
		words[i] = ktrace_term_hold(checker, trim_word(checker, word));
	}
	trimmed = KTRACE_TERM(checker, PACK, type, .items = words, .count = count);
	while (count--)
		trimmed = ktrace_term_release(checker, words[count], trimmed);
	return ktrace_term_release(checker, held, trimmed);
}
