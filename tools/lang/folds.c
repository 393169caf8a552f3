// SPDX-License-Identifier: GPL-2.0-only
/* count(), sum() and the others that fold values into a map. */
#include <string.h>

#include "lang/check.h"

#define MOST_HISTOGRAM_BITS 5
#define MOST_BUCKETS 1000

static const struct {
	const char *name;
	enum ktrace_fold fold;
	unsigned int least, most;
} folds[] = {
	{ "count", KTRACE_FOLD_COUNT, 0, 0 },	{ "sum", KTRACE_FOLD_SUM, 1, 1 },
	{ "min", KTRACE_FOLD_MIN, 1, 1 },	{ "max", KTRACE_FOLD_MAX, 1, 1 },
	{ "avg", KTRACE_FOLD_AVG, 1, 1 },	{ "stats", KTRACE_FOLD_STATS, 1, 1 },
	{ "hist", KTRACE_FOLD_HIST, 1, 2 },	{ "lhist", KTRACE_FOLD_LHIST, 4, 4 },
	{ "quantize", KTRACE_FOLD_HIST, 1, 1 }, { "lquantize", KTRACE_FOLD_LHIST, 3, 4 },
};

static size_t find(const char *name)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(folds) && strcmp(name, folds[i].name) != 0)
		i++;
	return i;
}

enum ktrace_fold ktrace_fold_named(const char *name)
{
	size_t i = find(name);

	return i < ARRAY_SIZE(folds) ? folds[i].fold : KTRACE_FOLD_NONE;
}

const char *ktrace_fold_name(enum ktrace_fold fold)
{
	static const char *const names[] = { "plain values", "count()", "sum()",  "min()",  "max()",
					     "avg()",	     "stats()", "hist()", "lhist()" };

	return names[fold];
}

void ktrace_folds_offer(struct ktrace_nearest *nearest)
{
	for (size_t i = 0; i < ARRAY_SIZE(folds); i++)
		ktrace_nearest_offer(nearest, folds[i].name);
}

static void learn_buckets(struct ktrace_checker *checker, struct ktrace_script_map *map,
			  struct ktrace_buckets buckets)
{
	if (map->buckets.step && memcmp(&map->buckets, &buckets, sizeof(buckets)) != 0)
		ktrace_reject(checker, checker, "%s has other buckets elsewhere", map->name);
	map->buckets = buckets;
}

static struct ktrace_term *bits_of(struct ktrace_checker *checker, struct ktrace_term *value)
{
	return KTRACE_TERM(checker, UNARY, KTRACE_UINT64, .op = KTRACE_OP_LOG2, .a = value);
}

/*
 * A value keeps its top @bits + 1 bits, and its bucket is those plus 2^@bits for
 * each that it drops. A negative one has 64 bits, so it lies past all others.
 */
static struct ktrace_term *power_bucket(struct ktrace_checker *checker,
					struct ktrace_script_map *map, struct ktrace_term *value,
					const struct ktrace_syntax *option)
{
	uint64_t bits = option ? ktrace_check_literal(checker, option) : 0;
	struct ktrace_term *dropped, *bucket;

	if (bits > MOST_HISTOGRAM_BITS)
		ktrace_reject(checker, option, "expected 0 to %d", MOST_HISTOGRAM_BITS);
	learn_buckets(checker, map, (struct ktrace_buckets){ .step = 1, .bits = bits });
	if (!bits)
		return bits_of(checker, value);
	dropped = ktrace_term_hold(
		checker,
		bits_of(checker, ktrace_term_apply(checker, KTRACE_OP_SHR, value, bits + 1)));
	bucket = ktrace_term_binary(
		checker, KTRACE_OP_ADD, KTRACE_UINT64,
		ktrace_term_apply(checker, KTRACE_OP_SHL, dropped, bits),
		ktrace_term_binary(checker, KTRACE_OP_SHR, KTRACE_UINT64, value, dropped));
	return ktrace_term_release(checker, dropped, bucket);
}

static struct ktrace_term *is_below(struct ktrace_checker *checker, struct ktrace_term *value,
				    int64_t bound)
{
	return ktrace_term_compare(checker, KTRACE_LESS | KTRACE_SIGNED, value,
				   ktrace_term_number(checker, bound));
}

/* The first and the last bucket take what is outside the range. */
static struct ktrace_term *linear_bucket(struct ktrace_checker *checker,
					 struct ktrace_script_map *map, struct ktrace_term *value,
					 const struct ktrace_syntax *low)
{
	const struct ktrace_syntax *high = low->next, *step = high->next;
	struct ktrace_buckets buckets = { .low = ktrace_check_literal(checker, low) };
	struct ktrace_term *inside;

	buckets.high = ktrace_check_literal(checker, high);
	buckets.step = step ? ktrace_check_literal(checker, step) : 1;
	if (buckets.high <= buckets.low)
		ktrace_reject(checker, high, "expected a maximum above the minimum");
	if (buckets.step < 1 || ktrace_buckets_inside(&buckets) > MOST_BUCKETS)
		ktrace_reject(checker, step ?: high, "expected a step that makes 1 to %d buckets",
			      MOST_BUCKETS);
	learn_buckets(checker, map, buckets);
	inside = ktrace_term_apply(checker, KTRACE_OP_SUB, value, buckets.low);
	inside = ktrace_term_apply(checker, KTRACE_OP_DIV, inside, buckets.step);
	inside = ktrace_term_choose(
		checker, is_below(checker, value, buckets.high),
		ktrace_term_apply(checker, KTRACE_OP_ADD, inside, 1),
		ktrace_term_number(checker, ktrace_buckets_inside(&buckets) + 1));
	return ktrace_term_choose(checker, is_below(checker, value, buckets.low),
				  ktrace_term_number(checker, 0), inside);
}

/* Each bucket also sums its values, which costs nothing more. */
static struct ktrace_term *fold_into_bucket(struct ktrace_checker *checker,
					    struct ktrace_script_map *map, struct ktrace_term *key,
					    struct ktrace_term *value,
					    const struct ktrace_syntax *options)
{
	struct ktrace_datatype whole = { KTRACE_DATA_ARRAY, map->key->size + KTRACE_WORD };
	struct ktrace_term *held =
		ktrace_term_hold(checker, ktrace_term_cast(checker, value, KTRACE_UINT64));
	struct ktrace_term *bucket = (map->fold == KTRACE_FOLD_HIST ? power_bucket : linear_bucket)(
		checker, map, held, options);

	key = ktrace_term_pair(checker, TERM_PACK,
			       ktrace_datatype_make(&checker->script->terms, whole), key, bucket);
	return ktrace_term_release(checker, held,
				   KTRACE_TERM(checker, MAP, .op = KTRACE_OP_AGGREGATE, .map = map,
					       .a = key, .b = held));
}

/* Sums outgrow the type of what is added. */
static const struct ktrace_datatype *total_type(const struct ktrace_datatype *type)
{
	return type->is_literal ? type : ktrace_integer(KTRACE_WORD, type->is_signed);
}

struct ktrace_term *ktrace_check_fold(struct ktrace_checker *checker,
				      const struct ktrace_syntax *node)
{
	struct ktrace_script_map *map = ktrace_map_named(checker->script, node->a);
	const struct ktrace_syntax *call = node->b;
	size_t which = find(call->text);
	enum ktrace_fold fold = folds[which].fold;
	struct ktrace_term *value, *key;

	ktrace_check_arity(checker, call, folds[which].least, folds[which].most);
	ktrace_learn_value(checker, map, fold,
			   fold == KTRACE_FOLD_COUNT || fold >= KTRACE_FOLD_HIST ? KTRACE_UINT64
										 : &ktrace_literal);
	value = call->a ? ktrace_check_number(checker, call->a) : ktrace_term_number(checker, 0);
	key = ktrace_check_key(checker, map, node->a->a, false);
	if (call->a && fold >= KTRACE_FOLD_HIST)
		return fold_into_bucket(checker, map, key, value, call->a->next);
	if (fold != KTRACE_FOLD_COUNT)
		ktrace_learn_value(checker, map, fold, total_type(value->type));
	return KTRACE_TERM(checker, MAP, .op = KTRACE_OP_AGGREGATE, .map = map, .a = key,
			   .b = value);
}
