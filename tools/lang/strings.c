// SPDX-License-Identifier: GPL-2.0-only
/* Work on the bytes of a string in registers, for which the machine has no one instruction. */
#include <string.h>
#include <sys/param.h>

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

static const struct ktrace_datatype *string_of(struct ktrace_checker *checker, uint32_t size)
{
	return ktrace_datatype_make(&checker->script->arena,
				    (struct ktrace_datatype){ KTRACE_DATA_STRING, size });
}

static struct ktrace_term *new_variable(struct ktrace_checker *checker,
					const struct ktrace_datatype *type,
					struct ktrace_term *value)
{
	return ktrace_term_hold(checker, KTRACE_TERM(checker, PAD, type, .a = value));
}

/* Holds if @rest goes on at @offset, and @needle does not start there. It sets @is_absent. */
static struct ktrace_term *passes_byte(struct ktrace_checker *checker, struct ktrace_term *rest,
				       uint32_t offset, struct ktrace_term *needle,
				       struct ktrace_term *is_absent)
{
	uint32_t length = strlen(needle->bytes);
	struct ktrace_term *here =
		ktrace_term_part(checker, rest, string_of(checker, length), offset);
	struct ktrace_term *compare =
		KTRACE_TERM(checker, ASSIGN, .local = is_absent->local,
			    .a = ktrace_check_difference(checker, here, needle, length));

	return KTRACE_TERM(
		checker, AND, &ktrace_literal,
		.a = ktrace_term_part(checker, rest, &ktrace_char, offset),
		.b = ktrace_term_pair(checker, TERM_SEQUENCE, &ktrace_literal, compare, is_absent));
}

/* Registers cannot be indexed, so each turn tries the first word's bytes and then drops it. */
struct ktrace_term *ktrace_term_contains(struct ktrace_checker *checker,
					 struct ktrace_term *haystack, const char *text)
{
	uint32_t size =
		roundup(haystack->type->size, KTRACE_WORD) + roundup(strlen(text), KTRACE_WORD);
	struct ktrace_term *needle = ktrace_term_string(checker, text), *test = NULL;
	struct ktrace_term *rest, *is_absent, *later, *loop, *result;

	if (haystack->kind == TERM_BYTES || !*text)
		return ktrace_term_number(checker, !*text || strstr(haystack->bytes, text));
	rest = new_variable(checker, string_of(checker, size), haystack);
	is_absent = new_variable(checker, &ktrace_literal, ktrace_term_number(checker, true));
	for (uint32_t offset = 0; offset < KTRACE_WORD; offset++) {
		struct ktrace_term *passes = passes_byte(checker, rest, offset, needle, is_absent);

		test = test ? KTRACE_TERM(checker, AND, &ktrace_literal, .a = test, .b = passes)
			    : passes;
	}
	later = ktrace_term_part(checker, rest, string_of(checker, size - KTRACE_WORD),
				 KTRACE_WORD);
	loop = KTRACE_TERM(checker, LOOP, .a = test,
			   .b = KTRACE_TERM(checker, ASSIGN, .local = rest->local,
					    .a = ktrace_term_widen(checker, later, rest->type)));
	result = ktrace_term_compare(checker, KTRACE_EQUAL, is_absent,
				     ktrace_term_number(checker, 0));
	result = ktrace_term_pair(checker, TERM_SEQUENCE, result->type, loop, result);
	return ktrace_term_release(checker, rest, ktrace_term_release(checker, is_absent, result));
}
