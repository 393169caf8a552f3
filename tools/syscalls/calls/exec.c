// SPDX-License-Identifier: GPL-2.0-only
/*
 * An exec that works takes its caller's memory with it, so a string that was
 * not resident at the entry cannot be read later, and a long list outruns the
 * entry's budget. The kernel has copied all of them to the new stack, though,
 * and what the entry missed is taken from that image.
 */
#include <inttypes.h>
#include <sys/param.h>

#include "syscalls/shapes.h"

enum {
	ARGUMENTS,
	ENVIRONMENT
};

static void capture_list(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			 unsigned int index)
{
	struct ktrace_builder *builder = capture->builder;
	bool is_abbreviated = capture->manner & KTRACE_ABBREVIATED;
	unsigned int word = ktrace_model_long(capture->syscall->model);
	uint16_t address = ktrace_capture_value(capture, index),
		 done = ktrace_builder_label(builder);
	uint16_t size = ktrace_builder_constant(builder, 0),
		 at = ktrace_builder_registers(builder, 1);
	uint16_t again = ktrace_capture_turn(capture, done), string;

	KTRACE_EMIT(builder, ADD, .dst = at, .a = address, .b = size);
	string = ktrace_capture_load(capture, at, 0, word);
	KTRACE_EMIT(builder, ADD, .dst = size, .a = size, .imm = word);
	KTRACE_EMIT(builder, JUMP, .mode = KTRACE_EQUAL, .dst = done, .a = string);
	if (shape->length == ARGUMENTS && is_abbreviated)
		KTRACE_EMIT(builder, JUMP, .mode = KTRACE_GREATER, .dst = done, .a = size,
			    .imm = (int64_t)word * capture->style->string_limit);
	if (shape->length == ARGUMENTS || !is_abbreviated)
		ktrace_capture_bytes(capture, string, 0, capture->style->string_limit,
				     KTRACE_STRING);
	KTRACE_EMIT(builder, JUMP, .mode = KTRACE_ALWAYS, .dst = again);
	ktrace_builder_place(builder, done);
	ktrace_capture_bytes(capture, address, size, 0, 0);
}

/* The strings of one list in an image. */
struct cursor {
	const char *at, *end;
	uint64_t count;
};

static const char *next_string(struct cursor *cursor)
{
	const char *string = cursor->at;
	const char *nul = string < cursor->end ? memchr(string, 0, cursor->end - string) : NULL;

	cursor->at = nul ? nul + 1 : cursor->end;
	return nul ? string : NULL;
}

/* A script's interpreter has put its own words, and then the script's name, for the first one. */
static struct cursor open_list(const struct ktrace_image *image, int list)
{
	struct cursor cursor = { image->strings, image->strings_end, image->arg_count };

	if (list == ENVIRONMENT) {
		while (cursor.count-- && next_string(&cursor))
			;
		cursor.count = image->env_count;
		return cursor;
	}
	for (struct cursor rest = cursor; image->is_interpreted && rest.count > 1;) {
		next_string(&rest);
		rest.count--;
		if (!strncmp(rest.at, image->filename, rest.end - rest.at))
			return rest;
	}
	return cursor;
}

static void put_word(struct ktrace_view *view, uint64_t address, const char *copy)
{
	const struct ktrace_field *field = ktrace_find(view, address, 0, KTRACE_FIELD_STRING);

	if (copy && (!field || field->flags & KTRACE_FIELD_MISSING))
		ktrace_put_limited(view, copy, strlen(copy), 0);
	else
		ktrace_put_value(view, STRING, address);
}

static void put_words(struct ktrace_view *view, const char *addresses, uint64_t known,
		      struct cursor cursor, bool is_whole)
{
	unsigned int word = ktrace_model_long(view->model);

	put(view, "[");
	for (uint64_t i = 0; i < cursor.count || !is_whole; i++) {
		const char *copy = next_string(&cursor);

		if (i)
			put(view, ", ");
		if (ktrace_has_enough(view, i) || (i >= known && !copy)) {
			view->is_partial |= !ktrace_has_enough(view, i);
			put(view, "...");
			break;
		}
		put_word(view, i < known ? ktrace_load(addresses + i * word, word, false) : 0,
			 copy);
	}
	put(view, "]");
}

static void print_list(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	const struct ktrace_field *field = ktrace_find(view, value, SIZE_MAX, 0);
	unsigned int word = ktrace_model_long(view->model);
	const char *addresses = field ? (const char *)(field + 1) : NULL;
	uint64_t known = field ? field->size / word : 0;
	bool is_whole = known && !ktrace_load(addresses + (known - 1) * word, word, false);
	struct cursor cursor =
		view->image ? open_list(view->image, shape->length) : (struct cursor){};

	if (is_whole)
		known--;
	if (is_whole || !view->image)
		cursor.count = known;
	is_whole |= view->image != NULL;
	if (!value || !(view->manner & KTRACE_VERBOSE) || (!is_whole && !known)) {
		view->is_partial |= value && view->manner & KTRACE_VERBOSE;
		ktrace_put_address(view, value);
	} else if (shape->length == ENVIRONMENT && view->manner & KTRACE_ABBREVIATED) {
		view->is_partial |= !is_whole;
		putf(view, "%#" PRIx64 " /* %" PRIu64 "%s var%s */", value, cursor.count,
		     is_whole ? "" : "+", cursor.count == 1 ? "" : "s");
	} else {
		put_words(view, addresses, known, cursor, is_whole);
	}
}

static void print_program(struct ktrace_view *view, const struct ktrace_shape *shape,
			  uint64_t value)
{
	const struct ktrace_field *field = ktrace_find(view, value, 0, KTRACE_FIELD_STRING);
	const char *path = view->image ? view->image->filename : NULL;

	if (!path || (field && !(field->flags & KTRACE_FIELD_MISSING))) {
		ktrace_print_path(view, shape, value);
		return;
	}
	/* The kernel spells a path below a descriptor as /dev/fd/N/PATH. */
	if (view->signature->args[0] == DIRFD && (int)view->args[0] >= 0 &&
	    !strncmp(path, "/dev/fd/", strlen("/dev/fd/"))) {
		path = strchrnul(path + strlen("/dev/fd/"), '/');
		path += *path == '/';
	}
	ktrace_put_quoted(view, path, strlen(path), 0);
	ktrace_note_path(view, path, strlen(path));
}

/* clang-format off */
#define EXECS		(ON_FILE | KTRACE_CALL_PROCESS | KTRACE_CALL_EXECS)
#define LIST(which)	REFERENCE(print_list, capture_list, .length = which)
#define PROGRAM		REFERENCE(print_program, ktrace_capture_string, .count = PATH_MAX - 1)

const struct ktrace_description ktrace_exec_calls[] = {
	CALL(execve, EXECS, ARGS(PROGRAM, LIST(ARGUMENTS), LIST(ENVIRONMENT))),
	CALL(execveat, EXECS | ON_FD,
	     ARGS(DIRFD, PROGRAM, LIST(ARGUMENTS), LIST(ENVIRONMENT), FLAGS(at))),
	{}
};
/* clang-format on */
