// SPDX-License-Identifier: GPL-2.0-only
/* Statements, and the rounds over the script. */
#include "lang/check.h"

/* Each map can take two: one to find that its type depends on itself, and one to use that. */
#define MOST_ROUNDS (2 * KTRACE_MAX_MAPS + 16)
#define MOST_CHECKED_TERMS (1 << 24)

typedef struct ktrace_term *check_function(struct ktrace_checker *checker,
					   const struct ktrace_syntax *node);

static check_function check_statement;

/* While the checker guesses, a failure costs only @node, and it learns from the rest. */
static struct ktrace_term *attempt(struct ktrace_checker *checker, check_function *check,
				   const struct ktrace_syntax *node)
{
	static struct ktrace_term unknown = { TERM_FETCH, &ktrace_literal };
	struct ktrace_script *script = checker->script;
	struct ktrace_reach *scope = checker->scope;
	unsigned int loops = checker->loops;
	jmp_buf *outer = script->escape, escape;
	struct ktrace_term *volatile term = &unknown;

	if (!script->is_guessing)
		return check(checker, node);
	script->escape = &escape;
	if (setjmp(escape))
		checker->has_failed = true;
	else
		term = check(checker, node);
	script->escape = outer;
	checker->scope = scope;
	checker->loops = loops;
	return term;
}

static struct ktrace_term *check_block(struct ktrace_checker *checker,
				       const struct ktrace_syntax *block)
{
	struct ktrace_reach *scope = ktrace_arena_get(&checker->script->terms, sizeof(*scope));
	struct ktrace_term **items = ktrace_term_list(checker, ktrace_syntax_count(block->a));
	size_t count = 0;

	scope->outer = checker->scope;
	checker->scope = scope;
	ktrace_list_for_each(statement, block->a)
		items[count++] = attempt(checker, check_statement, statement);
	scope->is_closed = true;
	checker->scope = scope->outer;
	return KTRACE_TERM(checker, SEQUENCE, .items = items, .count = count);
}

static struct ktrace_term *check_if(struct ktrace_checker *checker,
				    const struct ktrace_syntax *node)
{
	struct ktrace_term *test = attempt(checker, ktrace_check_test, node->a);
	struct ktrace_term *yes = check_block(checker, node->b);

	return ktrace_term_choose(checker, test, yes,
				  node->c ? check_statement(checker, node->c) : NULL);
}

static struct ktrace_term *make_loop(struct ktrace_checker *checker, struct ktrace_term *test,
				     const struct ktrace_syntax *block, struct ktrace_term *step)
{
	struct ktrace_excerpt span = checker->span;
	struct ktrace_term *body;

	checker->loops++;
	body = check_block(checker, block);
	checker->loops--;
	return KTRACE_TERM(checker, LOOP, .span = span, .a = test, .b = body, .c = step);
}

/* Counts from @from up to @to, in @name if there is one. */
static struct ktrace_term *check_range(struct ktrace_checker *checker, const char *name,
				       struct ktrace_term *from, struct ktrace_term *to,
				       const struct ktrace_syntax *block)
{
	const struct ktrace_datatype *type = KTRACE_INT64;
	struct ktrace_term *counter =
		ktrace_term_hold(checker, KTRACE_TERM(checker, PAD, type, .a = from));
	struct ktrace_term *end =
		ktrace_term_hold(checker, KTRACE_TERM(checker, PAD, type, .a = to));
	struct ktrace_term *test =
		ktrace_term_compare(checker, KTRACE_LESS | KTRACE_SIGNED, counter, end);
	struct ktrace_term *step =
		KTRACE_TERM(checker, ASSIGN, .local = counter->local,
			    .a = ktrace_term_apply(checker, KTRACE_OP_ADD, counter, 1));

	if (name)
		test = ktrace_term_pair(checker, TERM_SEQUENCE, test->type,
					ktrace_assign_local(checker, name, counter), test);
	return ktrace_term_release(
		checker, counter,
		ktrace_term_release(checker, end, make_loop(checker, test, block, step)));
}

static struct ktrace_term *check_for(struct ktrace_checker *checker,
				     const struct ktrace_syntax *node)
{
	struct ktrace_term *from;

	if (!node->b)
		ktrace_reject(checker, node, "a loop over a map is not supported");
	from = ktrace_check_number(checker, node->a);
	return check_range(checker, node->text, from, ktrace_check_number(checker, node->b),
			   node->c);
}

static struct ktrace_term *check_statement(struct ktrace_checker *checker,
					   const struct ktrace_syntax *node)
{
	checker->span = node->span;
	switch (node->kind) {
	case SYNTAX_BLOCK:
		return check_block(checker, node);
	case SYNTAX_IF:
		return check_if(checker, node);
	case SYNTAX_WHILE:
		return make_loop(checker, attempt(checker, ktrace_check_test, node->a), node->b,
				 NULL);
	case SYNTAX_UNROLL:
		return check_range(
			checker, NULL, ktrace_term_number(checker, 0),
			ktrace_term_number(checker, ktrace_check_literal(checker, node->a)),
			node->b);
	case SYNTAX_FOR:
		return check_for(checker, node);
	case SYNTAX_BREAK:
	case SYNTAX_CONTINUE:
		if (!checker->loops)
			ktrace_reject(checker, node, "this is not in a loop");
		return node->kind == SYNTAX_BREAK ? KTRACE_TERM(checker, BREAK)
						  : KTRACE_TERM(checker, CONTINUE);
	case SYNTAX_RETURN:
		return KTRACE_TERM(checker, RETURN);
	case SYNTAX_LET:
		return ktrace_declare_local(checker, node);
	case SYNTAX_ASSIGN:
		if (node->a->kind == SYNTAX_MAP)
			return ktrace_assign_entry(checker, node);
		return ktrace_assign_local(checker, node->a->text,
					   ktrace_check_term(checker, node->b));
	case SYNTAX_UPDATE:
		return (node->a->kind == SYNTAX_MAP ? ktrace_update_entry
						    : ktrace_update_local)(checker, node, false);
	default:
		return ktrace_check_term(checker, node);
	}
}

static void check_handler(struct ktrace_checker *checker, struct ktrace_handler *handler)
{
	const struct ktrace_syntax *clause = handler->clause;

	checker->handler = handler;
	checker->span = handler->span;
	ktrace_list_for_each(local, handler->locals)
		local->scope = NULL;
	handler->user_stack = NULL;
	handler->predicate = clause->b ? attempt(checker, ktrace_check_test, clause->b) : NULL;
	handler->body = clause->c ? attempt(checker, check_block, clause->c) : NULL;
}

static struct ktrace_checker run_round(struct ktrace_script *script)
{
	struct ktrace_checker checker = { .script = script };

	ktrace_arena_free(&script->terms);
	script->actions.count = script->time_formats.count = 0;
	ktrace_array_for_each(map, &script->maps)
		(*map)->uses = (struct ktrace_uses){};
	ktrace_array_for_each(handler, &script->handlers)
		check_handler(&checker, *handler);
	return checker;
}

void ktrace_check_script(struct ktrace_script *script)
{
	struct ktrace_checker last = {};
	size_t terms = 0;

	script->is_guessing = true;
	for (int round = 0; round < MOST_ROUNDS && terms < MOST_CHECKED_TERMS; round++) {
		last = run_round(script);
		terms += last.terms;
		if (!last.has_learnt && !last.untyped)
			break;
		/* As in "@x = @x + 1". */
		if (!last.has_learnt)
			last.untyped->value = &ktrace_literal;
	}
	script->is_guessing = false;
	if ((last.has_failed || last.has_learnt) && run_round(script).has_learnt)
		ktrace_script_fail(script, (struct ktrace_excerpt){},
				   "the types depend on each other in too long a chain");
}
