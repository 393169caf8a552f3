/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A script, from its text to its programs. The passes, in order:
 *
 *	preprocess.c	blanks out comments and directives, and notes the macros
 *	tokens.c	cuts tokens with lexer.l, and expands the macros
 *	parser.y	builds the tree of syntax.h
 *	declare.c	takes in the settings and the script's own types
 *	handlers.c	makes one handler for each probe of each clause
 *	check.c		types each handler and lowers it to the terms of term.h
 *	storage.c	chooses the cheapest kind of map that each use allows
 *	generate.c	turns terms into instructions
 *	verify.c	asks the module's verifier, so that a refusal has a line
 *
 * A pass that finds a mistake calls ktrace_script_fail(), which does not return.
 * All that the passes allocate belongs to the script.
 *
 * What a program cannot do in the kernel, such as printing, it puts in its record
 * as an action. runtime.h carries those out.
 */
#ifndef KTRACE_LANG_SCRIPT_H
#define KTRACE_LANG_SCRIPT_H

#include <setjmp.h>
#include <stdio.h>

#include "base/clock.h"
#include "lang/arena.h"
#include "lang/datatype.h"
#include "program/builder.h"
#include "symbols/addresses.h"
#include "symbols/resolve.h"
#include "symbols/tracepoints.h"

#define KTRACE_MAX_SCRIPT_BYTES (1 << 20)
#define KTRACE_MAX_NESTING 1000

/* Offsets in the script's text. */
struct ktrace_excerpt {
	uint32_t start, end;
};

enum ktrace_missing {
	KTRACE_MISSING_DEFAULT, /* an error, unless the clause has other probes */
	KTRACE_MISSING_ERROR,
	KTRACE_MISSING_WARN,
	KTRACE_MISSING_IGNORE,
};

struct ktrace_settings {
	uint32_t stored_bytes;	/* of a string or a buffer in a variable or a map */
	uint32_t printed_bytes; /* of one that goes straight to the output */
	uint32_t map_keys;
	enum ktrace_stack_mode stack_mode;
	enum ktrace_missing missing_probes;
	bool prints_maps;
};

enum ktrace_occasion {
	KTRACE_AT_PROBE,
	KTRACE_AT_BEGIN,
	KTRACE_AT_END
};

/* One clause at one probe. */
struct ktrace_handler {
	const struct ktrace_syntax *clause;
	struct ktrace_excerpt span; /* of the probe's name */
	enum ktrace_occasion moment;
	struct ktrace_probe_name name;
	struct ktrace_tracepoint *tracepoint;
	bool is_oneshot;
	bool is_listed;	   /* among several of its clause */
	bool is_expanded;  /* from a glob */
	bool is_unchecked; /* there is no telling here whether it exists */
	bool wants_prototypes;

	struct ktrace_local *locals;
	struct ktrace_term *predicate, *body;
	const struct ktrace_action *user_stack; /* if it copies one */

	struct ktrace_builder program;
	KTRACE_ARRAY(struct ktrace_excerpt) spans; /* one for each instruction */
	size_t record_bytes;			   /* the most that a hit puts */
};

enum ktrace_fold {
	KTRACE_FOLD_NONE, /* values are assigned */
	KTRACE_FOLD_COUNT,
	KTRACE_FOLD_SUM,
	KTRACE_FOLD_MIN,
	KTRACE_FOLD_MAX,
	KTRACE_FOLD_AVG,
	KTRACE_FOLD_STATS,
	/* The bucket's number follows the key of these two. */
	KTRACE_FOLD_HIST,
	KTRACE_FOLD_LHIST,
};

struct ktrace_buckets {
	int64_t low, high, step; /* of lhist() */
	uint64_t bits;		 /* hist() has 2^bits buckets for each power of two */
};

static inline uint64_t ktrace_buckets_inside(const struct ktrace_buckets *buckets)
{
	return ((uint64_t)buckets->high - buckets->low - 1) / buckets->step + 1;
}

/* What a script does with a map. */
struct ktrace_uses {
	bool set, added_to, read, deleted, counted, printed, emptied;
	bool deleted_on_return, cleared_at_end;
	bool foreign_key; /* one that is not `tid` */
};

struct ktrace_script_map {
	const char *name; /* NULL for one of the compiler's own */
	struct ktrace_excerpt span;
	const struct ktrace_datatype *key; /* a tuple; NULL until it is known */
	const struct ktrace_datatype *value;
	enum ktrace_fold fold;
	struct ktrace_buckets buckets;
	uint32_t declared_keys;
	bool is_assigned; /* somewhere, even if the type of that is not known */
	struct ktrace_uses uses;

	unsigned int index;		/* in the script */
	struct ktrace_map_create shape; /* with its number; of no kind if the runtime keeps it */
	bool avoids_tasks;		/* the task words were taken */
};

/* The compiler's own maps. */
enum ktrace_helper {
	KTRACE_HELPER_STACKS,
	KTRACE_HELPER_DEEP_STACKS,
	KTRACE_HELPER_STACK_SERIAL, /* numbers the copies of user stacks */
	KTRACE_HELPER_FUNCTIONS,    /* from a site to the text of `func` */
	KTRACE_HELPER_PROBES,
	KTRACE_HELPERS
};

#define KTRACE_SHALLOW_FRAMES 32
#define KTRACE_MAX_FRAMES 127
#define KTRACE_DEEP_STACK (1ULL << 32) /* in the id of one from the second table */
#define KTRACE_SITE_NAME_BYTES 128
#define KTRACE_PRINTED_PATH_BYTES 1024

/* Starts out zeroed, but for the first group. */
struct ktrace_script {
	const char *name;
	struct ktrace_kernel *kernel;
	char *const *parameters;
	size_t parameter_count;
	pid_t child, target;
	bool is_only_checked;
	const char *condition_probe; /* if set, the text is only a condition on this probe */

	char *text; /* as it was given */
	char *code; /* after preprocessing, at the same offsets */
	size_t size;
	struct ktrace_arena arena;
	struct ktrace_arena terms; /* of the checker's latest round */
	struct ktrace_macros *macros;
	struct ktrace_syntax *items;
	struct ktrace_types *types;
	struct ktrace_settings settings;
	struct ktrace_tracepoints tracepoints;
	struct ktrace_addresses addresses;
	uint64_t start_time;

	KTRACE_ARRAY(struct ktrace_handler *) handlers;
	KTRACE_ARRAY(struct ktrace_script_map *) maps;
	struct ktrace_script_map *helpers[KTRACE_HELPERS];
	uint32_t kernel_maps;
	KTRACE_ARRAY(struct ktrace_action *) actions;
	KTRACE_ARRAY(const char *) time_formats;
	bool names_user_code;

	jmp_buf *escape;
	bool is_guessing; /* a mistake may only mean that a type is not known yet */
	struct ktrace_excerpt mistake_span;
	char mistake[512];
};

/* After a failure of these two, ktrace_script_explain() shows the mistake. */
int ktrace_script_compile(struct ktrace_script *script, const char *text, size_t size);

/* Makes the programs anew, once a map's @avoids_tasks has been set. */
int ktrace_script_regenerate(struct ktrace_script *script);

void ktrace_script_explain(const struct ktrace_script *script);
void ktrace_script_dump(const struct ktrace_script *script, FILE *out);
void ktrace_script_free(struct ktrace_script *script);

/* Writes a message to standard error, with the line that it is about and a caret. */
void ktrace_script_tell(const struct ktrace_script *script, struct ktrace_excerpt span,
			const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Whether the script goes on without a probe that does not exist. */
bool ktrace_script_forgives(const struct ktrace_script *script,
			    const struct ktrace_handler *handler);

/* For the passes. */

int ktrace_script_try(struct ktrace_script *script, void (*passes)(struct ktrace_script *script));
void ktrace_script_fail(struct ktrace_script *script, struct ktrace_excerpt span,
			const char *format, ...) __attribute__((format(printf, 3, 4), noreturn));

void ktrace_preprocess(struct ktrace_script *script);
void ktrace_parse(struct ktrace_script *script);
void ktrace_declare(struct ktrace_script *script);
void ktrace_make_handlers(struct ktrace_script *script);
void ktrace_check_script(struct ktrace_script *script);
void ktrace_choose_storage(struct ktrace_script *script);
struct ktrace_script_map *ktrace_map_add(struct ktrace_script *script, struct ktrace_excerpt span);
struct ktrace_script_map *ktrace_map_helper(struct ktrace_script *script, enum ktrace_helper which,
					    struct ktrace_excerpt span);
void ktrace_generate(struct ktrace_script *script, struct ktrace_handler *handler);
void ktrace_verify_handler(struct ktrace_script *script, const struct ktrace_handler *handler);

#endif
