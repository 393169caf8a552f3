// SPDX-License-Identifier: GPL-2.0-only
#include "lang/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "lang/contents.h"
#include "output/diagnostic.h"

#define LONGEST_CAT (1 << 20)
#define BUFFER_BYTES (64 << 10)

/* One action in a record. */
struct errand {
	const struct ktrace_action *action;
	const uint64_t *words, *fields; /* each moves on as arguments are taken */
	const uint64_t *next, *end;	/* of the record */
};

static const uint64_t *skip_field(const uint64_t *at, const uint64_t *end)
{
	if (at < end)
		ktrace_field_take(&at);
	return at;
}

/* Steps to the next action. Returns false at the record's end. */
static inline bool advance(const struct ktrace_script *script, struct errand *errand)
{
	const uint64_t *at = errand->next, *end = errand->end;
	const struct ktrace_action *action;

	if (at >= end || *at >= script->actions.count)
		return false;
	errand->action = action = script->actions.items[*at];
	errand->words = at + 1;
	errand->fields = at = errand->words + action->words;
	for (size_t i = 0; i < action->fields; i++)
		at = skip_field(at, end);
	if (action->kind == KTRACE_DO_JOIN) {
		while (at < end && *at)
			at = skip_field(at + 1, end);
		at += 2;
	} else if (action->kind == KTRACE_DO_USER_STACK && at < end) {
		at = skip_field(at + 1, end);
	}
	errand->next = at;
	return at <= end;
}

void ktrace_runtime_flush(struct ktrace_runtime *runtime)
{
	struct ktrace_writer *writer = &runtime->writer;

	writer->buffer = runtime->out.start;
	writer->used = ktrace_text_length(&runtime->out);
	ktrace_writer_flush(writer);
	ktrace_text_cut(&runtime->out, 0);
}

/* Starts a piece of text, which JSON wraps in an object of @type. */
static inline struct ktrace_renderer begin_text(struct ktrace_runtime *runtime, const char *type)
{
	bool is_json = runtime->notation == KTRACE_NOTATION_JSON;

	if (is_json) {
		ktrace_text_literal(&runtime->out, "{\"type\": \"");
		ktrace_text_add(&runtime->out, type, strlen(type));
		ktrace_text_literal(&runtime->out, "\", \"data\": ");
	}
	runtime->piece = ktrace_text_length(&runtime->out);
	return (struct ktrace_renderer){ runtime, &runtime->out,
					 is_json ? KTRACE_RENDER_RAW : KTRACE_RENDER_TERMINAL };
}

/* Folded stacks go to another program, so all other text goes to standard error. */
static inline void end_text(const struct ktrace_renderer *to, const char *ending)
{
	size_t start = to->runtime->piece;

	if (to->how == KTRACE_RENDER_RAW)
		ktrace_render_quote(to, start);
	if (to->how != KTRACE_RENDER_TERMINAL)
		ktrace_text_literal(to->out, "}\n");
	else if (ending)
		ktrace_text_string(to->out, ending);
	if (to->runtime->notation == KTRACE_NOTATION_FOLDED &&
	    ktrace_text_length(to->out) > start) {
		fwrite(to->out->start + start, 1, ktrace_text_length(to->out) - start, stderr);
		ktrace_text_cut(to->out, start);
	}
}

/* For an argument that is not a field. */
static inline const void *take_value(const struct ktrace_runtime *runtime, struct errand *errand,
				     const struct ktrace_argument *argument)
{
	const uint64_t *words = errand->words;

	errand->words += argument->words;
	if (argument->carriage == KTRACE_AS_TASK)
		return (const char *)runtime->task + argument->offset;
	return argument->constant ?: words;
}

static inline uint64_t take_number(const struct ktrace_runtime *runtime, struct errand *errand,
				   const struct ktrace_argument *argument)
{
	const void *value = take_value(runtime, errand, argument);

	return argument->carriage == KTRACE_AS_TASK ? *(const uint32_t *)value
						    : *(const uint64_t *)value;
}

static void put_argument(const struct ktrace_renderer *to, struct errand *errand,
			 const struct ktrace_argument *argument, char variant)
{
	const struct ktrace_datatype *type = argument->type;
	const uint64_t *words = take_value(to->runtime, errand, argument);
	const struct ktrace_field *field;

	if (argument->carriage == KTRACE_AS_FIELD) {
		field = ktrace_field_take(&errand->fields);
		ktrace_render_bytes(to, type, (const char *)(field + 1), field->size, variant);
	} else if (argument->carriage == KTRACE_AS_FRAMES) {
		ktrace_render_frames(to, type, words, argument->words);
	} else if (type->kind == KTRACE_DATA_STRING && to->how != KTRACE_RENDER_JSON) {
		ktrace_render_bytes(to, type, (const char *)words,
				    strnlen((const char *)words, type->size), 0);
	} else if (variant) {
		ktrace_render_bytes(to, type, (const char *)(words + 1),
				    MIN(*words, type->size - KTRACE_WORD), variant);
	} else {
		ktrace_render(to, type, words);
	}
}

static void put_formatted(const struct ktrace_renderer *to, struct errand *errand)
{
	const struct ktrace_argument *argument = errand->action->arguments;

	for (const struct ktrace_directive *directive = errand->action->format;;
	     directive++, argument++) {
		size_t start;

		if (directive->length > sizeof(uint64_t))
			ktrace_text_add(to->out, directive->text, directive->length);
		else
			to->out->at = (char *)memcpy(ktrace_text_reserve(to->out, sizeof(uint64_t)),
						     directive->text, sizeof(uint64_t)) +
				      directive->length;
		if (!directive->conversion)
			return;
		start = ktrace_text_length(to->out);
		if (!ktrace_is_number(argument->type)) {
			put_argument(to, errand, argument, directive->variant);
			if (directive->precision >= 0)
				ktrace_text_cut(to->out, MIN(ktrace_text_length(to->out),
							     start + directive->precision));
		} else if (directive->conversion == 'c' && !argument->type->is_literal) {
			ktrace_render_traced(
				to, &(char){ take_number(to->runtime, errand, argument) }, 1);
		} else {
			ktrace_directive_put_number(directive, to->out,
						    take_number(to->runtime, errand, argument));
		}
		if (directive->width)
			ktrace_directive_pad(directive, to->out, start);
	}
}

static void print_value(struct ktrace_runtime *runtime, struct errand *errand)
{
	const struct ktrace_argument *argument = errand->action->arguments;
	struct ktrace_renderer to = begin_text(runtime, "value");

	if (to.how == KTRACE_RENDER_RAW && argument->carriage != KTRACE_AS_FIELD &&
	    argument->carriage != KTRACE_AS_FRAMES)
		to.how = KTRACE_RENDER_JSON;
	put_argument(&to, errand, argument, 0);
	end_text(&to, "\n");
}

static void join(struct ktrace_runtime *runtime, struct errand *errand)
{
	struct ktrace_renderer to = begin_text(runtime, "join");
	const uint64_t *at = errand->fields;

	while (*at++) {
		const struct ktrace_field *field = ktrace_field_take(&at);

		ktrace_render_traced(&to, (const char *)(field + 1), field->size);
		ktrace_text_string(to.out, field->flags & KTRACE_FIELD_CUT ? ".." : "");
		ktrace_text_string(to.out, at[0] || at[1] ? errand->action->text : "");
	}
	ktrace_text_string(to.out, *at ? ".." : "");
	end_text(&to, "\n");
}

/* A file keeps its lines and columns, and is otherwise as little trusted as traced text. */
static void put_file(const struct ktrace_renderer *to, const char *bytes, size_t size)
{
	for (size_t at = 0, length; at < size; at += length + 1) {
		for (length = 0; at + length < size && bytes[at + length] != '\n' &&
				 bytes[at + length] != '\t';)
			length++;
		ktrace_render_traced(to, bytes + at, length);
		ktrace_text_add(to->out, bytes + at + length, at + length < size);
	}
}

static void cat(struct ktrace_runtime *runtime, struct errand *errand)
{
	struct ktrace_text path = {}, bytes = {};
	struct ktrace_renderer to = { runtime, &path, KTRACE_RENDER_RAW };
	ssize_t got = -1;
	int fd;

	put_formatted(&to, errand);
	ktrace_text_add(&path, "", 1);
	fd = open(path.start, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	while (fd >= 0 && ktrace_text_length(&bytes) < LONGEST_CAT &&
	       (got = read(fd, ktrace_text_reserve(&bytes, BUFSIZ), BUFSIZ)) > 0)
		bytes.at += got;
	if (got)
		ktrace_say("cat: %s: %s", path.start,
			   got < 0 ? strerror(errno) : "only the first MiB is shown");
	if (fd >= 0) {
		close(fd);
		to = begin_text(runtime, "cat");
		put_file(&to, bytes.start, ktrace_text_length(&bytes));
		end_text(&to, NULL);
	}
	ktrace_text_free(&path);
	ktrace_text_free(&bytes);
}

static int read_rows(struct ktrace_runtime *runtime, struct ktrace_rows *rows, uint64_t top,
		     bool shows_zero)
{
	const struct ktrace_script_map *map = rows->map;
	int error = map->key ? ktrace_rows_read(rows, runtime, top) : 0;

	if (shows_zero && map->key && !rows->rows.count && !map->key->count &&
	    (map->fold == KTRACE_FOLD_COUNT || map->fold == KTRACE_FOLD_SUM))
		ktrace_array_add(&rows->rows)->label = "";
	return error;
}

static bool is_emptied_later(const struct ktrace_script *script, struct errand errand)
{
	const struct ktrace_script_map *map = errand.action->map;

	while (advance(script, &errand))
		if (errand.action->map == map && (errand.action->kind == KTRACE_DO_CLEAR ||
						  errand.action->kind == KTRACE_DO_ZERO))
			return true;
	return false;
}

/* What is printed and then cleared is taken out in one step, so that no update falls between. */
static int print_map(struct ktrace_runtime *runtime, struct errand *errand)
{
	const struct ktrace_action *action = errand->action;
	uint64_t top = action->count ? take_number(runtime, errand, &action->arguments[0]) : 0;
	uint64_t divisor =
		action->count > 1 ? take_number(runtime, errand, &action->arguments[1]) : 0;
	struct ktrace_rows rows = { action->map, .divisor = divisor ?: 1 };
	int error = is_emptied_later(runtime->script, *errand)
			    ? ktrace_contents_take(runtime, rows.map)
			    : 0;

	error = error ?: read_rows(runtime, &rows, top, true);
	if (!error)
		ktrace_rows_print(&rows, runtime);
	ktrace_rows_free(&rows);
	return error;
}

static int carry_out(struct ktrace_runtime *runtime, struct errand *errand)
{
	const struct ktrace_action *action = errand->action;
	struct ktrace_renderer to;

	switch (action->kind) {
	case KTRACE_DO_PRINTF:
		to = begin_text(runtime, "printf");
		put_formatted(&to, errand);
		end_text(&to, NULL);
		break;
	case KTRACE_DO_PRINT:
		print_value(runtime, errand);
		break;
	case KTRACE_DO_TIME:
		to = begin_text(runtime, "time");
		ktrace_render_time(&to, action->text, runtime->time);
		end_text(&to, NULL);
		break;
	case KTRACE_DO_CAT:
		cat(runtime, errand);
		break;
	case KTRACE_DO_JOIN:
		join(runtime, errand);
		break;
	case KTRACE_DO_EXIT:
		runtime->exit_status = take_number(runtime, errand, action->arguments) & 0xff;
		break;
	case KTRACE_DO_PRINT_MAP:
		return print_map(runtime, errand);
	case KTRACE_DO_CLEAR:
	case KTRACE_DO_ZERO:
		return ktrace_contents_clear(runtime, action->map, action->kind == KTRACE_DO_ZERO);
	case KTRACE_DO_FOLD:
		ktrace_contents_fold(runtime, action->map, errand->words);
		break;
	case KTRACE_DO_USER_STACK:
		break;
	}
	return 0;
}

static void print_count(struct ktrace_runtime *runtime, const char *type, const char *member,
			uint64_t count, const char *before, const char *after)
{
	struct ktrace_renderer to = begin_text(runtime, type);

	if (to.how == KTRACE_RENDER_RAW) {
		to.how = KTRACE_RENDER_JSON;
		ktrace_text_printf(to.out, "{\"%s\": %" PRIu64 "}", member, count);
	} else {
		ktrace_text_printf(to.out, "%s %" PRIu64 " %s", before, count, after);
	}
	end_text(&to, "\n");
}

void ktrace_runtime_announce(struct ktrace_runtime *runtime, size_t probes)
{
	print_count(runtime, "attached_probes", "probes", probes, "Attaching",
		    probes == 1 ? "probe..." : "probes...");
}

int ktrace_runtime_take(struct ktrace_runtime *runtime, const struct ktrace_event *event)
{
	const struct ktrace_script *script = runtime->script;
	struct errand errand = { .next = event->words, .end = event->words + event->word_count };
	int error = 0;

	if (event->site == KTRACE_NOTICE_LOST) {
		print_count(runtime, "lost_events", "events", event->words[0], "Lost", "events");
		return 0;
	}
	runtime->time = event->time;
	runtime->task = event->task;
	runtime->pid = event->task->pid;
	/* The copy of a user stack comes last, and the actions before it use it. */
	for (struct errand ahead = errand; script->names_user_code && advance(script, &ahead);)
		if (ahead.action->kind == KTRACE_DO_USER_STACK && ahead.fields < ahead.next)
			ktrace_keep_user_stack(runtime, *ahead.words,
					       (const void *)(ahead.fields + 1));
	while (!error && errand.next < errand.end && advance(script, &errand))
		error = carry_out(runtime, &errand);
	if (ktrace_text_length(&runtime->out) > BUFFER_BYTES)
		ktrace_runtime_flush(runtime);
	/* The budget can run out within a join, and nowhere else within an action. */
	if (!error && errand.next != errand.end &&
	    !(errand.action && errand.action->kind == KTRACE_DO_JOIN))
		return ktrace_fail(-EPROTO, "a record does not fit the script");
	return error;
}

static int compare_maps(const void *one, const void *other)
{
	return strcmp((*(struct ktrace_script_map *const *)one)->name,
		      (*(struct ktrace_script_map *const *)other)->name);
}

int ktrace_runtime_print_maps(struct ktrace_runtime *runtime)
{
	const struct ktrace_script_map *maps[KTRACE_MAX_MAPS];
	bool needs_gap = runtime->notation == KTRACE_NOTATION_TEXT;
	size_t count = 0;
	int error = 0;

	runtime->pid = 0;
	ktrace_array_for_each(map, &runtime->script->maps)
		if ((*map)->name && (*map)->value)
			maps[count++] = *map;
	qsort(maps, count, sizeof(void *), compare_maps);
	for (size_t i = 0; i < count && !error; i++) {
		struct ktrace_rows rows = { maps[i], .divisor = 1 };

		error = read_rows(runtime, &rows, 0, !runtime->maps[maps[i]->index].was_cleared);
		if (!error && rows.rows.count) {
			ktrace_text_string(&runtime->out, needs_gap ? "\n\n" : "");
			needs_gap = false;
			ktrace_rows_print(&rows, runtime);
		}
		ktrace_rows_free(&rows);
	}
	return error;
}

void ktrace_runtime_free(struct ktrace_runtime *runtime)
{
	for (size_t i = 0; i < runtime->script->maps.count; i++)
		ktrace_contents_free(&runtime->maps[i]);
	for (size_t i = 0; i < ARRAY_SIZE(runtime->kernel_stacks); i++)
		free(runtime->kernel_stacks[i].items);
	free(runtime->user_stacks.items);
	free(runtime->stack_of_serial.items);
	ktrace_table_free(&runtime->user_stack_numbers);
	ktrace_arena_free(&runtime->arena);
	ktrace_text_free(&runtime->out);
	ktrace_text_free(&runtime->scratch);
}
