/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The checker. A map or a variable takes its type from all that is put in it,
 * wherever that stands, so the checker goes over the script until no type
 * changes. Until then it only guesses, and passes over what fails.
 */
#ifndef KTRACE_LANG_CHECK_H
#define KTRACE_LANG_CHECK_H

#include "base/nearest.h"
#include "lang/action.h"
#include "lang/syntax.h"
#include "lang/term.h"

struct ktrace_reach {
	struct ktrace_reach *outer;
	bool is_closed;
};

struct ktrace_checker {
	struct ktrace_script *script;
	struct ktrace_handler *handler; /* NULL outside clauses */
	struct ktrace_excerpt span;	/* of what is being checked */
	struct ktrace_reach *scope;
	unsigned int loops;
	size_t terms;
	bool has_learnt, has_failed;
	struct ktrace_script_map *untyped; /* the first that was set somewhere, and read too soon */
};

#define ktrace_reject(checker, at, ...) \
	ktrace_script_fail((checker)->script, (at)->span, __VA_ARGS__)
#define ktrace_describe(checker, type) ktrace_datatype_describe(&(checker)->script->terms, type)

/* term.c: these fold constants, and check nothing. */

struct ktrace_term *ktrace_term_make(struct ktrace_checker *checker, struct ktrace_term term)
	__attribute__((returns_nonnull));

#define KTRACE_TERM(checker, name, ...) \
	ktrace_term_make(checker, (struct ktrace_term){ TERM_##name, __VA_ARGS__ })

struct ktrace_term **ktrace_term_list(struct ktrace_checker *checker, size_t count);
struct ktrace_term *ktrace_term_number(struct ktrace_checker *checker, uint64_t value);
struct ktrace_term *ktrace_term_string(struct ktrace_checker *checker, const char *text);
struct ktrace_term *ktrace_term_context(struct ktrace_checker *checker, enum ktrace_context which,
					const struct ktrace_datatype *type);
struct ktrace_term *ktrace_term_binary(struct ktrace_checker *checker, enum ktrace_op op,
				       const struct ktrace_datatype *type, struct ktrace_term *a,
				       struct ktrace_term *b);
/* The same, on a number, and with the type of @a. */
struct ktrace_term *ktrace_term_apply(struct ktrace_checker *checker, enum ktrace_op op,
				      struct ktrace_term *a, uint64_t b);
struct ktrace_term *ktrace_term_compare(struct ktrace_checker *checker, unsigned int mode,
					struct ktrace_term *a, struct ktrace_term *b);
struct ktrace_term *ktrace_term_choose(struct ktrace_checker *checker, struct ktrace_term *test,
				       struct ktrace_term *yes, struct ktrace_term *no);
struct ktrace_term *ktrace_term_memory(struct ktrace_checker *checker,
				       const struct ktrace_datatype *type,
				       struct ktrace_term *address);
struct ktrace_term *ktrace_term_part(struct ktrace_checker *checker, struct ktrace_term *whole,
				     const struct ktrace_datatype *type, uint64_t offset);
struct ktrace_term *ktrace_term_pair(struct ktrace_checker *checker, enum ktrace_term_kind kind,
				     const struct ktrace_datatype *type, struct ktrace_term *first,
				     struct ktrace_term *second);
/* The same bits as another type. */
struct ktrace_term *ktrace_term_retype(struct ktrace_checker *checker, struct ktrace_term *term,
				       const struct ktrace_datatype *type);
/* Between numbers, as a cast in C. */
struct ktrace_term *ktrace_term_cast(struct ktrace_checker *checker, struct ktrace_term *term,
				     const struct ktrace_datatype *type);
/* To a type that ktrace_datatype_unite() made of the term's. */
struct ktrace_term *ktrace_term_widen(struct ktrace_checker *checker, struct ktrace_term *term,
				      const struct ktrace_datatype *type);

/* To use a value twice: hold it, and release it around the term that has the uses. */
struct ktrace_term *ktrace_term_hold(struct ktrace_checker *checker, struct ktrace_term *value);
struct ktrace_term *ktrace_term_release(struct ktrace_checker *checker, struct ktrace_term *held,
					struct ktrace_term *body);

/* expressions.c */

struct ktrace_term *ktrace_check_term(struct ktrace_checker *checker,
				      const struct ktrace_syntax *node);
/* One that can be kept or printed. */
struct ktrace_term *ktrace_check_value(struct ktrace_checker *checker,
				       const struct ktrace_syntax *node);
struct ktrace_term *ktrace_check_keeping(struct ktrace_checker *checker, struct ktrace_term *term,
					 const struct ktrace_syntax *node);
struct ktrace_term *ktrace_check_number(struct ktrace_checker *checker,
					const struct ktrace_syntax *node);
struct ktrace_term *ktrace_check_string(struct ktrace_checker *checker,
					const struct ktrace_syntax *node);
struct ktrace_term *ktrace_check_test(struct ktrace_checker *checker,
				      const struct ktrace_syntax *node);
struct ktrace_term *ktrace_check_tuple(struct ktrace_checker *checker,
				       const struct ktrace_syntax *first);
uint64_t ktrace_check_literal(struct ktrace_checker *checker, const struct ktrace_syntax *node);
const char *ktrace_check_text(struct ktrace_checker *checker, const struct ktrace_syntax *node);
uint64_t ktrace_check_constant(struct ktrace_script *script, const struct ktrace_syntax *node);

/* operators.c */

struct ktrace_term *ktrace_check_unary(struct ktrace_checker *checker,
				       const struct ktrace_syntax *node);
struct ktrace_term *ktrace_check_binary(struct ktrace_checker *checker,
					const struct ktrace_syntax *node);
struct ktrace_term *ktrace_check_arithmetic(struct ktrace_checker *checker, int op,
					    struct ktrace_term *a, struct ktrace_term *b);
struct ktrace_term *ktrace_check_difference(struct ktrace_checker *checker, struct ktrace_term *a,
					    struct ktrace_term *b, uint64_t bytes);

/* strings.c */
/* A ragged string with zeroes in place of its rubbish. */
struct ktrace_term *ktrace_term_trim(struct ktrace_checker *checker, struct ktrace_term *string);
struct ktrace_term *ktrace_term_contains(struct ktrace_checker *checker,
					 struct ktrace_term *haystack, const char *text);

/* access.c */

struct ktrace_term *ktrace_check_field(struct ktrace_checker *checker,
				       const struct ktrace_syntax *node);
struct ktrace_term *ktrace_check_index(struct ktrace_checker *checker,
				       const struct ktrace_syntax *node);
struct ktrace_term *ktrace_check_offsetof(struct ktrace_checker *checker,
					  const struct ktrace_syntax *node);
struct ktrace_term *ktrace_check_target(struct ktrace_checker *checker,
					struct ktrace_term *pointer);
/* Of what @term points to, or of @term itself if it is a string, array or record in memory. */
struct ktrace_term *ktrace_check_address(struct ktrace_checker *checker, struct ktrace_term *term);

/* arguments.c */

bool ktrace_handler_returns(const struct ktrace_handler *handler);
struct ktrace_term *ktrace_check_argument(struct ktrace_checker *checker, uint64_t index);
struct ktrace_term *ktrace_check_named_argument(struct ktrace_checker *checker, const char *name);
struct ktrace_term *ktrace_check_all_arguments(struct ktrace_checker *checker);
struct ktrace_term *ktrace_check_retval(struct ktrace_checker *checker);
struct ktrace_term *ktrace_check_duration(struct ktrace_checker *checker);

/* builtins.c */

struct ktrace_term *ktrace_check_name(struct ktrace_checker *checker,
				      const struct ktrace_syntax *node);
/* NULL if @name is none. */
struct ktrace_term *ktrace_check_builtin(struct ktrace_checker *checker, const char *name);
bool ktrace_is_builtin_word(const char *name);

/* functions.c, actions.c and maps.c each have a table of these, which ends with no name. */
struct ktrace_function {
	const char *name;
	unsigned int least, most;
	struct ktrace_term *(*check)(struct ktrace_checker *checker,
				     const struct ktrace_syntax *call);
};

extern const struct ktrace_function ktrace_value_functions[], ktrace_action_functions[],
	ktrace_map_functions[];

struct ktrace_term *ktrace_check_call(struct ktrace_checker *checker,
				      const struct ktrace_syntax *call);
void ktrace_check_arity(struct ktrace_checker *checker, const struct ktrace_syntax *call,
			unsigned int least, unsigned int most);
struct ktrace_term *ktrace_check_stack(struct ktrace_checker *checker, bool is_user,
				       const struct ktrace_syntax *options);

/* actions.c */

struct ktrace_term *ktrace_term_action(struct ktrace_checker *checker, struct ktrace_action action,
				       struct ktrace_term **arguments, size_t count);

/* locals.c */

struct ktrace_term *ktrace_check_local(struct ktrace_checker *checker,
				       const struct ktrace_syntax *node);
struct ktrace_term *ktrace_assign_local(struct ktrace_checker *checker, const char *name,
					struct ktrace_term *value);
struct ktrace_term *ktrace_declare_local(struct ktrace_checker *checker,
					 const struct ktrace_syntax *let);
struct ktrace_term *ktrace_update_local(struct ktrace_checker *checker,
					const struct ktrace_syntax *node, bool is_used);

/* maps.c and folds.c */

struct ktrace_script_map *ktrace_map_named(struct ktrace_script *script,
					   const struct ktrace_syntax *node);
/* For a function that takes a whole map. */
struct ktrace_script_map *ktrace_check_whole_map(struct ktrace_checker *checker,
						 const struct ktrace_syntax *node);
struct ktrace_term *ktrace_check_key(struct ktrace_checker *checker, struct ktrace_script_map *map,
				     const struct ktrace_syntax *first, bool is_exact);
void ktrace_learn_value(struct ktrace_checker *checker, struct ktrace_script_map *map,
			enum ktrace_fold fold, const struct ktrace_datatype *type);
struct ktrace_term *ktrace_check_entry(struct ktrace_checker *checker,
				       const struct ktrace_syntax *node);
struct ktrace_term *ktrace_assign_entry(struct ktrace_checker *checker,
					const struct ktrace_syntax *node);
struct ktrace_term *ktrace_update_entry(struct ktrace_checker *checker,
					const struct ktrace_syntax *node, bool is_used);
void ktrace_declare_map(struct ktrace_script *script, const struct ktrace_syntax *item);

enum ktrace_fold ktrace_fold_named(const char *name);
const char *ktrace_fold_name(enum ktrace_fold fold);
void ktrace_folds_offer(struct ktrace_nearest *nearest);
struct ktrace_term *ktrace_check_fold(struct ktrace_checker *checker,
				      const struct ktrace_syntax *node);

#endif
