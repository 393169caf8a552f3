// SPDX-License-Identifier: GPL-2.0-only
/* @maps: their keys and values, and the functions on their entries. */
#include <string.h>

#include "lang/check.h"

/* The rest are for the compiler's own. */
#define MOST_NAMED_MAPS (KTRACE_MAX_MAPS - KTRACE_HELPERS)

struct ktrace_script_map *ktrace_map_named(struct ktrace_script *script,
					   const struct ktrace_syntax *node)
{
	struct ktrace_script_map *map;
	size_t named = 0;

	ktrace_array_for_each(known, &script->maps) {
		if ((*known)->name && !strcmp((*known)->name, node->text))
			return *known;
		named += !!(*known)->name;
	}
	if (named == MOST_NAMED_MAPS)
		ktrace_script_fail(script, node->span, "a script has at most %d maps",
				   MOST_NAMED_MAPS);
	map = ktrace_map_add(script, node->span);
	map->name = node->text;
	return map;
}

/* As in "let @m = hash(10000);", where only the size matters here. */
void ktrace_declare_map(struct ktrace_script *script, const struct ktrace_syntax *item)
{
	const struct ktrace_syntax *call = item->a;
	uint64_t keys =
		call->kind == SYNTAX_CALL && call->a ? ktrace_check_constant(script, call->a) : 0;

	if (!keys || keys > KTRACE_MAX_MAP_ENTRIES)
		ktrace_script_fail(script, call->span, "expected hash(N), with N from 1 to %d",
				   KTRACE_MAX_MAP_ENTRIES);
	if (strstr(call->text, "lru"))
		ktrace_script_fail(script, call->span,
				   "maps that forget old keys are not supported");
	ktrace_map_named(script, item)->declared_keys = keys;
}

static struct ktrace_script_map *typed_map(struct ktrace_checker *checker,
					   const struct ktrace_syntax *node)
{
	struct ktrace_script_map *map = ktrace_map_named(checker->script, node);
	struct ktrace_nearest nearest = { .wanted = node->text };

	if (map->value)
		return map;
	if (map->is_assigned && !checker->untyped)
		checker->untyped = map;
	ktrace_array_for_each(other, &checker->script->maps)
		if ((*other)->name && (*other)->value && !checker->script->is_guessing)
			ktrace_nearest_offer(&nearest, (*other)->name);
	ktrace_reject(checker, node, "nothing is ever put in %s%s", node->text,
		      ktrace_nearest_hint(&nearest));
}

struct ktrace_script_map *ktrace_check_whole_map(struct ktrace_checker *checker,
						 const struct ktrace_syntax *node)
{
	if (node->kind != SYNTAX_MAP || node->a)
		ktrace_reject(checker, node, "expected a map, with no key");
	return typed_map(checker, node);
}

/* Two sites of one name are one key, which takes a lookup of that name. */
static const struct ktrace_datatype *with_names(struct ktrace_arena *arena,
						const struct ktrace_datatype *type)
{
	struct ktrace_datafield *fields;

	if (type->kind != KTRACE_DATA_TUPLE)
		return ktrace_is_site(type) ? &ktrace_site_name : type;
	fields = ktrace_arena_get(arena, type->count * sizeof(*fields));
	for (uint32_t i = 0; i < type->count; i++)
		fields[i].type = with_names(arena, type->fields[i].type);
	return ktrace_tuple_of(arena, fields, type->count);
}

static const char *describe_key(struct ktrace_checker *checker, const struct ktrace_datatype *key)
{
	return key->count ? ktrace_describe(checker, key) : "none";
}

/* A key that @is_exact is looked up in the kernel. Others are told apart only when printed. */
struct ktrace_term *ktrace_check_key(struct ktrace_checker *checker, struct ktrace_script_map *map,
				     const struct ktrace_syntax *first, bool is_exact)
{
	struct ktrace_arena *arena = &checker->script->arena;
	struct ktrace_term *key = ktrace_check_tuple(checker, first),
			   *only = key->count == 1 ? *key->items : NULL;
	const struct ktrace_datatype *type;

	map->uses.foreign_key |= !only || only->kind != TERM_FETCH ||
				 only->op != KTRACE_OP_CONTEXT || only->mode != KTRACE_CONTEXT_TID;
	if (only && only->type->kind == KTRACE_DATA_TUPLE)
		key = only;
	type = is_exact ? with_names(arena, key->type) : key->type;
	type = map->key ? ktrace_datatype_unite(arena, map->key, type) : type;
	if (map->key && !type)
		ktrace_reject(checker, first ?: &(struct ktrace_syntax){ .span = checker->span },
			      "the key of %s is %s elsewhere, and %s here", map->name,
			      describe_key(checker, map->key), describe_key(checker, key->type));
	if (is_exact && ktrace_datatype_holds(type, KTRACE_DATA_USER_STACK))
		ktrace_reject(
			checker, checker,
			"a map with ustack in its key can only be added to and printed; this is not supported");
	checker->has_learnt |= type != map->key;
	map->key = type;
	return ktrace_term_widen(checker, key, type);
}

void ktrace_learn_value(struct ktrace_checker *checker, struct ktrace_script_map *map,
			enum ktrace_fold fold, const struct ktrace_datatype *type)
{
	const struct ktrace_datatype *both = type;

	if (map->value && map->fold != fold)
		ktrace_reject(checker, checker, "%s holds %s elsewhere, and %s here", map->name,
			      ktrace_fold_name(map->fold), ktrace_fold_name(fold));
	if (map->value)
		both = ktrace_datatype_unite(&checker->script->arena, map->value, type);
	if (!both)
		ktrace_reject(checker, checker, "%s holds %s elsewhere, and %s here", map->name,
			      ktrace_describe(checker, map->value), ktrace_describe(checker, type));
	checker->has_learnt |= both != map->value;
	map->value = both;
	map->fold = fold;
}

static struct ktrace_term *read_aggregate(struct ktrace_checker *checker,
					  struct ktrace_script_map *map, struct ktrace_term *key)
{
	static const struct ktrace_datatype totals = { KTRACE_DATA_ARRAY,
						       KTRACE_AGGREGATE_WORDS * KTRACE_WORD };
	struct ktrace_term *entry =
		ktrace_term_hold(checker, KTRACE_TERM(checker, MAP, &totals, .op = KTRACE_OP_GET,
						      .map = map, .a = key));
	struct ktrace_term *count = ktrace_term_part(checker, entry, KTRACE_UINT64, 0);
	struct ktrace_term *value = ktrace_term_part(checker, entry, map->value, KTRACE_WORD);

	if (map->fold > KTRACE_FOLD_AVG)
		ktrace_reject(checker, checker, "%s holds %s, which can be printed but not read",
			      map->name, ktrace_fold_name(map->fold));
	if (map->fold == KTRACE_FOLD_AVG)
		value = ktrace_term_choose(
			checker, count,
			ktrace_term_binary(checker, KTRACE_OP_DIV, map->value, value, count),
			value);
	return ktrace_term_release(checker, entry, map->fold == KTRACE_FOLD_COUNT ? count : value);
}

struct ktrace_term *ktrace_check_entry(struct ktrace_checker *checker,
				       const struct ktrace_syntax *node)
{
	struct ktrace_script_map *map = typed_map(checker, node);
	struct ktrace_term *key = ktrace_check_key(checker, map, node->a, true);

	map->uses.read = true;
	if (map->fold)
		return read_aggregate(checker, map, key);
	return KTRACE_TERM(checker, MAP, map->value, .op = KTRACE_OP_GET, .map = map, .a = key);
}

static struct ktrace_term *set_entry(struct ktrace_checker *checker, struct ktrace_script_map *map,
				     struct ktrace_term *key, struct ktrace_term *value)
{
	map->uses.set = true;
	ktrace_learn_value(checker, map, KTRACE_FOLD_NONE, value->type);
	return KTRACE_TERM(checker, MAP, .op = KTRACE_OP_SET, .map = map, .a = key,
			   .b = ktrace_term_widen(checker, value, map->value));
}

struct ktrace_term *ktrace_assign_entry(struct ktrace_checker *checker,
					const struct ktrace_syntax *node)
{
	struct ktrace_script_map *map = ktrace_map_named(checker->script, node->a);
	struct ktrace_term *value;

	if (node->b->kind == SYNTAX_CALL && ktrace_fold_named(node->b->text))
		return ktrace_check_fold(checker, node);
	checker->has_learnt |= !map->is_assigned;
	map->is_assigned = true;
	value = ktrace_check_value(checker, node->b);
	ktrace_learn_value(checker, map, KTRACE_FOLD_NONE, value->type);
	return set_entry(checker, map, ktrace_check_key(checker, map, node->a->a, true), value);
}

/* Adding is atomic. The other operators read the entry and then set it. */
struct ktrace_term *ktrace_update_entry(struct ktrace_checker *checker,
					const struct ktrace_syntax *node, bool is_used)
{
	struct ktrace_script_map *map = ktrace_map_named(checker->script, node->a);
	struct ktrace_term *amount = ktrace_check_number(checker, node->b), *key, *sum;
	bool adds = node->op == '+' || node->op == '-';

	/* A sum can go below zero. What the other operators give decides the sign itself. */
	if (!map->value || map->fold || !ktrace_is_number(map->value) ||
	    (adds && map->value->kind == KTRACE_DATA_INTEGER))
		ktrace_learn_value(checker, map, KTRACE_FOLD_NONE,
				   adds ? KTRACE_INT64 : &ktrace_literal);
	key = ktrace_check_key(checker, map, node->a->a, is_used || !adds);
	map->uses.read |= is_used || !adds;
	if (!adds) {
		key = ktrace_term_hold(checker, key);
		sum = KTRACE_TERM(checker, MAP, map->value, .op = KTRACE_OP_GET, .map = map,
				  .a = key);
		sum = ktrace_check_arithmetic(checker, node->op, sum, amount);
		return ktrace_term_release(checker, key, set_entry(checker, map, key, sum));
	}
	map->uses.added_to = true;
	amount = ktrace_check_arithmetic(checker, node->op,
					 KTRACE_TERM(checker, NUMBER, map->value), amount);
	sum = KTRACE_TERM(checker, MAP, map->value, .op = KTRACE_OP_INCREASE, .map = map, .a = key,
			  .b = amount);
	if (is_used && node->number)
		return ktrace_term_binary(checker, KTRACE_OP_SUB, map->value, sum, amount);
	return sum;
}

/* Takes both delete(@m[key]) and delete(@m, key). */
static struct ktrace_term *check_lookup(struct ktrace_checker *checker,
					const struct ktrace_syntax *entry,
					const struct ktrace_syntax *key)
{
	struct ktrace_script_map *map;

	if (entry->kind != SYNTAX_MAP)
		ktrace_reject(checker, entry, "expected a map");
	map = typed_map(checker, entry);
	if (map->fold >= KTRACE_FOLD_HIST)
		ktrace_reject(checker, entry, "this is not supported for one key of a histogram");
	return KTRACE_TERM(checker, MAP, .map = map,
			   .a = ktrace_check_key(checker, map, key, true));
}

static struct ktrace_term *check_delete(struct ktrace_checker *checker,
					const struct ktrace_syntax *call)
{
	bool has_key_apart = !call->a->a && call->a->next;
	size_t count = has_key_apart ? 1 : ktrace_syntax_count(call->a);
	struct ktrace_term **items = ktrace_term_list(checker, count);
	const struct ktrace_syntax *entry = call->a;

	for (size_t i = 0; i < count; i++, entry = entry->next) {
		items[i] = check_lookup(checker, entry, has_key_apart ? entry->next : entry->a);
		items[i]->op = KTRACE_OP_DELETE;
		items[i]->map->uses.deleted = true;
		items[i]->map->uses.deleted_on_return |= ktrace_handler_returns(checker->handler);
	}
	return KTRACE_TERM(checker, SEQUENCE, .items = items, .count = count);
}

static struct ktrace_term *check_has_key(struct ktrace_checker *checker,
					 const struct ktrace_syntax *call)
{
	struct ktrace_term *lookup = check_lookup(checker, call->a, call->a->next);

	lookup->kind = TERM_HAS_KEY;
	lookup->type = &ktrace_literal;
	lookup->map->uses.counted = true;
	return lookup;
}

static struct ktrace_term *check_len(struct ktrace_checker *checker,
				     const struct ktrace_syntax *call)
{
	struct ktrace_script_map *map = ktrace_check_whole_map(checker, call->a);

	if (map->fold >= KTRACE_FOLD_HIST ||
	    (map->key && ktrace_datatype_holds(map->key, KTRACE_DATA_USER_STACK)))
		ktrace_reject(checker, call->a,
			      "len() is not supported for histograms or user stacks");
	map->uses.counted = true;
	return KTRACE_TERM(checker, MAP, KTRACE_INT64, .op = KTRACE_OP_LENGTH, .map = map);
}

const struct ktrace_function ktrace_map_functions[] = {
	{ "delete", 1, KTRACE_MAX_ARGUMENTS, check_delete },
	{ "has_key", 2, KTRACE_MAX_ARGUMENTS, check_has_key },
	{ "len", 1, 1, check_len },
	{},
};
