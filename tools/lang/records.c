// SPDX-License-Identifier: GPL-2.0-only
/* The instructions that put actions in the record, as action.h lays them out. */
#include <sys/param.h>

#include "lang/generate.h"

#define FIELD_BYTES(size) (sizeof(struct ktrace_field) + roundup(size, KTRACE_WORD))

static void count_bytes(struct ktrace_generator *generator, size_t bytes)
{
	size_t *total = &generator->handler->record_bytes;

	*total = MIN(*total + (generator->loop ? KTRACE_MAX_RECORD_BYTES : bytes),
		     KTRACE_MAX_RECORD_BYTES);
}

static void emit_put(struct ktrace_generator *generator, uint16_t first, size_t count)
{
	KTRACE_OP(generator, PUT, .a = first, .imm = count);
	count_bytes(generator, count * KTRACE_WORD);
}

static uint16_t start_action(struct ktrace_generator *generator, const struct ktrace_action *action)
{
	uint16_t first = ktrace_take_registers(generator, 1 + action->words);

	KTRACE_OP(generator, ADD, .dst = first, .imm = action->number);
	return first;
}

static struct ktrace_insn prepare_capture(struct ktrace_generator *generator,
					  const struct ktrace_term *term)
{
	bool is_string = term->type->kind == KTRACE_DATA_STRING;
	struct ktrace_insn capture = { KTRACE_OP_CAPTURE, is_string ? KTRACE_STRING : 0 };
	uint32_t most = term->type->size - (is_string ? 0 : KTRACE_WORD);

	capture.a = ktrace_emit_value(generator, term->a);
	if (term->b) {
		capture.b = ktrace_take_registers(generator, 1);
		ktrace_emit_length(generator, term->b, capture.b, most);
	} else {
		capture.imm = most;
	}
	count_bytes(generator, FIELD_BYTES(most));
	return capture;
}

static void emit_strings(struct ktrace_generator *generator, const struct ktrace_term *list)
{
	uint16_t at = ktrace_take_registers(generator, 3), end = at + 1, string = at + 2;
	uint16_t next = ktrace_new_label(generator), done = ktrace_new_label(generator);

	ktrace_emit_into(generator, list, at);
	KTRACE_OP(generator, ADD, .dst = end, .a = at, .imm = KTRACE_JOINED_STRINGS * KTRACE_WORD);
	ktrace_builder_place(generator->builder, next);
	KTRACE_OP(generator, LOAD, .mode = ktrace_mode_of(KTRACE_UINT64), .dst = string, .b = at);
	KTRACE_OP(generator, JUMP, .mode = KTRACE_EQUAL, .dst = done, .a = at, .b = end);
	KTRACE_OP(generator, CAPTURE, .mode = KTRACE_STRING | KTRACE_TAGGED, .a = string,
		  .imm = KTRACE_JOINED_BYTES);
	KTRACE_OP(generator, ADD, .dst = at, .a = at, .imm = KTRACE_WORD);
	KTRACE_OP(generator, JUMP, .mode = KTRACE_GREATER | KTRACE_FATAL, .dst = next, .a = string);
	ktrace_builder_place(generator->builder, done);
	KTRACE_OP(generator, ADD, .dst = end);
	KTRACE_OP(generator, COMPARE, .mode = KTRACE_GREATER, .dst = string, .a = string);
	emit_put(generator, end, 2);
	count_bytes(generator,
		    KTRACE_JOINED_STRINGS * (KTRACE_WORD + FIELD_BYTES(KTRACE_JOINED_BYTES)));
}

void ktrace_emit_action(struct ktrace_generator *generator, const struct ktrace_term *term)
{
	const struct ktrace_action *action = term->action;
	struct ktrace_insn captures[KTRACE_MAX_ARGUMENTS] = {};
	uint16_t first = start_action(generator, action), at = first + 1;

	for (size_t i = 0; i < term->count; at += action->arguments[i++].words) {
		if (action->arguments[i].carriage == KTRACE_AS_WORDS)
			ktrace_emit_into(generator, term->items[i], at);
		else if (action->arguments[i].carriage == KTRACE_AS_FRAMES)
			KTRACE_OP(generator, STACK, .dst = at, .imm = action->arguments[i].words);
		else if (action->arguments[i].carriage == KTRACE_AS_FIELD)
			captures[i] = prepare_capture(generator, term->items[i]);
	}
	emit_put(generator, first, 1 + action->words);
	for (size_t i = 0; i < term->count; i++) {
		generator->span = term->items[i]->span;
		if (captures[i].op)
			ktrace_emit(generator, captures[i]);
	}
	if (action->kind == KTRACE_DO_JOIN)
		emit_strings(generator, term->a);
}

/* The action is made here, since only now is it known where the map is kept. */
void ktrace_emit_fold(struct ktrace_generator *generator, const struct ktrace_term *term)
{
	struct ktrace_script *script = generator->script;
	struct ktrace_action *action = ktrace_arena_get(&script->terms, sizeof(*action));
	uint16_t first;

	*action =
		(struct ktrace_action){ KTRACE_DO_FOLD, script->actions.count,
					.words = term->map->shape.key_words + 1, .map = term->map };
	*ktrace_array_add(&script->actions) = action;
	first = start_action(generator, action);
	ktrace_emit_into(generator, term->a, first + 1);
	ktrace_emit_into(generator, term->b, first + action->words);
	emit_put(generator, first, 1 + action->words);
}

void ktrace_emit_user_stack(struct ktrace_generator *generator)
{
	uint16_t unused = ktrace_new_label(generator), first;

	KTRACE_OP(generator, JUMP, .mode = KTRACE_EQUAL, .dst = unused, .a = generator->serial);
	first = start_action(generator, generator->handler->user_stack);
	ktrace_emit_copy(generator, first + 1, generator->serial, 1);
	emit_put(generator, first, 2);
	KTRACE_OP(generator, USER_STACK);
	ktrace_builder_place(generator->builder, unused);
	count_bytes(generator, KTRACE_MAX_RECORD_BYTES);
}
