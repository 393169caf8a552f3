// SPDX-License-Identifier: GPL-2.0-only
/* Programs, statements and branches. */
#include "lang/generate.h"

#include <assert.h>
#include <sys/param.h>

#include "lang/syntax.h"

void ktrace_emit(struct ktrace_generator *generator, struct ktrace_insn insn)
{
	const struct ktrace_loop *loop = generator->loop;
	bool goes_back = insn.op == KTRACE_OP_JUMP && loop && insn.dst == loop->top;

	/* The last one is the program's end. */
	if (generator->builder->insns.count == KTRACE_MAX_INSNS - 1)
		ktrace_script_fail(
			generator->script, generator->span,
			"by here the clause needs more than %d instructions; split it in two",
			KTRACE_MAX_INSNS);
	insn.mode |= goes_back ? KTRACE_FATAL : 0;
	ktrace_builder_add(generator->builder, insn);
	*ktrace_array_add(&generator->handler->spans) = goes_back ? loop->span : generator->span;
}

uint16_t ktrace_take_registers(struct ktrace_generator *generator, size_t count)
{
	size_t first = 1 + generator->registers;

	if (count > KTRACE_REGISTERS - first)
		ktrace_script_fail(generator->script, generator->span,
				   "by here the clause's values need more than %d bytes",
				   (KTRACE_REGISTERS - 1) * KTRACE_WORD);
	generator->registers += count;
	generator->builder->registers = MAX(generator->builder->registers, generator->registers);
	return count ? first : 0;
}

uint16_t ktrace_new_label(struct ktrace_generator *generator)
{
	if (generator->builder->labels.count == UINT16_MAX)
		ktrace_script_fail(generator->script, generator->span,
				   "the clause has too many branches");
	return ktrace_builder_label(generator->builder);
}

void ktrace_emit_copy(struct ktrace_generator *generator, uint16_t to, uint16_t from, size_t count)
{
	if (to == from || !count)
		return;
	if (count == 1)
		KTRACE_OP(generator, ADD, .dst = to, .a = from);
	else
		KTRACE_OP(generator, COPY, .dst = to, .a = from, .imm = count);
}

/* A few at a time, and then by doubling. */
void ktrace_emit_zeroes(struct ktrace_generator *generator, uint16_t to, size_t count)
{
	size_t done = 0;

	for (; done < MIN(count, 4); done++)
		KTRACE_OP(generator, ADD, .dst = to + done);
	for (; done < count; done *= 2)
		ktrace_emit_copy(generator, to + done, to, MIN(done, count - done));
}

static void emit_jump(struct ktrace_generator *generator, uint16_t label)
{
	KTRACE_OP(generator, JUMP, .mode = KTRACE_ALWAYS, .dst = label);
}

const struct ktrace_term *ktrace_emit_prelude(struct ktrace_generator *generator,
					      const struct ktrace_term *term)
{
	uint16_t first;

	if (term->kind == TERM_SEQUENCE) {
		for (size_t i = 0; i + 1 < term->count; i++)
			ktrace_emit_effect(generator, term->items[i]);
		return term->items[term->count - 1];
	}
	if (term->a->kind == TERM_PAD) {
		first = ktrace_take_registers(generator, ktrace_words(term->a->type));
		ktrace_emit_into(generator, term->a, first);
	} else {
		first = ktrace_emit_value(generator, term->a);
	}
	term->local->first_register = first;
	return term->b;
}

static void emit_connective(struct ktrace_generator *generator, const struct ktrace_term *term,
			    bool truth, uint16_t label)
{
	bool settles = term->kind == TERM_OR;
	uint16_t past = ktrace_new_label(generator);

	ktrace_emit_branch(generator, term->a, settles, settles == truth ? label : past);
	ktrace_emit_branch(generator, term->b, truth, label);
	ktrace_builder_place(generator->builder, past);
}

static void emit_comparison(struct ktrace_generator *generator, const struct ktrace_term *term,
			    bool truth, uint16_t label)
{
	unsigned int mode = term->mode ^ (truth ? 0 : KTRACE_ALWAYS);
	struct ktrace_operand b;
	uint16_t a;

	/* This is how "not" comes here. */
	if (term->b->kind == TERM_NUMBER && !term->b->number && term->mode == KTRACE_EQUAL) {
		ktrace_emit_branch(generator, term->a, !truth, label);
		return;
	}
	a = ktrace_emit_value(generator, term->a);
	b = ktrace_emit_operand(generator, term->b);
	KTRACE_OP(generator, JUMP, .mode = mode, .dst = label, .a = a, .b = b.reg, .imm = b.imm);
}

void ktrace_emit_branch(struct ktrace_generator *generator, const struct ktrace_term *term,
			bool truth, uint16_t label)
{
	size_t registers = generator->registers;

	switch (term->kind) {
	case TERM_NUMBER:
		if (!!term->number == truth)
			emit_jump(generator, label);
		break;
	case TERM_AND:
	case TERM_OR:
		emit_connective(generator, term, truth, label);
		break;
	case TERM_COMPARE:
		emit_comparison(generator, term, truth, label);
		break;
	case TERM_LET:
	case TERM_SEQUENCE:
		ktrace_emit_branch(generator, ktrace_emit_prelude(generator, term), truth, label);
		break;
	default:
		KTRACE_OP(generator, JUMP,
			  .mode = truth ? KTRACE_LESS | KTRACE_GREATER : KTRACE_EQUAL, .dst = label,
			  .a = ktrace_emit_value(generator, term));
	}
	generator->registers = registers;
}

static void emit_arm(struct ktrace_generator *generator, const struct ktrace_term *term,
		     uint16_t to)
{
	if (to)
		ktrace_emit_into(generator, term, to);
	else
		ktrace_emit_effect(generator, term);
}

void ktrace_emit_choice(struct ktrace_generator *generator, const struct ktrace_term *term,
			uint16_t to)
{
	uint16_t otherwise = ktrace_new_label(generator), end = ktrace_new_label(generator);

	ktrace_emit_branch(generator, term->a, false, otherwise);
	emit_arm(generator, term->b, to);
	if (term->c)
		emit_jump(generator, end);
	ktrace_builder_place(generator->builder, otherwise);
	if (term->c)
		emit_arm(generator, term->c, to);
	ktrace_builder_place(generator->builder, end);
}

/* The test comes last, so that a turn takes one jump. */
static void emit_loop(struct ktrace_generator *generator, const struct ktrace_term *term)
{
	const struct ktrace_loop *outer = generator->loop;
	uint16_t test = ktrace_new_label(generator);
	struct ktrace_loop loop = { term->span };

	loop.top = ktrace_new_label(generator);
	loop.next = ktrace_new_label(generator);
	loop.end = ktrace_new_label(generator);
	generator->loop = &loop;
	emit_jump(generator, test);
	ktrace_builder_place(generator->builder, loop.top);
	ktrace_emit_effect(generator, term->b);
	ktrace_builder_place(generator->builder, loop.next);
	if (term->c)
		ktrace_emit_effect(generator, term->c);
	ktrace_builder_place(generator->builder, test);
	ktrace_emit_branch(generator, term->a, true, loop.top);
	ktrace_builder_place(generator->builder, loop.end);
	generator->loop = outer;
}

/* Whether two keys are sure to be equal throughout a hit. */
static bool is_same_key(const struct ktrace_term *one, const struct ktrace_term *other)
{
	if (one->kind != other->kind || one->op != other->op || one->mode != other->mode ||
	    one->number != other->number || one->count != other->count)
		return false;
	for (size_t i = 0; i < one->count; i++)
		if (!is_same_key(one->items[i], other->items[i]))
			return false;
	if (one->kind == TERM_FETCH)
		return one->op == KTRACE_OP_ARG ||
		       (one->op == KTRACE_OP_CONTEXT &&
			(one->mode == KTRACE_CONTEXT_TID || one->mode == KTRACE_CONTEXT_PID));
	return one->kind == TERM_PACK || (one->kind == TERM_UNARY && is_same_key(one->a, other->a));
}

static bool is_lookup(const struct ktrace_term *term)
{
	return term->kind == TERM_MAP && term->op == KTRACE_OP_GET;
}

bool ktrace_is_known(const struct ktrace_generator *generator, const struct ktrace_term *term)
{
	const struct ktrace_term *known = generator->known;

	return known && !generator->loop && is_lookup(term) && term->map == known->map &&
	       is_same_key(term->a, known->a);
}

/* A predicate such as /@start[tid]/ looks up what its clause goes on to use. */
static void remember_lookup(struct ktrace_generator *generator, const struct ktrace_term *term)
{
	while (term->kind == TERM_AND || term->kind == TERM_OR || term->kind == TERM_COMPARE)
		term = term->a;
	if (!is_lookup(term) || !is_same_key(term->a, term->a))
		return;
	generator->known_register = ktrace_emit_value(generator, term);
	generator->known = term;
}

void ktrace_emit_map(struct ktrace_generator *generator, const struct ktrace_term *term,
		     uint16_t to)
{
	const struct ktrace_map_create *shape = &term->map->shape;
	struct ktrace_insn insn = { .op = term->op, .imm = shape->map };

	if (!shape->kind) {
		ktrace_emit_fold(generator, term);
		return;
	}
	if (to && ktrace_is_known(generator, term)) {
		ktrace_emit_copy(generator, to, generator->known_register, shape->value_words);
		return;
	}
	if (term->a && shape->key_words)
		insn.a = ktrace_emit_value(generator, term->a);
	if (term->b)
		insn.b = ktrace_emit_value(generator, term->b);
	if (term->op == KTRACE_OP_INCREASE && shape->kind == KTRACE_MAP_SUM)
		insn.op = KTRACE_OP_AGGREGATE;
	if (insn.op == KTRACE_OP_GET || insn.op == KTRACE_OP_INCREASE ||
	    insn.op == KTRACE_OP_LENGTH)
		insn.dst = to ?: ktrace_take_registers(generator, shape->value_words);
	ktrace_emit(generator, insn);
	if (generator->known && generator->known->map == term->map && !is_lookup(term))
		generator->known = NULL;
}

/* Whether its first words are written before all of its parts have been read. */
static bool is_made_in_steps(const struct ktrace_term *term)
{
	while (term->kind == TERM_PAD && term->a)
		term = term->a;
	return ktrace_words(term->type) > 1 &&
	       (term->kind == TERM_PACK || term->kind == TERM_LET || term->kind == TERM_CHOOSE ||
		term->kind == TERM_SLICE);
}

static void emit_assignment(struct ktrace_generator *generator, const struct ktrace_term *term)
{
	uint16_t to = term->local->first_register;

	if (is_made_in_steps(term->a))
		ktrace_emit_copy(generator, to, ktrace_emit_value(generator, term->a),
				 ktrace_words(term->a->type));
	else
		ktrace_emit_into(generator, term->a, to);
}

static void emit_statement(struct ktrace_generator *generator, const struct ktrace_term *term)
{
	switch (term->kind) {
	case TERM_SEQUENCE:
	case TERM_LET:
		if (term->count || term->b)
			ktrace_emit_effect(generator, ktrace_emit_prelude(generator, term));
		break;
	case TERM_ASSIGN:
		emit_assignment(generator, term);
		break;
	case TERM_CHOOSE:
		ktrace_emit_choice(generator, term, 0);
		break;
	case TERM_LOOP:
		emit_loop(generator, term);
		break;
	case TERM_BREAK:
	case TERM_CONTINUE:
		assert(generator->loop);
		emit_jump(generator,
			  term->kind == TERM_BREAK ? generator->loop->end : generator->loop->next);
		break;
	case TERM_RETURN:
		emit_jump(generator, generator->end);
		break;
	case TERM_STOP:
		KTRACE_OP(generator, STOP);
		break;
	case TERM_ACTION:
		ktrace_emit_action(generator, term);
		break;
	case TERM_MAP:
		ktrace_emit_map(generator, term, 0);
		break;
	default:
		if (term->type->size)
			ktrace_emit_value(generator, term);
	}
}

void ktrace_emit_effect(struct ktrace_generator *generator, const struct ktrace_term *term)
{
	struct ktrace_excerpt span = generator->span;
	size_t registers = generator->registers;

	generator->span = term->span;
	emit_statement(generator, term);
	generator->span = span;
	generator->registers = registers;
}

static void place_locals(struct ktrace_generator *generator, bool needing_zero)
{
	uint16_t first = 1 + generator->registers;

	ktrace_list_for_each(local, generator->handler->locals)
		if (local->type && local->needs_zero == needing_zero)
			local->first_register = ktrace_take_registers(
				generator, local->is_address ? 1 : ktrace_words(local->type));
	if (needing_zero)
		ktrace_emit_zeroes(generator, first, 1 + generator->registers - first);
}

void ktrace_generate(struct ktrace_script *script, struct ktrace_handler *handler)
{
	struct ktrace_generator generator = { script, handler, &handler->program, handler->span };
	uint16_t dropped;

	ktrace_builder_free(&handler->program);
	handler->spans.count = handler->record_bytes = 0;
	dropped = ktrace_new_label(&generator);
	generator.end = ktrace_new_label(&generator);
	if (handler->user_stack) {
		generator.serial = ktrace_take_registers(&generator, 1);
		ktrace_emit_zeroes(&generator, generator.serial, 1);
	}
	if (handler->predicate) {
		remember_lookup(&generator, handler->predicate);
		ktrace_emit_branch(&generator, handler->predicate, false, dropped);
	}
	place_locals(&generator, false);
	place_locals(&generator, true);
	ktrace_emit_effect(&generator, handler->body);
	ktrace_builder_place(generator.builder, generator.end);
	if (handler->user_stack)
		ktrace_emit_user_stack(&generator);
	if (handler->predicate && !handler->is_oneshot)
		KTRACE_OP(&generator, END);
	ktrace_builder_place(generator.builder, dropped);
	if (handler->is_oneshot)
		KTRACE_OP(&generator, STOP);
	else if (handler->predicate)
		KTRACE_OP(&generator, DROP);
	*ktrace_array_add(&handler->spans) = handler->span;
	if (ktrace_builder_finish(generator.builder))
		ktrace_script_fail(script, handler->span, "%s", ktrace_error());
}

void ktrace_generate_condition(struct ktrace_script *script, struct ktrace_builder *builder,
			       uint16_t otherwise)
{
	struct ktrace_handler *handler = script->handlers.items[0];
	struct ktrace_generator generator = { script, handler, builder, handler->span,
					      builder->registers };

	ktrace_emit_branch(&generator, handler->predicate, false, otherwise);
}
